#include "server/stream/views.h"

#include <stdlib.h>

#include "common/memory.h"

/* Level 0 is read for every frame, and its limit is shared among the planes. */
#define MAX_FINE_TILES 3072
#define MAX_TILES 1280

void views_free(struct views *views) {
  free(views->tiles);
  free(views->order);
}

struct span {
  uint16_t first, count;
};

static struct span cover(int64_t start, int64_t length, int64_t size, enum edges edges,
                         unsigned level) {
  int64_t side = (int64_t)TILE_SIDE << level, across = tiles_across(size, level);
  int64_t from = start + size / 2, to = from + length - 1;
  if (edges == EDGES_TORUS) {
    from = wrap(from, size);
    to = from + MIN(length, size) - 1;
  } else {
    from = MAX(0, MIN(from, size - 1));
    to = MAX(0, MIN(to, size - 1));
  }
  int64_t first = from / side, last = to < size ? to / side : across + (to - size) / side;
  if (last - first + 1 >= across) return (struct span){0, (uint16_t)across};
  return (struct span){(uint16_t)first, (uint16_t)(last - first + 1)};
}

struct tile_range views_cover(const struct views *views, struct rect area, unsigned level) {
  struct span x = cover(area.x, area.width, views->grid.width, views->grid.edges, level);
  struct span y = cover(area.y, area.height, views->grid.height, views->grid.edges, level);
  return (struct tile_range){(uint16_t)level, x.first, y.first, x.count, y.count};
}

/* Where in `order` the tile is, or would go. */
static size_t locate(const struct views *views, struct tile_id id, bool *found) {
  size_t low = 0, high = views->used;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (tile_key(views_in_order(views, middle)->id) < tile_key(id))
      low = middle + 1;
    else
      high = middle;
  }
  *found = low < views->used && tile_key(views_in_order(views, low)->id) == tile_key(id);
  return low;
}

static uint16_t acquire_tile(struct views *views, struct tile_id id) {
  bool found;
  size_t position = locate(views, id, &found);
  if (!found) {
    if (views->used == views->size) {
      views->tiles = reallocate(views->tiles, views->size + 1, sizeof *views->tiles);
      views->order = reallocate(views->order, views->size + 1, sizeof *views->order);
      views->order[views->size] = (uint16_t)views->size;
      views->size++;
    }
    uint16_t index = views->order[views->used], *place = views->order + position;
    memmove(place + 1, place, (views->used++ - position) * sizeof *place);
    *place = index;
    views->tiles[index] = (struct watched_tile){.id = id, .born = views->next_moment};
    views->fine += !id.level;
    views->changed |= views->used == 1;
  }
  views_in_order(views, position)->users++;
  return views->order[position];
}

static void release_tile(struct views *views, uint16_t index) {
  struct watched_tile *tile = &views->tiles[index];
  if (--tile->users) return;
  bool found;
  size_t position = locate(views, tile->id, &found);
  uint16_t *place = views->order + position;
  memmove(place, place + 1, (--views->used - position) * sizeof *place);
  views->order[views->used] = index;
  views->fine -= !tile->id.level;
  views->changed |= !views->used;
}

static bool has_room(const struct views *views, struct tile_range range,
                     const struct view *replacing) {
  size_t slots = range_slots(range), fresh = 0;
  if (range.level && slots == 1) return true;
  for (size_t slot = 0; slot < slots; slot++) {
    bool found;
    locate(views, range_tile(range, views->grid, slot), &found);
    fresh += !found;
  }
  size_t limit = range.level ? MAX_TILES : MAX(MAX_TILES, MAX_FINE_TILES / views->planes);
  if (slots > LARGE_VIEW_TILES) limit /= 2;
  if (replacing && replacing->users == 1 && !replacing->range.level == !range.level)
    limit += replacing->slots;
  return !fresh || fresh + (range.level ? views->used - views->fine : views->fine) <= limit;
}

/* Whether a viewer, which knows only the tiles that it holds and never wraps, gets the cells along
 * this side wrong. */
