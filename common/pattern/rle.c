/* RLE: remarks, an optional header, then runs. */
#include <ctype.h>
#include <stdlib.h>

#include "common/pattern/runs.h"

/* A name, '=' and the blanks around them. */
static bool take_key(struct span *text, struct span *key) {
  struct span rest = *text;
  while (isalpha(span_peek(rest))) rest.at++;
  *key = (struct span){text->at, rest.at};
  if (span_is_empty(*key)) return false;
  take_blanks(&rest);
  if (!take_word(&rest, "=")) return false;
  *text = rest;
  return true;
}

static bool key_is(struct span key, const char *name) {
  return take_word(&key, name) && span_is_empty(key);
}

static bool take_separator(struct span *text) {
  take_blanks(text);
  return take_word(text, ",") || take_word(text, ";");
}

bool is_rle_header(struct span line) {
  struct span key;
  return take_key(&line, &key) && (key_is(key, "x") || key_is(key, "y") || key_is(key, "rule"));
}

/* A rule may hold commas and blanks, so a value runs on to the next key. */
static struct span take_value(struct span *text, bool stop_at_blank) {
  struct span value = {text->at, text->at}, key;
  while (!span_is_empty(*text)) {
    struct span next = *text;
    bool separated = take_separator(&next);
    if (next.at == text->at) {
      value.end = ++text->at;
      continue;
    }
    *text = next;
    if (take_key(&next, &key) || (stop_at_blank && !separated)) break;
  }
  return value;
}

static bool take_side(struct reader *reader, struct span *line, int64_t *side) {
  struct span found = *line;
  if (!take_whole_number(line, side))
    return reader_expected(reader, found, "a size from 0 to 2^53 - 1 in the header");
  take_separator(line);
  return true;
}

/* Leaves in `line` any cells that follow, as they do when a chat program has joined the lines. */
static bool take_header(struct reader *reader, struct span *line) {
  bool holds_cells = span_has_any(*line, "$!");
  struct span key;
  while (take_key(line, &key)) {
    if (key_is(key, "x")) {
      if (!take_side(reader, line, &reader->pattern->declared_width)) return false;
    } else if (key_is(key, "y")) {
      if (!take_side(reader, line, &reader->pattern->declared_height)) return false;
    } else {
      struct span value = take_value(line, holds_cells);
      if (key_is(key, "rule")) {
        if (!span_is_empty(value) && !reader_set_rule(reader, value)) return false;
      } else if (span_has_any(value, "$!/")) {
        return reader_expected(reader, key, "x, y or rule in the header");
      }
    }
  }
  return span_is_empty(*line) || holds_cells ||
         reader_expected(reader, *line, "a header like \"x = 3, y = 3, rule = B3/S23\"");
}

static bool read_extension(struct reader *reader, struct span line) {
  struct pattern *pattern = reader->pattern;
  while (!span_is_empty(line)) {
    struct span key;
    if (!take_key(&line, &key)) {
      while (isalpha(span_peek(line))) line.at++;
      if (!span_is_empty(line)) line.at++;
    } else if (key_is(key, "Pos")) {
      if (!take_pair(&line, &pattern->x, &pattern->y))
        return reader_expected(reader, line, "a position like Pos=-7,2, within 2^53");
      pattern->has_position = true;
    } else if (key_is(key, "Gen") && !reader_take_generation(reader, &line)) {
      return false;
    }
  }
  return true;
}

/* "#r" gives a rule. "#R" is an offset, which Golly ignores, and "#Rule" a remark, unless they too
 * look like one. */
static bool read_remark(struct reader *reader, struct span line) {
  if (take_word(&line, "#CXRLE")) return read_extension(reader, line);
  const uint8_t *start = line.at;
  bool spelled_out = take_word(&line, "#Rule ");
  if (!spelled_out && (!take_word(&line, "#r") || line.at == start + 2)) return true;
  bool is_rule = span_has_any(line, "/") || (!spelled_out && start[1] == 'r');
  return !is_rule || reader_set_rule(reader, line);
}

bool read_rle(struct reader *reader) {
  reader->pattern->has_origin = true;
  struct span line, body = {reader->rest.end, reader->rest.end};
  while (take_line(&reader->rest, &line)) {
    if (span_peek(line) == '#') {
      if (!read_remark(reader, line)) return false;
      continue;
    }
    if (line.at < reader->start) continue;
    if (is_rle_header(line) && !take_header(reader, &line)) return false;
    if (!span_is_empty(line)) {
      body.at = line.at;
      break;
    }
  }
  if (span_is_empty(body) && reader->pattern->declared_width && reader->pattern->declared_height)
    return reader_fail(reader, body.at, "the pattern is cut short: no cells follow its header");
  struct runs *runs = runs_create(reader, RUNS_RLE);
  bool ok = runs_decode(runs, body) && runs_finish(runs);
  free(runs);
  return ok;
}
