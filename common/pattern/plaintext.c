/* Plaintext (.cells): "!" remarks and a picture, a line to a row. */
#include <string.h>

#include "common/pattern/reader.h"

/* To skip a row that is drawn with '#' would lose its cells. */
static bool is_remark(struct span line) {
  if (span_peek(line) != '#') return span_peek(line) == '!';
  return !span_has_any(line, ".") || !span_has_only(line, "#.");
}

static int64_t indentation(struct span file, struct span line) {
  struct span margin = {line.at, line.at};
  while (margin.at > file.at && !is_line_break(margin.at[-1])) margin.at--;
  int64_t columns = 0;
  size_t mark = strlen(BYTE_ORDER_MARK);
  if (span_size(margin) >= mark && !memcmp(margin.at, BYTE_ORDER_MARK, mark)) margin.at += mark;
  for (; !span_is_empty(margin); columns++)
    if (!take_blank(&margin)) margin.at++;
  return columns;
}

/* In a picture without dots, blanks are the dead cells, and only the indentation that all rows
 * share is margin. Returns that, or -1 if there are dots. */
static int64_t shared_indentation(const struct reader *reader) {
  int64_t shared = INT64_MAX;
  struct span rest = reader->rest, line;
  while (take_line(&rest, &line)) {
    if (span_is_empty(line) || is_remark(line)) continue;
    if (memchr(line.at, '.', span_size(line))) return -1;
    int64_t columns = indentation(reader->file, line);
    shared = MIN(shared, columns);
  }
  return shared;
}

bool read_plaintext(struct reader *reader) {
  struct pattern *pattern = reader->pattern;
  pattern->has_origin = true;
  int64_t margin = shared_indentation(reader), y = 0;
  struct span line;
  while (take_line(&reader->rest, &line)) {
    if (is_remark(line)) continue;
    if (span_is_empty(line)) {
      y += y > 0;
      continue;
    }
    int64_t x = margin < 0 ? 0 : indentation(reader->file, line) - margin;
    if (!reader_draw_row(reader, line, x, y++, margin >= 0)) return false;
    if (margin < 0) pattern->declared_width = MAX(pattern->declared_width, line.end - line.at);
    pattern->declared_height = y;
  }
  return true;
}
