/* Everything but stepping: edits, resizing, soups, tiles and refusals. */
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "tests/support/mirror.h"

static struct rect random_area(struct mirror *mirror) {
  uint64_t *random = &mirror->random;
  return (struct rect){random_between(random, -40, mirror->grid.width),
                       random_between(random, -40, mirror->grid.height),
                       random_between(random, 1, 400), random_between(random, 1, 90)};
}

static void check_partial_read(struct mirror *mirror, struct rect area) {
  area = rect_intersect(area, grid_rect(mirror->grid));
  if (rect_is_empty(area)) return;
  struct bitmap cells = bitmap_create(area.width, area.height, mirror->cells.planes);
  engine_read(mirror->engine, &cells, area.x, area.y);
  for (int64_t y = 0; y < area.height; y++)
    for (int64_t x = 0; x < (int64_t)cells.stride * 32; x++)
      assert_int_equal(bitmap_get(&cells, x, y),
                       x < area.width ? bitmap_get(&mirror->cells, area.x + x, area.y + y) : 0);
  bitmap_free(&cells);
}

static void edits_change_just_their_cells(void **state) {
  struct mirror *mirror = *state;
  for (int world = 0; world < 2; world++) {
    mirror_start(mirror, (struct grid){world ? 4500 : 333, 100, EDGES_TORUS},
                 world ? "B3/S23" : "23/3/5", 32);
    for (int round = 0; round < 40; round++) {
      mirror_scatter(mirror, random_area(mirror));
      struct rect area = random_area(mirror);
      struct bitmap block = bitmap_create(area.width, area.height, 1);
      for (int64_t i = 0; i < area.width * area.height; i++)
        bitmap_set(&block, i % area.width, i / area.width, 1);
      mirror_write(mirror, &block, area.x, area.y, round % 2 ? WRITE_OVER : WRITE_ERASE);
      bitmap_free(&block);
      check_partial_read(mirror, random_area(mirror));
    }
    mirror_check(mirror);
  }
}

static void clearing_an_area_leaves_the_rest(void **state) {
  struct mirror *mirror = *state;
  mirror_start(mirror, (struct grid){333, 100, EDGES_TORUS}, "23/3/5", 32);
  mirror_scatter(mirror, grid_rect(mirror->grid));
  engine_clear(mirror->engine, (struct rect){37, 20, 200, 50});
  for (int64_t i = 0; i < 200 * 50; i++) bitmap_set(&mirror->cells, 37 + i % 200, 20 + i / 200, 0);
  mirror_check(mirror);
}

static void configuring_keeps_what_fits(void **state) {
  struct mirror *mirror = *state;
  static const char *const rules[] = {"23/3/8", "23/3/5", "B3/S23", "23/3/5", "23/3/3"};
  mirror_start(mirror, (struct grid){300, 200, EDGES_TORUS}, rules[0], 64);
  for (size_t round = 0; round < 15; round++) {
    mirror_scatter(mirror, grid_rect(mirror->grid));
    struct grid grid = {random_between(&mirror->random, 33, 500),
                        random_between(&mirror->random, 1, 200), EDGES_TORUS};
    mirror_configure(mirror, round % 3 ? grid : mirror->grid, rules[round % COUNT_OF(rules)]);
    mirror_check(mirror);
    mirror_step(mirror, 1);
    mirror_check(mirror);
  }
}

struct heard {
  uint64_t done, total, longest_leap;
};

static void hear(void *context, uint64_t done, uint64_t total) {
  struct heard *heard = context;
  assert_true(done >= heard->done && done <= total && (!heard->total || total == heard->total));
  *heard = (struct heard){done, total, MAX(heard->longest_leap, done - heard->done)};
}

static void resizing_reports_all_the_way_and_never_backwards(void **state) {
  struct mirror *mirror = *state;
  struct engine *engine = mirror->engine;
  struct grid grid = {8192, 8192, EDGES_TORUS};
  struct error error;
  struct heard heard = {0};
  mirror_start(mirror, grid, "B3/S23", 0);
  engine_seed(engine, &(struct soup){.density = SOUP_FULL_DENSITY / 2}, grid_rect(grid));
  uint64_t population = engine_population(engine);
  grid.height++;
  assert_true(
      engine_configure(engine, grid, &mirror->rule, true, (struct reporter){hear, &heard}, &error));
  assert_int_equal(heard.done, heard.total);
  assert_in_range(heard.longest_leap, 1, heard.total / 3);
  assert_int_equal(engine_population(engine), population);
}

