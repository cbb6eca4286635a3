#include "common/pattern/reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define BOUNDARY_STATE 6
#define QUOTED_BYTES 24
#define MAX_RULES 100 /* each is far more work than the bytes that name it */
/* Room for any rule, even a list of counts written out in full. */
#define RULE_TEXT_BYTES 4096

bool reader_fail(const struct reader *reader, const uint8_t *at, const char *format, ...) {
  struct error cause;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause.message, sizeof cause.message, format, arguments);
  va_end(arguments);
  return fail(reader->error, "line %zu: %s", line_number(reader->file, at), cause.message);
}

static bool is_printable(int byte) { return byte >= ' ' && byte <= '~'; }

/* Messages stay ASCII whatever the file holds, so they are safe in JSON and on a terminal. */
bool reader_expected(const struct reader *reader, struct span found, const char *expected) {
  int size = 0, first = span_peek(found);
  while (size < QUOTED_BYTES && found.at + size < found.end && is_printable(found.at[size])) size++;
  if (size)
    return reader_fail(reader, found.at, "expected %s, found \"%.*s\"", expected, size, found.at);
  if (first < 0 || is_line_break(first))
    return reader_fail(reader, found.at, "expected %s, found the end of the line", expected);
  return reader_fail(reader, found.at, "expected %s, found the byte 0x%02x", expected, first);
}

bool reader_set_rule(struct reader *reader, struct span text) {
  const uint8_t *start = text.at;
  if (++reader->rules_read > MAX_RULES)
    return reader_fail(reader, start, "the file names over %d rules", MAX_RULES);
  char name[RULE_TEXT_BYTES];
  size_t size = 0;
  while (!span_is_empty(text)) {
    if (size + 1 == sizeof name) return reader_fail(reader, start, "the rule is too long");
    if (take_blank(&text))
      name[size++] = ' ';
    else if (is_printable(*text.at))
      name[size++] = (char)*text.at++;
    else if (take_word(&text, "\xe2\x80\x99")) /* a typeset apostrophe, as in Conway's Life */
      name[size++] = '\'';
    else
      return reader_expected(reader, text, "a rule in plain letters");
  }
  name[size] = '\0';

  struct pattern *pattern = reader->pattern;
  struct rule_extras extras;
  if (!rule_parse(name, &pattern->rule, &extras, reader->error))
    return reader_fail(reader, start, "%s", reader->error->message);
  pattern->has_rule = true;
  pattern->has_grid = extras.has_grid;
  pattern->grid = extras.grid;
  reader->marked_states = extras.marked_states;
  return true;
}

bool reader_take_generation(struct reader *reader, struct span *text) {
  struct span rest = *text;
  int64_t generation, group;
  bool valid = take_whole_number(&rest, &generation);
  /* Golly shows thousands separators, and reads them too. */
  while (valid && span_size(rest) > 1 && *rest.at == ',' && is_digit(rest.at[1])) {
    rest.at++;
    valid = take_whole_number(&rest, &group) && group < 1000 &&
            (generation = generation * 1000 + group) < TEXT_NUMBER_LIMIT;
  }
  if (!valid) return reader_expected(reader, *text, "a generation from 0 to 2^53 - 1");
  reader->pattern->generation = (uint64_t)generation;
  *text = rest;
  return true;
}

int reader_state(const struct reader *reader, unsigned written) {
  if (reader->marked_states)
    return written < reader->marked_states && written != BOUNDARY_STATE ? (int)(written & 1) : -1;
  /* With no rule of its own, a pattern may yet be pasted into a world of any rule. */
  unsigned states = reader->pattern->has_rule ? reader->pattern->rule.states : 1u << MAX_PLANES;
  if (written < states) return (int)written;
  return reader->has_colours ? 1 : -1;
}

bool reader_refuse_state(const struct reader *reader, const uint8_t *at, unsigned written) {
  const struct pattern *pattern = reader->pattern;
  if (reader->marked_states && written == BOUNDARY_STATE)
    return reader_fail(reader, at,
                       "boundary cells (state 6 of a History or Super rule) are not supported: "
                       "without them the pattern would evolve differently");
  if (!pattern->has_rule) return reader_fail(reader, at, "no rule has a state %u", written);
  return reader_fail(reader, at, "a cell has state %u, but the rule %s has only states 0 to %u",
                     written, pattern->rule.name,
                     (reader->marked_states ? reader->marked_states : pattern->rule.states) - 1);
}

bool reader_check_size(const struct reader *reader, struct rect live) {
  return MAX(live.width, live.height) <= GRID_MAX_SIDE ||
         fail(reader->error,
              "the pattern is too large: it needs a world of %" PRId64 "x%" PRId64
              ", and a side can be %" PRId64 " at most",
              live.width, live.height, GRID_MAX_SIDE);
}

bool reader_draw_row(struct reader *reader, struct span row, int64_t x, int64_t y,
                     bool blanks_are_dead) {
  enum { OTHER, DEAD, LIVE };
  static const uint8_t marks[256] = {
      ['.'] = DEAD, ['O'] = LIVE, ['*'] = LIVE, ['o'] = LIVE, ['X'] = LIVE};
  while (!span_is_empty(row)) {
    uint8_t states[32] = {0};
    int64_t left = x & -32;
    for (; x < left + 32 && !span_is_empty(row); x++) {
      unsigned mark = marks[*row.at];
      states[x - left] = mark == LIVE;
      if (mark != OTHER)
        row.at++;
      else if (!blanks_are_dead || !take_blank(&row))
        return reader_expected(reader, row, "'.' for a dead cell or 'O' or '*' for a live one");
    }
    if (!canvas_add_row(reader->canvas, left, y, states, sizeof states)) return false;
  }
  return true;
}
