/* The bytes on the wire. tests/system/wire.test.js holds the viewer to the same fixture. */
#include <jansson.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/memory.h"
#include "common/wire/strip.h"
#include "tests/support/picture.h"
#include "tests/support/random.h"
#include "tests/support/reference.h"

/* Last, since its fail() would take the place of ours. */
#include <cmocka.h>

static int load_fixture(void **state) {
  *state = json_load_file("tests/fixtures/frames/message.json", 0, NULL);
  return !*state;
}

static int free_fixture(void **state) {
  json_decref(*state);
  return 0;
}

static json_int_t number(json_t *object, const char *name) {
  return json_integer_value(json_object_get(object, name));
}

static json_t *frame_at(json_t *fixture, size_t index) {
  return json_array_get(json_object_get(fixture, "frames"), index);
}

static void append_record(struct buffer *out, json_t *frame, size_t index) {
  const char *hex = json_string_value(json_array_get(json_object_get(frame, "records"), index));
  for (; *hex; hex += 2) {
    hex += *hex == ' ';
    append_number(out, strtoul((char[]){hex[0], hex[1], 0}, NULL, 16), 1);
  }
}

static struct buffer whole_frame(json_t *frame) {
  struct buffer bytes = {0};
  for (size_t i = 0; i < json_array_size(json_object_get(frame, "records")); i++)
    append_record(&bytes, frame, i);
  return bytes;
}

static const uint8_t *expected_tile(json_t *frame, size_t slot) {
  static uint8_t cells[TILE_PLANE_BYTES];
  memset(cells, 0, sizeof cells);
  const char *offset;
  json_t *value;
  json_object_foreach(json_array_get(json_object_get(frame, "tiles"), slot), offset, value)
      cells[strtoul(offset, NULL, 10)] = (uint8_t)json_integer_value(value);
  return cells;
}

static void step(void *context, struct bitmap *cells, const struct rule *rule, uint64_t generation,
                 unsigned count) {
  (void)context;
  reference_step(cells, rule, EDGES_DEAD, generation, count);
}

static void count_frame(void *context, const struct picture *picture) {
  (void)picture;
  ++*(size_t *)context;
}

static void the_fixture_decodes(void **state) {
  size_t shown = 0;
  struct picture picture = {.context = &shown, .step = step, .show = count_frame};
  for (json_t *frame; (frame = frame_at(*state, shown));) {
    struct buffer bytes = whole_frame(frame);
    struct error error;
    if (!picture_apply(&picture, bytes.data, bytes.size, &error)) fail_msg("%s", error.message);
    buffer_free(&bytes);
    assert_int_equal(picture.frame.sequence, number(frame, "sequence"));
    assert_int_equal(picture.frame.generation, number(frame, "generation"));
    assert_int_equal(picture.frame.population, number(*state, "population"));
    for (size_t slot = 0; slot < 2; slot++)
      assert_memory_equal(picture.tiles[slot].cells, expected_tile(frame, slot), TILE_PLANE_BYTES);
  }
  assert_int_equal(shown, 5);
  assert_int_equal(picture.ask, number(*state, "ask"));
  assert_int_equal(picture.mismatches, 0);
  assert_int_equal(picture.overview[0], 3);
  picture_free(&picture);
}

static void assert_wrote(struct buffer *written, json_t *frame, size_t index) {
  struct buffer expected = {0};
  append_record(&expected, frame, index);
  assert_int_equal(written->size, expected.size);
  assert_memory_equal(written->data, expected.data, expected.size);
  buffer_free(&expected);
  buffer_free(written);
}

static void writers_give_the_fixture(void **state) {
  json_t *first = frame_at(*state, 0), *last = frame_at(*state, 4);
  struct buffer out = {0};
  record_write_frame(&out, &(struct frame_header){1, 3, UINT64_C(1) << 40, 7,
                                                  (UINT64_C(1) << 32) + 5, 1700000000016000});
  assert_wrote(&out, first, 0);
  record_write_view(&out, (struct tile_range){0, 1, 0, 2, 1});
  assert_wrote(&out, first, 2);
  record_write_ask(&out, 0x01020304);
  assert_wrote(&out, first, 6);
  record_begin_tile(&out, 1, (struct tile_method){BASE_PRIOR, false}, 0);
  assert_wrote(&out, frame_at(*state, 2), 1);
  record_write_predict(&out, 2);
  assert_wrote(&out, last, 1);

  size_t begun = record_begin(&out, RECORD_STRIPS);
  append_number(&out, 2, 1);
  for (enum side side = SIDE_BOTTOM; side <= SIDE_RIGHT; side += 2) {
    append_number(&out, side, 2);
    strip_cut(expected_tile(last, 0), (struct tile_shape){44, 20, 1}, side, 2, &out);
  }
  record_end(&out, begun);
  assert_wrote(&out, last, 2);
}

