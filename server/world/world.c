#include "server/world/world.h"

#include <semaphore.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/metric.h"
#include "server/world/simulation.h"

#define STALLED_AFTER (30 * SECOND)

struct launch {
  struct world *world;
  struct world_start *report;
  struct error *error;
  sem_t decided;
};

static void *live(void *argument) {
  struct launch *launch = argument;
  struct world *world = launch->world;
  bool started = world->started = startup(world, launch->report, launch->error);
  sem_post(&launch->decided);
  if (started) simulation_run(world);
  tasks_destroy(world->exporter);
  tasks_destroy(world->saving.worker);
  store_close(world->store);
  (world->options.ends_process ? engine_abandon : engine_destroy)(world->board.engine);
  return NULL;
}

/* Returns whether the world ended well. */
static bool join_and_free(struct world *world) {
  pthread_join(world->thread, NULL);
  bool well = !world->failed;
  frames_free(&world->frames);
  keyframes_free(&world->keyframes);
  buffer_free(&world->mailbox.watched);
  buffer_free(&world->mailbox.once);
  buffer_free(&world->scratch);
  free(world);
  return well;
}

struct world *world_start(const struct world_options *options, struct world_start *report,
                          struct error *error) {
  struct world *world = allocate(1, sizeof *world);
  world->options = *options;
  pthread_mutex_init(&world->mailbox.lock, NULL);
  pthread_cond_init(&world->mailbox.rung, NULL);
  pthread_mutex_init(&world->listener_lock, NULL);
  TAILQ_INIT(&world->mailbox.requests);
  TAILQ_INIT(&world->waiting);
  world->frames.wanted_at = NEVER;
  world->saving.worker = tasks_start("checkpoints");
  world->exporter = tasks_start("exports");

  struct launch launch = {.world = world, .report = report, .error = error};
  sem_init(&launch.decided, 0, 0);
  if (pthread_create(&world->thread, NULL, live, &launch)) abort();
  pthread_setname_np(world->thread, "simulation");
  while (sem_wait(&launch.decided)) {
  }
  sem_destroy(&launch.decided);
  if (world->started) return world;
  join_and_free(world);
  return NULL;
}

bool world_stop(struct world *world) {
  pthread_mutex_lock(&world->mailbox.lock);
  world->mailbox.stopping = true;
  pthread_mutex_unlock(&world->mailbox.lock);
  simulation_ring(world);
  return join_and_free(world);
}

void world_listen(struct world *world, const struct world_listener *listener) {
  pthread_mutex_lock(&world->listener_lock);
  world->listener = listener ? *listener : (struct world_listener){0};
  pthread_mutex_unlock(&world->listener_lock);
  pthread_mutex_lock(&world->mailbox.lock);
  world->mailbox.watch_changed = true; /* so that a new listener hears of the world at once */
  pthread_mutex_unlock(&world->mailbox.lock);
  simulation_ring(world);
}

void world_watch(struct world *world, const struct tile_id *tiles, size_t count,
                 const struct tile_id *once, size_t once_count) {
  struct mailbox *mailbox = &world->mailbox;
  pthread_mutex_lock(&mailbox->lock);
  mailbox->watched.size = 0;
  buffer_append(&mailbox->watched, tiles, count * sizeof *tiles);
  buffer_append(&mailbox->once, once, once_count * sizeof *once);
  mailbox->watch_changed = true;
  pthread_mutex_unlock(&mailbox->lock);
  simulation_ring(world);
}

static void post(struct world *world, struct request contents) {
  struct request *request = allocate(1, sizeof *request);
  *request = contents;
  pthread_mutex_lock(&world->mailbox.lock);
  TAILQ_INSERT_TAIL(&world->mailbox.requests, request, link);
  pthread_mutex_unlock(&world->mailbox.lock);
  simulation_ring(world);
}

void world_submit(struct world *world, struct command *command, world_reply_fn *done,
                  void *context) {
  post(world, (struct request){
                  .kind = REQUEST_COMMAND, .command = command, .reply = done, .context = context});
}

void world_describe(struct world *world, world_reply_fn *done, void *context) {
  post(world, (struct request){.kind = REQUEST_DESCRIBE, .reply = done, .context = context});
}

void world_history(struct world *world, world_reply_fn *done, void *context) {
  post(world, (struct request){.kind = REQUEST_HISTORY, .reply = done, .context = context});
}

void world_export(struct world *world, const struct rect *area, bool gzip, world_export_fn *done,
                  void *context) {
  post(world, (struct request){.kind = REQUEST_EXPORT,
                               .has_area = area,
                               .area = area ? *area : (struct rect){0},
                               .gzip = gzip,
                               .exported = done,
                               .context = context});
}

bool world_healthy(struct world *world) {
  int64_t heartbeat = world->meters.heartbeat;
  return heartbeat && clock_now() - heartbeat < STALLED_AFTER;
}

void world_metrics(struct world *world, struct buffer *out) {
  struct meters *meters = &world->meters;
  const struct {
    const char *name, *help;
    uint64_t value;
  } counts[] = {
      {"generation", "The world's generation.", meters->generation},
      {"revision", "The world's revision.", meters->revision},
      {"population", "Cells that were not dead when last counted.", meters->population},
      {"generations_total", "Generations stepped, replays aside.", meters->stepped},
      {"snapshots_total", "Snapshots handed to the stream.", meters->snapshots},
      {"saves_total", "Checkpoints written.", meters->saves},
      {"save_failures_total", "Failed writes of state.", meters->failures},
      {"state_bytes", "Size of the history, named checkpoints aside.", meters->state_bytes},
      {"device_recoveries_total", "Lost GPU contexts that were replaced.", meters->recoveries},
  };
  for (size_t i = 0; i < COUNT_OF(counts); i++)
    metric(out, counts[i].name, counts[i].help, (double)counts[i].value);
  static const char *const stages[STAGES][2] = {
      [STAGE_STEP] = {"step_seconds_total", "Time spent stepping."},
      [STAGE_CHANGE] = {"change_seconds_total", "Time spent making changes."},
      [STAGE_FRAME] = {"snapshot_seconds_total", "Time spent reading watched tiles."},
      [STAGE_COUNT] = {"count_seconds_total", "Time spent counting the population."},
      [STAGE_COPY] = {"copy_seconds_total", "Time that the world stood still to be copied."},
      [STAGE_SAVE] = {"save_seconds_total", "Time spent writing checkpoints, in the background."},
  };
  for (size_t i = 0; i < STAGES; i++)
    metric(out, stages[i][0], stages[i][1], (double)meters->stage_time[i] / SECOND);
}
