/* The Larger than Life kernel against plain counting, where its layout and loops are at their
 * limits. tests/system/rules.test.js compares it with Golly. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "tests/support/mirror.h"

static bool contains(const struct count_set *set, uint32_t count) {
  for (unsigned i = 0; i < set->size; i++)
    if (count >= set->spans[i].low && count <= set->spans[i].high) return true;
  return false;
}

static bool is_live(const struct mirror *mirror, int64_t x, int64_t y) {
  struct grid grid = mirror->grid;
  int64_t column = wrap(x, grid.width), row = wrap(y, grid.height);
  return (grid.edges == EDGES_TORUS || (column == x && row == y)) &&
         bitmap_get(&mirror->cells, column, row) == 1;
}

static void step_naively(struct mirror *mirror) {
  const struct rule *rule = &mirror->rule;
  int range = (int)rule->range;
  int64_t width = mirror->grid.width, height = mirror->grid.height, pitch = width + 2L * range + 1;
  /* For each cell of the world and its margin, the live cells to its left. */
  uint32_t *before = allocate((size_t)(pitch * (height + 2L * range)), sizeof *before);
  for (int64_t y = 0; y < height + 2L * range; y++)
    for (int64_t x = 1; x < pitch; x++)
      before[y * pitch + x] = before[y * pitch + x - 1] + is_live(mirror, x - 1 - range, y - range);

  uint32_t *counts = allocate((size_t)width, sizeof *counts);
  for (int64_t y = 0; y < height; y++) {
    for (int offset = -range; offset <= range; offset++) {
      const uint32_t *row = before + (y + range + offset) * pitch + range;
      int reach = rule_reach(rule, offset);
      for (int64_t x = 0; x < width; x++) counts[x] += row[x + reach + 1] - row[x - reach];
    }
    for (int64_t x = 0; x < width; x++) {
      unsigned state = bitmap_get(&mirror->cells, x, y);
      bool lives = state <= 1 && contains(state ? &rule->survival : &rule->birth, counts[x]);
      bitmap_set(&mirror->cells, x, y, lives ? 1 : state ? (state + 1) % rule->states : 0);
      counts[x] = 0;
    }
  }
  free(counts);
  free(before);
}

static void step_and_check(struct mirror *mirror) {
  step_naively(mirror);
  while (!engine_advance(mirror->engine, mirror->generation, 1, SECOND))
    assert_false(engine_lost(mirror->engine));
  mirror->generation++;
  mirror_check(mirror);
}

struct trial {
  int range;
  enum rule_shape shape;
  unsigned states;
  struct grid grid;
  int64_t band_rows;
};

/* Puts the limits amid the soup's counts, at the edges too, so that a miscount by one shows. */
static void run(struct mirror *mirror, struct trial trial) {
  double area = rule_area(&(struct rule){.range = (unsigned)trial.range, .shape = trial.shape});
  int mean = (int)(area * (3 + 1.0 / trial.states) / 8), spread = (int)(sqrt(area) / 2);
  char rule[128];
  snprintf(rule, sizeof rule, "R%d,C%u,S%d-%d,B%d-%d,%d-%d,N%c", trial.range, trial.states,
           mean - spread, mean, mean / 2, mean / 2 + spread / 2, mean, mean + spread,
           "MNC"[trial.shape]);
  mirror_start(mirror, trial.grid, rule, trial.band_rows);
  mirror_scatter(mirror, grid_rect(trial.grid));
  step_and_check(mirror);
  assert_true(engine_population(mirror->engine) > 0);
}

static void short_ranges_on_every_narrow_torus(void **state) {
  static const int ranges[] = {[SHAPE_SQUARE] = 2, [SHAPE_DIAMOND] = 11, [SHAPE_CIRCLE] = 3};
  for (enum rule_shape shape = SHAPE_SQUARE; shape <= SHAPE_CIRCLE; shape++)
    for (int64_t width = 2L * ranges[shape]; width <= 162; width += width < 36 ? 1 : 31)
      run(*state, (struct trial){ranges[shape], shape, 2, {width, 40, EDGES_TORUS}, 0});
}

