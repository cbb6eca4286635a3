#include "server/world/resolve.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/entropy.h"
#include "common/memory.h"
#include "server/world/command_fields.h"

#define DRAW_CHUNK_SIDE 256
#define MAX_DRAW_CHUNKS 1024

struct change change_after(enum op op, struct position position, const struct shape *shape,
                           const struct controls *controls) {
  return (struct change){.op = op,
                         .start = {position.revision + 1, position.generation},
                         .ended = position.generation,
                         .shape = *shape,
                         .controls = *controls};
}

struct shape default_shape(void) {
  struct shape shape = {.grid = {4096, 4096, EDGES_TORUS}, .soup.density = SOUP_FULL_DENSITY / 2};
  struct rule_extras extras;
  struct error error;
  rule_parse("B3/S23", &shape.rule, &extras, &error);
  return shape;
}

struct controls default_controls(void) {
  return (struct controls){.speed = 60};
}

void resolve_controls(const struct command *command, struct controls *controls) {
  if (command_has(command, FIELD_SPEED)) controls->speed = command->speed;
  controls->paused = command_value(command, FIELD_PAUSED, controls->paused);
  controls->auto_reseed = command_value(command, FIELD_AUTO_RESEED, controls->auto_reseed);
}

/* Short enough to read out and type again. */
static uint32_t fresh_seed(void) { return (uint32_t)random_number(32); }

static struct soup resolve_soup(const struct command *command) {
  return (struct soup){(uint64_t)command_value(command, FIELD_SEED, fresh_seed()),
                       (uint32_t)command_value(command, FIELD_DENSITY, SOUP_FULL_DENSITY / 2),
                       (enum soup_style)command->values[FIELD_STYLE],
                       (enum soup_mirror)command->values[FIELD_MIRROR]};
}

static void reseed(struct change *change) {
  change->start.generation = 0;
  change->seeds = true;
  change->area = grid_rect(change->shape.grid);
  change->soup = change->shape.soup;
}

void resolve_automatic_reseed(struct change *change) {
  change->shape.soup.seed = fresh_seed();
  reseed(change);
}

/* A field beats the rule's suffix. */
static void resolve_shape(const struct command *command, struct shape *shape) {
  struct grid *grid = &shape->grid;
  if (command_has(command, FIELD_RULE)) shape->rule = command->rule;
  if (command->extras.has_grid) *grid = command->extras.grid;
  grid->width = command_value(command, FIELD_WIDTH, grid->width);
  grid->height = command_value(command, FIELD_HEIGHT, grid->height);
  grid->edges = (enum edges)command_value(command, FIELD_EDGES, grid->edges);
  shape->size_chosen |= command->extras.has_grid || command_has(command, FIELD_WIDTH) ||
                        command_has(command, FIELD_HEIGHT);
}

static void take_stamp(const struct command *command, struct change *change) {
  change->pattern = &command->pattern;
  change->live = command->pattern.live;
  change->stamp = command->stamp.data;
  change->stamp_size = command->stamp.size;
}

static bool resolve_file(const struct command *command, struct change *change,
                         struct error *error) {
  const struct pattern *pattern = &command->pattern;
  struct shape *shape = &change->shape;
  shape->rule = pattern->rule;
  if (pattern->has_grid) shape->grid = pattern->grid;
  resolve_shape(command, shape);
  if (!shape->size_chosen && !pattern->has_grid)
    shape->grid = pattern_grow_grid(pattern, shape->grid);
  if (pattern->generation > MAX_INTEGER)
    return fail(error, "the pattern's generation is above the limit of %" PRId64, MAX_INTEGER);
  change->start.generation = pattern->generation;
  take_stamp(command, change);
  return pattern_suits_rule(pattern, &shape->rule, error) &&
         pattern_place(pattern, shape->grid, &change->x, &change->y, error);
}

static struct point to_grid(struct grid grid, int64_t x, int64_t y) {
  return (struct point){x + grid.width / 2, y + grid.height / 2};
}

/* Whether every cell of `rect` gets a place of its own. */
static bool check_room(struct grid grid, struct rect rect, const char *what, struct error *error) {
  if (rect_is_empty(rect)) return true;
  if (rect.width > grid.width || rect.height > grid.height)
    return fail(error,
                "%s does not fit: it needs %" PRId64 "x%" PRId64 " and the world is %" PRId64
                "x%" PRId64,
                what, rect.width, rect.height, grid.width, grid.height);
  struct rect inside = rect_intersect(rect, grid_rect(grid));
  if (grid.edges == EDGES_TORUS || (inside.width == rect.width && inside.height == rect.height))
    return true;
  return fail(error,
              "%s does not fit there: it reaches outside the world, which spans x %" PRId64
              " to %" PRId64 " and y %" PRId64 " to %" PRId64,
              what, -(grid.width / 2), (grid.width - 1) / 2, -(grid.height / 2),
              (grid.height - 1) / 2);
}

/* The part of `rect` that touches the world, with no cell in it twice. */
static struct rect covered(struct grid grid, struct rect rect) {
  if (grid.edges == EDGES_TORUS)
    return (struct rect){rect.x, rect.y, MIN(rect.width, grid.width),
                         MIN(rect.height, grid.height)};
  rect = rect_intersect(rect, grid_rect(grid));
  return rect_is_empty(rect) ? (struct rect){0} : rect;
}

static struct rect given_rect(const struct command *command, struct grid grid) {
  if (!command_has(command, FIELD_X)) return grid_rect(grid);
  struct point corner = to_grid(grid, command->values[FIELD_X], command->values[FIELD_Y]);
  return (struct rect){corner.x, corner.y, command->values[FIELD_WIDTH],
                       command->values[FIELD_HEIGHT]};
}

