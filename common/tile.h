/* Tiles: the unit in which a world is watched. docs/frames.md has the layout. */
#ifndef GLIDERCAST_TILE_H
#define GLIDERCAST_TILE_H

#include <stddef.h>
#include <stdint.h>

#include "common/grid.h"

#define TILE_SIDE 256
#define TILE_MAX_LEVEL 14
#define TILE_PLANE_BYTES ((size_t)TILE_SIDE * TILE_SIDE / 8)
#define TILE_SHADE_BYTES ((size_t)TILE_SIDE * TILE_SIDE / 2)

/* Column 0, row 0 is at the world's top-left corner. */
struct tile_id {
  uint16_t level, column, row;
};

static inline size_t tile_bytes(unsigned level, unsigned planes) {
  return level ? TILE_SHADE_BYTES : planes * TILE_PLANE_BYTES;
}

/* How many tiles of `level` it takes to span `cells`. */
static inline int64_t tiles_across(int64_t cells, unsigned level) {
  return divide_up(cells, (int64_t)TILE_SIDE << level);
}

/* Orders tiles by level, then row, then column. */
static inline uint64_t tile_key(struct tile_id tile) {
  return (uint64_t)tile.level << 32 | (uint64_t)tile.row << 16 | tile.column;
}

#endif
