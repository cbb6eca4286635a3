/* Writes RLE a band of rows at a time, so memory stays bounded however large the world. */
#ifndef GLIDERCAST_RLE_WRITER_H
#define GLIDERCAST_RLE_WRITER_H

#include "common/bitmap.h"
#include "common/rule/rule.h"

struct rle_writer;

/* `area`, in grid coordinates, is what the rows will cover; it may be empty. Borrows `fd`. */
struct rle_writer *rle_writer_begin(int fd, bool gzip, const struct rule *rule, struct grid grid,
                                    struct rect area, uint64_t generation);

/* The next rows down, as wide as the area. */
void rle_writer_rows(struct rle_writer *writer, const struct bitmap *rows);

/* Frees the writer. Fails if any write did. */
bool rle_writer_finish(struct rle_writer *writer, struct error *error);

#endif
