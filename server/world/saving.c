/* When to write marks and checkpoints, and seeing each through. */
#include <stdio.h>
#include <stdlib.h>

#include "common/log.h"
#include "common/memory.h"
#include "server/store/named.h"
#include "server/world/simulation.h"

#define MARK_INTERVAL SECOND
#define WARNING_INTERVAL (30 * SECOND)

/* A checkpoint is due once this much work would have to be redone without it; but they come no
 * closer than the interval, and hold the world for one part in so many of the time at most. */
#define CHECKPOINT_WORK (80 * MILLISECOND)
#define CHECKPOINT_INTERVAL (3 * SECOND)
#define CHECKPOINT_PARTS 30
/* Nor is one worth writing that would take longer to read than the work that it spares. */
#define READING_TIME_PER_BYTE 2

struct save {
  struct world *world;
  struct request *request;
  struct checkpoint_header header;
  struct kept_checkpoint checkpoint;
  char name[NAME_MAX_BYTES + 1]; /* empty for one of the history's */
  uint64_t journal_failures;
  const char *failure; /* of the copy */

  /* The worker's, until `finished`. */
  struct checkpoint_writer *writer;
  struct error error;
  bool saved;
  atomic_bool finished;
};

void saving_trouble(struct world *world, const struct error *error) {
  world->meters.failures++;
  world->saving.failing = true;
  if (!world->started || (world->warned_at && clock_now() - world->warned_at < WARNING_INTERVAL))
    return;
  world->warned_at = clock_now();
  simulation_warn(world, error->message);
}

static void ignore_result(void *context, const char *failure) {
  (void)context;
  (void)failure; /* the journal moves to a new file by itself */
}

bool saving_mark(struct world *world, bool urgent, struct error *error) {
  world->saving.marked_at = clock_now();
  if (!store_mark(world->store, world->position, &world->controls, urgent, error)) {
    saving_trouble(world, error);
    return false;
  }
  world->saving.marked = world->position;
  journal_when_safe(world->store->journal, ignore_result, NULL);
  return true;
}

static void open_file(void *job) {
  struct save *save = job;
  save->writer = checkpoint_begin(save->world->store->folder, &save->header);
}

static void write_band(void *context, const struct pattern_chunk *band) {
  struct save *save = context;
  int64_t began = clock_now();
  checkpoint_write(save->writer, band);
  simulation_spent(save->world, STAGE_SAVE, began);
}

static void close_file(void *job) {
  struct save *save = job;
  struct world *world = save->world;
  int64_t began = clock_now();
  char file[FILE_NAME_MAX];
  if (save->name[0])
    named_file(save->name, file);
  else
    store_checkpoint_file(save->checkpoint.position, file);
  if (!save->failure) {
    save->saved = checkpoint_finish(save->writer, file, &save->checkpoint.bytes, &save->error);
  } else {
    checkpoint_abandon(save->writer);
    fail(&save->error, "cannot save a checkpoint: %s", save->failure);
  }
  simulation_spent(world, STAGE_SAVE, began);
  save->finished = true;
  simulation_ring(world);
}

void saving_begin(struct world *world, const char *name, struct request *request) {
  struct saving *saving = &world->saving;
  struct save *save = saving->current = allocate(1, sizeof *save);
  save->world = world;
  save->request = request;
  save->header = (struct checkpoint_header){world->position.generation, clock_wall() / SECOND,
                                            world->board.shape, world->controls};
  save->checkpoint.position = world->position;
  save->journal_failures = journal_failures(world->store->journal);
  snprintf(save->name, sizeof save->name, "%s", name ? name : "");
  int64_t began = clock_now();
  tasks_post(saving->worker, open_file, save);
  save->failure = copy_out(world, TASK_SAVE, grid_rect(world->board.shape.grid), saving->worker,
                           write_band, save);
  tasks_post_weighed(saving->worker, close_file, save, 1);
  if (name) return;
  saving->saved_at = clock_now();
  saving->cost = saving->saved_at - began;
  saving->work = 0;
}

static bool conclude(struct world *world, struct error *error) {
  struct saving *saving = &world->saving;
  struct save *save = saving->current;
  saving->current = NULL;
  bool saved = save->saved;
  if (!saved) {
    *error = save->error;
    saving_trouble(world, error);
    if (save->request) reply_refuse(save->request, error->message);
    if (!save->name[0]) saving->work += CHECKPOINT_WORK; /* still owed */
  } else if (save->name[0]) {
    named_add(world->store->named, save->name, &save->header);
    if (save->request) reply_when_safe(world, save->request, save->checkpoint.position, NULL);
  } else {
    journal_cover(world->store->journal, save->journal_failures);
    store_add_checkpoint(world->store, save->checkpoint);
    saving->saved = save->checkpoint.position;
    if (saving->failing) log_line("saving works again");
    saving->failing = false;
    world->warned_at = 0;
  }
  world->meters.saves += saved;
  free(save);
  return saved;
}

bool saving_wait(struct world *world, struct error *error) {
  if (!world->saving.current) return true;
  while (!tasks_wait(world->saving.worker, 0, SECOND)) {
  }
  return conclude(world, error);
}

static bool is_checkpoint_due(const struct world *world, int64_t now) {
  const struct saving *saving = &world->saving;
  int64_t since = now - saving->saved_at;
  if (since < CHECKPOINT_PARTS * saving->cost) return false;
  /* Pruning cannot wait for the interval, or a flood of changes would outgrow the budget. */
  if (store_wants_checkpoint(world->store) && !saving->failing) return true;
  int64_t reading = READING_TIME_PER_BYTE * (int64_t)shape_bytes(&world->board.shape);
  return since >= CHECKPOINT_INTERVAL &&
         (saving->work >= MAX(CHECKPOINT_WORK, reading) || saving->failing);
}

void saving_tend(struct world *world) {
  struct saving *saving = &world->saving;
  struct store *store = world->store;
  struct error error;
  int64_t now = clock_now();
  if (saving->current && saving->current->finished) conclude(world, &error);
  if (now - saving->marked_at >= MARK_INTERVAL) {
    if (position_compare(saving->marked, world->position)) saving_mark(world, false, &error);
    saving->marked_at = now;
    world->meters.state_bytes = store_bytes(store);
  }
  if (saving->current || !is_checkpoint_due(world, now)) return;
  if (folder_is_durable(store->folder) || shape_bytes(&world->board.shape) <= store->budget / 4) {
    saving_begin(world, NULL, NULL);
  } else if (saving->work >= CHECKPOINT_INTERVAL || store_wants_checkpoint(store)) {
    /* Memory has no room for a checkpoint, and without one a rewind could take hours. */
    store_forget_before(store, world->position);
    saving->work = 0;
  }
}
