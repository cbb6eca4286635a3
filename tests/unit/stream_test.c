/* What viewers are sent, against a naive world. The theatre checks the cells of every frame. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/memory.h"
#include "tests/support/random.h"
#include "tests/support/theatre.h"

/* Last, since its fail() would take the place of ours. */
#include <cmocka.h>

static const struct rect everything = {-5000, -5000, 10000, 10000};

struct wish {
  struct rect area;
  unsigned level;
  bool overview;
};

/* Thin worlds have as many seams and partial tiles as square ones, and step far sooner. */
static struct grid random_grid(uint64_t *random) {
  static const int64_t long_sides[] = {5, 256, 257, 260, 515, 768, 1000};
  int64_t along = long_sides[random_next(random) % COUNT_OF(long_sides)];
  int64_t across =
      along <= 260 && random_next(random) % 4 == 0 ? 258 : random_between(random, 1, 20);
  bool tall = random_next(random) % 2;
  return (struct grid){tall ? across : along, tall ? along : across, random_next(random) % 3 / 2};
}

static const char *random_rule(uint64_t *random) {
  static const char *const rules[] = {"B3/S23",      "B3678/S34678", "B1357/S1357", "B0123/S34",
                                      "B2-a3/S12-k", "345/2/4",      "12/34/11"};
  return rules[random_next(random) % COUNT_OF(rules)];
}

static void wish_at_random(struct seat *seat, struct wish *wish, uint64_t *random) {
  struct grid grid = seat->theatre->status.grid;
  wish->area = (struct rect){random_between(random, -grid.width, grid.width),
                             random_between(random, -grid.height, grid.height),
                             random_between(random, 0, 30) * 17, random_between(random, 1, 500)};
  wish->level = random_next(random) % 5 ? 0 : (unsigned)random_between(random, 1, 3);
  wish->overview = random_next(random) % 2;
  seat_view(seat, wish->area, wish->level, random_next(random) % 4, wish->overview);
}

static void act_at_random(struct theatre *theatre, struct wish *wishes, uint64_t *random) {
  size_t index = random_next(random) % 4;
  struct seat *seat = &theatre->seats[index];
  struct grid grid = theatre->status.grid;
  uint64_t dice = random_next(random) % 100;
  if (!seat->viewer || dice < 3) {
    seat = theatre_join(theatre, index);
    seat->rate = random_next(random) % 2 ? 0 : random_between(random, 5000, 100000);
    seat->delay = random_between(random, 0, 50) * MILLISECOND;
    wish_at_random(seat, &wishes[index], random);
  } else if (dice < 30) {
    wish_at_random(seat, &wishes[index], random);
  } else if (dice < 60) {
    int64_t x = random_between(random, 0, 4) * TILE_SIDE + random_between(random, -8, 8);
    int64_t y = random_between(random, 0, 4) * TILE_SIDE + random_between(random, -8, 8);
    theatre_scatter(theatre, (struct rect){wrap(x, grid.width), wrap(y, grid.height), 4, 4}, 50);
  } else if (dice < 70) {
    seat->stalled = dice < 64;
  } else if (dice < 80) {
    static const unsigned paces[] = {0, 1, 1, 1, 1, 2, 2, 3, 7, 16, 17};
    theatre->pace = paces[random_next(random) % (grid.width * grid.height > 8000 ? 7 : 11)];
  } else if (dice < 90) {
    theatre_pause(theatre, dice < 84);
  } else if (dice < 94) {
    theatre->lose_next = true;
  } else if (dice < 98) {
    theatre->pace = 1;
    theatre_reshape(theatre, dice < 96 ? grid : random_grid(random), random_rule(random));
  }
}

static void assert_granted(const struct seat *seat, const struct wish *wish) {
  const struct theatre *theatre = seat->theatre;
  const struct picture *picture = &seat->picture;
  struct grid grid = theatre->status.grid;
  assert_int_equal(picture->frame.generation, theatre->status.generation);
  assert_int_equal(picture->frame.revision, theatre->status.revision);
  assert_true(picture->paused);
  assert_int_equal(picture->range.level, wish->level);
  struct rect area = wish->area;
  area.x += grid.width / 2;
  area.y += grid.height / 2;
  if (grid.edges == EDGES_DEAD) area = rect_intersect(area, grid_rect(grid));
  for (int64_t i = 0; !rect_is_empty(area) && i < MAX(area.width, area.height); i++) {
    struct tile_id tile = {wish->level,
                           wrap(area.x + i % area.width, grid.width) / TILE_SIDE >> wish->level,
                           wrap(area.y + i % area.height, grid.height) / TILE_SIDE >> wish->level};
    assert_true(range_slot(picture->range, grid, tile) >= 0);
  }
  if (!wish->overview) return;
  static uint8_t expected[TILE_SHADE_BYTES];
  picture_cut_tile(&theatre->cells, (struct tile_id){.level = picture->overview_level}, expected);
  assert_memory_equal(picture->overview, expected, sizeof expected);
  int64_t side = MAX(grid.width, grid.height);
  assert_in_range(side, picture->overview_level > 1 ? (64 << picture->overview_level) + 1 : 1,
                  128 << picture->overview_level);
}

