#include "server/gpu/engine.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "server/gpu/engine_parts.h"

#define SEED_ROWS_EACH 32

struct engine *engine_create(const char *device, struct error *error) {
  struct engine *engine = allocate(1, sizeof *engine);
  if (!gpu_open(&engine->gpu, device, error)) {
    free(engine);
    return NULL;
  }
  engine->stepper.gpu = engine->transfer.gpu = &engine->gpu;
  engine->stepper.field = &engine->field;
  return engine;
}

void engine_destroy(struct engine *engine) {
  if (!engine) return;
  shelf_free(&engine->shelf, &engine->gpu);
  stepper_free(&engine->stepper);
  transfer_free(&engine->transfer);
  survey_free(&engine->census);
  field_destroy(&engine->field);
  gpu_close(&engine->gpu);
  free(engine);
}

static atomic_bool left_compiling;

static bool is_under_way(const struct kernel_job *job) { return job && !kernel_job_done(job); }

void engine_abandon(struct engine *engine) {
  if (engine && (is_under_way(engine->stepper.tuner.job) || is_under_way(engine->shelf.job)))
    left_compiling = true;
  else
    engine_destroy(engine);
}

void engine_exit(int status) {
  if (!left_compiling) exit(status);
  fflush(NULL);
  _Exit(status);
}

const struct device_info *engine_device(const struct engine *engine) {
  return &engine->gpu.display.info;
}

bool engine_lost(struct engine *engine) { return gpu_failed(&engine->gpu); }

/* Returns the part of `area` that lies in the world. */
static struct rect note_change(struct engine *engine, struct rect area) {
  area = rect_intersect(area, grid_rect(engine->field.grid));
  stepper_disturb(&engine->stepper, area);
  engine->census_is_current = engine->census.under_way = false;
  return area;
}

static void move_into(struct engine *engine, struct field *field, unsigned states, bool keep_cells,
                      struct reporter reporter) {
  struct rect kept = {0};
  if (keep_cells) {
    int64_t dx = field->grid.width / 2 - engine->field.grid.width / 2;
    int64_t dy = field->grid.height / 2 - engine->field.grid.height / 2;
    kept = rect_intersect(engine_bounds(engine),
                          (struct rect){-dx, -dy, field->grid.width, field->grid.height});
    transfer_between(&engine->transfer, &engine->field, kept, field, kept.x + dx, kept.y + dy,
                     states, reporter);
    kept.x += dx;
    kept.y += dy;
  }
  field_destroy(&engine->field);
  engine->field = *field;
  activity_reset(&engine->stepper.activity, &engine->field);
  note_change(engine, kept);
}

static bool has_kernels_for(const struct engine *engine, struct grid grid,
                            const struct rule *rule) {
  return engine->field.bands && strcmp(rule->name, engine->stepper.rule.name) == 0 &&
         shape_grid_class(grid) == shape_grid_class(engine->field.grid);
}

/* These run in the main context, so they must compile there too. False if none is left. */
static bool compile_a_helper(struct engine *engine, unsigned planes) {
  enum { SURVEYS = SURVEY_CHANGED + 1 };
  unsigned next = engine->helpers_compiled[planes];
  if (planes == engine->field.planes || next == SURVEYS + TRANSFER_WRITE + 1) return false;
  engine->helpers_compiled[planes]++;
  if (next < SURVEYS)
    survey_compile(&engine->gpu, &(struct field){.planes = planes}, next);
  else
    transfer_compile(&engine->gpu, planes, next - SURVEYS);
  return true;
}

bool engine_ready_for(struct engine *engine, struct grid grid, const struct rule *rule) {
  if (has_kernels_for(engine, grid, rule)) return true;
  bool shelved = shelf_request(&engine->shelf, &engine->gpu, rule, grid);
  return !compile_a_helper(engine, rule_planes(rule)) && shelved;
}

