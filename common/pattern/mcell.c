/* MCell: settings and runs, each on lines with their own "#" keyword. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/pattern/runs.h"

static const char *const games[] = {"Life", "Generations", "Larger than Life"};

struct settings {
  int64_t width, height, wrap;
};

static bool read_game(struct reader *reader, struct span name) {
  for (size_t i = 0; i < COUNT_OF(games); i++)
    if (take_word(&name, games[i])) return true;
  return reader_expected(reader, name,
                         "the MCell game Life, Generations or Larger than Life (rule tables and "
                         "other games are not supported)");
}

static bool take_side(struct span *line, int64_t *side) {
  return take_integer(line, side) && *side > 0 && *side <= GRID_MAX_SIDE;
}

static bool read_setting(struct reader *reader, struct span line, struct settings *settings) {
  if (take_word(&line, "#GAME")) return read_game(reader, line);
  if (take_word(&line, "#RULE") || take_word(&line, "#GOLLY")) return reader_set_rule(reader, line);
  bool board = take_word(&line, "#BOARD");
  struct span value = line;
  if (board)
    return (take_side(&line, &settings->width) && take_word(&line, "x") &&
            take_side(&line, &settings->height)) ||
           reader_expected(reader, value, "a board size that a world can have, like 200x100");
  if (take_word(&line, "#WRAP"))
    return take_integer(&line, &settings->wrap) || reader_expected(reader, line, "0 or 1");
  return true;
}

/* "#L", as opposed to a longer keyword. */
static bool take_cells_keyword(struct span *line) {
  struct span rest = *line;
  if (!take_word(&rest, "#L") || (rest.at == line->at + 2 && !span_is_empty(rest))) return false;
  *line = rest;
  return true;
}

static bool read_cells(struct reader *reader) {
  reader->has_colours = true;
  struct runs *runs = runs_create(reader, RUNS_MCELL);
  bool ok = true;
  struct span line;
  while (ok && take_line(&reader->rest, &line)) {
    if (take_cells_keyword(&line))
      ok = runs_decode(runs, line);
    else if (!span_is_empty(line) && *line.at != '#')
      ok = reader_expected(reader, line, "a line that starts with \"#L\" or another keyword");
  }
  ok = ok && runs_finish(runs);
  free(runs);
  return ok;
}

bool read_mcell(struct reader *reader) {
  struct settings settings = {0};
  struct span rest = reader->rest, line;
  while (take_line(&rest, &line))
    if (!read_setting(reader, line, &settings)) return false;
  if (settings.width) {
    reader->pattern->has_grid = true;
    reader->pattern->grid =
        (struct grid){settings.width, settings.height, settings.wrap ? EDGES_TORUS : EDGES_DEAD};
  }
  return read_cells(reader);
}