static void every_frame_is_exact_whatever_happens(void **state) {
  (void)state;
  const char *more = getenv("STREAM_TEST_SEEDS");
  double predicted = 0, plain = 0;
  for (uint64_t seed = 1; seed <= (more ? strtoull(more, NULL, 10) : 60); seed++) {
    uint64_t random = seed;
    struct grid grid = random_grid(&random);
    struct theatre *theatre = theatre_open(grid, random_rule(&random), 1000000, seed);
    struct wish wishes[THEATRE_SEATS] = {0};
    for (int action = 0; action < 80; action++) {
      act_at_random(theatre, wishes, &random);
      theatre_run(theatre, random_between(&random, 0, 60) * MILLISECOND);
    }
    theatre_pause(theatre, true);
    for (size_t i = 0; i < THEATRE_SEATS; i++) theatre->seats[i].stalled = false;
    theatre_run(theatre, 60 * SECOND);
    for (size_t i = 0; i < THEATRE_SEATS; i++)
      if (!rect_is_empty(wishes[i].area)) assert_granted(&theatre->seats[i], &wishes[i]);
    predicted += theatre_metric(theatre, "predicted_frames_total");
    plain += theatre_metric(theatre, "plain_frames_total");
    theatre_close(theatre);
  }
  assert_true(predicted > 300 && plain > 300);
}

static struct theatre *open_soup(int64_t width, int64_t height, enum edges edges) {
  return theatre_open((struct grid){width, height, edges}, "B3/S23", STREAM_DEFAULT_BUDGET, 1);
}

static struct seat *watch_all(struct theatre *theatre, size_t index, bool predict) {
  struct seat *seat = theatre_join(theatre, index);
  seat_view(seat, everything, 0, predict, false);
  return seat;
}

static void prediction_crosses_a_thin_tile_at_the_seam(void **state) {
  (void)state;
  for (int tall = 0; tall <= 1; tall++) {
    /* This rule carries every error outward at a cell a generation. */
    struct grid grid = {tall ? 100 : 259, tall ? 259 : 100, EDGES_TORUS};
    struct theatre *theatre = theatre_open(grid, "B1357/S1357", STREAM_DEFAULT_BUDGET, 1);
    theatre->pace = 5;
    struct seat *seat = watch_all(theatre, 0, true);
    theatre_run(theatre, 8 * THEATRE_TICK);
    assert_true(seat->picture.records[RECORD_PREDICT] > 3);
    theatre_close(theatre);
  }
}

static void tiles_are_encoded_once_for_all(void **state) {
  (void)state;
  struct theatre *theatre = open_soup(600, 20, EDGES_TORUS);
  for (size_t i = 0; i < THEATRE_SEATS; i++) watch_all(theatre, i, false);
  theatre_run(theatre, 20 * THEATRE_TICK);
  assert_true(theatre->seats[7].frames >= 18);
  assert_int_equal(theatre_metric(theatre, "tiles_encoded_total"), 3 * theatre->seats[7].frames);
  theatre_close(theatre);
}

static void a_paused_world_and_a_hidden_tab_cost_nothing(void **state) {
  (void)state;
  struct theatre *theatre = open_soup(600, 20, EDGES_TORUS);
  struct seat *plain = watch_all(theatre, 0, false), *predicting = watch_all(theatre, 1, true);
  struct seat *restless = theatre_join(theatre, 2);
  theatre_run(theatre, 5 * THEATRE_TICK);
  theatre_pause(theatre, true);
  theatre_run(theatre, SECOND);
  uint64_t bytes = plain->bytes + predicting->bytes;
  for (unsigned level = 0; level < 4; level++) {
    seat_view(restless, everything, level, true, true);
    theatre_run(theatre, SECOND);
    assert_int_equal(restless->picture.range.level, level);
  }
  assert_int_equal(plain->bytes + predicting->bytes, bytes);
  assert_true(theatre->next_service == INT64_MAX);

  for (size_t i = 0; i < 3; i++) seat_view(&theatre->seats[i], (struct rect){0}, 0, true, true);
  theatre_pause(theatre, false);
  size_t coarse_reads = theatre->coarse_reads;
  theatre_run(theatre, SECOND);
  assert_int_equal(plain->bytes + predicting->bytes, bytes);
  assert_int_equal(theatre->watched_count, 0);
  assert_int_equal(theatre->coarse_reads, coarse_reads);
  theatre_close(theatre);
}

