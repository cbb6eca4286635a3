/* What a running world publishes, checked against the naive stepper, also through a lost context.
 */
#include <GLES3/gl31.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/world/world.h"
#include "tests/support/mirror.h"
#include "tests/support/reference.h"

#define WIDTH 100
#define HEIGHT 60
#define MOST_KEPT 4096

static const uint8_t *snapshot_tile(const struct snapshot *snapshot, struct tile_id tile) {
  const struct tile_id *found =
      bsearch(&tile, snapshot->tiles, snapshot->tile_count, sizeof tile, snapshot_compare_tiles);
  return found ? snapshot->cells[found - snapshot->tiles] : NULL;
}

static const struct tile_id corner = {0, 0, 0};

static struct {
  struct world *world;
  pthread_mutex_t lock;
  pthread_cond_t changed;
  struct snapshot *snapshots[MOST_KEPT];
  size_t count, replies, warnings;
  bool break_context;
} seen = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void keep(void *context, struct snapshot *snapshot) {
  (void)context;
  pthread_mutex_lock(&seen.lock);
  if (seen.count < MOST_KEPT && snapshot->tile_count)
    seen.snapshots[seen.count++] = snapshot_retain(snapshot);
  /* This runs on the thread that owns the context, and the engine takes any GL error for a loss. */
  if (seen.break_context) glEnable(0);
  seen.break_context = false;
  pthread_cond_signal(&seen.changed);
  pthread_mutex_unlock(&seen.lock);
}

static void count(size_t *counter) {
  pthread_mutex_lock(&seen.lock);
  ++*counter;
  pthread_cond_signal(&seen.changed);
  pthread_mutex_unlock(&seen.lock);
}

static void warned(void *context, const char *text) {
  (void)context;
  if (strstr(text, "context was lost")) count(&seen.warnings);
}

static void replied(void *context, json_t *reply) {
  (void)context;
  if (json_is_true(json_object_get(reply, "ok"))) count(&seen.replies);
  json_decref(reply);
}

static void await_total(const size_t *counter, size_t total) {
  struct timespec deadline = {clock_wall() / SECOND + 60, 0};
  pthread_mutex_lock(&seen.lock);
  while (*counter < total && !pthread_cond_timedwait(&seen.changed, &seen.lock, &deadline)) {
  }
  size_t reached = *counter;
  pthread_mutex_unlock(&seen.lock);
  assert_true(reached >= total);
}

static void await_snapshots(size_t more) {
  pthread_mutex_lock(&seen.lock);
  size_t total = seen.count + more;
  pthread_mutex_unlock(&seen.lock);
  await_total(&seen.count, total);
}

static void order(const char *text) {
  struct error error;
  json_t *object = json_loads(text, 0, NULL);
  size_t total = seen.replies + 1;
  world_submit(seen.world, command_parse(object, 0, &error), replied, NULL);
  json_decref(object);
  await_total(&seen.replies, total);
}

static void start(double speed) {
  struct error error;
  struct world_start report;
  json_t *fields = json_pack("{si si ss sf}", "width", WIDTH, "height", HEIGHT, "rule", "B34/S34",
                             "speed", speed);
  struct command *command = command_from_options(fields, NULL, &error);
  seen.world = world_start(&(struct world_options){.history_bytes = 1 << 24, .start = command},
                           &report, &error);
  assert_non_null(seen.world);
  command_free(command);
  json_decref(fields);
  world_listen(seen.world, &(struct world_listener){NULL, keep, warned});
  const struct tile_id wanted[] = {corner, {0, 9, 0}, corner, {TILE_MAX_LEVEL + 1, 0, 0}};
  world_watch(seen.world, wanted, COUNT_OF(wanted), NULL, 0);
  await_total(&seen.count, 1);
}

static struct bitmap cells_of(const struct snapshot *snapshot) {
  struct bitmap cells = bitmap_create(WIDTH, HEIGHT, 1);
  for (int64_t y = 0; y < HEIGHT; y++)
    memcpy(bitmap_row(&cells, 0, y), snapshot_tile(snapshot, corner) + y * TILE_SIDE / 8,
           cells.stride * sizeof *cells.words);
  return cells;
}