static void a_record_cut_short_is_refused(void **state) {
  struct buffer bytes = {0};
  append_record(&bytes, frame_at(*state, 0), 0);
  struct record record;
  const uint8_t *next = bytes.data;
  for (size_t size = 0; size < bytes.size; size++)
    assert_false(record_read(&next, bytes.data + size, &record));
  record_end(&(struct buffer){bytes.data, bytes.size - 1, 0}, RECORD_HEADER_BYTES);
  assert_false(record_read(&next, bytes.data + bytes.size, &record));
  buffer_free(&bytes);
}

static void fill(uint8_t *cells, size_t size, uint64_t rarity, uint64_t *random) {
  for (size_t i = 0; i < size; i++)
    cells[i] = random_next(random) % rarity ? 0 : (uint8_t)random_next(random);
}

static void every_method_round_trips(void **state) {
  (void)state;
  static uint8_t tiles[4][MAX_PLANES * TILE_PLANE_BYTES];
  static const uint64_t rarities[] = {1, 2, 9, 300, 1000000000};
  struct tile_codec *codec = tile_codec_create();
  uint64_t random = 1;
  for (int round = 0; round < 300; round++) {
    struct tile_past past = {tiles[1], tiles[2], random_next(&random) % 2};
    size_t size = tile_bytes(past.level, round % 10 ? 1 : MAX_PLANES);
    for (size_t i = 0; i < 3; i++)
      fill(tiles[i], size, rarities[random_next(&random) % COUNT_OF(rarities)], &random);
    struct tile_method method = {.base = random_next(&random) % BASE_COUNT};
    method.grouped = method.base != BASE_ZERO && random_next(&random) % 2;
    struct buffer data = {0};
    tile_encode(codec, method, past, tiles[0], size, &data);
    assert_int_equal(!data.size,
                     !tile_estimate(tiles[0], method.base ? tiles[method.base] : NULL, size));
    assert_true(tile_decode(codec, method, past, data.data, data.size, tiles[3], size));
    if (data.size) {
      /* A sync flush and an empty last block come before the checksum. */
      assert_memory_equal(data.data + data.size - 10, "\0\0\xff\xff\3\0", 6);
      assert_false(tile_decode(codec, method, past, data.data, data.size - 1, tiles[3], size));
      assert_false(tile_decode(codec, method, past, data.data, data.size, tiles[3], size / 2));
    }
    assert_memory_equal(tiles[3], tiles[0], size);
    buffer_free(&data);
  }
  tile_codec_destroy(codec);
}

static void a_strip_carries_its_cells_and_no_others(void **state) {
  (void)state;
  uint64_t random = 2;
  for (int round = 0; round < 100; round++) {
    struct tile_shape shape = {round % 3 ? random_between(&random, 1, 40) : TILE_SIDE,
                               round % 4 ? random_between(&random, 1, 40) : TILE_SIDE,
                               random_between(&random, 1, 3)};
    enum side side = random_next(&random) % SIDE_COUNT;
    int64_t depth = random_between(&random, 1, STRIP_MAX_DEPTH);
    struct bitmap whole = bitmap_create(shape.width, shape.height, shape.planes);
    struct bitmap edge = bitmap_create(shape.width, shape.height, shape.planes);
    for (int64_t y = 0; y < whole.height; y++) {
      for (int64_t x = 0; x < whole.width; x++) {
        const int64_t inward[] = {y, whole.height - 1 - y, x, whole.width - 1 - x};
        bitmap_set(&whole, x, y, random_next(&random) % (1U << shape.planes));
        if (inward[side] < depth) bitmap_set(&edge, x, y, bitmap_get(&whole, x, y));
      }
    }
    uint8_t source[3 * TILE_PLANE_BYTES], expected[sizeof source], pasted[sizeof source] = {0};
    picture_cut_tile(&whole, (struct tile_id){0}, source);
    picture_cut_tile(&edge, (struct tile_id){0}, expected);
    struct buffer strip = {0};
    strip_cut(source, shape, side, depth, &strip);
    const uint8_t *end = strip.data + strip.size;
    assert_null(strip_paste(pasted, shape, side, depth, strip.data, end - 1));
    assert_ptr_equal(strip_paste(pasted, shape, side, depth, strip.data, end), end);
    assert_memory_equal(pasted, expected, tile_bytes(0, shape.planes));
    buffer_free(&strip);
    bitmap_free(&whole);
    bitmap_free(&edge);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_fixture_decodes),
      cmocka_unit_test(writers_give_the_fixture),
      cmocka_unit_test(a_record_cut_short_is_refused),
      cmocka_unit_test(every_method_round_trips),
      cmocka_unit_test(a_strip_carries_its_cells_and_no_others),
  };
  return cmocka_run_group_tests(tests, load_fixture, free_fixture);
}
