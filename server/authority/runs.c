#include "server/authority/runs.h"

#include "common/memory.h"
#include "common/pattern/pattern.h"
#include "server/authority/message.h"

static bool word_is_dead(const struct bitmap *cells, int64_t x, int64_t y) {
  for (unsigned plane = 0; plane < cells->planes; plane++) {
    if (bitmap_row(cells, plane, y)[x / 32]) return false;
  }
  return true;
}

static void append_row(json_t *runs, const struct pattern_chunk *chunk, int64_t y) {
  const struct bitmap *cells = &chunk->cells;
  for (int64_t x = 0; x < cells->width;) {
    if (word_is_dead(cells, x, y)) {
      x += 32 - x % 32;
      continue;
    }
    int64_t start = x++;
    unsigned state = bitmap_get(cells, start, y);
    if (!state) continue;
    while (x < cells->width && bitmap_get(cells, x, y) == state) x++;
    const json_int_t run[] = {chunk->x + start, chunk->y + y, x - start, state};
    for (size_t i = 0; i < COUNT_OF(run); i++) json_array_append_new(runs, json_integer(run[i]));
  }
}

static json_t *runs_of(const struct pattern *pattern, size_t max_runs) {
  json_t *runs = json_array();
  for (size_t i = 0; i < pattern->chunk_count; i++) {
    for (int64_t y = 0; y < pattern->chunks[i].cells.height; y++) {
      append_row(runs, &pattern->chunks[i], y);
      if (json_array_size(runs) <= 4 * max_runs) continue;
      json_decref(runs);
      return NULL;
    }
  }
  return runs;
}

json_t *runs_reply(json_t *command, size_t max_bytes, size_t max_runs, struct error *error) {
  const char *text;
  size_t size;
  if (!read_fields(command, error, "{ss%}", "pattern", &text, &size)) return NULL;
  struct pattern pattern;
  if (!pattern_read((const uint8_t *)text, size, max_bytes, &pattern, error)) return NULL;

  json_t *runs = runs_of(&pattern, max_runs), *reply = NULL;
  if (runs) {
    reply =
        json_pack("{sb sI sI ss? sI so}", "ok", true, "width", (json_int_t)pattern.width, "height",
                  (json_int_t)pattern.height, "rule", pattern.has_rule ? pattern.rule.name : NULL,
                  "population", (json_int_t)pattern.population, "runs", runs);
  } else {
    fail(error, "the pattern has more than %zu runs of cells: open it as a file instead", max_runs);
  }
  pattern_free(&pattern);
  return reply;
}
