/* The index of a world's past: which positions can be rebuilt, and from what. It touches no file.
 *
 * Each revision descends from the end of the one before, or from a rewind's target. A position is
 * rebuilt by following that line back to a base, which is a checkpoint or a fresh world, and then
 * repeating the changes on the way. */
#ifndef GLIDERCAST_TIMELINE_H
#define GLIDERCAST_TIMELINE_H

#include "server/store/change.h"
#include "server/store/journal.h"

#define UNREACHABLE UINT64_MAX

struct revision {
  uint64_t number, first, last; /* it spans generations `first` to `last` */
  struct position parent;       /* where its cells came from */
  uint64_t era;                 /* the revision whose fresh or restored world it descends from */
  uint64_t reachable;           /* its first generation that can be rebuilt, or UNREACHABLE */
  struct journal_place place;
  enum op op;
  bool recorded; /* its change can be read at `place` */
};

struct kept_checkpoint {
  struct position position;
  uint64_t bytes;
};

/* Zeroed is empty. Both lists ascend. */
struct timeline {
  struct revision *revisions;
  size_t count, capacity;
  struct kept_checkpoint *checkpoints;
  size_t checkpoint_count;
};

void timeline_free(struct timeline *timeline);

/* NULL if there is none. */
struct revision *timeline_find(const struct timeline *timeline, uint64_t number);

/* The change must be newer than every revision. */
void timeline_add(struct timeline *timeline, const struct change *change,
                  struct journal_place place);
/* Notes that the world has got this far. A revision whose record is gone is added. */
void timeline_reach(struct timeline *timeline, struct position position);

/* After these, and after clearing a revision's `recorded`, call timeline_survey(). */
void timeline_add_checkpoint(struct timeline *timeline, struct kept_checkpoint checkpoint);
void timeline_drop_checkpoint(struct timeline *timeline, size_t index);
void timeline_forget_before(struct timeline *timeline, struct position horizon);

/* Works out what is reachable. */
void timeline_survey(struct timeline *timeline);

/* The newest position that can be rebuilt. False if there is none. */
bool timeline_newest(const struct timeline *timeline, struct position *position);

/* Finds what a rewind means. Either number may be NULL, but not both. */
bool timeline_locate(const struct timeline *timeline, const uint64_t *revision,
                     const uint64_t *generation, struct position *position, struct error *error);

struct plan {
  enum { BASE_FRESH, BASE_CHECKPOINT, BASE_EXTRA } base;
  size_t index; /* of the checkpoint or the extra base */
  struct position start;
  /* For each revision on the way, oldest first, how far to step. The first is that of `start`. */
  struct position *legs;
  size_t leg_count;
  uint64_t generations; /* in all */
};

/* The shortest way to `target`; `extra` are further bases. If there is one, free its `legs`. */
bool timeline_plan(const struct timeline *timeline, struct position target,
                   const struct position *extra, size_t extra_count, struct plan *plan);

#endif
