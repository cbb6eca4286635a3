/* The tuner changes kernels under a running world, picks one, and a later engine recalls it. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "tests/support/mirror.h"

static const struct grid BUSY_GRID = {2048, 2048, EDGES_TORUS};

static struct engine *boiling_world(const char *name) {
  struct error error;
  struct rule rule;
  struct rule_extras extras;
  assert_true(rule_parse(name, &rule, &extras, &error));
  struct engine *engine = engine_create(getenv("ENGINE_DEVICE"), &error);
  assert_non_null(engine);
  assert_true(engine_configure(engine, BUSY_GRID, &rule, false, (struct reporter){0}, &error));
  engine_seed(engine, &(struct soup){.seed = 1, .density = SOUP_FULL_DENSITY / 2},
              grid_rect(BUSY_GRID));
  return engine;
}

static void a_winner_is_found_on_the_way_and_recalled(void **state) {
  (void)state;
  struct engine *first = boiling_world("B34/S34");
  const struct tuner *tuner = &first->stepper.tuner;
  assert_false(tuner->decided);
  uint64_t generation = 0;
  while (!tuner->decided) generation += engine_advance(first, generation, 48, SECOND);
  for (size_t i = 0; i < tuner->count; i++) assert_true(tuner->candidates[i].passes > 0);
  size_t winner = tuner->winner;
  uint64_t population = engine_population(first);
  engine_destroy(first);

  struct engine *second = boiling_world("B34/S34");
  assert_true(second->stepper.tuner.decided);
  assert_int_equal(second->stepper.tuner.winner, winner);
  for (uint64_t done = 0; done < generation;)
    done += engine_advance(second, done, generation - done, SECOND);
  assert_int_equal(engine_population(second), population);
  engine_destroy(second);
}

static void a_slow_world_gets_a_deep_kernel_and_the_next_asks_for_it_at_once(void **state) {
  (void)state;
  struct engine *slow = boiling_world("B36/S23");
  const struct candidate *deep = slow->stepper.tuner.candidates;
  assert_false(slow->stepper.tuner.first_is_cached);
  for (uint64_t generation = 0; !deep->kernel.program.id;)
    generation += engine_advance(slow, generation, 1, SECOND);
  engine_destroy(slow);

  struct engine *next = boiling_world("B36/S23");
  deep = next->stepper.tuner.candidates;
  engine_advance(next, 0, deep->kernel.shape.depth, 0);
  assert_true(deep->tried);
  engine_destroy(next);
  struct engine *other = boiling_world("B36/S238");
  assert_false(other->stepper.tuner.first_is_cached);
  engine_destroy(other);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

int main(void) {
  device_prepare_process();
  /* Only the verdict starts afresh: the folder for compiled shaders is already chosen. */
  char cache[] = "/tmp/glidercast-test-XXXXXX";
  if (!mkdtemp(cache) || setenv("XDG_CACHE_HOME", cache, 1)) return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_winner_is_found_on_the_way_and_recalled),
      cmocka_unit_test(a_slow_world_gets_a_deep_kernel_and_the_next_asks_for_it_at_once)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  nftw(cache, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
  return failures;
}
