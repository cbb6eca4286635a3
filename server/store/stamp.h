/* A stamp: chunks of cells, compressed. Pasted patterns and a checkpoint's bands are stamps. */
#ifndef GLIDERCAST_STAMP_H
#define GLIDERCAST_STAMP_H

#include "common/buffer.h"
#include "common/pattern/pattern.h"

/* Appends the chunks to `out`. */
void stamp_pack(const struct pattern_chunk *chunks, size_t count, struct buffer *out);

typedef void stamp_chunk_fn(void *context, const struct pattern_chunk *chunk);

/* Lends each chunk in turn. False if the bytes are no stamp. */
bool stamp_unpack(const uint8_t *bytes, size_t size, stamp_chunk_fn *each, void *context);

#endif
