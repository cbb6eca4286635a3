#include "common/pattern/pattern.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/pattern/gzip.h"
#include "common/pattern/reader.h"

/* Cells that take more memory than this, for the size of their text, are counted before they are
 * kept. */
#define TRUSTED_BYTES ((size_t)16 << 20)
#define TRUSTED_RATIO 16

/* Moves the origin from the canvas's to the top-left of the box. */
static void settle_box(struct pattern *pattern) {
  struct rect box = pattern->live;
  if (pattern->has_origin) {
    box.width = MAX(pattern->declared_width, box.x + box.width);
    box.height = MAX(pattern->declared_height, box.y + box.height);
    box.x = box.y = 0;
  }
  pattern->width = box.width;
  pattern->height = box.height;
  pattern->x += box.x;
  pattern->y += box.y;
  pattern->live.x -= box.x;
  pattern->live.y -= box.y;
  for (size_t i = 0; i < pattern->chunk_count; i++) {
    pattern->chunks[i].x -= box.x;
    pattern->chunks[i].y -= box.y;
  }
}

static bool read_onto_canvas(struct reader *reader) {
  struct rule_extras extras;
  *reader->pattern = (struct pattern){0};
  format_reader *read_format = detect_format(reader);
  if (!read_format || !read_format(reader)) return false;
  return reader->rules_read || rule_parse("B3/S23", &reader->pattern->rule, &extras, reader->error);
}

static bool read_text(struct span text, size_t max_bytes, struct pattern *pattern,
                      struct error *error) {
  for (size_t trusted = TRUSTED_BYTES + TRUSTED_RATIO * span_size(text);; trusted = max_bytes) {
    struct reader reader = {.file = text,
                            .rest = text,
                            .pattern = pattern,
                            .canvas = canvas_create(trusted, max_bytes, error),
                            .max_bytes = max_bytes,
                            .error = error};
    bool ok = read_onto_canvas(&reader), again = ok && canvas_only_counted(reader.canvas);
    if (ok && !again) {
      canvas_finish(reader.canvas, pattern);
      settle_box(pattern);
      ok = reader_check_size(&reader, pattern->live);
    }
    canvas_destroy(reader.canvas);
    if (!again) return ok;
  }
}

static bool is_utf16(struct span file) {
  return span_size(file) >= 2 &&
         (!memcmp(file.at, "\xff\xfe", 2) || !memcmp(file.at, "\xfe\xff", 2));
}

/* Notepad's "Unicode" and PowerShell's ">" write it. Points `file` at the UTF-8, in `text`. */
static bool decode_utf16(struct span *file, struct buffer *text, struct error *error) {
  size_t left = span_size(*file), room = left / 2 * 3;
  char *from = (char *)file->at, *to = (char *)buffer_reserve(text, room);
  iconv_t decoder = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)decoder == -1) return fail(error, "this system cannot read UTF-16 text");
  iconv(decoder, &from, &left, &to, &room);
  iconv_close(decoder);
  *file = (struct span){text->data, (uint8_t *)to};
  return !left || reader_fail(&(struct reader){.file = *file, .error = error}, file->end,
                              "the UTF-16 text is damaged or cut short");
}

bool pattern_read(const uint8_t *bytes, size_t size, size_t max_bytes, struct pattern *pattern,
                  struct error *error) {
  *pattern = (struct pattern){0};
  if (!max_bytes) max_bytes = PATTERN_MAX_FILE_BYTES;
  if (!size) return fail(error, "there is no pattern: the text is empty");
  if (size > PATTERN_MAX_FILE_BYTES)
    return fail(error, "the file is too large: the limit is %.4g MiB",
                mebibytes(PATTERN_MAX_FILE_BYTES));

  bool ok = true;
  /* A browser or web server may zip a zipped file again. */
  struct buffer layers[2] = {0};
  for (size_t i = 0; ok && i < COUNT_OF(layers) && is_gzip(bytes, size); i++) {
    ok = gzip_unpack(bytes, size, MIN(max_bytes, PATTERN_MAX_FILE_BYTES), &layers[i], error);
    bytes = layers[i].data;
    size = layers[i].size;
  }
  struct span file = {bytes, bytes + size};
  struct buffer decoded = {0};
  ok = ok && (!is_utf16(file) || decode_utf16(&file, &decoded, error)) &&
       read_text(file, max_bytes, pattern, error);
  buffer_free(&decoded);
  for (size_t i = 0; i < COUNT_OF(layers); i++) buffer_free(&layers[i]);
  if (!ok) pattern_free(pattern);
  return ok;
}

void pattern_free(struct pattern *pattern) {
  for (size_t i = 0; i < pattern->chunk_count; i++) bitmap_free(&pattern->chunks[i].cells);
  free(pattern->chunks);
  *pattern = (struct pattern){0};
}

bool pattern_suits_rule(const struct pattern *pattern, const struct rule *rule,
                        struct error *error) {
  return pattern->highest_state < rule->states ||
         fail(error, "the pattern has cells of state %u, but the rule %s has only states 0 to %u",
              pattern->highest_state, rule->name, rule->states - 1);
}
