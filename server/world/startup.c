/* Decides between resuming the saved world and beginning a new one, and does it. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#include "common/log.h"
#include "server/world/command_fields.h"
#include "server/world/resolve.h"
#include "server/world/simulation.h"

static bool resume(struct world *world, struct position saved, struct error *error) {
  resolve_controls(world->options.start, &world->controls);
  if (!position_compare(saved, world->position)) return rebuild(world, saved, error);
  log_line("warning: damage has cost the changes after revision %" PRIu64, saved.revision);
  struct change change =
      change_after(OP_REWIND, world->position, &world->board.shape, &world->controls);
  change.source = saved;
  change.start.generation = saved.generation;
  return orders_change(world, &change, error);
}

static void choose_name(struct world *world, char *name, size_t capacity) {
  time_t now = time(NULL);
  struct tm local;
  size_t length = strftime(name, capacity, "before %F %T", localtime_r(&now, &local));
  for (unsigned copy = 2; json_object_get(world->store->named, name); copy++)
    snprintf(name + length, capacity - length, " (%u)", copy);
}

static bool keep_old_world(struct world *world, struct position saved, struct world_start *report,
                           struct error *error) {
  struct position present = world->position;
  world->position = saved;
  choose_name(world, report->kept_as, sizeof report->kept_as);
  bool kept = rebuild(world, saved, error);
  if (kept) saving_begin(world, report->kept_as, NULL);
  kept = kept && saving_wait(world, error);
  world->position = present;
  return kept ||
         fail(error, "cannot keep the saved world before beginning a new one: %s", error->message);
}

static bool begin(struct world *world, const struct position *saved, struct world_start *report,
                  struct error *error) {
  const struct command *command = world->options.start;
  struct shape shape = default_shape();
  struct controls controls = default_controls();
  controls.origin = command->origin;
  struct change change = change_after(OP_START, world->position, &shape, &controls);
  if (!resolve(command, &change, &world->scratch, error)) return false;
  if (saved && !keep_old_world(world, *saved, report, error)) return false;
  struct buffer stamp = {0};
  if (change.pattern) stamp_pack(change.pattern->chunks, change.pattern->chunk_count, &stamp);
  change.stamp = stamp.data;
  change.stamp_size = stamp.size;
  report->from_soup = change.seeds;
  report->seed = change.soup.seed;
  bool begun = orders_change(world, &change, error);
  buffer_free(&stamp);
  struct error ignored; /* the old world is still the saved one, so its copy is only clutter */
  if (!begun && saved)
    named_delete(world->store->named, world->store->folder, report->kept_as, &ignored);
  return begun;
}

bool startup(struct world *world, struct world_start *report, struct error *error) {
  const struct world_options *options = &world->options;
  *report = (struct world_start){0};
  struct store *store = world->store =
      store_open(options->state_folder, options->history_bytes, error);
  if (!store || !(world->board.engine = engine_create(options->device, error))) return false;
  report->device = *engine_device(world->board.engine);

  struct position saved;
  bool intact = store_newest_intact(store, &saved);
  if (store->timeline.count) {
    const struct revision *newest = &store->timeline.revisions[store->timeline.count - 1];
    world->position = (struct position){newest->number, newest->last};
  }
  world->controls = store->has_controls ? store->controls : default_controls();
  uint32_t origin = options->start->origin;
  bool had_world = store->timeline.count || store->found_damage;
  report->resumed = had_world && (!origin || origin == world->controls.origin);
  if (report->resumed && !intact)
    return fail(error,
                "the world saved in %s is damaged beyond repair. Move that folder away, or give "
                "other world options to begin a new world beside its named checkpoints",
                options->state_folder);
  if (!(report->resumed ? resume(world, saved, error)
                        : begin(world, intact ? &saved : NULL, report, error)))
    return false;

  struct error ignored; /* on a full disk the world can still be watched, and warnings follow */
  saving_mark(world, false, &ignored);
  const struct timeline *timeline = &store->timeline;
  if (timeline->checkpoint_count)
    world->saving.saved = timeline->checkpoints[timeline->checkpoint_count - 1].position;
  world->changed_at = world->saving.saved_at = clock_now();
  world->meters.heartbeat = clock_now();
  world->pace = pace_begin(world->controls.speed, clock_now());
  report->status = frames_status(world);
  return true;
}
