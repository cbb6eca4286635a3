/* A rectangle of cells in host memory, as bit planes: plane p holds bit p of
 * each cell's state. Planes follow one another, each row-major with `stride`
 * words to a row. The lowest bit is leftmost, and bits past `width` are zero. */
#ifndef GLIDERCAST_BITMAP_H
#define GLIDERCAST_BITMAP_H

#include <stddef.h>
#include <stdint.h>

#define MAX_PLANES 8

struct bitmap {
  int64_t width, height;
  unsigned planes;
  size_t stride; /* always ceil(width / 32) */
  uint32_t *words;
};

/* All dead. */
struct bitmap bitmap_create(int64_t width, int64_t height, unsigned planes);
void bitmap_free(struct bitmap *bitmap);

static inline size_t bitmap_bytes(const struct bitmap *bitmap) {
  return bitmap->stride * (size_t)bitmap->height * bitmap->planes * sizeof(uint32_t);
}

static inline uint32_t *bitmap_row(const struct bitmap *bitmap, unsigned plane, int64_t y) {
  return bitmap->words + (size_t)(plane * bitmap->height + y) * bitmap->stride;
}

unsigned bitmap_get(const struct bitmap *bitmap, int64_t x, int64_t y);
void bitmap_set(struct bitmap *bitmap, int64_t x, int64_t y, unsigned state);

#endif
