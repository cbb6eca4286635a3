#include "server/world/board.h"

#include <inttypes.h>
#include <string.h>

#define BAND_BYTES (1 << 20)
#define PART_BYTES (4 << 20)
#define FAR_RATIO 8

bool shapes_differ(const struct shape *a, const struct shape *b) {
  return a->grid.width != b->grid.width || a->grid.height != b->grid.height ||
         a->grid.edges != b->grid.edges || strcmp(a->rule.name, b->rule.name) != 0;
}

static int64_t row_bytes(int64_t width, const struct rule *rule) {
  return divide_up(width, 32) * 4 * rule_planes(rule);
}

uint64_t shape_bytes(const struct shape *shape) {
  return (uint64_t)(row_bytes(shape->grid.width, &shape->rule) * shape->grid.height);
}

static bool reshape(struct board *board, const struct shape *shape, bool keep_cells,
                    struct reporter reporter, struct error *error) {
  if (shapes_differ(&board->shape, shape) &&
      !engine_configure(board->engine, shape->grid, &shape->rule, keep_cells, reporter, error))
    return false;
  board->shape = *shape;
  return true;
}

bool board_empty(struct board *board, const struct shape *shape, struct reporter reporter,
                 struct error *error) {
  if (!shapes_differ(&board->shape, shape)) engine_clear(board->engine, grid_rect(shape->grid));
  return reshape(board, shape, false, reporter, error);
}

/* The places at which `rect`, no larger than the world, appears: up to four on a torus. */
static size_t appearances(struct grid grid, struct rect rect, struct rect places[4]) {
  if (grid.edges == EDGES_TORUS) {
    rect.x = wrap(rect.x, grid.width);
    rect.y = wrap(rect.y, grid.height);
  }
  size_t count = 0;
  for (int i = 0; i < (grid.edges == EDGES_TORUS ? 4 : 1); i++) {
    places[count] = rect;
    places[count].x -= i % 2 * grid.width;
    places[count].y -= i / 2 * grid.height;
    count += !rect_is_empty(rect_intersect(places[count], grid_rect(grid)));
  }
  return count;
}

size_t change_rects(const struct change *change, struct rect rects[MAX_CHANGE_RECTS]) {
  struct grid grid = change->shape.grid;
  struct rect live = change->live;
  live.x += change->x;
  live.y += change->y;
  size_t count = appearances(grid, change->area, rects);
  count += appearances(grid, live, rects + count);
  for (size_t i = 0; i < count; i++) rects[i] = rect_intersect(rects[i], grid_rect(grid));
  return count;
}

struct applying {
  struct board *board;
  const struct change *change;
  struct reporter reporter;
  uint64_t unreported_bytes;
};

/* Call it before work on so many bytes, which begins `done` rows down. */
static void report_between(struct applying *applying, uint64_t bytes, int64_t done, int64_t rows) {
  if (applying->unreported_bytes >= PART_BYTES) {
    applying->unreported_bytes = 0;
    reporter_tell(applying->reporter, done, rows);
  }
  applying->unreported_bytes += bytes;
}

static void seed(struct applying *applying, struct rect area) {
  struct board *board = applying->board;
  area = rect_intersect(area, grid_rect(board->shape.grid));
  int64_t bytes = row_bytes(area.width, &board->shape.rule), rows = divide_up(PART_BYTES, bytes);
  for (int64_t done = 0; done < area.height; done += rows) {
    struct rect part = {area.x, area.y + done, area.width, MIN(rows, area.height - done)};
    report_between(applying, (uint64_t)(bytes * part.height), done, area.height);
    engine_seed(board->engine, &applying->change->soup, part);
  }
}

static void stamp_chunk(void *context, const struct pattern_chunk *chunk) {
  struct applying *applying = context;
  const struct change *change = applying->change;
  report_between(applying, bitmap_bytes(&chunk->cells), chunk->y - change->live.y,
                 change->live.height);
  struct rect places[4],
      rect = {change->x + chunk->x, change->y + chunk->y, chunk->cells.width, chunk->cells.height};
  size_t count = appearances(change->shape.grid, rect, places);
  for (size_t i = 0; i < count; i++)
    engine_write(applying->board->engine, &chunk->cells, places[i].x, places[i].y,
                 change->erases ? WRITE_ERASE : WRITE_OVER);
}

/* The world's size comes as a surprise if it was grown to reach a small pattern far away. */
static bool blame_position(const struct change *change, struct error *error) {
  const struct pattern *pattern = change->pattern;
  struct grid grid = change->shape.grid;
  if (!pattern || !pattern->has_position || pattern->has_grid || change->shape.size_chosen ||
      MIN(grid.width, grid.height) < FAR_RATIO * MAX(pattern->width, pattern->height))
    return false;
  return fail(error,
              "%s. The pattern is only %" PRId64 "x%" PRId64 ", but its file puts it at %" PRId64
              ",%" PRId64 ": move it nearer to 0,0, or paste it",
              error->message, pattern->width, pattern->height, pattern->x, pattern->y);
}

bool board_apply(struct board *board, const struct change *change, struct reporter reporter,
                 struct error *error) {
  bool fresh = op_is_fresh(change->op);
  int64_t rows = change->shape.grid.height;
  int64_t shaping_rows = shapes_differ(&board->shape, &change->shape) ? rows : 0;
  int64_t filling_rows = change->seeds ? rows : change->live.height;
  struct stretch shaping = {reporter, 0, shaping_rows, shaping_rows + filling_rows};
  struct stretch filling = {reporter, shaping_rows, filling_rows, shaping.total};
  /* A reseed overwrites every cell, so clearing them first would be wasted. */
  if (!(fresh && !change->seeds
            ? board_empty(board, &change->shape, stretch_reporter(&shaping), error)
            : reshape(board, &change->shape, !fresh, stretch_reporter(&shaping), error)))
    return fresh && !engine_lost(board->engine) && blame_position(change, error);
  struct applying applying = {board, change, stretch_reporter(&filling), 0};
  struct rect places[4];
  size_t count = appearances(change->shape.grid, change->area, places);
  for (size_t i = 0; i < count; i++) {
    if (change->clears) engine_clear(board->engine, places[i]);
    if (change->seeds) seed(&applying, places[i]);
  }
  if (!change->pattern)
    return !change->stamp_size ||
           stamp_unpack(change->stamp, change->stamp_size, stamp_chunk, &applying) ||
           fail(error, "a stored pattern is damaged");
  for (size_t i = 0; i < change->pattern->chunk_count; i++)
    stamp_chunk(&applying, &change->pattern->chunks[i]);
  return true;
}

struct pattern_chunk board_read_band(struct board *board, struct rect area, int64_t y) {
  const struct rule *rule = &board->shape.rule;
  int64_t rows = MIN(divide_up(BAND_BYTES, row_bytes(area.width, rule)), area.y + area.height - y);
  struct pattern_chunk band = {area.x, y, bitmap_create(area.width, rows, rule_planes(rule))};
  engine_read(board->engine, &band.cells, area.x, y);
  return band;
}
