/* Catagolue's codes for still lifes, oscillators and spaceships: strips five rows tall, a base-32
 * digit to a column. "/rule" may follow, and the whole address of an object's page will do. */
#include <ctype.h>
#include <string.h>

#include "common/pattern/reader.h"

#define STRIP_ROWS 5

static void take_address(struct span *line) {
  static const char folder[] = "/object/";
  struct span rest = *line;
  if (!take_word(&rest, "http") && !take_word(&rest, "catagolue.")) return;
  const uint8_t *found = memmem(rest.at, span_size(rest), folder, strlen(folder));
  if (found) line->at = found + strlen(folder);
}

static bool take_prefix(struct span *line) {
  int64_t period;
  take_address(line);
  return (take_word(line, "xs") || take_word(line, "xp") || take_word(line, "xq")) &&
         take_integer(line, &period) && take_word(line, "_");
}

bool is_apgcode(struct span line) { return take_prefix(&line); }

/* In base 36, or -1. */
static int take_digit(struct span *code) {
  int byte = tolower(span_peek(*code));
  if (!isalnum(byte)) return -1;
  code->at++;
  return is_digit(byte) ? byte - '0' : byte - 'a' + 10;
}

static bool read_code(struct reader *reader, struct span code) {
  enum { SKIP_TWO = 32, SKIP_THREE, SKIP_MORE, NEXT_STRIP };
  int64_t x = 0, y = 0;
  do {
    int digit = take_digit(&code), more = digit == SKIP_MORE ? take_digit(&code) : 0;
    if (digit < 0 || more < 0) return reader_expected(reader, code, "an apgcode's 0-9 or a-z");
    if (digit == NEXT_STRIP) {
      x = 0;
      y += STRIP_ROWS;
    } else if (digit >= SKIP_TWO) {
      x += digit - SKIP_TWO + 2 + more;
    } else {
      for (int row = 0; row < STRIP_ROWS; row++)
        if (!canvas_add_run(reader->canvas, x, y + row, 1, digit >> row & 1)) return false;
      x++;
    }
    if (span_peek(code) == '_')
      return reader_fail(reader, code.at, "apgcodes with more than two states are not supported");
    if (take_word(&code, "/")) return span_is_empty(code) || reader_set_rule(reader, code);
  } while (!span_is_empty(code));
  return true;
}

bool read_apgcode(struct reader *reader) {
  bool done = false;
  struct span line;
  while (take_line(&reader->rest, &line)) {
    if (span_is_empty(line) || span_peek(line) == '#') continue;
    struct span code = line;
    if (done || !take_prefix(&code))
      return reader_expected(reader, line, "one apgcode and nothing else");
    if (!read_code(reader, code)) return false;
    done = true;
  }
  return true;
}
