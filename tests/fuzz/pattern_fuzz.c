/* Any bytes are either refused in plain ASCII, or give a pattern that is consistent with itself,
 * survives being written and read again, and is placed without losing a cell. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/patterns.h"

#define MAX_BYTES ((size_t)256 << 10)
#define MAX_COPIED_CELLS 20000

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static bool contains(struct rect outer, struct rect inner) {
  struct rect shared = rect_intersect(outer, inner);
  return shared.width == inner.width && shared.height == inner.height;
}

static void check_chunks(const struct pattern *pattern) {
  struct rect bounds = {0};
  for (size_t i = 0; i < pattern->chunk_count; i++) {
    const struct pattern_chunk *chunk = &pattern->chunks[i];
    assert(pattern->highest_state >> (chunk->cells.planes - 1) == 1);
    bounds = rect_union(bounds,
                        (struct rect){chunk->x, chunk->y, chunk->cells.width, chunk->cells.height});
  }
  assert(!memcmp(&bounds, &pattern->live, sizeof bounds));
  assert(contains((struct rect){0, 0, pattern->width, pattern->height}, bounds));
}

static void check_placing(const struct pattern *pattern) {
  struct grid grid = pattern->has_grid ? pattern->grid : (struct grid){33, 20, EDGES_TORUS};
  grid = pattern_grow_grid(pattern, grid);
  struct rect live = pattern->live;
  struct error error;
  int64_t x, y;
  if (!pattern_place(pattern, grid, &x, &y, &error))
    assert(pattern->has_position);
  else if (pattern->population)
    assert(
        contains(grid_rect(grid), (struct rect){x + live.x, y + live.y, live.width, live.height}));
}

static void check_round_trip(const struct pattern *pattern) {
  struct bitmap cells = pattern_cells(pattern);
  struct grid grid = {4096, 4096, EDGES_TORUS};
  struct rect area = {0, 0, cells.width, cells.height};
  struct buffer file = write_rle(&cells, 7, false, &pattern->rule, grid, area, pattern->generation);
  struct pattern again;
  struct error error;
  if (!pattern_read(file.data, file.size, 0, &again, &error)) abort();
  struct bitmap copy = pattern_cells(&again);
  assert(again.population == pattern->population && again.generation == pattern->generation);
  assert(!strcmp(again.rule.name, pattern->rule.name));
  assert(copy.width == cells.width && copy.height == cells.height);
  assert(!memcmp(copy.words, cells.words, bitmap_bytes(&cells)));
  bitmap_free(&copy);
  pattern_free(&again);
  buffer_free(&file);
  bitmap_free(&cells);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  struct pattern pattern;
  struct error error;
  if (!pattern_read(bytes, size, MAX_BYTES, &pattern, &error)) {
    for (const char *at = error.message; *at; at++) assert(*at >= ' ' && *at <= '~');
    return 0;
  }
  check_chunks(&pattern);
  check_placing(&pattern);
  bool suits = pattern_suits_rule(&pattern, &pattern.rule, &error);
  assert(suits || !pattern.has_rule);
  if (suits && pattern.live.width * pattern.live.height <= MAX_COPIED_CELLS) {
    pattern_transform(&pattern, size & 4, size % 4);
    check_chunks(&pattern);
    check_round_trip(&pattern);
  }
  pattern_free(&pattern);
  return 0;
}
