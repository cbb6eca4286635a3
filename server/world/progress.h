/* A line on the terminal that shows how far long work has got. It appears only once the work has
 * taken a while, and only if standard error is a terminal. */
#ifndef GLIDERCAST_PROGRESS_H
#define GLIDERCAST_PROGRESS_H

#include <stdint.h>

struct progress {
  const char *what, *unit;
  int64_t began, shown; /* `shown` is 0 until it has been */
};

struct progress progress_begin(const char *what, const char *unit);
void progress_show(struct progress *progress, uint64_t done, uint64_t total);
/* Wipes the line. */
void progress_end(struct progress *progress);

#endif
