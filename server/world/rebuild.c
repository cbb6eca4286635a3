/* Puts the engine into a past state: for a rewind, a restart, or after the GPU was reset. */
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/log.h"
#include "server/world/simulation.h"

#define KEYFRAME_BYTES (UINT64_C(32) << 20) /* for all of them */
/* One is due after this much work; in a large world, after some fifty times what copying takes. */
#define KEYFRAME_WORK (30 * MILLISECOND)
#define KEYFRAME_WORK_PER_BYTE 25

#define RECOVERY_ATTEMPTS 5

void keyframes_free(struct keyframes *keyframes) {
  while (keyframes->count) bitmap_free(&keyframes->cells[--keyframes->count]);
  keyframes->next = 0;
}

void keyframes_tend(struct world *world, struct position position) {
  struct keyframes *keyframes = &world->keyframes;
  const struct shape *shape = &world->board.shape;
  if (keyframes->work < MAX(KEYFRAME_WORK, KEYFRAME_WORK_PER_BYTE * (int64_t)shape_bytes(shape)))
    return;
  keyframes->work = 0;
  if (keyframes->count && shapes_differ(&keyframes->shapes[0], shape)) keyframes_free(keyframes);
  size_t most = MIN(KEYFRAME_BYTES / shape_bytes(shape), MAX_KEYFRAMES);
  if (most < 2) return;
  size_t slot = keyframes->next;
  keyframes->next = (slot + 1) % most;
  if (slot == keyframes->count)
    keyframes->cells[keyframes->count++] =
        bitmap_create(shape->grid.width, shape->grid.height, rule_planes(&shape->rule));
  int64_t began = clock_now();
  engine_read(world->board.engine, &keyframes->cells[slot], 0, 0);
  simulation_spent(world, STAGE_COPY, began);
  keyframes->positions[slot] = position;
  keyframes->shapes[slot] = *shape;
  if (engine_lost(world->board.engine)) keyframes_free(keyframes);
}

struct journey {
  struct world *world;
  uint64_t done, generations;
};

static void depart(struct world *world) {
  frames_leave(world);
  task_begin(world, TASK_REWIND);
}

static void report(struct journey *journey) {
  task_report(journey->world, journey->done, journey->generations);
}

static void report_change(void *journey, uint64_t rows_done, uint64_t rows) {
  (void)rows_done; /* a replay counts generations */
  (void)rows;
  report(journey);
}

static void arrive(struct world *world) {
  task_end(world);
  world->frames.continuous = false;
  frames_return(world);
}

struct loading {
  struct board *board;
  struct stretch stretch;
};

static void load_band(void *context, const struct pattern_chunk *band) {
  struct loading *loading = context;
  engine_write(loading->board->engine, &band->cells, band->x, band->y, WRITE_OVER);
  reporter_tell(stretch_reporter(&loading->stretch), band->y, loading->board->shape.grid.height);
}

static bool load_file(struct world *world, const char *file, struct error *error) {
  struct folder *folder = world->store->folder;
  struct checkpoint_header header;
  bool readable = checkpoint_read_header(folder, file, &header) == SIGNATURE_GOOD;
  task_begin(world, TASK_RESTORE);
  struct loading loading = {.board = &world->board};
  if (readable) {
    int64_t rows = header.shape.grid.height;
    int64_t shaping_rows = shapes_differ(&world->board.shape, &header.shape) ? rows : 0;
    struct stretch shaping = {task_reporter(world), 0, shaping_rows, shaping_rows + rows};
    if (!board_empty(&world->board, &header.shape, stretch_reporter(&shaping), error)) return false;
    loading.stretch = (struct stretch){shaping.whole, shaping_rows, rows, shaping.total};
  }
  return (readable && checkpoint_read(folder, file, &header, load_band, &loading)) ||
         fail(error, "%s/%s is damaged", folder_name(folder), file);
}

static bool load_base(struct world *world, const struct plan *plan, struct error *error) {
  if (plan->base == BASE_CHECKPOINT) {
    char file[FILE_NAME_MAX];
    store_checkpoint_file(plan->start, file);
    return load_file(world, file, error);
  }
  if (plan->base == BASE_FRESH) return true;
  if (!board_empty(&world->board, &world->keyframes.shapes[plan->index], (struct reporter){0},
                   error))
    return false;
  engine_write(world->board.engine, &world->keyframes.cells[plan->index], 0, 0, WRITE_OVER);
  return true;
}

