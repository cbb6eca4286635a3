#include "server/stream/history.h"

#include <stdlib.h>

#include "common/memory.h"

#define MEBIBYTE ((size_t)1 << 20)
#define MAX_TRACE_BYTES (64 * MEBIBYTE)
#define MAX_HELD_BYTES (128 * MEBIBYTE)
#define MAX_PINNED_BYTES (256 * MEBIBYTE)
/* A viewer that does not collect its frame loses its claim. */
#define PIN_LIFETIME (3 * SECOND)
/* The newest moment and its two possible bases. */
#define RECENT_MOMENTS 3

static bool same_physics(const struct world_status *a, const struct world_status *b) {
  return a->grid.width == b->grid.width && a->grid.height == b->grid.height &&
         a->grid.edges == b->grid.edges && strcmp(a->rule.name, b->rule.name) == 0;
}

static bool same_settings(const struct world_status *a, const struct world_status *b) {
  return a->speed == b->speed && a->paused == b->paused && a->auto_reseed == b->auto_reseed &&
         a->steps_left == b->steps_left && a->steps_total == b->steps_total &&
         strcmp(a->task, b->task) == 0;
}

/* Sets the moment's versions, and returns whether it can be predicted from `last`. */
static bool follow(struct moment *moment, const struct moment *last, bool adjacent) {
  const struct snapshot *snapshot = moment->snapshot;
  const struct world_status *now = &moment->status, *before = &last->status;
  bool physics = same_physics(now, before), settings = physics && same_settings(now, before);
  bool continuous = adjacent && snapshot->continuous && physics;
  uint64_t generations = now->generation - before->generation;
  bool same = continuous && settings && !generations && !snapshot->edit_count &&
              now->revision == before->revision && now->population == before->population;
  moment->edition = last->edition + !same;
  moment->status_version = last->status_version + !settings;
  moment->rule_version = last->rule_version + (strcmp(now->rule.name, before->rule.name) != 0);

  if (!continuous || generations > STRIP_MAX_DEPTH || now->rule.larger_than_life) return false;
  moment->generations = (unsigned)generations;
  return true;
}

/* Both lists of tiles are in the same order, so one walk pairs them. */
static void attach_cells(struct history *history, struct views *views, struct moment *moment) {
  const struct snapshot *snapshot = moment->snapshot;
  moment->tile_count = views->size;
  moment->tiles = allocate(views->size, sizeof *moment->tiles);
  size_t position = 0;
  for (size_t i = 0; i < snapshot->tile_count; i++) {
    struct tile_id id = snapshot->tiles[i];
    moment->cell_bytes += tile_bytes(id.level, views->planes);
    while (position < views->used && tile_key(views_in_order(views, position)->id) < tile_key(id))
      position++;
    if (position == views->used) continue;
    struct watched_tile *tile = views_in_order(views, position);
    if (tile_key(tile->id) != tile_key(id)) continue;
    moment->tiles[views->order[position]].cells = snapshot->cells[i];
    if (!snapshot->reading.has_once) continue;
    tile->wanted = false;
    if (!tile->steady_users) history->newest_occasional = moment->number;
  }
  history->cell_bytes += moment->cell_bytes;
}

static void drop_cells(struct history *history, struct moment *moment) {
  if (!moment->snapshot) return;
  for (size_t i = 0; i < moment->tile_count; i++) {
    for (struct encoding *encoding = moment->tiles[i].encodings, *next; encoding; encoding = next) {
      next = encoding->next;
      blob_release(encoding->data);
      free(encoding);
    }
  }
  free(moment->tiles);
  snapshot_release(moment->snapshot);
  moment->tiles = NULL;
  moment->snapshot = NULL;
  history->cell_bytes -= moment->cell_bytes;
}

static void drop_traces(struct history *history, struct moment *moment) {
  if (!moment->traces) return;
  history->trace_bytes -= moment->tile_count * sizeof *moment->traces + moment->traced.capacity;
  free(moment->traces);
  moment->traces = NULL;
  buffer_free(&moment->traced);
}

static void drop_moment(struct history *history, struct moment **place) {
  if (!*place) return;
  drop_cells(history, *place);
  drop_traces(history, *place);
  free(*place);
  *place = NULL;
}

struct moment *history_add(struct history *history, struct views *views, struct snapshot *snapshot,
                           int64_t arrived) {
  const struct world_status *status = &snapshot->status;
  uint64_t number = views->next_moment++;
  struct moment *moment = allocate(1, sizeof *moment);
  *moment = (struct moment){.number = number,
                            .edition = 1,
                            .arrived = arrived,
                            .header = {.sequence = (uint32_t)number,
                                       .generation = status->generation,
                                       .revision = status->revision,
                                       .population = status->population,
                                       .due = (uint64_t)snapshot->due / 1000},
                            .status = *status,
                            .status_version = 1,
                            .rule_version = 1,
                            .snapshot = snapshot};
  bool adjacent = snapshot->sequence == history->sequence + 1;
  if (!history->newest || !follow(moment, history->newest, adjacent)) history->last_break = number;
  attach_cells(history, views, moment);

  drop_moment(history, &history->ring[number % HISTORY_MOMENTS]);
  history->ring[number % HISTORY_MOMENTS] = history->newest = moment;
  history->oldest = number < HISTORY_MOMENTS ? 1 : number - HISTORY_MOMENTS + 1;
  history->sequence = snapshot->sequence;
  return moment;
}

void history_trim(struct history *history) {
  const struct moment *newest = history->newest;
  bool awaited = false; /* by a viewer that holds a fresh moment before it */
  for (uint64_t number = history->oldest; number < newest->number; number++) {
    struct moment *moment = history_find(history, number);
    if (number <= history->last_break || history->trace_bytes > MAX_TRACE_BYTES)
      drop_traces(history, moment);
    awaited |= moment->holds && history_is_fresh(history, moment);
    if (number + RECENT_MOMENTS > newest->number || number == history->newest_occasional) continue;
    bool pinned = moment->pins && newest->arrived - moment->arrived < PIN_LIFETIME;
    if (!pinned && (!(moment->holds || awaited) || history->cell_bytes > MAX_HELD_BYTES))
      drop_cells(history, moment);
  }
  /* Newest first, so that the frames which have waited longest are finished. */
  for (uint64_t number = newest->number - 1;
       number >= history->oldest && history->cell_bytes > MAX_PINNED_BYTES; number--)
    drop_cells(history, history_find(history, number));
}

void history_free(struct history *history) {
  for (size_t i = 0; i < HISTORY_MOMENTS; i++) drop_moment(history, &history->ring[i]);
}

bool moment_shows(const struct moment *moment, const struct views *views, struct view *view) {
  if (!moment || !moment->tiles) return false;
  if (view->complete_at == moment->number) return true;
  for (size_t slot = 0; slot < view->slots; slot++)
    if (!moment_tile(moment, views, view->tiles[slot])) return false;
  view->complete_at = moment->number;
  return true;
}
