#include "tests/support/picture.h"

#include <jansson.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/strip.h"

#define ROW_BYTES ((size_t)TILE_SIDE / 8)

static size_t bytes_of(const struct picture *picture) {
  return tile_bytes(picture->range.level, rule_planes(&picture->rule));
}

static void drop_tiles(struct picture *picture) {
  for (size_t slot = 0; slot < VIEW_MAX_TILES; slot++) {
    free(picture->tiles[slot].cells);
    free(picture->tiles[slot].prior);
  }
  memset(picture->tiles, 0, sizeof picture->tiles);
  picture->range = (struct tile_range){0};
}

void picture_free(struct picture *picture) {
  drop_tiles(picture);
  tile_codec_destroy(picture->codec);
}

static bool apply_world(struct picture *picture, const struct record *record, struct error *error) {
  json_t *world = json_loadb((const char *)record->body, record->size, 0, NULL);
  json_int_t width, height;
  const char *edges, *name, *glsl = NULL;
  int paused;
  struct rule rule;
  struct rule_extras extras;
  bool valid = json_unpack(world, "{sI sI ss ss sb s?s}", "width", &width, "height", &height,
                           "edges", &edges, "rule", &name, "paused", &paused, "glsl", &glsl) == 0 &&
               rule_parse(name, &rule, &extras, error);
  if (valid) {
    if (width != picture->grid.width || height != picture->grid.height ||
        rule_planes(&rule) != rule_planes(&picture->rule))
      drop_tiles(picture);
    picture->has_glsl = glsl || (picture->has_glsl && strcmp(rule.name, picture->rule.name) == 0);
    picture->grid = (struct grid){width, height, strcmp(edges, "dead") ? EDGES_TORUS : EDGES_DEAD};
    picture->rule = rule;
    picture->paused = paused;
  }
  json_decref(world);
  return valid || fail(error, "a bad WORLD");
}

static bool apply_view(struct picture *picture, struct tile_range range, struct error *error) {
  if (!picture->grid.width || !range_slots(range) || range_slots(range) > VIEW_MAX_TILES ||
      range.columns > tiles_across(picture->grid.width, range.level) ||
      range.rows > tiles_across(picture->grid.height, range.level))
    return fail(error, "a bad VIEW");
  struct held_tile kept[VIEW_MAX_TILES] = {0};
  for (size_t slot = 0; slot < range_slots(range); slot++) {
    int from = range_slot(picture->range, picture->grid, range_tile(range, picture->grid, slot));
    if (from < 0) continue;
    kept[slot] = picture->tiles[from];
    picture->tiles[from] = (struct held_tile){0};
  }
  drop_tiles(picture);
  memcpy(picture->tiles, kept, sizeof kept);
  picture->range = range;
  return true;
}

static bool apply_tile(struct picture *picture, const struct record *record, struct error *error) {
  size_t slot = get_number(record->body, 2), size = bytes_of(picture);
  struct tile_method method = record_tile_method(record);
  if (slot >= range_slots(picture->range)) return fail(error, "a TILE outside the view");
  struct held_tile *tile = &picture->tiles[slot];
  if (method.base > tile->highest_base || (method.grouped && tile->highest_base != BASE_PRIOR))
    return fail(error, "base %u is not allowed here", record->body[2]);
  uint8_t *cells = allocate(size, 1);
  struct tile_past past = {tile->cells, tile->prior, picture->range.level};
  bool valid =
      tile_decode(picture->codec, method, past, record->body + 3, record->size - 3, cells, size);
  free(tile->prior);
  *tile = (struct held_tile){cells, tile->cells, MIN(tile->highest_base + 1, BASE_PRIOR)};
  return valid || fail(error, "a TILE with bad data");
}

/* Copies between a tile and the part of `cells` that is `column` and `row` tiles in. */
static void copy_tile(const struct bitmap *cells, size_t column, size_t row, uint8_t *tile,
                      bool to_tile) {
  size_t bytes = MIN(ROW_BYTES, cells->stride * 4 - column * ROW_BYTES);
  int64_t top = (int64_t)row * TILE_SIDE;
  for (unsigned plane = 0; plane < cells->planes; plane++) {
    for (int64_t y = top; y < MIN(top + TILE_SIDE, cells->height); y++) {
      uint8_t *outer = (uint8_t *)bitmap_row(cells, plane, y) + column * ROW_BYTES;
      uint8_t *inner = tile + plane * TILE_PLANE_BYTES + (size_t)(y - top) * ROW_BYTES;
      memcpy(to_tile ? inner : outer, to_tile ? outer : inner, bytes);
    }
  }
}

/* Steps a rectangle of slots that does not cross the seam. */
static void step_part(struct picture *picture, struct rect part, unsigned count) {
  if (rect_is_empty(part)) return;
  size_t columns = picture->range.columns, first = (size_t)part.y * columns + (size_t)part.x;
  struct tile_id corner = range_tile(picture->range, picture->grid, first);
  struct bitmap cells = bitmap_create(
      MIN(part.width * TILE_SIDE, picture->grid.width - (int64_t)corner.column * TILE_SIDE),
      MIN(part.height * TILE_SIDE, picture->grid.height - (int64_t)corner.row * TILE_SIDE),
      rule_planes(&picture->rule));
  for (int back = 0; back <= 1; back++) {
    if (back)
      picture->step(picture->context, &cells, &picture->rule, picture->frame.generation - count,
                    count);
    for (size_t j = 0; j < (size_t)part.height; j++) {
      for (size_t i = 0; i < (size_t)part.width; i++) {
        struct held_tile *tile = &picture->tiles[first + j * columns + i];
        copy_tile(&cells, i, j, tile->cells, back);
        tile->highest_base = BASE_ZERO;
      }
    }
  }
  bitmap_free(&cells);
}

