#include "server/gpu/transfer.h"

#include <string.h>

#define STAGING_BYTES (INT64_C(1) << 20)
#define QUAD_BYTES 16
#define ROWS_EACH 32
#define FINEST_COUNTED_LEVEL 5

/* In quads. */
struct staging_layout {
  int64_t start, pair_stride, row_stride, plane_stride;
};

void transfer_free(struct transfer *transfer) {
  buffer_free(&transfer->host);
  scratch_free(&transfer->staging);
  scratch_free(&transfer->counts);
  scratch_free(&transfer->tile_readback);
}

struct program transfer_compile(struct gpu *gpu, unsigned planes, enum direction direction) {
  return gpu_program(gpu, planes, "area.glsl", "transfer.comp", "#define MODE %d", direction);
}

static void move(struct transfer *transfer, const struct field *field, enum direction direction,
                 struct rect area, struct staging_layout layout) {
  struct program program = transfer_compile(transfer->gpu, field->planes, direction);
  program_set(program, "staging_start", layout.start);
  program_set(program, "staging_top", area.y);
  program_set(program, "pair_stride", layout.pair_stride);
  program_set(program, "row_stride", layout.row_stride);
  program_set(program, "plane_stride", layout.plane_stride);
  gpu_bind(1, transfer->staging.id);
  field_cover(field, program, area, ROWS_EACH);
}

/* The rows of `area` from `top` on that fit in staging, widened to whole quads, in host memory. */
static struct bitmap stage(struct transfer *transfer, const struct field *field, struct rect area,
                           int64_t top) {
  int64_t quads = divide_up(area.x + area.width, 128) - area.x / 128;
  int64_t rows = MAX(STAGING_BYTES / (quads * QUAD_BYTES * field->planes), ROWS_EACH);
  struct bitmap staged = {quads * 128, MIN(rows, area.y + area.height - top), field->planes,
                          (size_t)quads * 4, NULL};
  staged.words = (uint32_t *)buffer_reserve(&transfer->host, bitmap_bytes(&staged));
  return staged;
}

/* Sets all `words` of `to`: `count` cells at `to_x` from `from_x` of `from`, and the rest dead. */
static void copy_cells(uint32_t *to, size_t words, int64_t to_x, const uint32_t *from,
                       int64_t from_x, int64_t count) {
  int64_t first = to_x / 32, last = (to_x + count - 1) / 32;
  int64_t shift = wrap(from_x - to_x, 32), offset = (from_x - to_x - shift) / 32;
  int64_t from_first = from_x / 32, from_last = (from_x + count - 1) / 32;
  memset(to, 0, (size_t)first * sizeof *to);
  memset(to + last + 1, 0, (words - (size_t)last - 1) * sizeof *to);
  if (shift == 0) {
    memcpy(to + first, from + from_first, (size_t)(last - first + 1) * sizeof *to);
  } else {
    for (int64_t w = first; w <= last; w++)
      to[w] = from[MAX(w + offset, from_first)] >> shift | from[MIN(w + offset + 1, from_last)]
                                                               << (32 - shift);
  }
  to[first] &= ~0u << to_x % 32;
  to[last] &= ~0u >> (31 - (to_x + count - 1) % 32);
}

