#include "common/wire/record.h"

#include "common/memory.h"

#define GROUPED 4U

static const size_t fixed_bytes[] = {
    [RECORD_FRAME] = 40,   [RECORD_VIEW] = 10,   [RECORD_TILE] = 3,  [RECORD_ASK] = 4,
    [RECORD_OVERVIEW] = 1, [RECORD_PREDICT] = 1, [RECORD_STRIPS] = 1};

struct tile_id range_tile(struct tile_range range, struct grid grid, size_t slot) {
  int64_t column = range.column + (int64_t)(slot % range.columns);
  int64_t row = range.row + (int64_t)(slot / range.columns);
  return (struct tile_id){range.level, (uint16_t)(column % tiles_across(grid.width, range.level)),
                          (uint16_t)(row % tiles_across(grid.height, range.level))};
}

int range_slot(struct tile_range range, struct grid grid, struct tile_id tile) {
  int64_t i = wrap(tile.column - range.column, tiles_across(grid.width, range.level));
  int64_t j = wrap(tile.row - range.row, tiles_across(grid.height, range.level));
  if (tile.level != range.level || i >= range.columns || j >= range.rows) return -1;
  return (int)(j * range.columns + i);
}

size_t record_begin(struct buffer *out, enum record_type type) {
  append_number(out, type, RECORD_HEADER_BYTES);
  return out->size;
}

void record_end(struct buffer *out, size_t begun) {
  put_number(out->data + begun - 3, out->size - begun, 3);
}

/* Appends a header and room for the fixed fields, which `more` bytes will follow. */
static uint8_t *add_fields(struct buffer *out, enum record_type type, size_t more) {
  size_t bytes = RECORD_HEADER_BYTES + fixed_bytes[type];
  uint8_t *start = buffer_reserve(out, bytes);
  out->size += bytes;
  return put_number(start, type | (fixed_bytes[type] + more) << 8, RECORD_HEADER_BYTES);
}

void record_write_frame(struct buffer *out, const struct frame_header *header) {
  uint8_t *next = add_fields(out, RECORD_FRAME, 0);
  next = put_number(next, header->sequence, 4);
  next = put_number(next, header->viewers, 4);
  next = put_number(next, header->generation, 8);
  next = put_number(next, header->revision, 8);
  next = put_number(next, header->population, 8);
  put_number(next, header->due, 8);
}

void record_write_view(struct buffer *out, struct tile_range range) {
  const uint16_t fields[] = {range.level, range.column, range.row, range.columns, range.rows};
  uint8_t *next = add_fields(out, RECORD_VIEW, 0);
  for (size_t i = 0; i < COUNT_OF(fields); i++) next = put_number(next, fields[i], 2);
}

void record_begin_tile(struct buffer *out, size_t slot, struct tile_method method, size_t size) {
  put_number(put_number(add_fields(out, RECORD_TILE, size), slot, 2),
             method.base + GROUPED * method.grouped, 1);
}

void record_write_ask(struct buffer *out, uint32_t number) {
  put_number(add_fields(out, RECORD_ASK, 0), number, 4);
}

void record_write_predict(struct buffer *out, unsigned generations) {
  put_number(add_fields(out, RECORD_PREDICT, 0), generations, 1);
}

bool record_read(const uint8_t **next, const uint8_t *end, struct record *record) {
  if (end - *next < RECORD_HEADER_BYTES) return false;
  *record = (struct record){**next, *next + RECORD_HEADER_BYTES, get_number(*next, 4) >> 8};
  if (record->size > (size_t)(end - record->body)) return false;
  if (record->type < COUNT_OF(fixed_bytes) && record->size < fixed_bytes[record->type])
    return false;
  *next = record->body + record->size;
  return true;
}

struct frame_header record_frame(const struct record *record) {
  const uint8_t *body = record->body;
  return (struct frame_header){(uint32_t)get_number(body, 4), (uint32_t)get_number(body + 4, 4),
                               get_number(body + 8, 8),       get_number(body + 16, 8),
                               get_number(body + 24, 8),      get_number(body + 32, 8)};
}

struct tile_range record_view(const struct record *record) {
  uint16_t fields[5];
  for (size_t i = 0; i < COUNT_OF(fields); i++)
    fields[i] = (uint16_t)get_number(record->body + 2 * i, 2);
  return (struct tile_range){fields[0], fields[1], fields[2], fields[3], fields[4]};
}

struct tile_method record_tile_method(const struct record *record) {
  return (struct tile_method){record->body[2] & ~GROUPED, record->body[2] & GROUPED};
}