static bool is_whole(const struct picture *picture) {
  for (size_t slot = 0; slot < range_slots(picture->range); slot++)
    if (!picture->tiles[slot].cells) return false;
  return range_slots(picture->range) > 0;
}

static bool apply_predict(struct picture *picture, unsigned count, struct error *error) {
  struct tile_range range = picture->range;
  if (!picture->has_glsl || range.level || !count || count > STRIP_MAX_DEPTH || !is_whole(picture))
    return fail(error, "a PREDICT where none can be");
  int64_t left = MIN(range.columns, tiles_across(picture->grid.width, 0) - range.column);
  int64_t top = MIN(range.rows, tiles_across(picture->grid.height, 0) - range.row);
  int64_t right = range.columns - left, bottom = range.rows - top;
  step_part(picture, (struct rect){0, 0, left, top}, count);
  step_part(picture, (struct rect){left, 0, right, top}, count);
  step_part(picture, (struct rect){0, top, left, bottom}, count);
  step_part(picture, (struct rect){left, top, right, bottom}, count);
  return true;
}

static bool apply_strips(struct picture *picture, const struct record *record,
                         struct error *error) {
  const uint8_t *next = record->body + 1, *end = record->body + record->size;
  while (next && end - next >= 2) {
    size_t slot = get_number(next, 2) / SIDE_COUNT;
    if (slot >= range_slots(picture->range) || !picture->tiles[slot].cells) break;
    struct tile_shape shape = tile_shape_at(picture->grid, rule_planes(&picture->rule),
                                            range_tile(picture->range, picture->grid, slot));
    next = strip_paste(picture->tiles[slot].cells, shape, *next % SIDE_COUNT, record->body[0],
                       next + 2, end);
  }
  return next == end || fail(error, "bad STRIPS");
}

static bool apply_check(struct picture *picture, const struct record *record, struct error *error) {
  if (!is_whole(picture) || record->size != 4 * range_slots(picture->range))
    return fail(error, "a bad CHECK");
  for (size_t slot = 0; slot < range_slots(picture->range); slot++)
    picture->mismatches += get_number(record->body + 4 * slot, 4) !=
                           tile_checksum(picture->tiles[slot].cells, bytes_of(picture));
  return true;
}

static bool apply_overview(struct picture *picture, const struct record *record,
                           struct error *error) {
  picture->overview_level = record->body[0];
  return tile_decode(picture->codec, (struct tile_method){BASE_ZERO, false}, (struct tile_past){0},
                     record->body + 1, record->size - 1, picture->overview, TILE_SHADE_BYTES) ||
         fail(error, "a bad OVERVIEW");
}

static bool apply(struct picture *picture, const struct record *record, struct error *error) {
  if (record->type < COUNT_OF(picture->records)) picture->records[record->type]++;
  switch (record->type) {
    case RECORD_FRAME:
      picture->frame = record_frame(record);
      return true;
    case RECORD_WORLD:
      return apply_world(picture, record, error);
    case RECORD_VIEW:
      return apply_view(picture, record_view(record), error);
    case RECORD_TILE:
      return apply_tile(picture, record, error);
    case RECORD_ASK:
      picture->ask = (uint32_t)get_number(record->body, 4);
      return true;
    case RECORD_OVERVIEW:
      return apply_overview(picture, record, error);
    case RECORD_PREDICT:
      return apply_predict(picture, record->body[0], error);
    case RECORD_STRIPS:
      return apply_strips(picture, record, error);
    case RECORD_CHECK:
      return apply_check(picture, record, error);
    default:
      return true;
  }
}

bool picture_apply(struct picture *picture, const uint8_t *message, size_t size,
                   struct error *error) {
  if (!picture->codec) picture->codec = tile_codec_create();
  if (!size || *message != RECORD_FRAME) return fail(error, "a message must start with a FRAME");
  for (const uint8_t *next = message, *end = message + size; next < end;) {
    struct record record;
    if (!record_read(&next, end, &record)) return fail(error, "a record is cut short");
    if (!apply(picture, &record, error)) return false;
    if (next < end && *next != RECORD_FRAME) continue;
    if (!is_whole(picture)) return fail(error, "a frame left a slot empty");
    picture->show(picture->context, picture);
  }
  return true;
}

void picture_cut_tile(const struct bitmap *world, struct tile_id tile, uint8_t *out) {
  memset(out, 0, tile_bytes(tile.level, world->planes));
  if (!tile.level) {
    copy_tile(world, tile.column, tile.row, out, true);
    return;
  }
  int64_t side = (int64_t)TILE_SIDE << tile.level;
  struct rect whole = {tile.column * side, tile.row * side, side, side};
  struct rect area = rect_intersect(whole, (struct rect){0, 0, world->width, world->height});
  uint32_t *counts = allocate((size_t)TILE_SIDE * TILE_SIDE, sizeof *counts);
  for (int64_t y = 0; y < area.height; y++)
    for (int64_t x = 0; x < area.width; x++)
      counts[(y >> tile.level) * TILE_SIDE + (x >> tile.level)] +=
          bitmap_get(world, area.x + x, area.y + y) != 0;
  for (size_t i = 0; i < (size_t)TILE_SIDE * TILE_SIDE; i++)
    if (counts[i])
      out[i / 2] |= divide_up(15 * (int64_t)counts[i], INT64_C(1) << 2 * tile.level) << i % 2 * 4;
  free(counts);
}
