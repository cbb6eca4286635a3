#include "server/world/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"

#define QUIET_TIME (500 * MILLISECOND)
#define REFRESH_TIME (200 * MILLISECOND)
#define WIPE "\r\033[K"

struct progress progress_begin(const char *what, const char *unit) {
  return (struct progress){what, unit, clock_now(), 0};
}

void progress_show(struct progress *progress, uint64_t done, uint64_t total) {
  int64_t now = clock_now();
  if (!done || now - progress->began < QUIET_TIME || now - progress->shown < REFRESH_TIME ||
      !isatty(STDERR_FILENO))
    return;
  progress->shown = now;
  double share = (double)done / (double)total;
  double seconds_left = (double)(now - progress->began) / SECOND * (1 / share - 1);
  fprintf(stderr, WIPE "%s: %" PRIu64 " of %" PRIu64 " %s (%.0f%%), about %.0f s left",
          progress->what, done, total, progress->unit, 100 * share, seconds_left);
}

void progress_end(struct progress *progress) {
  if (progress->shown) fputs(WIPE, stderr);
  progress->shown = 0;
}
