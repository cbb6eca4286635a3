#include "common/bitmap.h"

#include <stdlib.h>

#include "common/grid.h"
#include "common/memory.h"

struct bitmap bitmap_create(int64_t width, int64_t height, unsigned planes) {
  struct bitmap bitmap = {width, height, planes, (size_t)divide_up(width, 32), NULL};
  bitmap.words = allocate(bitmap_bytes(&bitmap), 1);
  return bitmap;
}

void bitmap_free(struct bitmap *bitmap) {
  free(bitmap->words);
  *bitmap = (struct bitmap){0};
}

unsigned bitmap_get(const struct bitmap *bitmap, int64_t x, int64_t y) {
  unsigned state = 0;
  for (unsigned plane = 0; plane < bitmap->planes; plane++)
    state |= (bitmap_row(bitmap, plane, y)[x / 32] >> (x % 32) & 1) << plane;
  return state;
}

void bitmap_set(struct bitmap *bitmap, int64_t x, int64_t y, unsigned state) {
  for (unsigned plane = 0; plane < bitmap->planes; plane++) {
    uint32_t *word = &bitmap_row(bitmap, plane, y)[x / 32];
    *word = (*word & ~(1u << (x % 32))) | (state >> plane & 1) << (x % 32);
  }
}
