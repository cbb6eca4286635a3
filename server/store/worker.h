/* A thread that runs jobs in order, so that the simulation never waits for a disk or for zlib. */
#ifndef GLIDERCAST_WORKER_H
#define GLIDERCAST_WORKER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct worker;

struct worker *worker_create(const char *name);
/* Finishes every job first. Accepts NULL. */
void worker_destroy(struct worker *worker);

/* `bytes` is the memory that the job holds until it has run. */
void worker_post(struct worker *worker, void (*run)(void *job), void *job, size_t bytes);

/* Waits up to `nanoseconds` until unfinished jobs hold `bytes` at most. False if they hold more. */
bool worker_wait(struct worker *worker, size_t bytes, int64_t nanoseconds);

#endif
