/* Decides which blocks a pass must step. The rest sleep.
 *
 * A block may sleep if both generations hold the same cells there, and the pass would write those
 * again. Every few passes a survey finds the cells that could make that untrue; all blocks within
 * `reach` of them are awake until an influence has had time to travel that far.
 *
 * - After a pass of d generations, those are the cells that it changed. Elsewhere the world repeats
 *   with a period that divides d, so this holds only for further passes of d generations.
 * - After an edit or a change of depth, they are the cells that live in either generation.
 *   Elsewhere the world is empty, which holds for passes of any depth.
 *
 * While most of the world is awake, all of it is stepped and surveys are rare. Timing decides only
 * when to survey, never a cell. */
#ifndef GLIDERCAST_ACTIVITY_H
#define GLIDERCAST_ACTIVITY_H

#include "common/rule/rule.h"
#include "server/gpu/survey.h"

struct activity {
  struct blocks awake;
  struct blocks touched; /* outside these, both generations are empty */
  uint64_t version;      /* rises whenever `awake` changes */
  bool everything;       /* all blocks are awake, whatever happens */
  bool disturbed;
  unsigned valid_depth; /* the only depth that `awake` suits, or 0 for any */
  unsigned last_depth;  /* of the pass between the two generations; 0 if they are not so related */
  int64_t reach, reach_left;
  int64_t survey_time, step_time; /* of the last survey, and of the passes since */
  struct survey survey;
};

/* For a field that is all dead. `activity` is zeroed or in use. */
void activity_reset(struct activity *activity, const struct field *field);
void activity_free(struct activity *activity);

/* Cells within `area` were edited; or, with an empty area, the rule, edges or spare generation. */
void activity_disturb(struct activity *activity, const struct field *field, struct rect area);
/* For a world that is known to be busy all over. */
void activity_wake_all(struct activity *activity, const struct field *field);

/* Whether `awake` will do for a pass of `depth` generations. If not, activity_update() sees to it;
 * that returns false, and must be called again, if its survey is not over by `deadline`. */
bool activity_is_current(const struct activity *activity, const struct field *field,
                         const struct rule *rule, unsigned depth);
bool activity_update(struct activity *activity, struct gpu *gpu, const struct field *field,
                     const struct rule *rule, unsigned depth, int64_t deadline);
void activity_after_pass(struct activity *activity, const struct rule *rule, unsigned depth);

#endif
