#include "server/stream/fallback.h"

#include <sys/param.h>

#include "common/clock.h"
#include "common/tile.h"

#define LATE (600 * MILLISECOND)
#define LAG_PERIOD (1500 * MILLISECOND)
#define SLOW_FRAME (450 * MILLISECOND)
#define SLOW_TIME SECOND
/* A failed retry stalls the picture, but small frames cannot prove that a distant link is wide. */
#define PATIENCE_WITH_HOPE (4 * SECOND)
#define PATIENCE_WITHOUT (60 * SECOND)
#define MAX_DOUBLINGS 4U

bool fallback_judge_lag(struct fallback *fallback, int64_t lag, int64_t now) {
  fallback->slow_frames = 0;
  fallback->slow_time = 0;
  if (lag < LATE / 2) fallback->lag_at = 0;
  if (lag < LATE || (fallback->lag_at && now - fallback->lag_at < LAG_PERIOD)) return false;
  if (!fallback->lag_at || lag < fallback->lag - (now - fallback->lag_at) / 10) {
    fallback->lag = lag;
    fallback->lag_at = now;
    return false;
  }
  fallback->plain_only = true;
  fallback->slow_frames = 1;
  fallback->lag_at = 0;
  fallback->since = now;
  return true;
}

bool fallback_judge_cost(struct fallback *fallback, int64_t cost, int64_t now) {
  if (cost < SLOW_FRAME) {
    fallback->slow_frames = 0;
    fallback->slow_time = 0;
    return false;
  }
  /* One slow frame may be a hiccup, unless the link has been found wanting before. */
  fallback->slow_time += cost;
  if (!fallback->coarser && (++fallback->slow_frames < 2 || fallback->slow_time < SLOW_TIME))
    return false;
  /* A level has a quarter of the samples, but each is harder to compress. */
  for (; cost >= SLOW_FRAME && fallback->coarser < TILE_MAX_LEVEL; cost = cost * 2 / 3)
    fallback->coarser++;
  fallback->since = now;
  return true;
}

bool fallback_retry(struct fallback *fallback, int64_t full_cost, int64_t now) {
  if (!fallback->plain_only && !fallback->coarser) return false;
  int64_t patience = full_cost < SLOW_FRAME / 2 ? PATIENCE_WITH_HOPE : PATIENCE_WITHOUT;
  if (now - fallback->since < patience << MIN(fallback->retries, MAX_DOUBLINGS)) return false;
  *fallback = (struct fallback){.retries = fallback->retries + 1};
  return true;
}
