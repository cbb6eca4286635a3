/* A set of a field's blocks, on the host. */
#ifndef GLIDERCAST_BLOCKS_H
#define GLIDERCAST_BLOCKS_H

#include "common/bitmap.h"
#include "server/gpu/field.h"

/* One cell for each block, with the axes swapped: a row of the bitmap is a column of blocks. */
struct blocks {
  struct bitmap bits;
};

/* Empty. */
struct blocks blocks_create(const struct field *field);
void blocks_free(struct blocks *blocks);
void blocks_clear(struct blocks *blocks);

/* Adds the blocks under `area`, which wraps on a torus and is otherwise clipped. */
void blocks_add(struct blocks *blocks, const struct field *field, struct rect area);
void blocks_merge(struct blocks *into, const struct blocks *from);

/* Appends a `struct column` for each block, in band order. */
void blocks_list(const struct blocks *blocks, const struct field *field, struct buffer *columns);

/* Appends columns, `words` wide, that cover the set: as tall as can be within a band, and running
 * on through gaps of up to `gap` rows. */
void blocks_cover(const struct blocks *blocks, const struct field *field, int64_t words,
                  int64_t gap, struct buffer *columns);

#endif