static void ranges_around_a_word(void **state) {
  static const struct trial trials[] = {
      {31, SHAPE_SQUARE, 2, {62, 62, EDGES_TORUS}, 0},
      {32, SHAPE_SQUARE, 3, {193, 70, EDGES_TORUS}, 0},
      {31, SHAPE_DIAMOND, 2, {512, 99, EDGES_TORUS}, 0},
      {33, SHAPE_DIAMOND, 2, {131, 150, EDGES_DEAD}, 0},
      {97, SHAPE_DIAMOND, 5, {300, 195, EDGES_DEAD}, 0},
      {64, SHAPE_CIRCLE, 2, {160, 129, EDGES_TORUS}, 0},
  };
  for (size_t i = 0; i < COUNT_OF(trials); i++) run(*state, trials[i]);
}

static void seams_between_strips_and_bands(void **state) {
  static const struct trial trials[] = {
      {7, SHAPE_SQUARE, 256, {4301, 100, EDGES_DEAD}, 32},
      {40, SHAPE_DIAMOND, 2, {8400, 150, EDGES_TORUS}, 64},
  };
  for (size_t i = 0; i < COUNT_OF(trials); i++) run(*state, trials[i]);
}

static void the_longest_range(void **state) {
  run(*state, (struct trial){RULE_MAX_RANGE, SHAPE_SQUARE, 2, {2203, 1100, EDGES_TORUS}, 0});
  run(*state, (struct trial){RULE_MAX_RANGE, SHAPE_DIAMOND, 2, {1001, 1200, EDGES_TORUS}, 0});
  run(*state, (struct trial){RULE_MAX_RANGE, SHAPE_CIRCLE, 2, {1000, 1001, EDGES_DEAD}, 0});
}

/* At the edges of solid blocks, slopes and sums take the largest values that their bits must hold.
 */
static void solid_blocks(void **state) {
  struct mirror *mirror = *state;
  const char *rules[] = {"R7,C0,M1,S113..225,B100..224,NM",
                         "R63,C0,M1,S8000..16129,B7000..16128,NM",
                         "R15,C0,M1,S241..481,B200..480,NN", "R31,C2,S1500-3000,B1400-3000,NC"};
  struct bitmap block = bitmap_create(160, 140, 1);
  memset(block.words, 0xff, bitmap_bytes(&block));
  for (size_t i = 0; i < COUNT_OF(rules); i++) {
    mirror_start(mirror, (struct grid){512, 290, EDGES_TORUS}, rules[i], 0);
    mirror_write(mirror, &block, 37, 3, WRITE_OVER);
    mirror_write(mirror, &block, 197, 143, WRITE_OVER);
    step_and_check(mirror);
    step_and_check(mirror);
  }
  bitmap_free(&block);
}

static void birth_on_zero_wakes_an_empty_world(void **state) {
  struct mirror *mirror = *state;
  mirror_start(mirror, (struct grid){1100, 300, EDGES_DEAD}, "R2,C3,M0,S3..9,B0..1,NM", 0);
  mirror_draw(mirror, "oo$ooo", 20, 20);
  for (int i = 0; i < 5; i++) step_and_check(mirror);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(short_ranges_on_every_narrow_torus),
      cmocka_unit_test(ranges_around_a_word),
      cmocka_unit_test(seams_between_strips_and_bands),
      cmocka_unit_test(the_longest_range),
      cmocka_unit_test(solid_blocks),
      cmocka_unit_test(birth_on_zero_wakes_an_empty_world),
  };
  const struct CMUnitTest gpu_tests[] = {
      cmocka_unit_test(short_ranges_on_every_narrow_torus),
      cmocka_unit_test(ranges_around_a_word),
      cmocka_unit_test(seams_between_strips_and_bands),
  };
  return cmocka_run_group_tests(tests, mirror_setup, mirror_teardown) +
         cmocka_run_group_tests(gpu_tests, mirror_setup_as_gpu, mirror_teardown);
}
