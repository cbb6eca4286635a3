/* Whom long work tells how far it has got. */
#ifndef GLIDERCAST_REPORTER_H
#define GLIDERCAST_REPORTER_H

#include <stdint.h>

/* Zeroed, it tells nobody. */
struct reporter {
  void (*report)(void *context, uint64_t done, uint64_t total);
  void *context;
};

static inline void reporter_tell(struct reporter reporter, int64_t done, int64_t total) {
  if (reporter.report) reporter.report(reporter.context, (uint64_t)done, (uint64_t)total);
}

#endif
