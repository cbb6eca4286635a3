/* A queue of calls that any thread may add to, and that one thread makes in order. */
#ifndef GLIDERCAST_TASKS_H
#define GLIDERCAST_TASKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct tasks;

/* A queue that its owner runs, with tasks_run(), whenever tasks_fd() is readable. */
struct tasks *tasks_create(void);
int tasks_fd(const struct tasks *tasks);
void tasks_run(struct tasks *tasks);
/* Also makes the calls that those add. */
void tasks_drain(struct tasks *tasks);

/* A queue that a thread of its own runs. */
struct tasks *tasks_start(const char *thread_name);

/* Neither blocks. Waking makes tasks_fd() readable without adding a call. */
void tasks_post(struct tasks *tasks, void (*call)(void *argument), void *argument);
void tasks_wake(struct tasks *tasks);

/* For a poster that must not run far ahead: `bytes` is the memory that the call holds until it has
 * been made. tasks_wait() waits up to `nanoseconds` until such calls hold `bytes` at most, and is
 * false if they still hold more. */
void tasks_post_weighed(struct tasks *tasks, void (*call)(void *argument), void *argument,
                        size_t bytes);
bool tasks_wait(struct tasks *tasks, size_t bytes, int64_t nanoseconds);

/* Makes the calls that are left. Accepts NULL. */
void tasks_destroy(struct tasks *tasks);

#endif
