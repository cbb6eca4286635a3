/* Making snapshots, and deciding when. */
#include <stdlib.h>
#include <string.h>

#include "common/wire/strip.h"
#include "server/world/simulation.h"

/* Snapshots out of turn come no closer than this, however many changes there are. While regular
 * ones are frequent anyway, they need even fewer. */
#define PROMPT_GAP (16 * MILLISECOND)
#define BUSY_PROMPT_GAP (50 * MILLISECOND)
#define FREQUENT_SPEED 30
/* Up to this speed, a world that catches up after a hiccup stays predictable: one long jump would
 * cost every viewer its keys. Above it, that would leave too little of the time for stepping. */
#define PREDICTABLE_SPEED 240
#define LATE_AFTER (25 * MILLISECOND)
#define LONGEST_FRAME_INTERVAL (250 * MILLISECOND)

/* Tiles that are wanted once get one part in so many of the time: fewer while time is short, but
 * they still come every second, if the larger share allows that. */
#define ONCE_PARTS 3
#define SCARCE_ONCE_PARTS 40
#define LONGEST_RESPITE SECOND
/* Being late for this long is no hiccup, and snapshots that take this long are a cause of it. */
#define STRAINED_AFTER (300 * MILLISECOND)
#define COSTLY_FRAME MILLISECOND

/* While the world runs, it is counted this often at most, for one part in so many of the time. */
#define COUNT_INTERVAL (100 * MILLISECOND)
#define COUNT_PARTS 100
/* But it is counted this often at least, if that takes no more than one part in so many. */
#define LONGEST_COUNT_INTERVAL SECOND
#define LEAST_COUNT_PARTS 20
#define QUICKLY_COUNTED_BYTES (UINT64_C(8) << 20)

static bool is_watched(const struct frames *frames) {
  return frames->watched.size || frames->once.size;
}

static bool is_busy(const struct world *world) {
  const struct controls *controls = &world->controls;
  return world->step.request ||
         (!controls->paused && (controls->speed == SPEED_MAX || controls->speed >= FREQUENT_SPEED));
}

struct world_status frames_status(struct world *world) {
  struct world_status status = {.grid = world->board.shape.grid,
                                .rule = world->board.shape.rule,
                                .generation = world->position.generation,
                                .revision = world->position.revision,
                                .population = world->frames.population,
                                .speed = world->controls.speed,
                                .paused = world->controls.paused,
                                .auto_reseed = world->controls.auto_reseed};
  if (world->away) status = world->frozen;
  task_describe(world, &status);
  return status;
}

void frames_leave(struct world *world) {
  world->frozen = frames_status(world);
  world->away = true;
}

void frames_return(struct world *world) {
  world->away = false;
  frames_prompt(world);
}

static void count_until(struct world *world, int64_t deadline) {
  struct frames *frames = &world->frames;
  struct engine *engine = world->board.engine;
  bool resumed = frames->counting;
  frames->counting = false;
  if (world->away || !position_compare(frames->counted, world->position)) return;
  int64_t began = frames->counted_at = clock_now();
  frames->counting = !engine_count(engine, deadline);
  frames->count_cost =
      (resumed ? frames->count_cost : 0) + simulation_spent(world, STAGE_COUNT, began);
  if (frames->counting || engine_lost(engine)) return;
  frames->population = engine_population(engine);
  world->meters.population = frames->population;
  frames->counted = world->position;
}

void frames_count(struct world *world) { count_until(world, NEVER); }

static bool must_be_exact(const struct world *world) {
  return !world->frames.continuous || (world->controls.paused && !world->step.request);
}

void frames_count_some(struct world *world) {
  count_until(world, must_be_exact(world) ? NEVER : clock_now() + SLICE);
}

static bool is_time_to_count(const struct world *world) {
  const struct frames *frames = &world->frames;
  if (must_be_exact(world)) return true;
  int64_t cost = frames->count_cost, interval = LEAST_COUNT_PARTS * cost;
  if (is_busy(world))
    interval = MAX(interval, MAX(COUNT_INTERVAL, MIN(COUNT_PARTS * cost, LONGEST_COUNT_INTERVAL)));
  return clock_now() - frames->counted_at >= interval;
}

