/* The tuner changes kernels under a running world, picks one, and a later engine recalls it. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/clock.h"
#include "tests/support/mirror.h"

static const struct grid BUSY_GRID = {2048, 2048, EDGES_TORUS};

static struct engine *boiling_world(void) {
  struct error error;
  struct rule rule;
  struct rule_extras extras;
  assert_true(rule_parse("B34/S34", &rule, &extras, &error));
  struct engine *engine = engine_create(getenv("ENGINE_DEVICE"), &error);
  assert_non_null(engine);
  assert_true(engine_configure(engine, BUSY_GRID, &rule, false, (struct reporter){0}, &error));
  engine_seed(engine, &(struct soup){.seed = 1, .density = SOUP_FULL_DENSITY / 2},
              grid_rect(BUSY_GRID));
  return engine;
}

static void a_winner_is_found_on_the_way_and_recalled(void **state) {
  (void)state;
  struct engine *first = boiling_world();
  const struct tuner *tuner = &first->stepper.tuner;
  assert_false(tuner->decided);
  uint64_t generation = 0;
  while (!tuner->decided) generation += engine_advance(first, generation, 48, SECOND);
  for (size_t i = 0; i < tuner->count; i++) assert_true(tuner->candidates[i].passes > 0);
  size_t winner = tuner->winner;
  uint64_t population = engine_population(first);
  engine_destroy(first);

  struct engine *second = boiling_world();
  assert_true(second->stepper.tuner.decided);
  assert_int_equal(second->stepper.tuner.winner, winner);
  for (uint64_t done = 0; done < generation;)
    done += engine_advance(second, done, generation - done, SECOND);
  assert_int_equal(engine_population(second), population);
  engine_destroy(second);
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
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_winner_is_found_on_the_way_and_recalled)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  nftw(cache, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
  return failures;
}
