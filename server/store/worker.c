#include "server/store/worker.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "common/clock.h"
#include "common/memory.h"

struct job {
  STAILQ_ENTRY(job) link;
  void (*run)(void *argument);
  void *argument;
  size_t bytes;
};

struct worker {
  pthread_t thread;
  pthread_mutex_t lock;
  pthread_cond_t posted, finished;
  STAILQ_HEAD(, job) jobs;
  size_t bytes;
  bool stopping;
};

static void *work(void *argument) {
  struct worker *worker = argument;
  pthread_mutex_lock(&worker->lock);
  for (;;) {
    struct job *job = STAILQ_FIRST(&worker->jobs);
    if (!job && worker->stopping) break;
    if (!job) {
      pthread_cond_wait(&worker->posted, &worker->lock);
      continue;
    }
    STAILQ_REMOVE_HEAD(&worker->jobs, link);
    pthread_mutex_unlock(&worker->lock);
    job->run(job->argument);
    pthread_mutex_lock(&worker->lock);
    worker->bytes -= job->bytes;
    free(job);
    pthread_cond_signal(&worker->finished);
  }
  pthread_mutex_unlock(&worker->lock);
  return NULL;
}

struct worker *worker_create(const char *name) {
  struct worker *worker = allocate(1, sizeof *worker);
  pthread_mutex_init(&worker->lock, NULL);
  pthread_cond_init(&worker->posted, NULL);
  pthread_cond_init(&worker->finished, NULL);
  STAILQ_INIT(&worker->jobs);
  if (pthread_create(&worker->thread, NULL, work, worker)) abort();
  pthread_setname_np(worker->thread, name);
  return worker;
}

void worker_destroy(struct worker *worker) {
  if (!worker) return;
  pthread_mutex_lock(&worker->lock);
  worker->stopping = true;
  pthread_cond_signal(&worker->posted);
  pthread_mutex_unlock(&worker->lock);
  pthread_join(worker->thread, NULL);
  free(worker);
}

void worker_post(struct worker *worker, void (*run)(void *job), void *job, size_t bytes) {
  struct job *entry = allocate(1, sizeof *entry);
  *entry = (struct job){.run = run, .argument = job, .bytes = bytes};
  pthread_mutex_lock(&worker->lock);
  STAILQ_INSERT_TAIL(&worker->jobs, entry, link);
  worker->bytes += bytes;
  pthread_cond_signal(&worker->posted);
  pthread_mutex_unlock(&worker->lock);
}

bool worker_wait(struct worker *worker, size_t bytes, int64_t nanoseconds) {
  int64_t deadline = clock_now() + nanoseconds;
  struct timespec until = {deadline / SECOND, deadline % SECOND};
  pthread_mutex_lock(&worker->lock);
  while (worker->bytes > bytes &&
         !pthread_cond_clockwait(&worker->finished, &worker->lock, CLOCK_MONOTONIC, &until)) {
  }
  bool reached = worker->bytes <= bytes;
  pthread_mutex_unlock(&worker->lock);
  return reached;
}