void frames_count_for_query(struct world *world) {
  if (shape_bytes(&world->board.shape) <= QUICKLY_COUNTED_BYTES)
    frames_count(world);
  else if (is_time_to_count(world))
    frames_count_some(world);
}

void frames_prompt(struct world *world) {
  struct frames *frames = &world->frames;
  int64_t gap = is_busy(world) ? MAX(BUSY_PROMPT_GAP, 4 * frames->cost) : PROMPT_GAP;
  frames->wanted_at = MIN(frames->wanted_at, frames->prompted + gap);
  frames->urgent = true;
}

void frames_note_watch(struct world *world) {
  struct frames *frames = &world->frames;
  /* A snapshot with no tiles cost nothing, so the next need not keep its distance. */
  if (!frames->last || !frames->last->tile_count) frames->prompted = 0;
  /* A snapshot out of turn would read every watched tile again, for the same generation. */
  bool next_is_near = frames->watched.size && !world->away && !world->step.request &&
                      !world->controls.paused && world->controls.speed >= FREQUENT_SPEED &&
                      world->position.generation < MAX_INTEGER &&
                      !pace_is_behind(&world->pace, clock_now());
  if (!next_is_near) frames_prompt(world);
}

uint64_t frames_leeway(const struct world *world) {
  const struct frames *frames = &world->frames;
  if (!is_watched(frames) || world->pace.speed > PREDICTABLE_SPEED) return UINT64_MAX;
  return STRIP_MAX_DEPTH - MIN(frames->stepped, STRIP_MAX_DEPTH);
}

void frames_want(struct world *world, int64_t interval, int64_t parts) {
  struct frames *frames = &world->frames;
  if (!is_watched(frames)) return;
  /* A costly picture still comes a few times a second, if that takes under a quarter of the time.
   */
  int64_t by_cost = MIN(parts * frames->cost, MAX(LONGEST_FRAME_INTERVAL, 4 * frames->cost));
  frames->wanted_at = MIN(frames->wanted_at, frames->began + MAX(interval, by_cost));
}

void frames_note_edit(struct world *world, struct rect edit) {
  struct frames *frames = &world->frames;
  struct rect *last = &frames->edits[SNAPSHOT_MAX_EDITS - 1];
  if (frames->edit_count < SNAPSHOT_MAX_EDITS)
    frames->edits[frames->edit_count++] = edit;
  else
    *last = rect_union(*last, edit);
}

/* Leaves in `frames->once` every tile that is wanted and exists, in order, and returns how many. */
static size_t choose_tiles(struct frames *frames, struct grid grid) {
  buffer_append(&frames->once, frames->watched.data, frames->watched.size);
  struct tile_id *tiles = (struct tile_id *)frames->once.data;
  size_t wanted = frames->once.size / sizeof *tiles, count = 0;
  if (wanted) qsort(tiles, wanted, sizeof *tiles, snapshot_compare_tiles);
  for (size_t i = 0; i < wanted; i++) {
    struct tile_id tile = tiles[i];
    if (tile.level <= TILE_MAX_LEVEL && tile.column < tiles_across(grid.width, tile.level) &&
        tile.row < tiles_across(grid.height, tile.level) &&
        (!count || tile_key(tiles[count - 1]) != tile_key(tile)))
      tiles[count++] = tile;
  }
  frames->once.size = count * sizeof *tiles;
  return count;
}

/* The last picture again, with news of progress. */
static struct snapshot *repeat_last(struct world *world) {
  const struct snapshot *last = world->frames.last;
  struct snapshot *snapshot = snapshot_create(&last->status, last->tiles, last->tile_count);
  memcpy(snapshot->cells[0], last->cells[0],
         (size_t)(last->cells[last->tile_count] - last->cells[0]));
  task_describe(world, &snapshot->status);
  snapshot->continuous = true;
  return snapshot;
}

