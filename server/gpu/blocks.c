#include "server/gpu/blocks.h"

#include <string.h>

struct blocks blocks_create(const struct field *field) {
  return (struct blocks){bitmap_create(divide_up(field->grid.height, field->block_rows),
                                       divide_up(field->grid.width, BLOCK_WIDTH), 1)};
}

void blocks_free(struct blocks *blocks) { bitmap_free(&blocks->bits); }

void blocks_clear(struct blocks *blocks) {
  memset(blocks->bits.words, 0, bitmap_bytes(&blocks->bits));
}

static void add_inside(struct blocks *blocks, const struct field *field, struct rect area) {
  area = rect_intersect(area, grid_rect(field->grid));
  if (rect_is_empty(area)) return;
  int shift = __builtin_ctzll((uint64_t)field->block_rows);
  int64_t first = area.y >> shift, last = (area.y + area.height - 1) >> shift;
  for (int64_t across = area.x / BLOCK_WIDTH; across * BLOCK_WIDTH < area.x + area.width; across++)
    for (int64_t word = first / 32; word <= last / 32; word++)
      bitmap_row(&blocks->bits, 0, across)[word] |=
          (~0u << MAX(first - word * 32, 0)) & (~0u >> MAX(word * 32 + 31 - last, 0));
}

void blocks_add(struct blocks *blocks, const struct field *field, struct rect area) {
  struct grid grid = field->grid;
  bool inside = area.x >= 0 && area.y >= 0 && area.x + area.width <= grid.width &&
                area.y + area.height <= grid.height;
  if (inside || grid.edges == EDGES_DEAD) {
    add_inside(blocks, field, area);
    return;
  }
  for (int64_t down = 0; down < 2; down++)
    for (int64_t across = 0; across < 2; across++)
      add_inside(
          blocks, field,
          (struct rect){wrap(area.x, grid.width) - across * grid.width,
                        wrap(area.y, grid.height) - down * grid.height, area.width, area.height});
}

void blocks_merge(struct blocks *into, const struct blocks *from) {
  for (size_t i = 0; i < bitmap_bytes(&from->bits) / sizeof(uint32_t); i++)
    into->bits.words[i] |= from->bits.words[i];
}

static struct column block_column(const struct field *field, int64_t word, int64_t down) {
  int64_t top = down * field->block_rows;
  return (struct column){(int32_t)word, (int32_t)top,
                         (int32_t)MIN(field->block_rows, field->grid.height - top)};
}

void blocks_list(const struct blocks *blocks, const struct field *field, struct buffer *columns) {
  const struct bitmap *bits = &blocks->bits;
  for (size_t word = 0; word < bits->stride; word++) {
    uint32_t any = 0;
    for (int64_t across = 0; across < bits->height; across++)
      any |= bitmap_row(bits, 0, across)[word];
    for (; any; any &= any - 1) {
      int bit = __builtin_ctz(any);
      for (int64_t across = 0; across < bits->height; across++) {
        if (!(bitmap_row(bits, 0, across)[word] >> bit & 1)) continue;
        struct column block = block_column(field, across * BLOCK_WORDS, (int64_t)word * 32 + bit);
        buffer_append(columns, &block, sizeof block);
      }
    }
  }
}

void blocks_cover(const struct blocks *blocks, const struct field *field, int64_t words,
                  int64_t gap, struct buffer *columns) {
  const struct bitmap *bits = &blocks->bits;
  for (int64_t left = 0; left * 32 < field->grid.width; left += words) {
    int64_t first = left / BLOCK_WORDS,
            last = MIN((left + words - 1) / BLOCK_WORDS, bits->height - 1);
    struct column run = {0};
    int64_t band_end = 0;
    for (size_t word = 0; word < bits->stride; word++) {
      uint32_t set = 0;
      for (int64_t across = first; across <= last; across++)
        set |= bitmap_row(bits, 0, across)[word];
      for (; set; set &= set - 1) {
        struct column block = block_column(field, left, (int64_t)word * 32 + __builtin_ctz(set));
        if (block.top < band_end && block.top - (run.top + run.rows) <= gap) {
          run.rows = block.top + block.rows - run.top;
          continue;
        }
        if (run.rows) buffer_append(columns, &run, sizeof run);
        run = block;
        band_end = field->bands[block.top / field->band_rows].end;
      }
    }
    if (run.rows) buffer_append(columns, &run, sizeof run);
  }
}