/* Whole strips are copied as they lie, which llvmpipe does several times faster than a shader. */
void transfer_read(struct transfer *transfer, const struct field *field, struct bitmap *cells,
                   int64_t x, int64_t y) {
  if (!cells->width) return;
  int64_t strip_width = field->strip_words * 32, first = x / strip_width;
  int64_t strips = divide_up(x + cells->width, strip_width) - first;
  int64_t piece = strip_width / 8, row_bytes = piece * field->planes;
  int64_t most_rows = divide_up(STAGING_BYTES, strips * row_bytes);
  for (int64_t done = 0; done < cells->height; done += most_rows) {
    int64_t rows = MIN(most_rows, cells->height - done), strip_bytes = rows * row_bytes;
    size_t bytes = (size_t)(strips * strip_bytes);
    scratch_reserve(&transfer->staging, bytes);
    for (int64_t i = 0; i < strips; i++)
      field_copy_rows(field, first + i, y + done, y + done + rows, transfer->staging.id,
                      (size_t)(i * strip_bytes));
    uint8_t *staged = buffer_reserve(&transfer->host, bytes + (size_t)(strips * piece));
    uint8_t *line = staged + bytes;
    gpu_download(transfer->gpu, transfer->staging.id, staged, bytes);
    for (int64_t row = 0; row < rows; row++) {
      for (unsigned plane = 0; plane < field->planes; plane++, staged += piece) {
        for (int64_t i = 0; i < strips; i++)
          memcpy(line + i * piece, staged + i * strip_bytes, (size_t)piece);
        copy_cells(bitmap_row(cells, plane, done + row), cells->stride, 0, (uint32_t *)line,
                   x % strip_width, cells->width);
      }
    }
  }
}

void transfer_write(struct transfer *transfer, const struct field *field,
                    const struct bitmap *cells, int64_t x, int64_t y, enum write_mode mode) {
  struct rect area =
      rect_intersect((struct rect){x, y, cells->width, cells->height}, grid_rect(field->grid));
  for (int64_t top = area.y; area.width > 0 && top < area.y + area.height;) {
    struct bitmap staged = stage(transfer, field, area, top);
    if (cells->planes < field->planes) memset(staged.words, 0, bitmap_bytes(&staged));
    for (unsigned plane = 0; plane < MIN(cells->planes, field->planes); plane++)
      for (int64_t row = 0; row < staged.height; row++)
        copy_cells(bitmap_row(&staged, plane, row), staged.stride, area.x % 128,
                   bitmap_row(cells, plane, top - y + row), area.x - x, area.width);
    scratch_upload(&transfer->staging, staged.words, bitmap_bytes(&staged));
    int64_t quads = staged.width / 128;
    move(transfer, field, mode == WRITE_OVER ? TRANSFER_WRITE : TRANSFER_ERASE,
         (struct rect){area.x / 128 * 128, top, staged.width, staged.height},
         (struct staging_layout){0, 2, quads, quads * staged.height});
    top += staged.height;
  }
}

static void drop_states_from(struct bitmap *cells, unsigned states) {
  if (states >> cells->planes) return;
  size_t words = cells->stride * (size_t)cells->height;
  for (size_t i = 0; i < words; i++) {
    uint32_t below = 0; /* whether the state's bits so far are less than those of `states` */
    for (unsigned plane = 0; plane < cells->planes; plane++) {
      uint32_t clear = ~cells->words[plane * words + i];
      below = states >> plane & 1 ? below | clear : below & clear;
    }
    for (unsigned plane = 0; plane < cells->planes; plane++)
      cells->words[plane * words + i] &= below;
  }
}

void transfer_between(struct transfer *transfer, const struct field *from, struct rect area,
                      const struct field *to, int64_t x, int64_t y, unsigned states,
                      struct reporter reporter) {
  if (rect_is_empty(area)) return;
  int64_t rows = MAX(STAGING_BYTES * 8 / (area.width * from->planes), ROWS_EACH);
  for (int64_t done = 0; done < area.height; done += rows) {
    struct bitmap cells = bitmap_create(area.width, MIN(rows, area.height - done), from->planes);
    transfer_read(transfer, from, &cells, area.x, area.y + done);
    drop_states_from(&cells, states);
    transfer_write(transfer, to, &cells, x, y + done, WRITE_OVER);
    reporter_tell(reporter, done + cells.height, area.height);
    bitmap_free(&cells);
  }
}

