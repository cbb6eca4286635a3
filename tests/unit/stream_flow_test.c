/* Slow links and greedy viewers, on a simulated clock: no time here is the machine's. */
#include <setjmp.h>
#include <stdarg.h>

#include "common/memory.h"
#include "tests/support/theatre.h"

/* Last, since its fail() would take the place of ours. */
#include <cmocka.h>

#define MEGABIT 125000

static const struct rect full_hd = {-960, -540, 1920, 1080};

static struct theatre *open_sham(int64_t side, uint64_t budget) {
  return theatre_open((struct grid){side, side, EDGES_TORUS}, NULL, budget, 1);
}

static struct seat *sit(struct theatre *theatre, size_t index, int64_t rate, bool predict) {
  struct seat *seat = theatre_join(theatre, index);
  seat->rate = rate;
  seat->delay = rate ? 150 * MILLISECOND : 0;
  seat_view(seat, full_hd, 0, predict, true);
  return seat;
}

static void start_measuring(struct seat *seat) {
  seat->worst_age = 0;
  seat->bytes = seat->frames = seat->messages = 0;
}

static void assert_ends_exact(struct theatre *theatre, const struct seat *seat) {
  theatre_pause(theatre, true);
  theatre_run(theatre, 15 * SECOND);
  assert_int_equal(seat->picture.range.level, 0);
  assert_int_equal(seat->picture.frame.generation, theatre->status.generation);
}

static void a_megabit_catches_up_after_one_key(void **state) {
  (void)state;
  struct theatre *theatre = open_sham(4096, STREAM_DEFAULT_BUDGET);
  struct seat *seat = sit(theatre, 0, MEGABIT, true);
  theatre_run(theatre, 6 * SECOND);
  start_measuring(seat);
  theatre_run(theatre, 10 * SECOND);
  assert_in_range(seat->worst_age, 0, 300 * MILLISECOND);
  assert_in_range(seat->frames, 590, 610);
  assert_int_equal(seat->picture.records[RECORD_TILE], range_slots(seat->picture.range));
  theatre_close(theatre);
}

static void links_too_slow_for_the_view_get_a_coarser_one(void **state) {
  (void)state;
  static const struct {
    int64_t rate;
    bool predict;
    unsigned pace;
    int64_t settling;
  } cases[] = {{MEGABIT, false, 1, 10}, {MEGABIT, true, 8, 10}, {MEGABIT / 4, true, 1, 25}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    struct theatre *theatre = open_sham(4096, STREAM_DEFAULT_BUDGET);
    theatre->pace = cases[i].pace;
    struct seat *seat = sit(theatre, 0, cases[i].rate, cases[i].predict);
    theatre_run(theatre, cases[i].settling * SECOND);
    start_measuring(seat);
    theatre_run(theatre, 20 * SECOND);
    assert_in_range(seat->worst_age, 0, cases[i].rate < MEGABIT ? 3 * SECOND / 2 : SECOND);
    assert_true(seat->picture.range.level > 0);
    assert_ends_exact(theatre, seat);
    theatre_close(theatre);
  }
}

static void a_middling_link_gets_fewer_frames(void **state) {
  (void)state;
  struct theatre *theatre = open_sham(4096, STREAM_DEFAULT_BUDGET);
  struct seat *seat = sit(theatre, 0, 10 * (int64_t)MEGABIT, false);
  seat->delay = 10 * MILLISECOND;
  theatre_run(theatre, 2 * SECOND);
  start_measuring(seat);
  theatre_run(theatre, 4 * SECOND);
  assert_int_equal(seat->picture.range.level, 0);
  assert_in_range(seat->worst_age, 0, 500 * MILLISECOND);
  assert_in_range(seat->bytes, 4 * 8 * MEGABIT, 4 * 11 * MEGABIT);
  theatre_close(theatre);
}

static void a_link_that_recovers_gets_its_detail_back(void **state) {
  (void)state;
  struct theatre *theatre = open_sham(4096, STREAM_DEFAULT_BUDGET);
  struct seat *seat = sit(theatre, 0, MEGABIT / 4, true);
  theatre_run(theatre, 20 * SECOND);
  assert_true(seat->picture.range.level > 0);
  seat->rate = seat->delay = 0;
  theatre_run(theatre, 7 * SECOND);
  assert_int_equal(seat->picture.range.level, 0);
  theatre_close(theatre);
}

