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

/* One stretch of larger work: whatever its own total, it counts as `size` of the whole's. */
struct stretch {
  struct reporter whole;
  int64_t before, size, total;
};

static inline void stretch_report(void *context, uint64_t done, uint64_t total) {
  const struct stretch *stretch = context;
  double share = done < total ? (double)done / (double)total : 1;
  reporter_tell(stretch->whole, stretch->before + (int64_t)(share * (double)stretch->size),
                stretch->total);
}

/* Borrows `stretch`. */
static inline struct reporter stretch_reporter(struct stretch *stretch) {
  return (struct reporter){stretch_report, stretch};
}

#endif
