/* A file is known by its signature or else by the first line that is plainly cells. Names and
 * version lines mislead: many a ".lif" file holds RLE. */
#include <string.h>

#include "common/memory.h"
#include "common/pattern/reader.h"

#define DIGITS "0123456789"
#define RUN_CHARACTERS DIGITS "bo.$ABCDEFGHIJKLMNOPQRSTUVWX"
#define RUN_PREFIXES "pqrstuvwxy"

/* What people open by mistake, so that the message can say what to do. */
static const struct {
  const char *start, *message;
} impostors[] = {
    {"<", "this is a web page, not a pattern: save the raw file, or copy the pattern's text"},
    {"{\\rtf", "this is rich text: save it as plain text"},
    {"\xff\xfe", "this is UTF-16 text: save it as UTF-8"},
    {"\xfe\xff", "this is UTF-16 text: save it as UTF-8"},
    {"PK\x03\x04", "this is a zip archive: unpack it and open the pattern inside"},
    {"@RULE", "this is a rule table, and rule tables are not supported"},
};

static bool starts_with(struct span line, const char *word) { return take_word(&line, word); }

/* Words such as "sorry!" are valid runs too, so it takes more than that. */
static bool is_plainly_runs(struct span line) {
  const uint8_t *bang = memchr(line.at, '!', span_size(line));
  if (bang) line.end = bang;
  if (span_has_any(line, "$"))
    return span_has_only(line, RUN_CHARACTERS RUN_PREFIXES " \t\xc2\xa0");
  return bang && span_has_only(line, span_has_any(line, DIGITS) ? RUN_CHARACTERS RUN_PREFIXES
                                                                : RUN_CHARACTERS);
}

static bool could_be_runs(struct span line) {
  return span_has_only(line, span_has_any(line, DIGITS) ? RUN_CHARACTERS RUN_PREFIXES : "bo");
}

static bool is_pair(struct span line) {
  int64_t x, y;
  return take_pair(&line, &x, &y) && span_is_empty(line);
}

static void refuse(const struct reader *reader, struct span line) {
  for (size_t i = 0; i < COUNT_OF(impostors); i++)
    if (starts_with(line, impostors[i].start)) {
      reader_fail(reader, line.at, "%s", impostors[i].message);
      return;
    }
  reader_expected(reader, line,
                  "a pattern (RLE, plaintext, Life 1.05 or 1.06, macrocell, MCell or an apgcode)");
}

format_reader *detect_format(struct reader *reader) {
  format_reader *announced = NULL, *found = NULL;
  struct span rest = reader->rest, line, unknown = {0};
  while (!found && take_line(&rest, &line)) {
    int first = span_peek(line);
    if (starts_with(line, "[M2]") || starts_with(line, "#MCell")) {
      reader->rest = rest;
      return first == '#' ? read_mcell : read_macrocell;
    }
    if (is_rle_header(line)) {
      reader->header = line.at;
      return read_rle;
    }
    if (take_word(&line, "#Life"))
      announced = starts_with(line, "1.06") ? read_life106 : read_life105;
    else if (take_word(&line, "#P") && is_pair(line) && !announced)
      announced = read_life105;
    if (first < 0 || first == '#' || first == '!') continue;

    if (is_apgcode(line))
      found = read_apgcode;
    else if (is_pair(line))
      found = read_life106;
    else if (span_has_only(line, PICTURE_LIVE_MARKS ". \t\xc2\xa0"))
      found = announced ? read_life105 : read_plaintext;
    else if (is_plainly_runs(line))
      found = read_rle;
    else if (!unknown.at)
      unknown = line;
  }
  /* Prose may come before a header. Without one it might be damaged cells, so it is refused. */
  if (unknown.at && could_be_runs(unknown)) return read_rle;
  if (found && !(found == read_rle && unknown.at)) return found;
  if (announced) return announced;
  if (unknown.at)
    refuse(reader, unknown);
  else
    fail(reader->error, "there is no pattern: the text is empty or holds only remarks");
  return NULL;
}