static void blinkers_go_as_plain_frames_of_a_few_bytes(void **state) {
  (void)state;
  struct theatre *theatre = open_soup(600, 20, EDGES_TORUS);
  theatre_scatter(theatre, everything, 0);
  theatre_scatter(theatre, (struct rect){300, 10, 3, 1}, 100);
  struct seat *seat = watch_all(theatre, 0, true);
  theatre_run(theatre, SECOND);
  uint64_t bytes = seat->bytes, frames = seat->frames;
  theatre_run(theatre, 20 * THEATRE_TICK);
  /* A FRAME, and one TILE with no data; perhaps an ASK and a CHECK in all. */
  assert_in_range(seat->bytes - bytes, 51 * 19, 51 * (seat->frames - frames) + 24);

  theatre_scatter(theatre, everything, 40);
  theatre_run(theatre, SECOND);
  unsigned predicted = seat->picture.records[RECORD_PREDICT];
  theatre_run(theatre, 5 * THEATRE_TICK);
  assert_true(seat->picture.records[RECORD_PREDICT] > predicted);
  theatre_close(theatre);
}

static void a_crowd_gets_several_frames_in_each_message(void **state) {
  (void)state;
  struct theatre *theatre = open_soup(600, 20, EDGES_TORUS);
  static struct viewer *crowd[10000];
  for (size_t i = 0; i < COUNT_OF(crowd); i++) crowd[i] = stream_join(theatre->stream, NULL);
  for (int predict = 0; predict <= 1; predict++) {
    struct seat *seat = watch_all(theatre, 0, predict);
    theatre_run(theatre, SECOND);
    seat->frames = seat->messages = seat->picture.records[RECORD_ASK] = 0;
    theatre_run(theatre, 2 * SECOND);
    assert_in_range(seat->frames, 115, 125);
    assert_in_range(seat->messages, 10, 60);
    assert_in_range(seat->picture.records[RECORD_ASK], 1, 8);
    assert_int_equal(seat->picture.records[RECORD_PREDICT] > 0, predict);
  }
  for (size_t i = 0; i < COUNT_OF(crowd); i++) stream_leave(crowd[i]);
  theatre_close(theatre);
}

static void a_pan_and_an_edit_send_only_their_tiles(void **state) {
  (void)state;
  struct theatre *theatre = open_soup(1500, 30, EDGES_DEAD);
  struct seat *seat = theatre_join(theatre, 0);
  seat_view(seat, (struct rect){-750, 0, 700, 10}, 0, true, false);
  theatre_run(theatre, 6 * THEATRE_TICK);
  assert_int_equal(seat->picture.records[RECORD_TILE], 3);
  seat_view(seat, (struct rect){-450, 0, 700, 10}, 0, true, false);
  theatre_run(theatre, 6 * THEATRE_TICK);
  assert_int_equal(seat->picture.records[RECORD_TILE], 4);
  theatre_scatter(theatre, (struct rect){600, 5, 5, 5}, 50);
  theatre_run(theatre, 3 * THEATRE_TICK);
  assert_int_equal(seat->picture.records[RECORD_TILE], 5);
  theatre_close(theatre);
}

static void a_large_view_is_exact_as_it_gives_way_and_returns(void **state) {
  (void)state;
  struct theatre *theatre = open_soup(34000, 3, EDGES_TORUS);
  struct seat *large = theatre_join(theatre, 0), *small = theatre_join(theatre, 1);
  seat_view(large, (struct rect){0, 0, 34000, 3}, 0, true, false);
  theatre->respite = 5 * THEATRE_TICK;
  for (int64_t round = 0; round < 4; round++) {
    bool strained = round % 2;
    theatre->affordable_tiles = strained ? 10 : 0;
    theatre->status.speed++;
    seat_view(small, (struct rect){round * 300, 0, 600, 3}, 0, true, true);
    theatre_run(theatre, 8 * THEATRE_TICK);
    unsigned predicted = large->picture.records[RECORD_PREDICT];
    uint64_t frames = large->frames;
    theatre_scatter(theatre, (struct rect){17000, 0, 900, 3}, 50);
    theatre_run(theatre, 12 * THEATRE_TICK);
    assert_in_range(large->frames - frames, strained ? 1 : 11, strained ? 3 : 13);
    if (strained) assert_int_equal(large->picture.records[RECORD_PREDICT], predicted);
  }
  theatre_close(theatre);
}