static bool is_near_edit(const struct snapshot *snapshot, int64_t x, int64_t y, int64_t reach) {
  for (size_t i = 0; i < snapshot->edit_count; i++) {
    struct rect edit = snapshot->edits[i];
    assert_true(edit.x >= 0 && edit.x + edit.width <= WIDTH);
    if (wrap(x - edit.x + reach, WIDTH) < edit.width + 2 * reach &&
        wrap(y - edit.y + reach, HEIGHT) < edit.height + 2 * reach)
      return true;
  }
  return false;
}

static void check_follows(const struct snapshot *before, const struct snapshot *after) {
  uint64_t gap = after->status.generation - before->status.generation;
  struct bitmap expected = cells_of(before), actual = cells_of(after);
  reference_step(&expected, &after->status.rule, EDGES_TORUS, before->status.generation, gap);
  for (int64_t y = 0; y < HEIGHT; y++)
    for (int64_t x = 0; x < WIDTH; x++)
      if (!is_near_edit(after, x, y, (int64_t)gap))
        assert_int_equal(bitmap_get(&actual, x, y), bitmap_get(&expected, x, y));
  bitmap_free(&expected);
  bitmap_free(&actual);
}

static int forget(void **state) {
  (void)state;
  while (seen.count) snapshot_release(seen.snapshots[--seen.count]);
  return 0;
}

static void each_snapshot_follows_from_the_last_but_for_its_edits(void **state) {
  (void)state;
  start(60);
  order("{\"op\":\"fill\",\"x\":45,\"y\":25,\"width\":10,\"height\":10}");
  await_snapshots(5);
  order("{\"op\":\"reseed\"}");
  await_snapshots(5);
  order("{\"op\":\"config\",\"speed\":900}");
  order("{\"op\":\"paste\",\"pattern\":\"9o$9o!\",\"mode\":\"copy\"}");
  await_snapshots(5);
  assert_true(world_stop(seen.world));

  size_t breaks = 0, edits = 0;
  for (size_t i = 1; i < seen.count; i++) {
    const struct snapshot *snapshot = seen.snapshots[i];
    assert_int_equal(snapshot->tile_count, 1);
    assert_int_equal(snapshot->sequence, seen.snapshots[i - 1]->sequence + 1);
    breaks += !snapshot->continuous;
    if (!snapshot->continuous) continue;
    edits += snapshot->edit_count;
    check_follows(seen.snapshots[i - 1], snapshot);
  }
  assert_int_equal(breaks, 1);
  assert_in_range(edits, 5, 6); /* the fill's four corners, and the paste's box and cells */
}

static void a_tile_asked_for_once_comes_once_and_at_once(void **state) {
  (void)state;
  start(0.1);
  const struct tile_id overview = {1, 0, 0};
  world_watch(seen.world, &corner, 1, &overview, 1);
  await_total(&seen.count, 2);
  world_watch(seen.world, &corner, 1, NULL, 0);
  await_total(&seen.count, 3);
  assert_true(world_stop(seen.world));
  assert_non_null(snapshot_tile(seen.snapshots[1], overview));
  assert_null(snapshot_tile(seen.snapshots[2], overview));
  assert_true(seen.snapshots[1]->reading.has_once);
  assert_false(seen.snapshots[2]->reading.has_once);
}

static void a_lost_context_ends_in_the_same_world(void **state) {
  (void)state;
  start(600);
  order("{\"op\":\"fill\",\"x\":0,\"y\":0,\"width\":30,\"height\":20}");
  await_snapshots(3);
  pthread_mutex_lock(&seen.lock);
  seen.break_context = true;
  size_t first = seen.count;
  pthread_mutex_unlock(&seen.lock);
  await_total(&seen.warnings, 1);
  order("{\"op\":\"step\"}");
  await_snapshots(5);
  assert_true(world_healthy(seen.world));
  struct buffer metrics = {0};
  world_metrics(seen.world, &metrics);
  assert_non_null(strstr((char *)metrics.data, "\nglidercast_device_recoveries_total 1\n"));
  buffer_free(&metrics);
  assert_true(world_stop(seen.world));
  for (size_t i = first; i < seen.count; i++)
    check_follows(seen.snapshots[i - 1], seen.snapshots[i]);
}

int main(void) {
  device_prepare_process();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_teardown(each_snapshot_follows_from_the_last_but_for_its_edits, forget),
      cmocka_unit_test_teardown(a_tile_asked_for_once_comes_once_and_at_once, forget),
      cmocka_unit_test_teardown(a_lost_context_ends_in_the_same_world, forget),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
