/* A line on the terminal that shows how far long work has got. It appears only once the work has
 * taken a while, and only if standard error is a terminal. */
#ifndef GLIDERCAST_PROGRESS_H
#define GLIDERCAST_PROGRESS_H

#include <stdint.h>

struct progress {
  const char *what, *unit;
  int64_t began, shown; /* `shown` is 0 until it has been */
};

/* With no `unit`, only the share is shown. */
struct progress progress_begin(const char *what, const char *unit);
void progress_show(struct progress *progress, uint64_t done, uint64_t total);
/* Wipes the line. */
void progress_end(struct progress *progress);

/* For work that cannot tell how far it has got: a thread shows how long it has taken. */
struct ticker;
struct ticker *ticker_start(const char *what);
/* Accepts NULL, which is what there is without a terminal. */
void ticker_stop(struct ticker *ticker);

#endif
