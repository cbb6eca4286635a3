/* The records that make up a binary message, written and read. docs/frames.md has the layout.
 * Any thread. */
#ifndef GLIDERCAST_RECORD_H
#define GLIDERCAST_RECORD_H

#include "common/buffer.h"
#include "common/tile.h"
#include "common/wire/bytes.h"
#include "common/wire/tile_codec.h"

#define RECORD_HEADER_BYTES 4
#define TILE_RECORD_OVERHEAD (RECORD_HEADER_BYTES + 3)
#define VIEW_MAX_TILES 600

enum record_type {
  RECORD_FRAME = 1,
  RECORD_WORLD,
  RECORD_VIEW,
  RECORD_TILE,
  RECORD_ASK,
  RECORD_OVERVIEW,
  RECORD_PREDICT,
  RECORD_STRIPS,
  RECORD_CHECK
};

struct frame_header {
  uint32_t sequence, viewers;
  uint64_t generation, revision, population;
  uint64_t due; /* microseconds since 1970 */
};

/* A VIEW: the rectangle of tiles that a viewer holds, which may wrap around the world. */
struct tile_range {
  uint16_t level, column, row, columns, rows;
};

static inline size_t range_slots(struct tile_range range) {
  return (size_t)range.columns * range.rows;
}
struct tile_id range_tile(struct tile_range range, struct grid grid, size_t slot);
/* -1 if the range lacks the tile. */
int range_slot(struct tile_range range, struct grid grid, struct tile_id tile);

/* Writing. For a body of your own, append it between record_begin() and record_end(). */

size_t record_begin(struct buffer *out, enum record_type type);
void record_end(struct buffer *out, size_t begun);

static inline void append_number(struct buffer *out, uint64_t value, size_t bytes) {
  put_number(buffer_reserve(out, bytes), value, bytes);
  out->size += bytes;
}

void record_write_frame(struct buffer *out, const struct frame_header *header);
void record_write_view(struct buffer *out, struct tile_range range);
/* All but the `size` bytes of data, which must follow. */
void record_begin_tile(struct buffer *out, size_t slot, struct tile_method method, size_t size);
void record_write_ask(struct buffer *out, uint32_t number);
void record_write_predict(struct buffer *out, unsigned generations);

/* Reading. */

struct record {
  unsigned type;
  const uint8_t *body;
  size_t size;
};

/* Reads the record at `*next` and moves past it. False, leaving `*next`, if it does not finish by
 * `end` or is too short for its type's fixed fields. */
bool record_read(const uint8_t **next, const uint8_t *end, struct record *record);
struct frame_header record_frame(const struct record *record);
struct tile_range record_view(const struct record *record);
struct tile_method record_tile_method(const struct record *record);

#endif
