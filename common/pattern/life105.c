/* Life 1.05: blocks of picture, each placed by a "#P x y" line. */
#include "common/pattern/reader.h"

bool read_life105(struct reader *reader) {
  int64_t x = 0, y = 0;
  struct span line;
  while (take_line(&reader->rest, &line)) {
    if (span_peek(line) == '#') {
      if (!take_word(&line, "#P")) {
        if (!read_life_remark(reader, line)) return false;
      } else if (span_is_empty(line)) {
        x = y = 0;
      } else if (take_pair(&line, &x, &y)) {
        reader->pattern->has_position = true;
      } else {
        return reader_expected(reader, line, "a position like \"#P -4 2\", within 2^53");
      }
    } else if (!span_is_empty(line) && !reader_draw_row(reader, line, x, y++, false)) {
      return false;
    }
  }
  return true;
}

bool read_life_remark(struct reader *reader, struct span line) {
  if (take_word(&line, "#N"))
    reader->pattern->has_rule |= span_is_empty(line);
  else if (take_word(&line, "#Rule") || take_word(&line, "#R"))
    return span_is_empty(line) || reader_set_rule(reader, line);
  return true;
}
