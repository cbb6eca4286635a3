/* Prints the bytes and processor time of a plain full-HD frame of the default soup, beside those of
 * XOR with zlib level 6, as JSON. It samples generations 100 to 1,000. */
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/wire/record.h"
#include "server/gpu/engine.h"

#define SIDE 4096
#define SAMPLES 45
#define TILES 48

/* The tiles under a screen at the centre. */
static const struct tile_range full_hd = {0, 4, 5, 8, 6};

struct cost {
  double bytes, nanoseconds;
};

struct generation {
  uint8_t tiles[TILES][TILE_PLANE_BYTES];
  struct bitmap screen;
};

static size_t deflate_difference(z_stream *zlib, const void *now, const void *before, size_t size) {
  static uint64_t difference[TILES * TILE_PLANE_BYTES / 8];
  static uint8_t out[2 * sizeof difference];
  for (size_t i = 0; i < size / 8; i++)
    difference[i] = ((const uint64_t *)now)[i] ^ ((const uint64_t *)before)[i];
  deflateReset(zlib);
  zlib->next_in = (uint8_t *)difference;
  zlib->avail_in = (uInt)size;
  zlib->next_out = out;
  zlib->avail_out = sizeof out;
  deflate(zlib, Z_FINISH);
  return zlib->total_out;
}

static size_t encode_plain(struct tile_codec *codec, const uint8_t *const cells[3]) {
  static struct buffer out;
  out.size = 0;
  struct tile_past past = {cells[1], cells[2], 0};
  struct tile_method method = tile_choose_method(cells[0], past, TILE_PLANE_BYTES);
  tile_encode(codec, method, past, cells[0], TILE_PLANE_BYTES, &out);
  return out.size;
}

static void read_generation(struct engine *engine, struct grid grid, struct generation *out) {
  struct tile_id tiles[TILES];
  for (size_t slot = 0; slot < TILES; slot++) tiles[slot] = range_tile(full_hd, grid, slot);
  engine_request_tiles(engine, tiles, TILES);
  engine_fetch_tiles(engine, (uint8_t *)out->tiles);
  engine_read(engine, &out->screen, (SIDE - 1920) / 2, (SIDE - 1080) / 2);
}

int main(void) {
  struct error error;
  struct rule rule;
  struct rule_extras extras;
  struct grid grid = {SIDE, SIDE, EDGES_TORUS};
  struct engine *engine = engine_create(NULL, &error);
  if (!engine || !rule_parse("B3/S23", &rule, &extras, &error) ||
      !engine_configure(engine, grid, &rule, false, (struct reporter){0}, &error)) {
    fprintf(stderr, "%s\n", error.message);
    return 1;
  }
  engine_seed(engine, &(struct soup){.seed = 1, .density = SOUP_FULL_DENSITY / 2}, grid_rect(grid));

  static struct generation back[3]; /* by how many generations */
  for (size_t i = 0; i < COUNT_OF(back); i++) back[i].screen = bitmap_create(1920, 1080, 1);
  struct tile_codec *codec = tile_codec_create();
  z_stream zlib = {0};
  deflateInit(&zlib, 6);
  struct cost baseline = {0}, plain = {0};
  double screen_bytes = 0;
  uint64_t generation = 0;
  for (uint64_t sample = 0; sample < SAMPLES; sample++) {
    for (uint64_t age = COUNT_OF(back); age-- > 0;) {
      for (uint64_t end = 110 + 20 * sample - age; generation < end;)
        generation += engine_advance(engine, generation, end - generation, SECOND);
      read_generation(engine, grid, &back[age]);
    }
    screen_bytes += (double)deflate_difference(&zlib, back[0].screen.words, back[1].screen.words,
                                               bitmap_bytes(&back[0].screen));
    int64_t start = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < TILES; i++)
      baseline.bytes +=
          (double)deflate_difference(&zlib, back[0].tiles[i], back[1].tiles[i], TILE_PLANE_BYTES);
    int64_t middle = clock_read(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < TILES; i++)
      plain.bytes += (double)encode_plain(
          codec, (const uint8_t *[]){back[0].tiles[i], back[1].tiles[i], back[2].tiles[i]});
    baseline.nanoseconds += (double)(middle - start);
    plain.nanoseconds += (double)(clock_read(CLOCK_THREAD_CPUTIME_ID) - middle);
  }
  printf(
      "{\"screen_bytes\":%.0f,\"baseline_bytes\":%.0f,\"baseline_ms\":%.3f,\"plain_bytes\":%.0f,"
      "\"plain_ms\":%.3f}\n",
      screen_bytes / SAMPLES, baseline.bytes / SAMPLES, baseline.nanoseconds / SAMPLES / 1e6,
      plain.bytes / SAMPLES, plain.nanoseconds / SAMPLES / 1e6);
  deflateEnd(&zlib);
  tile_codec_destroy(codec);
  engine_destroy(engine);
  return 0;
}
