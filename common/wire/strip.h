/* The cells along one side of a level-0 tile: what a predicted frame carries. docs/frames.md has
 * the layout. Any thread. */
#ifndef GLIDERCAST_STRIP_H
#define GLIDERCAST_STRIP_H

#include "common/buffer.h"
#include "common/tile.h"

#define STRIP_MAX_DEPTH 16

enum side { SIDE_TOP, SIDE_BOTTOM, SIDE_LEFT, SIDE_RIGHT, SIDE_COUNT };

/* The part of a tile that lies inside the world. */
struct tile_shape {
  unsigned width, height, planes;
};

struct tile_shape tile_shape_at(struct grid grid, unsigned planes, struct tile_id tile);

/* Appends the strip's lines. */
void strip_cut(const uint8_t *cells, struct tile_shape shape, enum side side, unsigned depth,
               struct buffer *out);

/* Overwrites `cells` with the lines at `data`. Returns the byte after them, or NULL if they do not
 * finish by `end`. */
const uint8_t *strip_paste(uint8_t *cells, struct tile_shape shape, enum side side, unsigned depth,
                           const uint8_t *data, const uint8_t *end);

#endif