static bool on_rim(const struct views *views, struct tile_range range, struct tile_id tile,
                   enum side side) {
  bool vertical = side == SIDE_TOP || side == SIDE_BOTTOM;
  bool forward = side == SIDE_BOTTOM || side == SIDE_RIGHT;
  bool torus = views->grid.edges == EDGES_TORUS;
  int64_t size = vertical ? views->grid.height : views->grid.width;
  uint16_t *position = vertical ? &tile.row : &tile.column;
  int64_t beyond = *position + (forward ? 1 : -1);
  if (beyond < 0 || beyond * TILE_SIDE >= size) return torus;
  /* What goes wrong at the seam can cross a thin last tile. */
  if (torus && forward && size - beyond * TILE_SIDE < STRIP_MAX_DEPTH) return true;
  *position = (uint16_t)beyond;
  return range_slot(range, views->grid, tile) < 0;
}

static void find_rim(const struct views *views, struct view *view) {
  view->rim = allocate(view->slots * SIDE_COUNT, sizeof *view->rim);
  for (size_t strip = 0; strip < view->slots * SIDE_COUNT; strip++) {
    struct tile_id tile = views->tiles[view->tiles[strip / SIDE_COUNT]].id;
    if (on_rim(views, view->range, tile, strip % SIDE_COUNT))
      view->rim[view->rim_count++] = (uint16_t)strip;
  }
}

static void count_predictor(struct views *views, const struct view *view, int change) {
  for (size_t slot = 0; slot < view->slots; slot++)
    views->tiles[view->tiles[slot]].predictors += change;
  for (size_t i = 0; i < view->rim_count; i++) {
    struct watched_tile *tile = &views->tiles[view->tiles[view->rim[i] / SIDE_COUNT]];
    tile->rim_users[view->rim[i] % SIDE_COUNT] += change;
  }
}

static void count_steady_user(struct views *views, const struct view *view, int change) {
  for (size_t slot = 0; slot < view->slots; slot++) {
    struct watched_tile *tile = &views->tiles[view->tiles[slot]];
    views->changed |= !tile->steady_users;
    tile->steady_users += change;
    views->changed |= !tile->steady_users;
  }
}

struct view *view_acquire(struct views *views, struct tile_range range, bool predicts,
                          const struct view *replacing) {
  bool steady = !range.level && !(views->strained && range_slots(range) > LARGE_VIEW_TILES);
  predicts &= steady;
  size_t bucket = (range.column + 37U * range.row + 601U * range.level) % VIEW_BUCKETS;
  struct view *view;
  LIST_FOREACH(view, &views->buckets[bucket], link) {
    if (view->steady != steady || view->predicts != predicts ||
        memcmp(&view->range, &range, sizeof range) != 0)
      continue;
    view->users++;
    return view;
  }
  if (!has_room(views, range, replacing)) return NULL;

  view = allocate(1, sizeof *view);
  *view = (struct view){.range = range,
                        .steady = steady,
                        .predicts = predicts,
                        .users = 1,
                        .serial = ++views->serials,
                        .slots = range_slots(range)};
  view->tiles = allocate(view->slots, sizeof *view->tiles);
  for (size_t slot = 0; slot < view->slots; slot++)
    view->tiles[slot] = acquire_tile(views, range_tile(range, views->grid, slot));
  if (steady) count_steady_user(views, view, 1);
  if (predicts) {
    find_rim(views, view);
    count_predictor(views, view, 1);
  }
  LIST_INSERT_HEAD(&views->buckets[bucket], view, link);
  return view;
}

void view_release(struct views *views, struct view *view) {
  if (!view || --view->users) return;
  if (view->steady) count_steady_user(views, view, -1);
  if (view->predicts) count_predictor(views, view, -1);
  for (size_t slot = 0; slot < view->slots; slot++) release_tile(views, view->tiles[slot]);
  LIST_REMOVE(view, link);
  free(view->tiles);
  free(view->rim);
  free(view);
}

void view_want(struct views *views, struct view *view) {
  if (view->wanted_at == views->next_moment) return;
  view->wanted_at = views->next_moment;
  for (size_t slot = 0; slot < view->slots; slot++) views->tiles[view->tiles[slot]].wanted = true;
}