static bool step_to(struct journey *journey, struct position from, uint64_t generation,
                    struct error *error) {
  struct world *world = journey->world;
  while (from.generation < generation) {
    if (engine_lost(world->board.engine)) return fail(error, "the GPU was reset");
    if (!world->started && world->options.interrupted && world->options.interrupted())
      return fail(error, "interrupted");
    uint64_t done = simulation_advance(world, from.generation, generation - from.generation);
    from.generation += done;
    journey->done += done;
    keyframes_tend(world, from);
    report(journey);
  }
  return true;
}

static bool follow(struct journey *journey, const struct plan *plan, struct error *error) {
  struct world *world = journey->world;
  struct buffer body = {0};
  struct change change = {.start = plan->start};
  bool good = load_base(world, plan, error);
  task_begin(world, TASK_REWIND);
  world->keyframes.work = 0;
  for (size_t i = 0; good && i < plan->leg_count; i++) {
    if (i || plan->base == BASE_FRESH)
      good = (store_read_change(world->store, plan->legs[i].revision, &change, &body) ||
              fail(error, "the journal is damaged")) &&
             board_apply(&world->board, &change, (struct reporter){report_change, journey}, error);
    good = good && step_to(journey, change.start, plan->legs[i].generation, error);
    report(journey);
  }
  buffer_free(&body);
  return good && (!engine_lost(world->board.engine) || fail(error, "the GPU was reset"));
}

/* Leaves the world `away` if it fails after touching the engine. */
static bool travel(struct world *world, struct position target, struct error *error) {
  struct plan plan;
  if (!store_plan(world->store, target, world->keyframes.positions, world->keyframes.count, &plan))
    return fail(error,
                "generation %" PRIu64 " of revision %" PRIu64
                " cannot be rebuilt: what it needs is damaged or was not kept",
                target.generation, target.revision);
  depart(world);
  bool good = follow(&(struct journey){world, 0, plan.generations}, &plan, error);
  free(plan.legs);
  if (good)
    arrive(world);
  else
    task_end(world);
  return good;
}

void rebuild_present(struct world *world) {
  struct error error;
  if (engine_lost(world->board.engine))
    rebuild_engine(world);
  else if (!travel(world, world->position, &error))
    simulation_fail(world, error.message);
}

bool rebuild(struct world *world, struct position target, struct error *error) {
  if (world->started) frames_count(world); /* for the queries that come meanwhile */
  if (travel(world, target, error)) return true;
  if (world->away && world->started) rebuild_present(world);
  return false;
}

bool rebuild_from_file(struct world *world, const char *file, uint64_t *generation,
                       struct error *error) {
  struct checkpoint_header header;
  if (!checkpoint_read(world->store->folder, file, &header, NULL, NULL))
    return fail(error, "%s/%s is damaged", folder_name(world->store->folder), file);
  *generation = header.generation;
  frames_count(world);
  depart(world);
  if (load_file(world, file, error)) {
    arrive(world);
    return true;
  }
  rebuild_present(world);
  return false;
}

void rebuild_engine(struct world *world) {
  simulation_warn(world, "the GPU context was lost; rebuilding the world from its last checkpoint");
  depart(world);
  struct error error;
  for (unsigned attempt = 0; attempt < RECOVERY_ATTEMPTS && !world->stopping; attempt++) {
    sleep(attempt); /* a device that is being reset needs a moment */
    simulation_attend(world);
    engine_destroy(world->board.engine);
    world->board = (struct board){.engine = engine_create(world->options.device, &error)};
    if (!world->board.engine) continue;
    if (travel(world, world->position, &error)) {
      world->meters.recoveries++;
      log_line("the world is rebuilt on %s", engine_device(world->board.engine)->name);
      return;
    }
    if (!engine_lost(world->board.engine)) break;
  }
  simulation_fail(world, world->stopping ? "it was asked to" : error.message);
}