static struct snapshot *request_picture(struct world *world) {
  struct frames *frames = &world->frames;
  bool has_once = frames->once.size;
  size_t count = choose_tiles(frames, world->board.shape.grid);
  struct world_status status = frames_status(world);
  struct snapshot *snapshot = snapshot_create(&status, (struct tile_id *)frames->once.data, count);
  snapshot->reading.has_once = has_once;
  snapshot->continuous = frames->continuous;
  snapshot->edit_count = frames->edit_count;
  memcpy(snapshot->edits, frames->edits, sizeof snapshot->edits);
  if (count) engine_request_tiles(world->board.engine, snapshot->tiles, count);
  frames->continuous = true;
  frames->edit_count = frames->once.size = 0;
  return snapshot;
}

void frames_begin(struct world *world) {
  struct frames *frames = &world->frames;
  int64_t now = clock_now();
  if (now < frames->wanted_at || world->failed || (world->away && !frames->last)) return;
  if (is_watched(frames) && is_time_to_count(world)) frames_count_some(world);
  frames->began = clock_now();
  frames->pending = world->away ? repeat_last(world) : request_picture(world);
  int64_t lateness = frames->began - (frames->due ? frames->due : now);
  frames->pending->due = clock_wall() - lateness;
  frames->pending->late = lateness > LATE_AFTER;
  if (world->controls.paused || simulation_is_sprinting(world) ||
      now - pace_next(&world->pace) <= LATE_AFTER)
    frames->late_since = 0;
  else if (!frames->late_since)
    frames->late_since = now;
  if (frames->urgent) frames->prompted = now;
  frames->wanted_at = NEVER;
  frames->due = 0;
  frames->stepped = 0;
  frames->urgent = false;
  frames->spent = simulation_spent(world, STAGE_FRAME, frames->began);
}

/* Those who want all their tiles once watch the first, only to hear that the world has moved. */
static bool has_steady_viewers(const struct frames *frames) {
  const struct tile_id *tiles = (const struct tile_id *)frames->watched.data;
  for (size_t i = 0; i < frames->watched.size / sizeof *tiles; i++)
    if (tile_key(tiles[i])) return true;
  return false;
}

/* Tiles that are wanted once pay for their own time, so that they do not space out the others. */
static void account(struct world *world, struct reading *reading) {
  struct frames *frames = &world->frames;
  int64_t now = clock_now(), late_for = frames->late_since ? now - frames->late_since : 0;
  if (reading->has_once) {
    frames->once_at = now;
    frames->once_cost = MAX(frames->spent - frames->cost, 0);
    frames->cost = MIN(frames->cost, frames->spent);
  } else {
    frames->cost = frames->spent;
  }
  if (world->controls.paused && !world->step.request) return;
  bool sprinting = simulation_is_sprinting(world);
  int64_t respite = ONCE_PARTS * frames->once_cost;
  if (sprinting || (late_for && has_steady_viewers(frames)))
    respite = MAX(respite, MIN(SCARCE_ONCE_PARTS * frames->once_cost, LONGEST_RESPITE));
  reading->respite = MAX(frames->once_at + respite - now, 0);
  reading->strained = frames->cost > COSTLY_FRAME && (sprinting || late_for > STRAINED_AFTER);
}

void frames_finish(struct world *world) {
  struct frames *frames = &world->frames;
  struct snapshot *snapshot = frames->pending;
  if (!snapshot) return;
  frames->pending = NULL;
  int64_t began = clock_now();
  if (!world->away) {
    if (snapshot->tile_count) engine_fetch_tiles(world->board.engine, snapshot->cells[0]);
    if (engine_lost(world->board.engine)) {
      snapshot_release(snapshot);
      return;
    }
  }
  frames->spent += simulation_spent(world, STAGE_FRAME, began);
  account(world, &snapshot->reading);
  snapshot->sequence = ++world->meters.snapshots;
  pthread_mutex_lock(&world->listener_lock);
  if (world->listener.snapshot) world->listener.snapshot(world->listener.context, snapshot);
  pthread_mutex_unlock(&world->listener_lock);
  snapshot_release(frames->last);
  frames->last = snapshot;
}

void frames_free(struct frames *frames) {
  snapshot_release(frames->last);
  buffer_free(&frames->watched);
  buffer_free(&frames->once);
}
