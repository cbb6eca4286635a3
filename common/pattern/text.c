#include "common/pattern/text.h"

#include <string.h>
#include <strings.h>

#include "common/memory.h"

/* What web pages and chat programs put in to steer line breaks and direction. */
static const char *const wide_blanks[] = {
    "\u00a0", /* no-break space */
    "\u00ad", /* soft hyphen */
    "\u200b", /* zero-width space */
    "\u200c", /* zero-width non-joiner */
    "\u200e", /* left-to-right mark */
    "\u2060", /* word joiner */
    BYTE_ORDER_MARK,
};

/* DOS editors end a file with 0x1a. */
static bool is_narrow_blank(int byte) {
  return byte == ' ' || byte == '\t' || byte == '\f' || byte == 0x1a;
}

static bool span_has_member(struct span text, const char *set, bool wanted) {
  bool member[256] = {0};
  for (; *set; set++) member[(uint8_t)*set] = true;
  for (; text.at < text.end; text.at++)
    if (member[*text.at] == wanted) return true;
  return false;
}

bool span_has_any(struct span text, const char *set) { return span_has_member(text, set, true); }
bool span_has_only(struct span text, const char *set) { return !span_has_member(text, set, false); }

/* The length of the blank that `text` starts with or, if `last`, ends with. */
static size_t blank_size(struct span text, bool last) {
  if (span_is_empty(text)) return 0;
  uint8_t byte = last ? text.end[-1] : *text.at;
  if (byte < 0x80) return is_narrow_blank(byte);
  for (size_t i = 0; i < COUNT_OF(wide_blanks); i++) {
    size_t size = strlen(wide_blanks[i]);
    if (size <= span_size(text) && !memcmp(last ? text.end - size : text.at, wide_blanks[i], size))
      return size;
  }
  return 0;
}

bool take_blank(struct span *text) {
  size_t size = blank_size(*text, false);
  text->at += size;
  return size;
}

void take_blanks(struct span *text) {
  while (take_blank(text)) continue;
}

/* Indentation, and the marks that quote a mail or a forum post. */
static void take_margin(struct span *text) {
  for (take_blanks(text); span_peek(*text) == '>'; take_blanks(text)) text->at++;
}

/* CR CR LF, which a second conversion to DOS endings leaves, is one break. */
static void take_line_break(struct span *text) {
  size_t left = span_size(*text);
  if (left >= 3 && !memcmp(text->at, "\r\r\n", 3))
    text->at += 3;
  else if (left >= 2 && !memcmp(text->at, "\r\n", 2))
    text->at += 2;
  else if (left)
    text->at++;
}

/* Trailing blanks are dropped. */
static bool take_raw_line(struct span *text, struct span *line) {
  if (span_is_empty(*text)) return false;
  const uint8_t *stop = text->at;
  while (stop < text->end && !is_line_break(*stop)) stop++;
  *line = (struct span){text->at, stop};
  text->at = stop;
  take_line_break(text);
  for (size_t size; (size = blank_size(*line, true));) line->end -= size;
  return true;
}

static bool is_code_fence(struct span line) {
  if (take_word(&line, "```")) return !span_has_any(line, "$!=.*");
  return (take_word(&line, "[code]") || take_word(&line, "[/code]") ||
          take_word(&line, "Code: Select all")) &&
         span_is_empty(line);
}

/* Like take_word(), from the other end. */
static bool take_last_word(struct span *text, const char *word) {
  if (span_size(*text) < strlen(word)) return false;
  struct span tail = {text->end - strlen(word), text->end};
  if (!take_word(&tail, word)) return false;
  text->end -= strlen(word);
  return true;
}

bool take_line(struct span *text, struct span *line) {
  while (take_raw_line(text, line)) {
    take_margin(line);
    if (is_code_fence(*line)) continue;
    while (take_word(line, "`") || take_word(line, "[code]")) continue;
    while (take_last_word(line, "`") || take_last_word(line, "[/code]")) continue;
    return true;
  }
  return false;
}

bool take_word(struct span *text, const char *word) {
  if ((span_peek(*text) | 0x20) != ((uint8_t)*word | 0x20)) return false;
  size_t size = strlen(word);
  if (size > span_size(*text) || strncasecmp((const char *)text->at, word, size) != 0) return false;
  text->at += size;
  take_blanks(text);
  return true;
}

bool take_integer(struct span *text, int64_t *value) {
  struct span rest = *text;
  bool negative = span_peek(rest) == '-';
  if (negative || span_peek(rest) == '+') rest.at++;
  if (!is_digit(span_peek(rest))) return false;
  int64_t magnitude = 0;
  for (; is_digit(span_peek(rest)); rest.at++) {
    magnitude = magnitude * 10 + (*rest.at - '0');
    if (magnitude >= TEXT_NUMBER_LIMIT) return false;
  }
  *value = negative ? -magnitude : magnitude;
  take_blanks(&rest);
  *text = rest;
  return true;
}

bool take_whole_number(struct span *text, int64_t *value) {
  struct span rest = *text;
  if (!take_integer(&rest, value) || *value < 0) return false;
  if (!span_is_empty(rest) && is_digit(rest.at[-1]) && *rest.at != ',' && *rest.at != ';')
    return false;
  *text = rest;
  return true;
}

bool take_pair(struct span *text, int64_t *x, int64_t *y) {
  struct span rest = *text;
  if (!take_integer(&rest, x)) return false;
  if (!take_word(&rest, ",") && !take_word(&rest, ";") && is_digit(rest.at[-1])) return false;
  if (!take_integer(&rest, y)) return false;
  *text = rest;
  return true;
}

size_t line_number(struct span file, const uint8_t *at) {
  size_t number = 1, last_filled = 1;
  struct span line;
  for (; file.at <= at && take_raw_line(&file, &line); number++)
    if (!span_is_empty(line)) last_filled = number;
  return last_filled;
}
