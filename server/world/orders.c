/* Carries out commands between generations, in the order of their arrival. */
#include <stdlib.h>

#include "server/world/command_fields.h"
#include "server/world/resolve.h"
#include "server/world/simulation.h"

/* Commands wait this long for a step before them, so that a script's order holds. Then they go
 * ahead between its generations, so that an enormous step locks nobody out. */
#define STEP_PATIENCE (500 * MILLISECOND)
#define LARGE_CHANGE_CELLS (INT64_C(1) << 24)

static bool replaces_world(enum op op) {
  return op_is_fresh(op) || op == OP_REWIND || op == OP_RESTORE;
}

void orders_end_step(struct world *world) {
  struct step step = world->step;
  world->step = (struct step){0};
  world->pace = pace_begin(world->controls.speed, clock_now());
  frames_prompt(world);
  struct error error;
  if (saving_mark(world, true, &error)) {
    reply_when_safe(world, step.request, world->position,
                    step.left ? json_pack("{sb}", "cancelled", true) : NULL);
    return;
  }
  fail(&error, "the step was made, but may not survive a restart: %s", error.message);
  reply_refuse(step.request, error.message);
}

static bool restore(struct world *world, const char *name, struct change *change,
                    struct error *error) {
  char file[FILE_NAME_MAX];
  named_file(name, file);
  if (!rebuild_from_file(world, file, &change->start.generation, error))
    return fail(error, "cannot restore \"%s\": %s", name, error->message);
  if (store_adopt(world->store, file, change->start, error)) return true;
  rebuild_present(world);
  return false;
}

static bool may_take_long(const struct world *world, const struct change *change) {
  return shapes_differ(&world->board.shape, &change->shape) ||
         change->area.width * change->area.height + change->live.width * change->live.height >
             LARGE_CHANGE_CELLS;
}

static bool apply(struct world *world, const struct change *change, struct error *error) {
  /* For the queries that come meanwhile. */
  if (world->started && may_take_long(world, change)) frames_count_for_query(world);
  frames_leave(world);
  task_begin(world, TASK_WRITE);
  bool applied = board_apply(&world->board, change, task_reporter(world), error);
  task_end(world);
  frames_return(world);
  return applied;
}

/* The engine's part of a change. `name` is a restore's. */
static bool make(struct world *world, struct change *change, const char *name,
                 struct error *error) {
  if (change->op != OP_REWIND && change->op != OP_RESTORE) return apply(world, change, error);
  bool made = name ? restore(world, name, change, error) : rebuild(world, change->source, error);
  change->shape = world->board.shape;
  return made;
}

static void take_effect(struct world *world, const struct change *change, bool reshaped) {
  struct frames *frames = &world->frames;
  int64_t now = clock_now();
  if (replaces_world(change->op) || change->controls.speed != world->controls.speed ||
      change->controls.paused != world->controls.paused)
    world->pace = pace_begin(change->controls.speed, now);
  if (replaces_world(change->op) || reshaped) frames->continuous = false;
  struct rect rects[MAX_CHANGE_RECTS];
  size_t count = change_rects(change, rects);
  for (size_t i = 0; i < count; i++) frames_note_edit(world, rects[i]);
  if (frames->continuous && !count && !position_compare(frames->counted, world->position))
    frames->counted = change->start; /* no cell changed */
  world->position = world->saving.marked = change->start;
  world->controls = change->controls;
  world->staleness.count = 0;
  world->changed_at = now;
  frames_prompt(world);
}

static bool enact(struct world *world, struct change *change, const char *name,
                  struct error *error) {
  if (!store_prepare(world->store, change, error)) {
    saving_trouble(world, error);
    return false;
  }
  int64_t began = clock_now();
  bool reshaped = shapes_differ(&world->board.shape, &change->shape);
  if (!make(world, change, name, error)) return false;
  int64_t work = simulation_spent(world, STAGE_CHANGE, began);
  /* A rewind has counted its own work, from the base that it began at. */
  if (change->op != OP_REWIND) {
    world->keyframes.work = work + (op_is_fresh(change->op) ? 0 : world->keyframes.work);
    world->saving.work += work;
  }
  /* If the write fails, whoever waits for the record to be safe hears of it. */
  if (!store_commit(world->store, change, error)) saving_trouble(world, error);
  take_effect(world, change, reshaped);
  return true;
}

bool orders_change(struct world *world, const struct change *change, struct error *error) {
  struct change copy = *change;
  return enact(world, &copy, NULL, error);
}

