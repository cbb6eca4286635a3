/* Life 1.06: the coordinates of one live cell to a line. */
#include "common/pattern/reader.h"

bool read_life106(struct reader *reader) {
  reader->pattern->has_position = true;
  struct span line;
  while (take_line(&reader->rest, &line)) {
    if (span_is_empty(line)) continue;
    if (span_peek(line) == '#') {
      if (!read_life_remark(reader, line)) return false;
      continue;
    }
    struct span rest = line;
    int64_t x, y;
    if (!take_pair(&rest, &x, &y) || !span_is_empty(rest))
      return reader_expected(reader, line, "a cell's x and y, two whole numbers within 2^53");
    if (!canvas_add_run(reader->canvas, x, y, 1, 1)) return false;
  }
  return true;
}
