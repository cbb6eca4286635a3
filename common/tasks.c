#include "common/tasks.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"

struct task {
  void (*call)(void *argument);
  void *argument;
  size_t bytes;
};

struct tasks {
  pthread_mutex_t lock;
  struct buffer queue; /* of struct task */
  size_t bytes;        /* that unfinished calls hold */
  pthread_cond_t lightened;
  int fd;
  bool has_thread;
  pthread_t thread;
  atomic_bool stopping;
};

struct tasks *tasks_create(void) {
  struct tasks *tasks = allocate(1, sizeof *tasks);
  pthread_mutex_init(&tasks->lock, NULL);
  pthread_cond_init(&tasks->lightened, NULL);
  tasks->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (tasks->fd < 0) {
    log_line("out of file descriptors");
    abort();
  }
  return tasks;
}

int tasks_fd(const struct tasks *tasks) { return tasks->fd; }

static void run(struct tasks *tasks, struct task task) {
  task.call(task.argument);
  if (!task.bytes) return;
  pthread_mutex_lock(&tasks->lock);
  tasks->bytes -= task.bytes;
  pthread_cond_broadcast(&tasks->lightened);
  pthread_mutex_unlock(&tasks->lock);
}

void tasks_run(struct tasks *tasks) {
  eventfd_t wakes;
  eventfd_read(tasks->fd, &wakes);
  pthread_mutex_lock(&tasks->lock);
  struct buffer batch = tasks->queue;
  tasks->queue = (struct buffer){0};
  pthread_mutex_unlock(&tasks->lock);

  const struct task *task = (const struct task *)batch.data;
  for (size_t i = 0; i < batch.size / sizeof *task; i++) run(tasks, task[i]);
  buffer_free(&batch);
}

static bool is_empty(struct tasks *tasks) {
  pthread_mutex_lock(&tasks->lock);
  bool empty = !tasks->queue.size;
  pthread_mutex_unlock(&tasks->lock);
  return empty;
}

void tasks_drain(struct tasks *tasks) {
  while (!is_empty(tasks)) tasks_run(tasks);
}

static void *work(void *argument) {
  struct tasks *tasks = argument;
  while (!tasks->stopping) {
    poll(&(struct pollfd){.fd = tasks->fd, .events = POLLIN}, 1, -1);
    tasks_run(tasks);
  }
  return NULL;
}

struct tasks *tasks_start(const char *thread_name) {
  struct tasks *tasks = tasks_create();
  tasks->has_thread = true;
  if (pthread_create(&tasks->thread, NULL, work, tasks)) {
    log_line("cannot start a thread");
    abort();
  }
  pthread_setname_np(tasks->thread, thread_name);
  return tasks;
}

void tasks_post_weighed(struct tasks *tasks, void (*call)(void *argument), void *argument,
                        size_t bytes) {
  pthread_mutex_lock(&tasks->lock);
  if (!tasks->queue.size) tasks_wake(tasks);
  buffer_append(&tasks->queue, &(struct task){call, argument, bytes}, sizeof(struct task));
  tasks->bytes += bytes;
  pthread_mutex_unlock(&tasks->lock);
}

void tasks_post(struct tasks *tasks, void (*call)(void *argument), void *argument) {
  tasks_post_weighed(tasks, call, argument, 0);
}

bool tasks_wait(struct tasks *tasks, size_t bytes, int64_t nanoseconds) {
  int64_t deadline = clock_now() + nanoseconds;
  struct timespec until = {deadline / SECOND, deadline % SECOND};
  pthread_mutex_lock(&tasks->lock);
  while (tasks->bytes > bytes &&
         !pthread_cond_clockwait(&tasks->lightened, &tasks->lock, CLOCK_MONOTONIC, &until)) {
  }
  bool reached = tasks->bytes <= bytes;
  pthread_mutex_unlock(&tasks->lock);
  return reached;
}

void tasks_wake(struct tasks *tasks) { eventfd_write(tasks->fd, 1); }

void tasks_destroy(struct tasks *tasks) {
  if (!tasks) return;
  if (tasks->has_thread) {
    tasks->stopping = true;
    tasks_wake(tasks);
    pthread_join(tasks->thread, NULL);
  }
  tasks_drain(tasks);
  close(tasks->fd);
  pthread_cond_destroy(&tasks->lightened);
  pthread_mutex_destroy(&tasks->lock);
  free(tasks);
}
