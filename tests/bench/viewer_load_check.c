#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/gpu/engine.h"
#include "tests/bench/viewer_load.h"
#include "tests/support/picture.h"

struct stepper {
  struct engine *engine;
  struct grid grid;
};

static void start_empty(struct stepper *stepper, struct grid grid, const struct rule *rule) {
  struct error error;
  if (grid.width == stepper->grid.width && grid.height == stepper->grid.height &&
      grid.edges == stepper->grid.edges)
    engine_clear(stepper->engine, grid_rect(grid));
  else if (!engine_configure(stepper->engine, grid, rule, false, (struct reporter){0}, &error))
    give_up("%s", error.message);
  stepper->grid = grid;
}

static void advance(struct engine *engine, uint64_t generation, uint64_t count) {
  for (uint64_t end = generation + count; generation < end;)
    generation += engine_advance(engine, generation, end - generation, SECOND);
}

static void predict(void *context, struct bitmap *cells, const struct rule *rule,
                    uint64_t generation, unsigned count) {
  struct stepper *stepper = context;
  start_empty(stepper, (struct grid){cells->width, cells->height, EDGES_DEAD}, rule);
  engine_write(stepper->engine, cells, 0, 0, WRITE_OVER);
  advance(stepper->engine, generation, count);
  engine_read(stepper->engine, cells, 0, 0);
}

static void ignore_frame(void *context, const struct picture *picture) {
  (void)context;
  (void)picture;
}

static void replay(struct picture *picture, const struct buffer *recording) {
  for (size_t at = 0; at < recording->size;) {
    size_t size = get_number(recording->data + at, 4);
    struct error error;
    if (!picture_apply(picture, recording->data + at + 4, size, &error))
      give_up("the server broke the protocol: %s", error.message);
    at += 4 + size;
  }
}

/* The export is usually a few generations older than the picture. */
static unsigned compare(struct stepper *stepper, const struct picture *picture,
                        const struct pattern *world) {
  struct error error;
  int64_t x, y;
  if (!pattern_place(world, picture->grid, &x, &y, &error)) give_up("%s", error.message);
  start_empty(stepper, picture->grid, &picture->rule);
  for (size_t i = 0; i < world->chunk_count; i++) {
    const struct pattern_chunk *chunk = &world->chunks[i];
    engine_write(stepper->engine, &chunk->cells, x + chunk->x, y + chunk->y, WRITE_OVER);
  }
  advance(stepper->engine, world->generation, picture->frame.generation - world->generation);

  unsigned wrong = 0;
  for (size_t slot = 0; slot < range_slots(picture->range); slot++) {
    static uint8_t expected[MAX_PLANES * TILE_PLANE_BYTES];
    struct tile_id tile = range_tile(picture->range, picture->grid, slot);
    engine_request_tiles(stepper->engine, &tile, 1);
    engine_fetch_tiles(stepper->engine, expected);
    size_t size = tile_bytes(tile.level, rule_planes(&picture->rule));
    wrong += memcmp(expected, picture->tiles[slot].cells, size) != 0;
  }
  return wrong;
}

unsigned count_mismatches(const struct buffer *recordings, size_t count,
                          const struct pattern *world) {
  struct error error;
  struct stepper stepper = {.engine = engine_create(NULL, &error)};
  if (!stepper.engine) give_up("%s", error.message);
  unsigned wrong = 0;
  for (size_t i = 0; i < count; i++) {
    struct picture picture = {.context = &stepper, .step = predict, .show = ignore_frame};
    replay(&picture, &recordings[i]);
    wrong += picture.mismatches + compare(&stepper, &picture, world);
    picture_free(&picture);
  }
  engine_destroy(stepper.engine);
  return wrong;
}