static struct program shader_of_shades(struct transfer *transfer, const struct field *field,
                                       unsigned stage_number, unsigned level, struct rect area,
                                       size_t offset) {
  struct program program = gpu_program(transfer->gpu, field->planes, "area.glsl", "shade.comp",
                                       "#define STAGE %u", stage_number);
  program_set(program, "staging_start", (int64_t)(offset / sizeof(uint32_t)));
  program_set(program, "tile_top", area.y);
  program_set(program, "level", level);
  gpu_bind(1, transfer->staging.id);
  gpu_bind(2, transfer->counts.id);
  return program;
}

/* Stages `count` tiles that lie side by side from `first` on, `offset` bytes in. */
static void stage_tiles(struct transfer *transfer, const struct field *field, struct tile_id first,
                        size_t count, size_t offset) {
  unsigned level = first.level;
  int64_t side = (int64_t)TILE_SIDE << level;
  struct rect area = rect_intersect(
      (struct rect){first.column * side, first.row * side, (int64_t)count * side, side},
      grid_rect(field->grid));
  if (level == 0) {
    int64_t plane_quads = TILE_PLANE_BYTES / QUAD_BYTES;
    move(transfer, field, TRANSFER_READ, area,
         (struct staging_layout){(int64_t)offset / QUAD_BYTES, plane_quads * field->planes, 2,
                                 plane_quads});
  } else if (level < FINEST_COUNTED_LEVEL) {
    field_cover(field, shader_of_shades(transfer, field, level, level, area, offset), area,
                ROWS_EACH);
  } else {
    size_t samples = (size_t)TILE_SIDE * TILE_SIDE;
    scratch_reserve(&transfer->counts, samples * sizeof(uint32_t));
    gpu_zero(transfer->gpu, transfer->counts.id, samples * sizeof(uint32_t));
    field_cover(field, shader_of_shades(transfer, field, 5, level, area, offset), area, ROWS_EACH);
    field_run(field, field->bands, shader_of_shades(transfer, field, 6, level, area, offset),
              samples / 8);
  }
}

/* Stages `count` tiles, of `bytes` in all, one after another. */
static void stage_batch(struct transfer *transfer, const struct field *field,
                        const struct tile_id *tiles, size_t count, size_t bytes) {
  scratch_reserve(&transfer->staging, bytes);
  /* Kernels write only what lies inside the world. */
  gpu_zero(transfer->gpu, transfer->staging.id, bytes);
  size_t offset = 0;
  for (size_t i = 0, run; i < count; i += run) {
    run = 1;
    while (tiles[i].level < FINEST_COUNTED_LEVEL && i + run < count &&
           tile_key(tiles[i + run]) == tile_key(tiles[i]) + run)
      run++;
    stage_tiles(transfer, field, tiles[i], run, offset);
    offset += run * tile_bytes(tiles[i].level, field->planes);
  }
}

void transfer_request_tiles(struct transfer *transfer, const struct field *field,
                            const struct tile_id *tiles, size_t count) {
  transfer->tile_bytes = 0;
  for (size_t i = 0; i < count; i++)
    transfer->tile_bytes += tile_bytes(tiles[i].level, field->planes);
  if (!count) return;
  readback_reserve(&transfer->tile_readback, transfer->tile_bytes);
  /* Relays together can watch more than one storage buffer may hold. */
  for (size_t first = 0, end = 0, offset = 0; first < count; first = end) {
    size_t bytes = 0;
    while (end < count && bytes < transfer->gpu->max_block_bytes / 2)
      bytes += tile_bytes(tiles[end++].level, field->planes);
    stage_batch(transfer, field, tiles + first, end - first, bytes);
    gpu_copy(transfer->staging.id, 0, transfer->tile_readback.id, offset, bytes);
    offset += bytes;
  }
  glFlush();
}

void transfer_fetch_tiles(struct transfer *transfer, uint8_t *out) {
  readback_finish(&transfer->tile_readback, out, transfer->tile_bytes);
  transfer->tile_bytes = 0;
}