static void a_faulty_viewer_is_put_right(void **state) {
  (void)state;
  struct theatre *theatre = open_soup(100, 40, EDGES_DEAD);
  struct seat *seat = watch_all(theatre, 0, true);
  for (int pausing = 0; pausing <= 1; pausing++) {
    theatre_run(theatre, 10 * THEATRE_TICK);
    seat->faulty = true;
    memset(seat->picture.tiles[0].cells + 320, 0x7E, 8);
    memset(seat->picture.tiles[0].cells + 352, 0x3C, 8);
    theatre_run(theatre, THEATRE_TICK);
    theatre_pause(theatre, pausing);
    theatre_run(theatre, pausing ? SECOND / 4 : 5 * SECOND);
    assert_int_equal(theatre_metric(theatre, "resyncs_total"), 1 + pausing);
    seat->faulty = false;
    seat->picture.show(seat, &seat->picture);
  }
  theatre_close(theatre);
}

static void a_still_picture_hears_of_new_viewers(void **state) {
  (void)state;
  struct theatre *theatre = open_soup(50, 20, EDGES_DEAD);
  theatre_pause(theatre, true);
  struct seat *seat = watch_all(theatre, 0, false);
  for (uint32_t viewers = 1; viewers <= 30; viewers++) {
    stream_set_audience(theatre->stream, viewers);
    theatre->next_service = 0;
    theatre_run(theatre, SECOND / 10);
  }
  theatre_run(theatre, 2 * SECOND);
  assert_int_equal(seat->picture.frame.viewers, 30);
  assert_in_range(seat->frames, 2, 5);
  theatre_close(theatre);
}

static void bad_messages_are_refused_by_cause(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"{\"op\":\"view\",\"width\":7680,\"height\":5121}", "630 tiles"},
      {"{\"op\":\"view\",\"width\":7680,\"height\":5120}", NULL},
      {"{\"op\":\"view\",\"width\":1}", "height"},
      {"{\"op\":\"view\",\"width\":-1,\"height\":1}", "negative"},
      {"{\"op\":\"view\",\"width\":1.5,\"height\":1}", "whole numbers"},
      {"{\"op\":\"view\",\"width\":1,\"height\":1,\"level\":15}", "0 to 14"},
      {"{\"op\":\"view\",\"width\":1,\"height\":1,\"level\":14}", NULL},
      {"{\"op\":\"view\",\"width\":1,\"height\":1,\"x\":9223372036854775807}", "2^53"},
      {"{\"op\":\"view\",\"width\":1,\"height\":1,\"zoom\":2}", "zoom"},
      {"{\"op\":\"ack\",\"number\":1}", "no ASK"},
      {"{\"op\":\"ack\",\"number\":\"1\"}", "whole number"},
      {"{\"op\":\"resync\",\"all\":true}", "no fields"}};
  struct theatre *theatre = theatre_open((struct grid){8192, 8192, EDGES_TORUS}, NULL, 1000000, 1);
  theatre_run(theatre, THEATRE_TICK);
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    json_t *message = json_loads(cases[i][0], 0, NULL);
    struct error error = {0};
    assert_int_equal(stream_handle(theatre_join(theatre, 0)->viewer, message, &error),
                     !cases[i][1]);
    if (cases[i][1] && !strstr(error.message, cases[i][1])) fail_msg("%s", error.message);
    json_decref(message);
  }
  theatre_close(theatre);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_frame_is_exact_whatever_happens),
      cmocka_unit_test(prediction_crosses_a_thin_tile_at_the_seam),
      cmocka_unit_test(tiles_are_encoded_once_for_all),
      cmocka_unit_test(a_paused_world_and_a_hidden_tab_cost_nothing),
      cmocka_unit_test(blinkers_go_as_plain_frames_of_a_few_bytes),
      cmocka_unit_test(a_crowd_gets_several_frames_in_each_message),
      cmocka_unit_test(a_pan_and_an_edit_send_only_their_tiles),
      cmocka_unit_test(a_large_view_is_exact_as_it_gives_way_and_returns),
      cmocka_unit_test(a_faulty_viewer_is_put_right),
      cmocka_unit_test(a_still_picture_hears_of_new_viewers),
      cmocka_unit_test(bad_messages_are_refused_by_cause),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
