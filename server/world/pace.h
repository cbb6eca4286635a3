/* When each generation is due at a set speed. Times count from one anchor, so errors never add up.
 */
#ifndef GLIDERCAST_PACE_H
#define GLIDERCAST_PACE_H

#include <stdbool.h>
#include <stdint.h>

/* A world that is all asleep steps any number of generations at once. This keeps even that from
 * using up the generation numbers, or a processor. */
#define TOP_SPEED 6e7

struct pace {
  double speed;
  int64_t anchor;
  uint64_t done;        /* since the anchor */
  uint64_t batch;       /* generations to a frame */
  int64_t behind_until; /* it fell behind lately, so frames give way to generations */
};

/* A speed of 0 asks for the top speed. */
struct pace pace_begin(double speed, int64_t now);

/* When the next frame's generation is due. */
int64_t pace_next(const struct pace *pace);

/* How many generations to step now; 0 before pace_next(). Time lost beyond a second is forgiven. */
uint64_t pace_owed(struct pace *pace, int64_t now);

static inline bool pace_is_behind(const struct pace *pace, int64_t now) {
  return now < pace->behind_until;
}

#endif
