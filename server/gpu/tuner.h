/* Keeps the deep kernels of one rule, and finds the fastest on this device.
 *
 * Kernels compile in the background, one at a time, and only once the world has shown a need. They
 * are timed on the world's own passes, so no work is wasted, and the winner is remembered on disk.
 */
#ifndef GLIDERCAST_TUNER_H
#define GLIDERCAST_TUNER_H

#include "server/gpu/kernel.h"

struct candidate {
  struct kernel kernel;
  bool tried;       /* compiling has begun */
  unsigned passes;  /* that were timed */
  int64_t shortest; /* of those, in nanoseconds for each generation */
};

/* Zeroed, it has no candidates. */
struct tuner {
  struct rule rule;
  struct grid grid;
  struct candidate candidates[MAX_CANDIDATES];
  size_t count;
  bool decided, first_is_cached;
  size_t winner;
  int64_t shallow_time; /* spent on single passes */
  int64_t busy_time;    /* spent on passes over a large world that was all awake */
  struct kernel_job *job;
  struct candidate *job_owner; /* NULL if the job is for an earlier rule */
};

/* Starts over for a rule and a grid. */
void tuner_reset(struct tuner *tuner, const struct gpu *gpu, const struct rule *rule,
                 struct grid grid);
/* Waits for a compile that is under way. */
void tuner_free(struct tuner *tuner, const struct gpu *gpu);

/* The kernel for the next pass of at most `count` generations; NULL if none is ready or short
 * enough. `busy` says that the world is large and all awake. With `wait`, it waits for the
 * compiler. */
struct kernel *tuner_choose(struct tuner *tuner, const struct gpu *gpu, uint64_t count, bool busy,
                            bool wait);

/* Whether passes should be timed one by one. */
bool tuner_is_timing(const struct tuner *tuner);
/* A pass took `time`. */
void tuner_record(struct tuner *tuner, const struct gpu *gpu, const struct kernel *kernel,
                  bool busy, int64_t time);

#endif
