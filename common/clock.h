#ifndef GLIDERCAST_CLOCK_H
#define GLIDERCAST_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECOND INT64_C(1000000)
#define SECOND INT64_C(1000000000)

static inline int64_t clock_read(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * SECOND + now.tv_nsec;
}

/* Nanoseconds that never run backwards. */
static inline int64_t clock_now(void) { return clock_read(CLOCK_MONOTONIC); }

/* Nanoseconds since 1970, for times that leave the process. */
static inline int64_t clock_wall(void) { return clock_read(CLOCK_REALTIME); }

#endif
