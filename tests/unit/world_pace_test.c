/* Pacing and staleness, on a made-up clock and made-up populations. */
#include <math.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/world/pace.h"
#include "server/world/staleness.h"
#include "tests/support/mirror.h"

static void late_wakeups_cause_no_drift(void **state) {
  (void)state;
  static const double speeds[] = {0.1, 1, 7.3, 59.94, 60, 61, 500, 960, 12345.6};
  uint64_t random = 1;
  for (size_t i = 0; i < COUNT_OF(speeds); i++) {
    struct pace pace = pace_begin(speeds[i], 0);
    int64_t now = 0, frames = 0;
    for (; now < 1000 * SECOND; frames++) {
      int64_t due = pace_next(&pace);
      assert_int_equal(pace_owed(&pace, due - 1), 0);
      now = due + random_between(&random, 0, 100 * MILLISECOND);
      uint64_t owed = pace_owed(&pace, now);
      assert_in_range(owed, 1, speeds[i] <= 60 ? 1 : speeds[i] <= 960 ? 16 : 1000);
      pace.done += owed;
    }
    double seconds = (double)now / SECOND;
    assert_true(fabs((double)pace.done / speeds[i] - seconds) <= 0.101);
    assert_true((double)frames <= 60 * seconds);
  }
}

static void a_stall_is_made_up_for_but_only_a_second_of_it(void **state) {
  (void)state;
  struct pace pace = pace_begin(100, 0);
  assert_int_equal(pace_owed(&pace, 505 * MILLISECOND), 50);
  assert_true(pace_is_behind(&pace, SECOND));
  assert_in_range(pace_owed(&pace, 3600 * SECOND), 100, 102);
}

/* How many samples it takes to call the world stale; 0 for never. */
static unsigned samples_until_stale(uint64_t mean, unsigned period, int64_t swing) {
  struct staleness staleness = {0};
  uint64_t random = 1;
  for (unsigned i = 0; i < 100000; i++) {
    if (period && i % period == 0) random = 1;
    if (staleness_sample(&staleness, mean + (uint64_t)random_between(&random, 0, swing)))
      return i + 1;
  }
  return 0;
}

static void only_a_settled_population_is_stale(void **state) {
  (void)state;
  assert_int_equal(samples_until_stale(0, 1, 0), 1);
  assert_int_equal(samples_until_stale(5, 1, 0), 8);
  assert_int_equal(samples_until_stale(40, 23, 30), 46);
  assert_int_equal(samples_until_stale(500000, 0, 50), 8);
  assert_int_equal(samples_until_stale(300, 0, 40), 0);
  assert_int_equal(samples_until_stale(8000000, 0, 6000), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(late_wakeups_cause_no_drift),
      cmocka_unit_test(a_stall_is_made_up_for_but_only_a_second_of_it),
      cmocka_unit_test(only_a_settled_population_is_stale),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