static bool resolve_paste(const struct command *command, struct change *change,
                          struct error *error) {
  const struct pattern *pattern = &command->pattern;
  struct grid grid = change->shape.grid;
  struct point at = to_grid(grid, command_value(command, FIELD_X, -(pattern->width / 2)),
                            command_value(command, FIELD_Y, -(pattern->height / 2)));
  take_stamp(command, change);
  change->x = at.x;
  change->y = at.y;
  change->clears = command->values[FIELD_MODE] == PASTE_COPY;
  if (change->clears)
    change->area = covered(grid, (struct rect){at.x, at.y, pattern->width, pattern->height});
  struct rect live = pattern->live;
  live.x += at.x;
  live.y += at.y;
  return pattern_suits_rule(pattern, &change->shape.rule, error) &&
         check_room(grid, live, "the pattern", error);
}

static int64_t chunk_key(struct point cell) {
  return cell.y / DRAW_CHUNK_SIDE * GRID_MAX_SIDE + cell.x / DRAW_CHUNK_SIDE;
}

static int compare_by_chunk(const void *a, const void *b) {
  int64_t left = chunk_key(*(const struct point *)a), right = chunk_key(*(const struct point *)b);
  return (left > right) - (left < right);
}

static struct pattern_chunk chunk_of(const struct point *cells, size_t count, unsigned state,
                                     struct rect *live) {
  struct rect box = {0};
  for (size_t i = 0; i < count; i++)
    box = rect_union(box, (struct rect){cells[i].x, cells[i].y, 1, 1});
  struct bitmap bitmap = bitmap_create(box.width, box.height, 32 - (unsigned)__builtin_clz(state));
  for (size_t i = 0; i < count; i++)
    bitmap_set(&bitmap, cells[i].x - box.x, cells[i].y - box.y, state);
  *live = rect_union(*live, box);
  return (struct pattern_chunk){box.x, box.y, bitmap};
}

/* `cells` lie in the world. */
static bool stamp_cells(struct point *cells, size_t count, unsigned state, struct change *change,
                        struct buffer *scratch, struct error *error) {
  qsort(cells, count, sizeof *cells, compare_by_chunk);
  struct pattern_chunk *chunks = allocate(MIN(count, MAX_DRAW_CHUNKS), sizeof *chunks);
  size_t chunk_count = 0, first = 0;
  while (first < count && chunk_count < MAX_DRAW_CHUNKS) {
    size_t end = first + 1;
    while (end < count && chunk_key(cells[end]) == chunk_key(cells[first])) end++;
    chunks[chunk_count++] = chunk_of(cells + first, end - first, state, &change->live);
    first = end;
  }
  scratch->size = 0;
  stamp_pack(chunks, chunk_count, scratch);
  change->stamp = scratch->data;
  change->stamp_size = scratch->size;
  while (chunk_count) bitmap_free(&chunks[--chunk_count].cells);
  free(chunks);
  return first == count || fail(error, "one draw may touch %d tiles at most", MAX_DRAW_CHUNKS);
}

static bool resolve_draw(const struct command *command, struct change *change,
                         struct buffer *scratch, struct error *error) {
  struct grid grid = change->shape.grid;
  unsigned state = (unsigned)command_value(command, FIELD_STATE, 1);
  if (state >= change->shape.rule.states)
    return fail(error, "the rule %s has no state %u", change->shape.rule.name, state);
  change->erases = !state;
  struct point *cells = allocate(command->cell_count, sizeof *cells);
  size_t count = 0;
  bool good = true;
  for (size_t i = 0; good && i < command->cell_count; i++) {
    struct point cell = to_grid(grid, command->cells[i].x, command->cells[i].y);
    if (check_room(grid, (struct rect){cell.x, cell.y, 1, 1}, "the drawing", error))
      cells[count++] = (struct point){wrap(cell.x, grid.width), wrap(cell.y, grid.height)};
    else
      good = change->erases;
  }
  good = good && stamp_cells(cells, count, MAX(state, 1), change, scratch, error);
  free(cells);
  return good;
}

bool resolve(const struct command *command, struct change *change, struct buffer *scratch,
             struct error *error) {
  struct shape *shape = &change->shape;
  resolve_controls(command, &change->controls);
  switch (command->op) {
    case OP_START:
    case OP_LOAD:
      if (command->op == OP_START) shape->soup = resolve_soup(command);
      if (!command_has(command, FIELD_PATTERN)) {
        resolve_shape(command, shape);
        reseed(change);
      } else if (!resolve_file(command, change, error)) {
        return false;
      }
      return rule_fits(&shape->rule, shape->grid, error);
    case OP_RESEED:
      shape->soup = resolve_soup(command);
      reseed(change);
      return true;
    case OP_CONFIG:
      resolve_shape(command, shape);
      return rule_fits(&shape->rule, shape->grid, error);
    case OP_STEP:
      return command_value(command, FIELD_GENERATIONS, 1) <= MAX_INTEGER - (int64_t)change->ended ||
             fail(error, "that would pass generation %" PRId64 ", the last", MAX_INTEGER);
    case OP_CLEAR:
      change->clears = true;
      change->area = covered(shape->grid, given_rect(command, shape->grid));
      return true;
    case OP_FILL:
      change->seeds = true;
      change->soup = resolve_soup(command);
      change->area = given_rect(command, shape->grid);
      return check_room(shape->grid, change->area, "the rectangle", error);
    case OP_PASTE:
      return resolve_paste(command, change, error);
    case OP_DRAW:
      return resolve_draw(command, change, scratch, error);
    default:
      return true;
  }
}