bool engine_configure(struct engine *engine, struct grid grid, const struct rule *rule,
                      bool keep_cells, struct reporter reporter, struct error *error) {
  struct field *field = &engine->field;
  struct stepper *stepper = &engine->stepper;
  keep_cells &= field->bands != NULL;
  int64_t travel = MAX(MAX_DEPTH, rule->range);
  bool same_field = grid.width == field->grid.width && grid.height == field->grid.height &&
                    rule_planes(rule) == field->planes && field_allows_travel(field, travel) &&
                    (!keep_cells || rule->states >= stepper->rule.states);
  bool same_kernels = has_kernels_for(engine, grid, rule);

  int64_t kept_rows = keep_cells ? MIN(grid.height, field->grid.height) : 0;
  struct stretch making = {reporter, 0, grid.height, grid.height + kept_rows};
  struct stretch copying = {reporter, grid.height, kept_rows, making.total};
  struct field fresh = {0};
  if (!same_field && !field_create(&fresh, &engine->gpu, grid, rule_planes(rule), travel,
                                   stretch_reporter(&making), error))
    return false;
  struct kernel single = {0};
  if (!same_kernels) {
    single = shelf_take(&engine->shelf, &engine->gpu, rule, grid, error);
    if (!single.program.id) {
      field_destroy(&fresh);
      return false;
    }
    shelf_put(&engine->shelf, &engine->gpu, stepper->single, stepper->rule.name, field->grid);
  }

  if (!same_field) move_into(engine, &fresh, rule->states, keep_cells, stretch_reporter(&copying));
  field->grid.edges = grid.edges;
  note_change(engine, (struct rect){0});
  if (same_field && !keep_cells) engine_clear(engine, grid_rect(grid));
  if (!same_kernels) stepper_adopt(stepper, rule, single);
  return true;
}

static bool is_whole_world(const struct engine *engine, struct rect area) {
  return area.width == engine->field.grid.width && area.height == engine->field.grid.height;
}

void engine_seed(struct engine *engine, const struct soup *soup, struct rect area) {
  area = note_change(engine, area);
  if (rect_is_empty(area)) return;
  struct program program =
      gpu_program(&engine->gpu, engine->field.planes, "area.glsl", "seed.comp",
                  "#define STYLE %d\n#define MIRROR %d", soup->style, soup->mirror);
  program_set(program, "seed_low", (int32_t)soup->seed);
  program_set(program, "seed_high", (int32_t)(soup->seed >> 32));
  program_set(program, "density", soup->density);
  program_set(program, "area_left", area.x);
  program_set(program, "area_right", area.x + area.width);
  field_cover(&engine->field, program, area, SEED_ROWS_EACH);
  if (is_whole_world(engine, area) && soup->style != SOUP_PATCH)
    activity_wake_all(&engine->stepper.activity, &engine->field);
}

void engine_clear(struct engine *engine, struct rect area) {
  area = note_change(engine, area);
  if (!is_whole_world(engine, area)) {
    engine_seed(engine, &(struct soup){.density = 0}, area);
    return;
  }
  field_zero(&engine->field, &engine->gpu);
  activity_reset(&engine->stepper.activity, &engine->field);
}

void engine_write(struct engine *engine, const struct bitmap *cells, int64_t x, int64_t y,
                  enum write_mode mode) {
  note_change(engine, (struct rect){x, y, cells->width, cells->height});
  transfer_write(&engine->transfer, &engine->field, cells, x, y, mode);
}

uint64_t engine_advance(struct engine *engine, uint64_t generation, uint64_t count,
                        int64_t budget) {
  uint64_t done = stepper_advance(&engine->stepper, generation, count, budget);
  if (done) engine->census_is_current = engine->census.under_way = false;
  return done;
}

bool engine_mid_generation(const struct engine *engine) {
  return engine->stepper.pass == &engine->stepper.single ||
         engine->stepper.activity.survey.under_way;
}

void engine_prepare(struct engine *engine, uint64_t count) {
  stepper_prepare(&engine->stepper, count);
}

bool engine_count(struct engine *engine, int64_t deadline) {
  if (!engine->census_is_current)
    engine->census_is_current =
        survey_run(&engine->census, &engine->gpu, &engine->field, &engine->stepper.activity.touched,
                   SURVEY_ALIVE, deadline);
  return engine->census_is_current;
}

static const struct survey *census(struct engine *engine) {
  engine_count(engine, INT64_MAX);
  return &engine->census;
}

uint64_t engine_population(struct engine *engine) { return survey_total(census(engine)); }

struct rect engine_bounds(struct engine *engine) {
  const struct survey *found = census(engine);
  struct rect bounds = {0};
  for (size_t i = 0; i < found->count; i++) bounds = rect_union(bounds, survey_bounds(found, i));
  return rect_is_empty(bounds) ? (struct rect){0} : bounds;
}

void engine_read(struct engine *engine, struct bitmap *cells, int64_t x, int64_t y) {
  transfer_read(&engine->transfer, &engine->field, cells, x, y);
}

void engine_request_tiles(struct engine *engine, const struct tile_id *tiles, size_t count) {
  transfer_request_tiles(&engine->transfer, &engine->field, tiles, count);
}

void engine_fetch_tiles(struct engine *engine, uint8_t *out) {
  transfer_fetch_tiles(&engine->transfer, out);
}