static bool find_source(struct world *world, const struct command *command, struct change *change,
                        struct error *error) {
  if (command->op == OP_RESTORE) return named_exists(world->store->named, command->name, error);
  if (command->op != OP_REWIND) return true;
  uint64_t revision = (uint64_t)command->values[FIELD_REVISION];
  uint64_t generation = (uint64_t)command->values[FIELD_GENERATION];
  if (!timeline_locate(
          &world->store->timeline, command_has(command, FIELD_REVISION) ? &revision : NULL,
          command_has(command, FIELD_GENERATION) ? &generation : NULL, &change->source, error))
    return false;
  change->start.generation = change->source.generation;
  return true;
}

static void obey_change(struct world *world, struct request *request) {
  const struct command *command = request->command;
  struct error error;
  struct change change =
      change_after(command->op, world->position, &world->board.shape, &world->controls);
  bool good = resolve(command, &change, &world->scratch, &error) &&
              find_source(world, command, &change, &error);
  if (good && world->step.request && (replaces_world(command->op) || command->values[FIELD_PAUSED]))
    orders_end_step(world);
  if (!good || !enact(world, &change, command->op == OP_RESTORE ? command->name : NULL, &error)) {
    reply_refuse(request, error.message);
  } else if (command->op == OP_STEP) {
    uint64_t count = (uint64_t)command_value(command, FIELD_GENERATIONS, 1);
    world->step = (struct step){request, count, count, clock_now()};
  } else {
    reply_when_safe(world, request, world->position,
                    change.seeds ? json_pack("{sI}", "seed", (json_int_t)change.soup.seed) : NULL);
  }
}

static void obey(struct world *world, struct request *request) {
  struct store *store = world->store;
  const struct command *command = request->command;
  struct error error;
  bool good = true;
  switch (command->op) {
    case OP_CANCEL:
      if (world->step.request) orders_end_step(world);
      break;
    case OP_DELETE:
      good = named_delete(store->named, store->folder, command->name, &error);
      break;
    case OP_SAVE:
      good = named_is_free(store->named, store->folder, command->name, &error);
      if (!good) break;
      saving_begin(world, command->name, request);
      return;
    default:
      obey_change(world, request);
      return;
  }
  if (good)
    reply_when_safe(world, request, world->position, NULL);
  else
    reply_refuse(request, error.message);
}

static bool is_op(const struct request *request, enum op op) {
  return request->kind == REQUEST_COMMAND && request->command->op == op;
}

static void drop_steps_before(struct world *world, const struct request *cancel) {
  for (struct request *request = TAILQ_FIRST(&world->waiting), *next; request != cancel;
       request = next) {
    next = TAILQ_NEXT(request, link);
    if (!is_op(request, OP_STEP)) continue;
    TAILQ_REMOVE(&world->waiting, request, link);
    reply_refuse(request, "the step was cancelled before it began");
  }
}

/* The world runs on under the old rule while the new one compiles. */
static bool awaits_compiler(struct world *world, const struct request *request) {
  if (!is_op(request, OP_CONFIG) && !is_op(request, OP_LOAD)) return false;
  struct change change =
      change_after(request->command->op, world->position, &world->board.shape, &world->controls);
  struct error error;
  return resolve(request->command, &change, &world->scratch, &error) &&
         !engine_ready_for(world->board.engine, change.shape.grid, &change.shape.rule);
}

/* Whether a command must wait, and every one behind it too. */
static bool is_held(struct world *world, const struct request *request) {
  if (world->step.request && clock_now() - world->step.began < STEP_PATIENCE) return true;
  bool names_checkpoint =
      is_op(request, OP_SAVE) || is_op(request, OP_RESTORE) || is_op(request, OP_DELETE);
  return (names_checkpoint && world->saving.current) || awaits_compiler(world, request);
}

static struct request *next_to_serve(struct world *world) {
  bool held = false;
  struct request *request;
  TAILQ_FOREACH(request, &world->waiting, link) {
    if (request->kind == REQUEST_EXPORT && export_can_begin(world)) return request;
    if (request->kind != REQUEST_COMMAND) continue;
    if (is_op(request, OP_CANCEL)) return request;
    held = held || is_held(world, request);
    if (!held && !(is_op(request, OP_STEP) && world->step.request)) return request;
  }
  return NULL;
}

bool orders_serve(struct world *world) {
  int64_t deadline = clock_now() + SLICE;
  for (struct request *request; !world->failed && (request = next_to_serve(world));) {
    /* A change would throw away a generation that is part done, so it waits for that one. */
    bool would_waste = request->kind == REQUEST_COMMAND && !is_op(request, OP_CANCEL) &&
                       simulation_is_mid_generation(world);
    if (would_waste || clock_now() > deadline || engine_lost(world->board.engine)) return true;
    if (is_op(request, OP_CANCEL)) drop_steps_before(world, request);
    TAILQ_REMOVE(&world->waiting, request, link);
    if (request->kind == REQUEST_EXPORT)
      export_begin(world, request);
    else
      obey(world, request);
  }
  return false;
}
