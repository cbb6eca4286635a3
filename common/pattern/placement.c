/* Turning a pattern, and finding its place in a world. */
#include <inttypes.h>

#include "common/pattern/pattern.h"

/* A grown world is a whole number of these, with at least one to spare all round. */
#define ROOM INT64_C(256)

/* Where `rect` goes when the box around it is mirrored and turned. */
static struct rect transform_rect(struct rect rect, int64_t width, int64_t height, bool flip,
                                  unsigned turns) {
  if (flip) rect.x = width - rect.x - rect.width;
  for (unsigned turn = 0; turn < turns; turn++)
    rect = (struct rect){(turn % 2 ? width : height) - rect.y - rect.height, rect.x, rect.height,
                         rect.width};
  return rect;
}

static struct bitmap transform_cells(const struct bitmap *from, bool flip, unsigned turns) {
  int64_t width = from->width, height = from->height;
  struct bitmap to = turns % 2 ? bitmap_create(height, width, from->planes)
                               : bitmap_create(width, height, from->planes);
  for (unsigned plane = 0; plane < from->planes; plane++)
    for (int64_t y = 0; y < height; y++)
      for (int64_t x = 0; x < width; x += 32)
        for (uint32_t bits = bitmap_row(from, plane, y)[x / 32]; bits; bits &= bits - 1) {
          struct rect cell = {x + __builtin_ctz(bits), y, 1, 1};
          cell = transform_rect(cell, width, height, flip, turns);
          bitmap_row(&to, plane, cell.y)[cell.x / 32] |= 1u << cell.x % 32;
        }
  return to;
}

void pattern_transform(struct pattern *pattern, bool flip, unsigned quarter_turns) {
  unsigned turns = quarter_turns % 4;
  if (!flip && !turns) return;
  int64_t width = pattern->width, height = pattern->height;
  for (size_t i = 0; i < pattern->chunk_count; i++) {
    struct pattern_chunk *chunk = &pattern->chunks[i];
    struct rect place = {chunk->x, chunk->y, chunk->cells.width, chunk->cells.height};
    place = transform_rect(place, width, height, flip, turns);
    struct bitmap cells = transform_cells(&chunk->cells, flip, turns);
    bitmap_free(&chunk->cells);
    *chunk = (struct pattern_chunk){place.x, place.y, cells};
  }
  if (pattern->population)
    pattern->live = transform_rect(pattern->live, width, height, flip, turns);
  pattern->declared_width = pattern->width = turns % 2 ? height : width;
  pattern->declared_height = pattern->height = turns % 2 ? width : height;
}

/* The shortest side that holds `length` cells from Golly's coordinate `first`. */
static int64_t side_around(int64_t first, int64_t length) {
  return MAX(-2 * first, 2 * (first + length) - 1);
}

static struct grid size_needed(const struct pattern *pattern) {
  struct rect live = pattern->live;
  if (!pattern->has_position || !pattern->population)
    return (struct grid){.width = live.width, .height = live.height};
  return (struct grid){.width = side_around(pattern->x + live.x, live.width),
                       .height = side_around(pattern->y + live.y, live.height)};
}

static bool keeps_every_cell(const struct pattern *pattern, struct grid grid, int64_t x,
                             int64_t y) {
  struct rect live = pattern->live;
  return x + live.x >= 0 && x + live.x + live.width <= grid.width && y + live.y >= 0 &&
         y + live.y + live.height <= grid.height;
}

/* On a file's own grid, Golly centres the size in the header even if the cells outgrow it, and
 * starts in the corner if that size is 0 or too large. It centres an MCell file's cells, rounding
 * up, and then adds any empty rows and columns that came before them. */
static void place_as_golly(const struct pattern *pattern, struct grid grid, int64_t *x,
                           int64_t *y) {
  int64_t width = pattern->declared_width, height = pattern->declared_height;
  if (!pattern->has_origin) {
    *x = pattern->x + (grid.width + 1 - pattern->width) / 2;
    *y = pattern->y + (grid.height + 1 - pattern->height) / 2;
  } else if (width > 0 && height > 0 && width <= grid.width && height <= grid.height) {
    *x = grid.width / 2 - width / 2;
    *y = grid.height / 2 - height / 2;
  } else {
    *x = *y = 0;
  }
}

bool pattern_place(const struct pattern *pattern, struct grid grid, int64_t *x, int64_t *y,
                   struct error *error) {
  struct grid needed = size_needed(pattern);
  if (needed.width > grid.width || needed.height > grid.height)
    return fail(error,
                "the pattern does not fit in %" PRId64 "x%" PRId64 ": it needs %" PRId64 "x%" PRId64
                "%s",
                grid.width, grid.height, needed.width, needed.height,
                pattern->has_position ? " at the position that its file gives" : "");
  if (pattern->has_position) {
    *x = grid.width / 2 + pattern->x;
    *y = grid.height / 2 + pattern->y;
    return true;
  }
  if (pattern->has_grid && pattern->grid.width == grid.width &&
      pattern->grid.height == grid.height) {
    place_as_golly(pattern, grid, x, y);
    if (keeps_every_cell(pattern, grid, *x, *y)) return true;
  }
  *x = grid.width / 2 - pattern->width / 2;
  *y = grid.height / 2 - pattern->height / 2;
  if (!keeps_every_cell(pattern, grid, *x, *y)) {
    *x = grid.width / 2 - pattern->live.width / 2 - pattern->live.x;
    *y = grid.height / 2 - pattern->live.height / 2 - pattern->live.y;
  }
  return true;
}

static int64_t grow_side(int64_t side, int64_t needed) {
  if (needed <= side) return side;
  return MIN((divide_up(needed, ROOM) + 2) * ROOM, GRID_MAX_SIDE);
}

struct grid pattern_grow_grid(const struct pattern *pattern, struct grid grid) {
  struct grid needed = size_needed(pattern);
  grid.width = grow_side(grid.width, needed.width);
  grid.height = grow_side(grid.height, needed.height);
  return grid;
}
