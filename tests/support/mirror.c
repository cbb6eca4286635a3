#include "tests/support/mirror.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "tests/support/reference.h"

int mirror_setup(void **state) {
  struct error error;
  device_prepare_process();
  struct engine *engine = engine_create(getenv("ENGINE_DEVICE"), &error);
  if (!engine) {
    print_error("%s\n", error.message);
    return -1;
  }
  print_message("Device: %s\n", engine_device(engine)->name);
  struct mirror *mirror = *state = allocate(1, sizeof *mirror);
  *mirror = (struct mirror){
      .engine = engine, .random = 1, .device_block_bytes = engine->gpu.max_block_bytes};
  return 0;
}

int mirror_setup_as_gpu(void **state) {
  if (mirror_setup(state)) return -1;
  struct gpu *gpu = &((struct mirror *)*state)->engine->gpu;
  gpu->display.info.software = false;
  gpu_suit_device(gpu);
  return 0;
}

int mirror_teardown(void **state) {
  struct mirror *mirror = *state;
  engine_destroy(mirror->engine);
  bitmap_free(&mirror->cells);
  free(mirror);
  return 0;
}

static void configure(struct mirror *mirror, struct grid grid, const char *rule, bool keep_cells) {
  struct error error;
  struct rule_extras extras;
  if (!rule_parse(rule, &mirror->rule, &extras, &error) ||
      !engine_configure(mirror->engine, grid, &mirror->rule, keep_cells, (struct reporter){0},
                        &error))
    fail_msg("%s", error.message);
  struct bitmap old = mirror->cells;
  mirror->grid = grid;
  mirror->cells = bitmap_create(grid.width, grid.height, rule_planes(&mirror->rule));
  int64_t dx = grid.width / 2 - old.width / 2, dy = grid.height / 2 - old.height / 2;
  struct rect kept = rect_intersect((struct rect){dx, dy, old.width, old.height}, grid_rect(grid));
  for (int64_t y = kept.y; keep_cells && y < kept.y + kept.height; y++)
    for (int64_t x = kept.x; x < kept.x + kept.width; x++) {
      unsigned state = bitmap_get(&old, x - dx, y - dy);
      bitmap_set(&mirror->cells, x, y, state < mirror->rule.states ? state : 0);
    }
  bitmap_free(&old);
}

void mirror_start(struct mirror *mirror, struct grid grid, const char *rule, int64_t band_rows) {
  struct engine *engine = mirror->engine;
  engine->gpu.max_block_bytes = mirror->device_block_bytes;
  mirror->generation = 0;
  configure(mirror, grid, rule, false);
  struct field *field = &engine->field;
  if (band_rows)
    engine->gpu.max_block_bytes = (size_t)((band_rows + 2 * field->apron) * field->strips *
                                           field->strip_words * field->planes * 4);
  /* The engine keeps its buffers while the size stays, so go by way of another. */
  configure(mirror, (struct grid){grid.width, grid.height + 1, grid.edges}, rule, false);
  configure(mirror, grid, rule, false);
  engine->gpu.max_block_bytes = mirror->device_block_bytes;
}

void mirror_configure(struct mirror *mirror, struct grid grid, const char *rule) {
  configure(mirror, grid, rule, true);
}

void mirror_use_shape(struct mirror *mirror, struct shape shape) {
  struct engine *engine = mirror->engine;
  struct tuner *tuner = &engine->stepper.tuner;
  stepper_disturb(&engine->stepper, (struct rect){0});
  tuner_reset(tuner, &engine->gpu, &mirror->rule, mirror->grid);
  tuner->candidates[0].kernel.shape = shape;
  tuner->count = 1;
  tuner->winner = 0;
  tuner->decided = true;
  assert_non_null(tuner_choose(tuner, &engine->gpu, shape.depth, false, true));
}

void mirror_write(struct mirror *mirror, const struct bitmap *cells, int64_t x, int64_t y,
                  enum write_mode mode) {
  engine_write(mirror->engine, cells, x, y, mode);
  struct rect area =
      rect_intersect((struct rect){x, y, cells->width, cells->height}, grid_rect(mirror->grid));
  for (int64_t row = area.y; row < area.y + area.height; row++)
    for (int64_t column = area.x; column < area.x + area.width; column++) {
      unsigned state = bitmap_get(cells, column - x, row - y);
      if (state) bitmap_set(&mirror->cells, column, row, mode == WRITE_OVER ? state : 0);
    }
}

void mirror_scatter(struct mirror *mirror, struct rect area) {
  struct bitmap cells = bitmap_create(area.width, area.height, mirror->cells.planes);
  for (int64_t y = 0; y < area.height; y++)
    for (int64_t x = 0; x < area.width; x++) {
      uint64_t roll = random_next(&mirror->random);
      bitmap_set(&cells, x, y,
                 roll % 8 ? roll % 8 < 4 : (unsigned)(roll / 8 % mirror->rule.states));
    }
  mirror_write(mirror, &cells, area.x, area.y, WRITE_OVER);
  bitmap_free(&cells);
}

void mirror_draw(struct mirror *mirror, const char *picture, int64_t x, int64_t y) {
  struct bitmap cells = bitmap_create((int64_t)strlen(picture), (int64_t)strlen(picture), 1);
  for (int64_t column = 0, row = 0; *picture; picture++) {
    if (*picture == 'o') bitmap_set(&cells, column, row, 1);
    row += *picture == '$';
    column = *picture == '$' ? 0 : column + 1;
  }
  mirror_write(mirror, &cells, x, y, WRITE_OVER);
  bitmap_free(&cells);
}

void mirror_step(struct mirror *mirror, uint64_t count) {
  reference_step(&mirror->cells, &mirror->rule, mirror->grid.edges, mirror->generation, count);
  for (uint64_t end = mirror->generation + count; mirror->generation < end;) {
    assert_false(engine_lost(mirror->engine));
    mirror->generation +=
        engine_advance(mirror->engine, mirror->generation, end - mirror->generation, SECOND);
  }
}

void mirror_check(struct mirror *mirror) {
  struct grid grid = mirror->grid;
  struct bitmap actual = bitmap_create(grid.width, grid.height, mirror->cells.planes);
  engine_read(mirror->engine, &actual, 0, 0);
  bool same = memcmp(actual.words, mirror->cells.words, bitmap_bytes(&actual)) == 0;
  uint64_t population = 0;
  struct rect bounds = {0};
  for (int64_t y = 0; y < grid.height; y++)
    for (int64_t x = 0; x < grid.width; x++) {
      unsigned state = bitmap_get(&mirror->cells, x, y);
      if (!same && state != bitmap_get(&actual, x, y))
        fail_msg("%s, %" PRId64 "x%" PRId64 " %s, generation %" PRIu64 ": (%" PRId64 ", %" PRId64
                 ") should be %u",
                 mirror->rule.name, grid.width, grid.height, edges_name(grid.edges),
                 mirror->generation, x, y, state);
      population += state != 0;
      if (state) bounds = rect_union(bounds, (struct rect){x, y, 1, 1});
    }
  bitmap_free(&actual);
  assert_true(same);
  assert_int_equal(engine_population(mirror->engine), population);
  struct rect found = engine_bounds(mirror->engine);
  assert_memory_equal(&found, &bounds, sizeof bounds);
  assert_false(engine_lost(mirror->engine));
}
