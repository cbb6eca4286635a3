#include "tests/support/patterns.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/pattern/rle_writer.h"

struct buffer read_and_close(int fd) {
  struct buffer bytes = {0};
  off_t size = lseek(fd, 0, SEEK_END);
  if (size < 0 || pread(fd, buffer_reserve(&bytes, (size_t)size + 1), (size_t)size, 0) != size)
    abort();
  bytes.size = (size_t)size;
  bytes.data[size] = 0;
  close(fd);
  return bytes;
}

struct bitmap pattern_cells(const struct pattern *pattern) {
  struct rect live = pattern->live;
  struct bitmap cells = bitmap_create(live.width, live.height, MAX_PLANES);
  for (size_t i = 0; i < pattern->chunk_count; i++) {
    const struct pattern_chunk *chunk = &pattern->chunks[i];
    for (int64_t y = 0; y < chunk->cells.height; y++)
      for (int64_t x = 0; x < chunk->cells.width; x++) {
        unsigned state = bitmap_get(&chunk->cells, x, y);
        if (state) bitmap_set(&cells, chunk->x + x - live.x, chunk->y + y - live.y, state);
      }
  }
  return cells;
}

static void append_count(struct buffer *text, int64_t count) {
  if (count > 1) buffer_printf(text, "%" PRId64, count);
}

char *pattern_body(const struct pattern *pattern) {
  struct bitmap cells = pattern_cells(pattern);
  bool two_states = pattern->rule.states == 2 && pattern->highest_state < 2;
  struct buffer text = {0};
  for (int64_t y = 0, last_row = 0; y < cells.height; y++)
    for (int64_t x = 0, end; x < cells.width; x = end) {
      int state = (int)bitmap_get(&cells, x, y);
      for (end = x; end < cells.width && (int)bitmap_get(&cells, end, y) == state;) end++;
      if (!state && end == cells.width) break;
      append_count(&text, y - last_row);
      if (y > last_row) buffer_printf(&text, "$");
      last_row = y;
      append_count(&text, end - x);
      if (state > 24) buffer_printf(&text, "%c", 'o' + (state - 1) / 24);
      buffer_printf(&text, "%c", two_states ? "bo"[state] : state ? 'A' + (state - 1) % 24 : '.');
    }
  buffer_printf(&text, "!");
  bitmap_free(&cells);
  return (char *)text.data;
}

struct buffer write_rle(const struct bitmap *cells, int64_t band, bool gzip,
                        const struct rule *rule, struct grid grid, struct rect area,
                        uint64_t generation) {
  int fd = memfd_create("rle", 0);
  struct rle_writer *writer = rle_writer_begin(fd, gzip, rule, grid, area, generation);
  for (int64_t y = 0; y < cells->height; y += band) {
    struct bitmap rows =
        bitmap_create(cells->width, MIN(band, cells->height - y), rule_planes(rule));
    for (unsigned plane = 0; plane < rows.planes; plane++)
      memcpy(bitmap_row(&rows, plane, 0), bitmap_row(cells, plane, y),
             bitmap_bytes(&rows) / rows.planes);
    rle_writer_rows(writer, &rows);
    bitmap_free(&rows);
  }
  struct error error;
  if (!rle_writer_finish(writer, &error)) abort();
  return read_and_close(fd);
}
