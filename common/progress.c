#include "common/progress.h"

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"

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
  char counts[96] = "";
  if (progress->unit)
    snprintf(counts, sizeof counts, "%" PRIu64 " of %" PRIu64 " %s, ", done, total, progress->unit);
  fprintf(stderr, WIPE "%s: %s%.0f%%, about %.0f s left", progress->what, counts, 100 * share,
          seconds_left);
}

void progress_end(struct progress *progress) {
  if (progress->shown) fputs(WIPE, stderr);
  progress->shown = 0;
}

struct ticker {
  struct progress progress;
  pthread_t thread;
  sem_t stopped;
};

static void *tick(void *argument) {
  struct ticker *ticker = argument;
  struct progress *progress = &ticker->progress;
  for (int64_t due = progress->began + QUIET_TIME;; due = clock_now() + REFRESH_TIME) {
    struct timespec until = {due / SECOND, due % SECOND};
    if (sem_clockwait(&ticker->stopped, CLOCK_MONOTONIC, &until) == 0) return NULL;
    progress->shown = clock_now();
    fprintf(stderr, WIPE "%s: %.1f s", progress->what,
            (double)(progress->shown - progress->began) / SECOND);
  }
}

struct ticker *ticker_start(const char *what) {
  if (!isatty(STDERR_FILENO)) return NULL;
  struct ticker *ticker = allocate(1, sizeof *ticker);
  ticker->progress = progress_begin(what, NULL);
  sem_init(&ticker->stopped, 0, 0);
  if (pthread_create(&ticker->thread, NULL, tick, ticker)) abort();
  return ticker;
}

void ticker_stop(struct ticker *ticker) {
  if (!ticker) return;
  sem_post(&ticker->stopped);
  pthread_join(ticker->thread, NULL);
  progress_end(&ticker->progress);
  sem_destroy(&ticker->stopped);
  free(ticker);
}
