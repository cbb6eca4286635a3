#include "tests/support/reference.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* A byte for each cell, inside a border of one. */
static void wrap_border(uint8_t *cells, int64_t width, int64_t height) {
  int64_t pitch = width + 2;
  for (int64_t y = 1; y <= height; y++) {
    cells[y * pitch] = cells[y * pitch + width];
    cells[y * pitch + width + 1] = cells[y * pitch + 1];
  }
  memcpy(cells, cells + height * pitch, (size_t)pitch);
  memcpy(cells + (height + 1) * pitch, cells + pitch, (size_t)pitch);
}

static unsigned live_column(const uint8_t *cell, int64_t pitch) {
  return (unsigned)((cell[-pitch] == 1) << 6 | (cell[0] == 1) << 3 | (cell[pitch] == 1));
}

static void step_row(const uint8_t *row, uint8_t *next, int64_t width, const uint8_t *table,
                     unsigned states) {
  unsigned around = live_column(row, width + 2) << 1 | live_column(row + 1, width + 2);
  for (int64_t x = 1; x <= width; x++) {
    around = (around << 1 & 0666) | live_column(row + x + 1, width + 2);
    unsigned state = row[x];
    if (state <= 1 && table[around])
      next[x] = 1;
    else
      next[x] = (uint8_t)(state == 0 || state + 1 == states ? 0 : state + 1);
  }
}

void reference_step(struct bitmap *cells, const struct rule *rule, enum edges edges,
                    uint64_t generation, uint64_t count) {
  int64_t width = cells->width, height = cells->height, pitch = width + 2;
  uint8_t *now = allocate((size_t)(pitch * (height + 2)), 1);
  uint8_t *next = allocate((size_t)(pitch * (height + 2)), 1);
  for (int64_t y = 0; y < height; y++)
    for (int64_t x = 0; x < width; x++)
      now[(y + 1) * pitch + x + 1] = (uint8_t)bitmap_get(cells, x, y);
  for (; count; count--, generation++) {
    if (edges == EDGES_TORUS) wrap_border(now, width, height);
    for (int64_t y = 1; y <= height; y++)
      step_row(now + y * pitch, next + y * pitch, width, rule->table[generation % 2], rule->states);
    uint8_t *spare = now;
    now = next;
    next = spare;
  }
  for (int64_t y = 0; y < height; y++)
    for (int64_t x = 0; x < width; x++) bitmap_set(cells, x, y, now[(y + 1) * pitch + x + 1]);
  free(now);
  free(next);
}
