#include "server/world/pace.h"

#include <math.h>

#include "common/clock.h"

#define FRAMES_A_SECOND 60
#define BEHIND_AFTER (250 * MILLISECOND)
#define BEHIND_FOR (3 * SECOND)
#define LONGEST_DEBT SECOND

struct pace pace_begin(double speed, int64_t now) {
  speed = speed > 0 ? fmin(speed, TOP_SPEED) : TOP_SPEED;
  return (struct pace){
      .speed = speed, .anchor = now, .batch = (uint64_t)ceil(speed / FRAMES_A_SECOND)};
}

static uint64_t next_frame(const struct pace *pace) {
  return (pace->done / pace->batch + 1) * pace->batch;
}

int64_t pace_next(const struct pace *pace) {
  return pace->anchor + (int64_t)((double)next_frame(pace) / pace->speed * SECOND);
}

uint64_t pace_owed(struct pace *pace, int64_t now) {
  int64_t late = now - pace_next(pace);
  if (late < 0) return 0;
  if (late > LONGEST_DEBT) pace->anchor += late - LONGEST_DEBT;
  if (late > BEHIND_AFTER) pace->behind_until = now + BEHIND_FOR;
  uint64_t until = next_frame(pace);
  if (pace_is_behind(pace, now))
    until = (uint64_t)fmax((double)until, (double)(now - pace->anchor) / SECOND * pace->speed);
  return until - pace->done;
}
