#include "server/gpu/stepper.h"

#include "common/clock.h"

/* Work is handed to the device in batches of about this long, and waited for in between. */
#define BATCH_TIME (4 * MILLISECOND)
/* Below this, the choice among deep kernels hardly matters. */
#define LARGE_WORLD_CELLS (INT64_C(1) << 22)
/* Cell updates from which a run is worth waiting for a deep kernel, for each plane that it has to
 * compile. */
#define LONG_RUN 1e9

void stepper_adopt(struct stepper *stepper, const struct rule *rule, struct kernel single) {
  stepper->single = single;
  stepper->rule = *rule;
  tuner_reset(&stepper->tuner, stepper->gpu, rule, stepper->field->grid);
}

void stepper_free(struct stepper *stepper) {
  tuner_free(&stepper->tuner, stepper->gpu);
  kernel_free(&stepper->single, stepper->gpu);
  activity_free(&stepper->activity);
}

void stepper_disturb(struct stepper *stepper, struct rect area) {
  stepper->interrupted |= stepper->pass != NULL;
  stepper->pass = NULL;
  activity_disturb(&stepper->activity, stepper->field, area);
}

static bool is_busy(const struct stepper *stepper) {
  struct grid grid = stepper->field->grid;
  return stepper->activity.everything && grid.width * grid.height >= LARGE_WORLD_CELLS;
}

static bool before_pass(struct stepper *stepper, unsigned depth, int64_t deadline) {
  struct activity *activity = &stepper->activity;
  if (!activity_is_current(activity, stepper->field, &stepper->rule, depth)) {
    kernel_leave(stepper->gpu);
    if (!activity_update(activity, stepper->gpu, stepper->field, &stepper->rule, depth, deadline))
      return false;
  }
  activity->survey.under_way = false; /* one that was begun for another depth */
  return true;
}

void stepper_prepare(struct stepper *stepper, uint64_t count) {
  struct grid grid = stepper->field->grid;
  /* Even a tiny world's pass takes as long as a million cells do. */
  double updates = (double)MAX(grid.width * grid.height, 1 << 20) * (double)count;
  if (updates < LONG_RUN * stepper->field->planes) return;
  survey_compile(stepper->gpu, stepper->field, SURVEY_ALIVE_IN_EITHER);
  survey_compile(stepper->gpu, stepper->field, SURVEY_CHANGED);
  tuner_choose(&stepper->tuner, stepper->gpu, count, is_busy(stepper), true);
}

static bool begin_pass(struct stepper *stepper, uint64_t generation, uint64_t count,
                       int64_t deadline) {
  /* After a deep pass was lost to an edit, a single one makes sure of some progress. */
  struct kernel *kernel = stepper->interrupted ? NULL
                                               : tuner_choose(&stepper->tuner, stepper->gpu, count,
                                                              is_busy(stepper), false);
  if (!kernel) kernel = &stepper->single;
  if (!before_pass(stepper, kernel->shape.depth, deadline)) return false;
  plan_update(&kernel->plan, stepper->gpu, stepper->field, &stepper->activity, kernel->shape,
              &stepper->rule);
  if (kernel->plan.count)
    field_refresh_aprons(stepper->field, (int64_t)kernel->shape.depth * stepper->rule.range);
  stepper->pass = kernel;
  stepper->pass_generation = generation;
  stepper->pass_columns = 0;
  stepper->interrupted = false;
  return true;
}

/* Work that the device has been given, and not yet been waited for. */
struct batch {
  struct kernel *kernel;
  double updates;
  int64_t started;
};

static void finish_batch(struct stepper *stepper, struct batch *batch) {
  if (!batch->kernel) return;
  gpu_wait();
  int64_t time = MAX(clock_now() - batch->started, 1);
  batch->kernel->rate = batch->updates / (double)time;
  stepper->activity.step_time += time;
  stepper->pass_time += time;
  *batch = (struct batch){0};
}

/* Hands over the next columns of the pass. Returns whether the batch is full. */
static bool continue_pass(struct stepper *stepper, struct batch *batch) {
  struct kernel *kernel = stepper->pass;
  if (batch->kernel != kernel) finish_batch(stepper, batch);
  if (!batch->kernel) *batch = (struct batch){kernel, 0, clock_now()};
  const struct plan *plan = &kernel->plan;
  double room = kernel->rate * (double)BATCH_TIME;
  size_t lanes = stepper->gpu->lanes;
  size_t rounds = 1 + (size_t)(room / (double)(plan->column_cost * (int64_t)lanes));
  size_t count = MIN(rounds * lanes, plan->count - stepper->pass_columns);
  kernel_run(kernel, stepper->gpu, stepper->field, stepper->pass_generation, stepper->pass_columns,
             count);
  stepper->pass_columns += count;
  batch->updates += (double)plan->column_cost * (double)MAX(count, lanes);
  return batch->updates >= room || clock_now() - batch->started >= BATCH_TIME;
}

static unsigned end_pass(struct stepper *stepper, struct batch *batch, uint64_t count) {
  struct kernel *kernel = stepper->pass;
  if (tuner_is_timing(&stepper->tuner) || count == kernel->shape.depth)
    finish_batch(stepper, batch);
  tuner_record(&stepper->tuner, stepper->gpu, kernel, is_busy(stepper), stepper->pass_time);
  stepper->pass_time = 0;
  stepper->field->current ^= 1;
  stepper->pass = NULL;
  activity_after_pass(&stepper->activity, &stepper->rule, kernel->shape.depth);
  if (!activity_is_current(&stepper->activity, stepper->field, &stepper->rule, kernel->shape.depth))
    finish_batch(stepper, batch);
  return kernel->shape.depth;
}

uint64_t stepper_advance(struct stepper *stepper, uint64_t generation, uint64_t count,
                         int64_t budget) {
  int64_t started = clock_now(), deadline = started + MIN(budget, INT64_MAX - started);
  if (stepper->pass &&
      (stepper->pass->shape.depth > count || stepper->pass_generation != generation))
    stepper_disturb(stepper, (struct rect){0});
  struct batch batch = {0};
  uint64_t done = 0;
  while (done < count && !stepper->gpu->failed) {
    if (!stepper->pass && !begin_pass(stepper, generation + done, count - done, deadline)) break;
    if (!stepper->pass->plan.count) {
      /* With nothing awake, every further pass of this depth would leave the world as it is. */
      unsigned depth = end_pass(stepper, &batch, count - done);
      done += (count - done) / depth * depth;
      continue;
    }
    if (continue_pass(stepper, &batch)) finish_batch(stepper, &batch);
    if (stepper->pass_columns == stepper->pass->plan.count)
      done += end_pass(stepper, &batch, count - done);
    if (clock_now() >= deadline) break;
  }
  finish_batch(stepper, &batch);
  kernel_leave(stepper->gpu);
  return done;
}