static void the_budget_holds(void **state) {
  (void)state;
  struct theatre *theatre = open_sham(4096, 50000);
  struct seat *seat = sit(theatre, 0, 0, false);
  theatre_run(theatre, 15 * SECOND);
  start_measuring(seat);
  theatre_run(theatre, 20 * SECOND);
  assert_in_range(seat->bytes, 20 * 25000, 21 * 50000);
  assert_in_range(seat->worst_age, 0, SECOND);
  assert_ends_exact(theatre, seat);
  theatre_close(theatre);
}

static void a_stalled_viewer_is_sent_little_and_then_the_present(void **state) {
  (void)state;
  struct theatre *theatre = open_sham(4096, STREAM_DEFAULT_BUDGET);
  struct seat *seat = sit(theatre, 0, 0, true);
  theatre_run(theatre, 3 * SECOND);
  start_measuring(seat);
  seat->stalled = true;
  theatre_run(theatre, 20 * SECOND);
  assert_in_range(seat->bytes, 1, 200000);
  seat->stalled = false;
  theatre_run(theatre, SECOND / 2);
  assert_in_range(theatre->status.generation - seat->picture.frame.generation, 0, 2);
  assert_int_equal(seat->picture.range.level, 0);
  theatre_close(theatre);
}

static void zoomed_out_tiles_are_read_ten_times_a_second(void **state) {
  (void)state;
  struct theatre *theatre = open_sham(4096, STREAM_DEFAULT_BUDGET);
  for (size_t i = 0; i < 3; i++) {
    seat_view(theatre_join(theatre, i), full_hd, 4, false, false);
    theatre_run(theatre, 130 * MILLISECOND);
  }
  start_measuring(&theatre->seats[2]);
  theatre->coarse_reads = 0;
  theatre_run(theatre, 5 * SECOND);
  assert_in_range(theatre->seats[2].frames, 50, 55);
  assert_in_range(theatre->coarse_reads, 50, 55);
  theatre_close(theatre);
}

static void huge_restless_views_leave_room_for_others(void **state) {
  (void)state;
  struct theatre *theatre = open_sham(32768, STREAM_DEFAULT_BUDGET);
  struct seat *modest = sit(theatre, 0, 0, true);
  for (size_t i = 1; i < THEATRE_SEATS - 1; i++) theatre_join(theatre, i);
  for (int64_t move = 0; move < 40; move++) {
    for (int64_t i = 1; i < THEATRE_SEATS - 1; i++)
      seat_view(&theatre->seats[i], (struct rect){move * 512, i * 5120, 7680, 5120}, 0, true, true);
    theatre_run(theatre, THEATRE_TICK);
    assert_in_range(theatre->watched_count, 0, 3072);
    if (move == 20) start_measuring(modest);
  }
  assert_in_range(modest->worst_age, 0, 3 * THEATRE_TICK);
  struct seat *late = theatre_join(theatre, THEATRE_SEATS - 1);
  seat_view(late, (struct rect){-9000, 2000, 1920, 1080}, 0, true, false);
  theatre_run(theatre, 20 * THEATRE_TICK);
  assert_true(late->frames > 0);
  assert_int_equal(late->picture.range.level, 0);
  theatre_close(theatre);
}

static void large_views_give_way_while_the_world_is_strained(void **state) {
  (void)state;
  struct theatre *theatre = open_sham(16384, 100 * STREAM_DEFAULT_BUDGET);
  theatre->affordable_tiles = 100;
  theatre->respite = SECOND / 2;
  struct seat *modest = sit(theatre, 0, 0, true), *large = theatre_join(theatre, 1);
  seat_view(large, (struct rect){0, 0, 3840, 2304}, 0, true, false);
  theatre_run(theatre, 4 * SECOND); /* past the first retry */
  start_measuring(modest);
  start_measuring(large);
  theatre_run(theatre, 4 * SECOND);
  assert_int_equal(theatre->watched_count, range_slots(modest->picture.range));
  assert_in_range(modest->frames, 235, 245);
  assert_in_range(large->frames, 6, 8);
  assert_int_equal(large->picture.range.level, 0);
  theatre->affordable_tiles = 0;
  assert_ends_exact(theatre, large);

  /* After a mere hiccup it is soon back. */
  theatre->affordable_tiles = 100;
  theatre_pause(theatre, false);
  theatre_run(theatre, SECOND / 2);
  theatre->affordable_tiles = 0;
  theatre_run(theatre, 3 * SECOND);
  start_measuring(large);
  theatre_run(theatre, SECOND);
  assert_in_range(large->frames, 55, 65);
  theatre_close(theatre);
}

