/* Stepping against the naive reference: sizes, edges, rules, kernel shapes and buffer seams. */
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "tests/support/mirror.h"

static void check_soup(struct mirror *mirror, struct grid grid, const char *rule, int64_t band_rows,
                       uint64_t generations) {
  mirror_start(mirror, grid, rule, band_rows);
  mirror_scatter(mirror, grid_rect(grid));
  mirror_step(mirror, generations);
  mirror_check(mirror);
}

static void awkward_sizes_are_exact(void **state) {
  static const int64_t sizes[][2] = {{1, 1},    {2, 1},    {1, 7},    {5, 3},      {31, 2},
                                     {32, 32},  {33, 5},   {255, 9},  {256, 40},   {257, 3},
                                     {288, 70}, {513, 33}, {4097, 9}, {1001, 777}, {1920, 1080},
                                     {512, 1},  {8704, 37}};
  for (enum edges edges = EDGES_TORUS; edges <= EDGES_DEAD; edges++)
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
      check_soup(*state, (struct grid){sizes[i][0], sizes[i][1], edges}, "B3/S23", 0, 3);
}

static void random_rules_are_exact(void **state) {
  struct mirror *mirror = *state;
  for (int round = 0; round < 12; round++) {
    char rule[32], *at = rule;
    for (const char *part = "BS"; *part; part++) {
      at += sprintf(at, *part == 'B' ? "B" : "/S");
      for (int count = 0; count <= 8; count++)
        if (random_next(&mirror->random) % 3 == 0) *at++ = (char)('0' + count);
    }
    *at = '\0';
    struct grid grid = {random_between(&mirror->random, 1, 700),
                        random_between(&mirror->random, 1, 150),
                        round % 2 ? EDGES_DEAD : EDGES_TORUS};
    check_soup(mirror, grid, rule, round % 3 ? 0 : 32,
               (uint64_t)random_between(&mirror->random, 1, 3));
  }
}

/* Sizes that one compiled kernel serves, with the torus's seam in each part of a column. */
static void check_shape(struct mirror *mirror, struct shape shape, const char *rule,
                        enum edges edges, bool ragged) {
  static const int64_t ragged_widths[] = {32, 45, 127, 256, 257, 290, 511, 513, 544, 1001, 4200};
  size_t rounds = ragged ? COUNT_OF(ragged_widths) : 3;
  for (size_t i = 0; i < rounds; i++) {
    struct grid grid = {ragged ? ragged_widths[i] : 512 + (int64_t)(i * i) * 1024,
                        random_between(&mirror->random, 1, i % 3 ? 130 : 9), edges};
    mirror_start(mirror, grid, rule, i % 2 ? 32 : 0);
    if (i == 0) mirror_use_shape(mirror, shape);
    mirror_scatter(mirror, grid_rect(grid));
    mirror_step(mirror, 1);
    mirror_step(mirror, 2 * (uint64_t)shape.depth);
    assert_int_equal(mirror->engine->stepper.activity.last_depth, shape.depth);
    mirror_check(mirror);
  }
}

static void check_candidates(struct mirror *mirror, bool software) {
  mirror_start(mirror, (struct grid){512, 1, EDGES_TORUS}, "B3/S23", 0);
  struct shape shapes[MAX_CANDIDATES];
  size_t count = shape_candidates(software, &mirror->rule, mirror->grid, shapes);
  assert_true(count > 1);
  /* Each variant takes seconds to compile, so the quick tests deal them out among the shapes. */
  for (size_t i = 0; i < count; i++)
    for (size_t variant = 0; variant < 3; variant++)
      if (getenv("THOROUGH") || variant == i % 3 || (software && i == 0))
        check_shape(mirror, shapes[i], "B3/S23", variant == 2 ? EDGES_DEAD : EDGES_TORUS,
                    variant != 0);
}

static void every_software_shape_is_exact(void **state) { check_candidates(*state, true); }
static void every_gpu_shape_is_exact(void **state) { check_candidates(*state, false); }

static void deep_passes_suit_every_family(void **state) {
  static const char *const rules[] = {
      "B013/S12", "B2/S34H", "B2-a/S12", "345/2/4", "23/3/40",
      /* Not symmetric in any way, so a wrong transposition shows. */
      "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgACWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAEAAA"};
  struct mirror *mirror = *state;
  struct shape shape = {4, 2, 2, mirror->engine->gpu.group_size};
  for (size_t i = 0; i < COUNT_OF(rules); i++)
    check_shape(mirror, shape, rules[i], i % 2 ? EDGES_DEAD : EDGES_TORUS, true);
}

static void a_split_pass_shows_the_last_complete_generation(void **state) {
  struct mirror *mirror = *state;
  mirror->engine->gpu.lanes = 16;
  mirror_start(mirror, (struct grid){9000, 100, EDGES_TORUS}, "B36/S23", 32);
  mirror_scatter(mirror, grid_rect(mirror->grid));
  assert_int_equal(engine_advance(mirror->engine, 0, 1, 0), 0);
  assert_true(engine_mid_generation(mirror->engine));
  mirror_check(mirror);
  mirror_scatter(mirror, (struct rect){10, 10, 50, 50});
  assert_false(engine_mid_generation(mirror->engine));
  mirror_step(mirror, 3);
  mirror_check(mirror);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(awkward_sizes_are_exact),
      cmocka_unit_test(random_rules_are_exact),
      cmocka_unit_test(every_software_shape_is_exact),
      cmocka_unit_test(deep_passes_suit_every_family),
      cmocka_unit_test(a_split_pass_shows_the_last_complete_generation),
  };
  const struct CMUnitTest gpu_tests[] = {
      cmocka_unit_test(awkward_sizes_are_exact),
      cmocka_unit_test(every_gpu_shape_is_exact),
      cmocka_unit_test(deep_passes_suit_every_family),
  };
  return cmocka_run_group_tests(tests, mirror_setup, mirror_teardown) +
         cmocka_run_group_tests(gpu_tests, mirror_setup_as_gpu, mirror_teardown);
}
