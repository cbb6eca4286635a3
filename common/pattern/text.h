/* Stretches of a pattern file, read as people save and paste them: any line ending, any
 * indentation, and the invisible characters that web pages add. Spans borrow the file's bytes. */
#ifndef GLIDERCAST_PATTERN_TEXT_H
#define GLIDERCAST_PATTERN_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
  const uint8_t *at, *end;
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Every number in a file stays below this, so JavaScript holds it and sums cannot overflow. */
#define TEXT_NUMBER_LIMIT (INT64_C(1) << 53)

static inline size_t span_size(struct span text) { return (size_t)(text.end - text.at); }
static inline bool span_is_empty(struct span text) { return text.at == text.end; }

/* The first byte, or -1. */
static inline int span_peek(struct span text) { return span_is_empty(text) ? -1 : *text.at; }

static inline bool is_line_break(int byte) { return byte == '\n' || byte == '\r'; }
static inline bool is_digit(int byte) { return byte >= '0' && byte <= '9'; }

/* Whether `text` holds any byte of `set`, and whether it holds no others. */
bool span_has_any(struct span text, const char *set);
bool span_has_only(struct span text, const char *set);

/* Each `take` consumes what it finds at the front of `text`; if it fails, it consumes nothing. */

/* One space of any kind within a line. */
bool take_blank(struct span *text);
void take_blanks(struct span *text);
/* The next line, without the blanks around it or the marks of a quotation or a forum's code box. */
bool take_line(struct span *text, struct span *line);
/* `word` in either case, and the blanks after it. */
bool take_word(struct span *text, const char *word);
/* A signed integer within TEXT_NUMBER_LIMIT, and the blanks after it. */
bool take_integer(struct span *text, int64_t *value);
/* The same if it is not negative and ends there, unlike "3.5" or "1e9". */
bool take_whole_number(struct span *text, int64_t *value);
/* Two integers, apart by blanks, a comma or a semicolon. */
bool take_pair(struct span *text, int64_t *x, int64_t *y);

/* From 1; for a blank line, that of the last one before it with text. Takes time in proportion to
 * `at`'s offset. */
size_t line_number(struct span file, const uint8_t *at);

#endif
