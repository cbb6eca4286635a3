/* A file is known by its signature or else by the first line that is plainly cells. Names and
 * version lines mislead: many a ".lif" file holds RLE. */
#include <string.h>

#include "common/memory.h"
#include "common/pattern/reader.h"

#define BLANKS " \t\xc2\xa0"
#define DIGITS "0123456789"
#define RUN_CHARACTERS DIGITS "bo.$ABCDEFGHIJKLMNOPQRSTUVWX"
#define RUN_PREFIXES "pqrstuvwxy"

/* What people open by mistake, so that the message can say what to do. */
static const struct {
  const char *start, *message;
} impostors[] = {
    {"<", "this is a web page, not a pattern: save the raw file, or copy the pattern's text"},
    {"{\\rtf", "this is rich text: save it as plain text"},
    {"PK\x03\x04", "this is a zip archive: unpack it and open the pattern inside"},
    {"@RULE", "this is a rule table, and rule tables are not supported"},
};

static bool starts_with(struct span line, const char *word) { return take_word(&line, word); }

/* Drops the first '!' and what follows it. Returns whether there was one. */
static bool cut_at_bang(struct span *line) {
  const uint8_t *bang = memchr(line->at, '!', span_size(*line));
  if (bang) line->end = bang;
  return bang;
}

/* Words such as "OK!" and "p30!" are valid runs too, so it takes more than that. */
static bool is_plainly_runs(struct span line) {
  bool ended = cut_at_bang(&line);
  if (span_has_any(line, "$")) return span_has_only(line, RUN_CHARACTERS RUN_PREFIXES BLANKS);
  return ended && span_has_any(line, "o") && span_has_only(line, DIGITS "bo");
}

/* Perhaps a single row, the start of a long one, or runs with a mistake that the RLE reader can
 * point to. */
static bool could_be_runs(struct span line) {
  bool ended = cut_at_bang(&line);
  if (span_has_any(line, "$"))
    return span_has_only((struct span){line.at, line.at + 1}, DIGITS "bo.$");
  if (span_has_any(line, DIGITS)) return span_has_only(line, RUN_CHARACTERS RUN_PREFIXES);
  return span_has_only(line, ended ? RUN_CHARACTERS : "bo");
}

static bool is_pair(struct span line) {
  int64_t x, y;
  return take_pair(&line, &x, &y) && span_is_empty(line);
}

static bool check_not_impostor(const struct reader *reader, struct span line) {
  for (size_t i = 0; i < COUNT_OF(impostors); i++)
    if (starts_with(line, impostors[i].start))
      return reader_fail(reader, line.at, "%s", impostors[i].message);
  return !memchr(line.at, 0, span_size(line)) ||
         reader_fail(reader, line.at, "this is not plain text: it holds zero bytes");
}

/* The format that a remark points to, given the one that earlier remarks did. */
static format_reader *announced_format(struct span remark, format_reader *before) {
  if (take_word(&remark, "#Life")) return starts_with(remark, "1.06") ? read_life106 : read_life105;
  return !before && take_word(&remark, "#P") && is_pair(remark) ? read_life105 : before;
}

static format_reader *format_of_cells(struct span line, format_reader *announced) {
  if (is_apgcode(line)) return read_apgcode;
  if (is_pair(line)) return read_life106;
  if (span_has_only(line, PICTURE_LIVE_MARKS "." BLANKS))
    return announced ? read_life105 : read_plaintext;
  return is_plainly_runs(line) ? read_rle : NULL;
}

/* Prose may come before a header. Without one it might be damaged cells, so it is refused. */
static format_reader *format_despite(const struct reader *reader, struct span unknown,
                                     format_reader *likely) {
  if (could_be_runs(unknown)) return read_rle;
  if (likely && likely != read_rle) return likely;
  reader_expected(reader, unknown,
                  "a pattern (RLE, plaintext, Life 1.05 or 1.06, macrocell, MCell or an apgcode)");
  return NULL;
}

format_reader *detect_format(struct reader *reader) {
  format_reader *announced = NULL, *found = NULL;
  struct span rest = reader->rest, line = {0}, unknown = {0};
  while (!found && take_line(&rest, &line)) {
    int first = span_peek(line);
    if (starts_with(line, "[M2]") || starts_with(line, "#MCell")) {
      reader->rest = rest;
      return first == '#' ? read_mcell : read_macrocell;
    }
    if (is_rle_header(line)) {
      reader->start = line.at;
      return read_rle;
    }
    if (first < 0 || first == '#' || first == '!') {
      announced = announced_format(line, announced);
    } else if (!(found = format_of_cells(line, announced)) && !unknown.at) {
      if (!check_not_impostor(reader, line)) return NULL;
      unknown = line;
    }
  }
  reader->start = unknown.at ? unknown.at : line.at;
  if (!found) found = announced;
  if (unknown.at) return format_despite(reader, unknown, found);
  if (!found) fail(reader->error, "there is no pattern: the text is empty or holds only remarks");
  return found;
}