static void a_world_too_large_is_refused_and_the_old_one_lives(void **state) {
  struct mirror *mirror = *state;
  mirror_start(mirror, (struct grid){100, 100, EDGES_TORUS}, "B3/S23", 0);
  mirror_scatter(mirror, grid_rect(mirror->grid));
  struct error error;
  struct grid huge = {GRID_MAX_SIDE, GRID_MAX_SIDE, EDGES_TORUS};
  assert_false(
      engine_configure(mirror->engine, huge, &mirror->rule, true, (struct reporter){0}, &error));
  assert_non_null(strstr(error.message, "memory"));
  mirror_step(mirror, 2);
  mirror_check(mirror);
}

/* Leaves the soup in `mirror->cells`. */
static void seed(struct mirror *mirror, int64_t width, int64_t height, struct soup soup) {
  mirror_start(mirror, (struct grid){width, height, EDGES_DEAD}, "B3/S23", 64);
  engine_seed(mirror->engine, &soup, grid_rect(mirror->grid));
  engine_read(mirror->engine, &mirror->cells, 0, 0);
  mirror_check(mirror);
}

static void a_soup_depends_on_seed_and_position_alone(void **state) {
  struct mirror *mirror = *state;
  for (enum soup_style style = SOUP_UNIFORM; style <= SOUP_CLOUDS; style++) {
    struct soup soup = {UINT64_C(1) << 40 | 7, 20000, style, MIRROR_NONE};
    seed(mirror, 1300, 700, soup);
    mirror_configure(mirror, (struct grid){777, 333, EDGES_DEAD}, "B3/S23");
    assert_true(engine_population(mirror->engine) > 0);
    engine_seed(mirror->engine, &soup, (struct rect){5, 7, 300, 200});
    mirror_check(mirror);
    engine_seed(mirror->engine, &soup, grid_rect(mirror->grid));
    mirror_check(mirror);
    uint64_t population = engine_population(mirror->engine);
    soup.seed = 7;
    engine_seed(mirror->engine, &soup, grid_rect(mirror->grid));
    assert_int_not_equal(engine_population(mirror->engine), population);
  }
}

static void a_soup_has_its_density(void **state) {
  struct mirror *mirror = *state;
  static const uint32_t densities[] = {0, 655, 19661, 32768, 60001, SOUP_FULL_DENSITY};
  for (size_t i = 0; i < COUNT_OF(densities); i++) {
    seed(mirror, 1024, 512, (struct soup){.seed = i, .density = densities[i]});
    int64_t expected = densities[i] * INT64_C(8);
    int64_t five_deviations = densities[i] % SOUP_FULL_DENSITY ? 1800 : 0;
    assert_in_range(engine_population(mirror->engine), expected - five_deviations,
                    expected + five_deviations);
  }
}

static void mirrored_soups_are_symmetric(void **state) {
  struct mirror *mirror = *state;
  for (enum soup_mirror kind = MIRROR_X; kind <= MIRROR_XY; kind++)
    for (int64_t width = 300, height = 91; width <= 301; width++, height++) {
      enum soup_style style = kind == MIRROR_XY ? SOUP_PATCH : SOUP_UNIFORM;
      seed(mirror, width, height, (struct soup){3, 32768, style, kind});
      assert_in_range(engine_population(mirror->engine), 100, style == SOUP_PATCH ? 500 : 20000);
      for (int64_t y = 0; y < height; y++)
        for (int64_t x = 0; x < width; x++)
          assert_int_equal(bitmap_get(&mirror->cells, x, y),
                           bitmap_get(&mirror->cells, kind & MIRROR_X ? width - 1 - x : x,
                                      kind & MIRROR_Y ? height - 1 - y : y));
    }
}