static void huge_plain_views_neither_take_the_encoder_nor_starve(void **state) {
  (void)state;
  struct theatre *theatre = open_sham(32768, 100 * STREAM_DEFAULT_BUDGET);
  theatre->affordable_tiles = 100;
  theatre->status.speed = SPEED_MAX;
  theatre->pace = 100;
  theatre->clock_step = 100000; /* so a tile takes this long */
  struct seat *modest = theatre_join(theatre, 0);
  seat_view(modest, full_hd, 0, false, false);
  theatre_run(theatre, 2 * SECOND);
  start_measuring(modest);
  theatre_run(theatre, 2 * SECOND);
  uint64_t alone = modest->frames;
  for (int64_t i = 1; i <= 4; i++)
    seat_view(theatre_join(theatre, i), (struct rect){0, i * 5120, 7680, 5120}, 0, false, false);
  start_measuring(modest);
  theatre_run(theatre, 2 * SECOND);
  assert_in_range(modest->frames, alone * 2 / 3, alone);
  for (int round = 0; round < 4; round++) {
    for (size_t i = 1; i <= 4; i++) start_measuring(&theatre->seats[i]);
    theatre_run(theatre, 4 * SECOND);
    for (size_t i = 1; i <= 4; i++) assert_true(theatre->seats[i].frames > 0);
  }
  assert_ends_exact(theatre, &theatre->seats[1]);
  theatre_close(theatre);
}

static void a_crowd_gives_way_while_the_simulation_is_late(void **state) {
  (void)state;
  struct theatre *theatre = open_sham(4096, STREAM_DEFAULT_BUDGET);
  static struct viewer *crowd[2000];
  for (size_t i = 0; i < COUNT_OF(crowd); i++) crowd[i] = stream_join(theatre->stream, NULL);
  struct seat *seat = sit(theatre, 0, 0, true);
  for (int late = 1; late >= 0; late--) {
    theatre->late = late;
    theatre_run(theatre, 3 * SECOND);
    start_measuring(seat);
    theatre_run(theatre, 2 * SECOND);
    assert_in_range(seat->frames, 114, 126);
    assert_in_range(seat->messages, late ? 18 : 114, late ? 22 : 126);
  }
  for (size_t i = 0; i < COUNT_OF(crowd); i++) stream_leave(crowd[i]);
  theatre_close(theatre);
}

static void a_flood_of_newcomers_shares_its_keys(void **state) {
  (void)state;
  enum { TICKS = 24, EACH_TICK = 64, WORLD_TILES = 1024 };
  struct theatre *theatre = open_sham(8192, STREAM_DEFAULT_BUDGET);
  static struct seat crowd[TICKS * EACH_TICK]; /* the theatre delivers nothing to these */
  for (size_t i = 0; i < COUNT_OF(crowd); i++) {
    crowd[i].theatre = theatre;
    crowd[i].viewer = stream_join(theatre->stream, &crowd[i]);
    struct rect area = {(int64_t)i % 8 * 1024, (int64_t)i / 8 * 1024, 1024, 1024};
    seat_view(&crowd[i], area, 0, true, false);
    if ((i + 1) % EACH_TICK == 0) theatre_run(theatre, THEATRE_TICK);
  }
  theatre_run(theatre, SECOND / 2);
  assert_in_range(theatre_metric(theatre, "tiles_encoded_total"), WORLD_TILES,
                  TICKS * WORLD_TILES / 2);
  for (size_t i = 0; i < COUNT_OF(crowd); i++) {
    assert_true(crowd[i].ready);
    seat_leave(&crowd[i]);
  }
  theatre_close(theatre);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_megabit_catches_up_after_one_key),
      cmocka_unit_test(links_too_slow_for_the_view_get_a_coarser_one),
      cmocka_unit_test(a_middling_link_gets_fewer_frames),
      cmocka_unit_test(a_link_that_recovers_gets_its_detail_back),
      cmocka_unit_test(the_budget_holds),
      cmocka_unit_test(a_stalled_viewer_is_sent_little_and_then_the_present),
      cmocka_unit_test(zoomed_out_tiles_are_read_ten_times_a_second),
      cmocka_unit_test(huge_restless_views_leave_room_for_others),
      cmocka_unit_test(large_views_give_way_while_the_world_is_strained),
      cmocka_unit_test(huge_plain_views_neither_take_the_encoder_nor_starve),
      cmocka_unit_test(a_crowd_gives_way_while_the_simulation_is_late),
      cmocka_unit_test(a_flood_of_newcomers_shares_its_keys),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
