#include "common/wire/strip.h"

#include "common/wire/bytes.h"

#define LINE_BYTES ((size_t)TILE_SIDE / 8)
#define MASK_BYTES 4

struct tile_shape tile_shape_at(struct grid grid, unsigned planes, struct tile_id tile) {
  return (struct tile_shape){
      (unsigned)MIN(TILE_SIDE, grid.width - (int64_t)tile.column * TILE_SIDE),
      (unsigned)MIN(TILE_SIDE, grid.height - (int64_t)tile.row * TILE_SIDE), planes};
}

static bool is_row(enum side side) { return side == SIDE_TOP || side == SIDE_BOTTOM; }

/* The row or column that lies `inward` lines from a side, or -1 if the tile has none. */
static int line_position(struct tile_shape shape, enum side side, unsigned inward) {
  unsigned extent = is_row(side) ? shape.height : shape.width;
  if (inward >= extent) return -1;
  return (int)(side == SIDE_TOP || side == SIDE_LEFT ? inward : extent - 1 - inward);
}

static void read_column(const uint8_t *plane, unsigned x, uint8_t *line) {
  const uint8_t *byte = plane + x / 8;
  for (size_t i = 0; i < LINE_BYTES; i++, byte += 8 * LINE_BYTES) {
    uint64_t rows = 0;
#pragma GCC unroll 8
    for (size_t y = 0; y < 8; y++) rows |= (uint64_t)byte[y * LINE_BYTES] << 8 * y;
    /* The multiplication gathers the lowest bit of each byte into the top one. */
    line[i] = (uint8_t)((rows >> x % 8 & 0x0101010101010101) * 0x0102040810204080 >> 56);
  }
}

static void write_column(uint8_t *plane, unsigned x, const uint8_t *line) {
  for (size_t y = 0; y < TILE_SIDE; y++) {
    uint8_t *byte = plane + y * LINE_BYTES + x / 8;
    *byte = (uint8_t)((*byte & ~(1U << x % 8)) | (line[y / 8] >> y % 8 & 1U) << x % 8);
  }
}

static void pack_line(const uint8_t *line, struct buffer *out) {
  uint8_t *start = buffer_reserve(out, MASK_BYTES + LINE_BYTES), *next = start + MASK_BYTES;
  uint32_t mask = 0;
  for (size_t i = 0; i < LINE_BYTES; i++) {
    uint32_t set = line[i] != 0;
    *next = line[i];
    next += set;
    mask |= set << i;
  }
  put_number(start, mask, MASK_BYTES);
  out->size += (size_t)(next - start);
}

static const uint8_t *unpack_line(const uint8_t *data, const uint8_t *end, uint8_t *line) {
  if (end - data < MASK_BYTES) return NULL;
  uint32_t mask = (uint32_t)get_number(data, MASK_BYTES);
  data += MASK_BYTES;
  if (end - data < __builtin_popcount(mask)) return NULL;
  for (size_t i = 0; i < LINE_BYTES; i++) line[i] = mask >> i & 1 ? *data++ : 0;
  return data;
}

void strip_cut(const uint8_t *cells, struct tile_shape shape, enum side side, unsigned depth,
               struct buffer *out) {
  for (unsigned plane = 0; plane < shape.planes; plane++, cells += TILE_PLANE_BYTES) {
    for (unsigned inward = 0; inward < depth; inward++) {
      uint8_t line[LINE_BYTES] = {0};
      int position = line_position(shape, side, inward);
      if (position >= 0 && is_row(side))
        memcpy(line, cells + (size_t)position * LINE_BYTES, LINE_BYTES);
      else if (position >= 0)
        read_column(cells, (unsigned)position, line);
      pack_line(line, out);
    }
  }
}

const uint8_t *strip_paste(uint8_t *cells, struct tile_shape shape, enum side side, unsigned depth,
                           const uint8_t *data, const uint8_t *end) {
  for (unsigned plane = 0; plane < shape.planes; plane++, cells += TILE_PLANE_BYTES) {
    for (unsigned inward = 0; inward < depth; inward++) {
      uint8_t line[LINE_BYTES];
      data = unpack_line(data, end, line);
      if (!data) return NULL;
      int position = line_position(shape, side, inward);
      if (position >= 0 && is_row(side))
        memcpy(cells + (size_t)position * LINE_BYTES, line, LINE_BYTES);
      else if (position >= 0)
        write_column(cells, (unsigned)position, line);
    }
  }
  return data;
}