static void check_tile(const struct mirror *mirror, struct tile_id tile, const uint8_t *bytes) {
  int64_t side = (int64_t)TILE_SIDE << tile.level;
  struct rect area = rect_intersect((struct rect){tile.column * side, tile.row * side, side, side},
                                    grid_rect(mirror->grid));
  uint64_t *sums = allocate(TILE_SIDE * TILE_SIDE, sizeof *sums);
  for (int64_t y = 0; y < area.height; y++)
    for (int64_t x = 0; x < area.width; x++) {
      unsigned cell = bitmap_get(&mirror->cells, area.x + x, area.y + y);
      sums[(y >> tile.level) * TILE_SIDE + (x >> tile.level)] += tile.level ? cell != 0 : cell;
    }
  struct bitmap cells = {TILE_SIDE, TILE_SIDE, mirror->cells.planes, TILE_SIDE / 32,
                         (uint32_t *)bytes};
  for (int i = 0; i < TILE_SIDE * TILE_SIDE; i++) {
    if (tile.level)
      assert_int_equal(bytes[i / 2] >> (i % 2 * 4) & 15,
                       divide_up((int64_t)sums[i] * 15, INT64_C(1) << 2 * tile.level));
    else
      assert_int_equal(bitmap_get(&cells, i % TILE_SIDE, i / TILE_SIDE), sums[i]);
  }
  free(sums);
}

static void tiles_of_every_level_match_the_cells(void **state) {
  struct mirror *mirror = *state;
  for (int world = 0; world < 2; world++) {
    struct grid grid = {world ? 700 : 8300, world ? 601 : 141, EDGES_TORUS};
    mirror_start(mirror, grid, world ? "23/3/5" : "B3/S23", 96);
    mirror_scatter(mirror, (struct rect){grid.width / 3, 20, grid.width, grid.height});
    mirror_draw(mirror, "o", 3, 3);
    struct tile_id tiles[200];
    size_t count = 0, bytes = 0;
    for (uint16_t level = 0; level <= TILE_MAX_LEVEL; level++)
      for (int64_t row = 0; row < tiles_across(grid.height, level); row++)
        for (int64_t column = 0; column < tiles_across(grid.width, level); column++) {
          if (column % 5 == 3) continue;
          tiles[count++] = (struct tile_id){level, column, row};
          bytes += tile_bytes(level, mirror->cells.planes);
        }
    uint8_t *out = allocate(bytes, 1), *at = out;
    /* So that they do not all fit in one storage buffer. */
    mirror->engine->gpu.max_block_bytes = 7 * TILE_SHADE_BYTES;
    engine_request_tiles(mirror->engine, tiles, count);
    engine_clear(mirror->engine, grid_rect(grid));
    engine_fetch_tiles(mirror->engine, out);
    for (size_t i = 0; i < count; at += tile_bytes(tiles[i++].level, mirror->cells.planes))
      check_tile(mirror, tiles[i], at);
    free(out);
  }
}

static void a_failed_call_marks_the_engine_lost(void **state) {
  struct mirror *mirror = *state;
  assert_false(engine_lost(mirror->engine));
  glDispatchComputeIndirect(-1);
  assert_true(engine_lost(mirror->engine));
  assert_true(engine_lost(mirror->engine));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(edits_change_just_their_cells),
      cmocka_unit_test(clearing_an_area_leaves_the_rest),
      cmocka_unit_test(configuring_keeps_what_fits),
      cmocka_unit_test(resizing_reports_all_the_way_and_never_backwards),
      cmocka_unit_test(a_world_too_large_is_refused_and_the_old_one_lives),
      cmocka_unit_test(a_soup_depends_on_seed_and_position_alone),
      cmocka_unit_test(a_soup_has_its_density),
      cmocka_unit_test(mirrored_soups_are_symmetric),
      cmocka_unit_test(tiles_of_every_level_match_the_cells),
      cmocka_unit_test(a_failed_call_marks_the_engine_lost),
  };
  return cmocka_run_group_tests(tests, mirror_setup, mirror_teardown) +
         cmocka_run_group_tests(tests, mirror_setup_as_gpu, mirror_teardown);
}
