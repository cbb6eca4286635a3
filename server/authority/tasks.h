/* A queue of calls that any thread may add to, and that one thread makes in order. */
#ifndef GLIDERCAST_TASKS_H
#define GLIDERCAST_TASKS_H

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

/* Makes the calls that are left. Accepts NULL. */
void tasks_destroy(struct tasks *tasks);

#endif
