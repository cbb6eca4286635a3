/* Runs passes over a field, a slice of time at a go. engine.h describes the calls. */
#ifndef GLIDERCAST_STEPPER_H
#define GLIDERCAST_STEPPER_H

#include "server/gpu/tuner.h"

struct stepper {
  struct gpu *gpu;
  struct field *field;
  struct rule rule;
  struct activity activity;
  struct kernel single;
  struct tuner tuner;

  struct kernel *pass; /* the kernel whose pass is part done, or NULL */
  uint64_t pass_generation;
  size_t pass_columns; /* done so far */
  int64_t pass_time;   /* of the batches that have finished since the last pass did */
  bool interrupted;    /* the last pass was thrown away */
};

/* Takes `single`, which was compiled for the rule and the field's grid. The caller has taken the
 * one before. */
void stepper_adopt(struct stepper *stepper, const struct rule *rule, struct kernel single);
void stepper_free(struct stepper *stepper);

/* Call whenever the world is changed other than by stepping; `area` is as for activity_disturb().
 */
void stepper_disturb(struct stepper *stepper, struct rect area);

uint64_t stepper_advance(struct stepper *stepper, uint64_t generation, uint64_t count,
                         int64_t budget);
void stepper_prepare(struct stepper *stepper, uint64_t count);

#endif
