/* Sleeping regions must never change a cell. Each test also checks that something did sleep. */
#include "common/clock.h"
#include "common/memory.h"
#include "tests/support/mirror.h"

#define BLOCK "oo$oo"
#define BLINKER "ooo"
#define GLIDER_SOUTH_EAST ".o$..o$ooo"
#define PENTADECATHLON "..o....o$oo.oooo.oo$..o....o"

static const struct shape deep = {4, 8, 2, 16};

static bool is_awake(const struct mirror *mirror, int64_t x, int64_t y) {
  return bitmap_get(&mirror->engine->stepper.activity.awake.bits,
                    y / mirror->engine->field.block_rows, x / BLOCK_WIDTH);
}

/* The engine widens its reach when surveys are slow, which would keep a small world all awake. */
static void step_at_short_reach(struct mirror *mirror, uint64_t count) {
  for (uint64_t done = 0; done < count; done += deep.depth) {
    mirror->engine->stepper.activity.reach = 32;
    mirror_step(mirror, deep.depth);
  }
}

static void gliders_wake_what_they_reach_across_seams_and_edges(void **state) {
  struct mirror *mirror = *state;
  /* The last block of each row and column is one cell deep, so an influence jumps right over it. */
  mirror_start(mirror, (struct grid){1025, 417, EDGES_TORUS}, "B3/S23", 128);
  mirror_use_shape(mirror, deep);
  mirror_draw(mirror, GLIDER_SOUTH_EAST, 920, 312);
  mirror_draw(mirror, BLOCK, 6, 5);
  mirror_draw(mirror, BLINKER, 640, 200);
  step_at_short_reach(mirror, 160);
  assert_false(is_awake(mirror, 640, 200));
  mirror_step(mirror, 400);
  mirror_check(mirror);
  assert_int_equal(bitmap_get(&mirror->cells, 6, 5), 0);
}

static void a_sleeping_oscillator_keeps_its_phase_when_the_depth_changes(void **state) {
  struct mirror *mirror = *state;
  mirror_start(mirror, (struct grid){1025, 417, EDGES_TORUS}, "B3/S23", 0);
  mirror_draw(mirror, BLINKER, 640, 200);
  mirror_draw(mirror, PENTADECATHLON, 100, 100);
  for (uint64_t odd = 1; odd < 4; odd += 2) {
    step_at_short_reach(mirror, 320);
    assert_false(is_awake(mirror, 640, 200));
    assert_true(is_awake(mirror, 100, 100));
    mirror_step(mirror, odd);
    mirror_check(mirror);
  }
}

static void an_edit_restarts_a_survey_or_count_that_is_part_done(void **state) {
  struct mirror *mirror = *state;
  struct engine *engine = mirror->engine;
  unsigned lanes = engine->gpu.lanes;
  engine->gpu.lanes = 1; /* so that this world takes two batches */
  mirror_start(mirror, (struct grid){2304, 2048, EDGES_TORUS}, "B3/S23", 0);
  struct bitmap everywhere = bitmap_create(2304, 2048, 1);
  mirror_write(mirror, &everywhere, 0, 0, WRITE_OVER);
  bitmap_free(&everywhere);
  mirror_draw(mirror, GLIDER_SOUTH_EAST, 2200, 2000);
  assert_false(engine_count(engine, 0));
  assert_int_equal(engine_advance(engine, 0, 1, 0), 0);
  assert_true(engine_mid_generation(engine));
  mirror_draw(mirror, BLINKER, 600, 300);
  assert_int_equal(engine_population(engine), 8);
  assert_int_equal(engine_advance(engine, 0, 1, 0), 0);
  mirror_step(mirror, 3);
  mirror_check(mirror);
  assert_false(is_awake(mirror, 1200, 1000));
  engine->gpu.lanes = lanes;
}

static void a_new_rule_wakes_a_still_life(void **state) {
  struct mirror *mirror = *state;
  mirror_start(mirror, (struct grid){1025, 417, EDGES_TORUS}, "B3/S23", 0);
  mirror_draw(mirror, BLOCK, 640, 200);
  step_at_short_reach(mirror, 160);
  assert_false(is_awake(mirror, 640, 200));
  mirror_configure(mirror, mirror->grid, "B2/S");
  mirror_step(mirror, 40);
  mirror_check(mirror);
}

static void a_world_that_is_all_asleep_takes_any_count_at_once(void **state) {
  struct mirror *mirror = *state;
  mirror_start(mirror, (struct grid){1025, 417, EDGES_DEAD}, "B3/S23", 0);
  mirror_use_shape(mirror, deep);
  mirror_draw(mirror, BLINKER, 640, 200);
  uint64_t end = (UINT64_C(1) << 50) + 1;
  for (uint64_t at = 0; at < end;) at += engine_advance(mirror->engine, at, end - at, SECOND);
  bitmap_set(&mirror->cells, 640, 200, 0);
  bitmap_set(&mirror->cells, 642, 200, 0);
  bitmap_set(&mirror->cells, 641, 199, 1);
  bitmap_set(&mirror->cells, 641, 201, 1);
  mirror_check(mirror);
}

static void random_edits_and_steps_stay_exact(void **state) {
  struct mirror *mirror = *state;
  /* Seeds and Brian's Brain grow at the speed of light, which leaves no slack in the reach. */
  static const char *const rules[] = {"B3/S23", "B2/S", "/2/3", "B01347/S0123"};
  for (size_t i = 0; i < COUNT_OF(rules); i++) {
    uint64_t *random = &mirror->random;
    struct grid grid = {random_between(random, 1100, 1400), random_between(random, 400, 500),
                        i % 2 ? EDGES_DEAD : EDGES_TORUS};
    mirror_start(mirror, grid, rules[i], 160);
    mirror_use_shape(mirror, deep);
    bool slept = false;
    for (int round = 0; round < 6; round++) {
      if (round % 2 == 0)
        mirror_scatter(mirror,
                       (struct rect){random_between(random, -1, 4) * 256 - 6 + (round ? 0 : 256),
                                     random_between(random, 0, grid.height - 12), 12, 12});
      mirror_step(mirror, (uint64_t)random_between(random, 1, round ? 60 : 7));
      slept |= !mirror->engine->stepper.activity.everything;
      mirror_step(mirror, 8 * (uint64_t)random_between(random, 1, 12));
      mirror_check(mirror);
    }
    assert_true(slept);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(gliders_wake_what_they_reach_across_seams_and_edges),
      cmocka_unit_test(a_sleeping_oscillator_keeps_its_phase_when_the_depth_changes),
      cmocka_unit_test(an_edit_restarts_a_survey_or_count_that_is_part_done),
      cmocka_unit_test(a_new_rule_wakes_a_still_life),
      cmocka_unit_test(a_world_that_is_all_asleep_takes_any_count_at_once),
      cmocka_unit_test(random_edits_and_steps_stay_exact),
  };
  return cmocka_run_group_tests(tests, mirror_setup, mirror_teardown) +
         cmocka_run_group_tests(tests, mirror_setup_as_gpu, mirror_teardown);
}
