#include "server/world/staleness.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define QUIET_SAMPLES 8
#define QUIET_SHARE 0.125 /* of the population's square root */

static bool is_quiet(const struct staleness *staleness) {
  if (staleness->count < QUIET_SAMPLES) return false;
  uint64_t low = UINT64_MAX, high = 0;
  for (size_t i = 0; i < QUIET_SAMPLES; i++) {
    low = MIN(low, staleness->populations[i]);
    high = MAX(high, staleness->populations[i]);
  }
  return (double)(high - low) <= QUIET_SHARE * sqrt((double)high);
}

static bool repeats(const struct staleness *staleness, size_t period) {
  size_t length = MAX(period, QUIET_SAMPLES);
  return period + length <= staleness->count &&
         memcmp(staleness->populations, staleness->populations + period,
                length * sizeof *staleness->populations) == 0;
}

bool staleness_sample(struct staleness *staleness, uint64_t population) {
  memmove(staleness->populations + 1, staleness->populations,
          (STALENESS_SAMPLES - 1) * sizeof population);
  staleness->populations[0] = population;
  staleness->count = MIN(staleness->count + 1, STALENESS_SAMPLES);
  if (!population || is_quiet(staleness)) return true;
  for (size_t period = 2; period <= STALENESS_SAMPLES / 2; period++)
    if (repeats(staleness, period)) return true;
  return false;
}
