/* What a viewer gives up when fewer frames are not enough to keep its picture fresh: prediction,
 * whose bytes grow with generations rather than frames, and then detail. A zeroed struct gives up
 * nothing. */
#ifndef GLIDERCAST_STREAM_FALLBACK_H
#define GLIDERCAST_STREAM_FALLBACK_H

#include <stdbool.h>
#include <stdint.h>

struct fallback {
  bool plain_only;
  unsigned coarser; /* levels */

  unsigned slow_frames, retries;
  int64_t slow_time;
  int64_t lag, lag_at; /* of predicted frames, when last compared */
  int64_t since;       /* the last step down */
};

/* Each returns true if it changed what is given up. */

/* Before a predicted frame that is `lag` behind the newest. */
bool fallback_judge_lag(struct fallback *fallback, int64_t lag, int64_t now);
/* Before a plain frame, if the one before was plain too and took `cost` to deliver. */
bool fallback_judge_cost(struct fallback *fallback, int64_t cost, int64_t now);
/* Tries the full picture again, ever more rarely. A frame of it would now take `full_cost`. */
bool fallback_retry(struct fallback *fallback, int64_t full_cost, int64_t now);

#endif
