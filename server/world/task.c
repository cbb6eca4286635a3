/* Long work on the simulation thread: shows its progress, and keeps the world answering. */
#include <stdio.h>

#include "server/world/simulation.h"

#define SHOW_AFTER (200 * MILLISECOND)
#define SHOW_INTERVAL (100 * MILLISECOND)
#define SHOW_PARTS 10

static const struct {
  const char *name, *doing, *unit;
} kinds[] = {
    [TASK_REWIND] = {"rewind", "Replaying", "generations"},
    [TASK_RESTORE] = {"restore", "Restoring", NULL},
    [TASK_SAVE] = {"save", "Saving", "rows"},
    [TASK_EXPORT] = {"export", "Exporting", "rows"},
    [TASK_WRITE] = {"write", "Writing", NULL},
};

void task_begin(struct world *world, enum task_kind kind) {
  struct task *task = &world->task;
  progress_end(&task->progress);
  *task = (struct task){kind, task->kind ? task->began : clock_now(),
                        progress_begin(kinds[kind].doing, kinds[kind].unit), 0, 0};
}

static bool is_noticeable(int64_t began) { return clock_now() - began > SHOW_AFTER; }

void task_report(struct world *world, uint64_t done, uint64_t total) {
  struct task *task = &world->task;
  task->total = MAX(total, 1);
  task->done = MIN(done, task->total - 1);
  progress_show(&task->progress, task->done, task->total);
  if (is_noticeable(task->began)) frames_want(world, SHOW_INTERVAL, SHOW_PARTS);
  simulation_attend(world);
}

static void report(void *world, uint64_t done, uint64_t total) { task_report(world, done, total); }

struct reporter task_reporter(struct world *world) {
  return (struct reporter){report, world};
}

void task_end(struct world *world) {
  if (is_noticeable(world->task.began)) frames_prompt(world);
  progress_end(&world->task.progress);
  world->task.kind = TASK_NONE;
}

void task_describe(const struct world *world, struct world_status *status) {
  const struct task *task = &world->task;
  const struct step *step = &world->step;
  const char *name = "";
  status->steps_left = status->steps_total = 0;
  /* A step comes first, so that the checkpoints on its way do not hide how to cancel it. */
  if (step->request && is_noticeable(step->began)) {
    name = "step";
    status->steps_left = step->left;
    status->steps_total = step->total;
  } else if (task->kind && task->total && is_noticeable(task->began)) {
    name = kinds[task->kind].name;
    status->steps_left = task->total - task->done;
    status->steps_total = task->total;
  }
  snprintf(status->task, sizeof status->task, "%s", name);
}
