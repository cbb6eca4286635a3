/* Seeded random cells, written in each format, turned and read back. */
#include "tests/support/patterns.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "common/memory.h"
#include "tests/support/random.h"

static uint64_t seed = 1;

static int64_t below(int64_t limit) { return random_between(&seed, 0, limit - 1); }

static struct rule rule_with(unsigned states) {
  struct buffer name = {0};
  buffer_printf(&name, states == 2 ? "B3/S23" : "345/2/%u", states);
  struct rule rule;
  struct rule_extras extras;
  struct error error;
  assert_true(rule_parse((const char *)name.data, &rule, &extras, &error));
  buffer_free(&name);
  return rule;
}

static unsigned random_states(void) {
  static const unsigned choices[] = {2, 2, 2, 3, 4, 7, 25, 26, 100, 256};
  return choices[below(COUNT_OF(choices))];
}

/* From soup to a few long runs, with the first and last cells live so that nothing is trimmed. */
static struct bitmap random_cells(int64_t width, int64_t height, unsigned states) {
  struct bitmap cells = bitmap_create(width, height, MAX_PLANES);
  int64_t longest_dead = INT64_C(1) << below(14), longest_live = INT64_C(1) << below(11);
  for (int64_t at = 0; at < width * height; at += below(longest_dead + 1)) {
    unsigned state = (unsigned)(1 + below(states - 1));
    for (int64_t left = 1 + below(longest_live); left && at < width * height; left--, at++)
      bitmap_set(&cells, at % width, at / width, state);
  }
  bitmap_set(&cells, 0, 0, 1);
  bitmap_set(&cells, width - 1, height - 1, 1);
  return cells;
}

static struct pattern read_and_free(struct buffer file) {
  struct pattern pattern;
  struct error error;
  if (!pattern_read(file.data, file.size, 0, &pattern, &error)) fail_msg("%s", error.message);
  buffer_free(&file);
  return pattern;
}

/* Frees the pattern. */
static void assert_holds(struct pattern pattern, const struct bitmap *expected) {
  struct bitmap cells = pattern_cells(&pattern);
  assert_int_equal(cells.width, expected->width);
  assert_int_equal(cells.height, expected->height);
  assert_int_equal(memcmp(cells.words, expected->words, bitmap_bytes(expected)), 0);
  uint64_t population = 0;
  unsigned highest = 0;
  for (int64_t i = 0; i < cells.width * cells.height; i++) {
    unsigned state = bitmap_get(expected, i % cells.width, i / cells.width);
    population += state != 0;
    highest = MAX(highest, state);
  }
  assert_int_equal(pattern.population, population);
  assert_int_equal(pattern.highest_state, highest);
  bitmap_free(&cells);
  pattern_free(&pattern);
}

static void assert_short_lines(const char *text) {
  for (size_t size; *text; text += size + 1) {
    size = strcspn(text, "\n");
    assert_in_range(size, 1, 70);
    assert_int_equal(text[size], '\n');
  }
}

static void written_rle_reads_back(void **state) {
  (void)state;
  for (int round = 0; round < 120; round++) {
    struct rule rule = rule_with(random_states());
    bool wide = round % 4 == 0, gzip = round % 3 == 0;
    struct rect area = {below(50), below(50), 1 + below(wide ? 10000 : 300),
                        1 + below(wide ? 6 : 300)};
    struct grid grid = {area.x + area.width + below(9), area.y + area.height + below(9),
                        round % 2 ? EDGES_DEAD : EDGES_TORUS};
    uint64_t generation = (uint64_t)below(1 << 30) << 20;
    struct bitmap cells = random_cells(area.width, area.height, rule.states);
    struct buffer file = write_rle(&cells, 1 + below(99), gzip, &rule, grid, area, generation);
    if (!gzip) assert_short_lines((const char *)file.data);

    struct pattern pattern = read_and_free(file);
    struct error error;
    int64_t x = -1, y = -1;
    assert_true(pattern.has_grid && pattern_place(&pattern, pattern.grid, &x, &y, &error));
    assert_true(pattern.grid.width == grid.width && pattern.grid.height == grid.height);
    assert_true(x == area.x && y == area.y);
    assert_int_equal(pattern.grid.edges, grid.edges);
    assert_int_equal(pattern.generation, generation);
    assert_string_equal(pattern.rule.name, rule.name);
    assert_holds(pattern, &cells);
    bitmap_free(&cells);
  }
}

/* Long enough for several flushes, and for the packer to change its strategy both ways. */
static void a_large_gzipped_world_reads_back(void **state) {
  (void)state;
  struct rule rule = rule_with(2);
  struct grid grid = {2048, 3000, EDGES_TORUS};
  struct bitmap cells = bitmap_create(grid.width, grid.height, MAX_PLANES);
  for (int64_t y = 0; y < grid.height; y++)
    for (size_t i = 0; i < cells.stride; i++)
      bitmap_row(&cells, 0, y)[i] = y / 1000 == 1 ? 0x55555555 : (uint32_t)random_next(&seed);
  assert_holds(read_and_free(write_rle(&cells, 256, true, &rule, grid, grid_rect(grid), 0)),
               &cells);
  bitmap_free(&cells);
}

static struct buffer as_picture(const struct bitmap *cells, const char *start, char live) {
  struct buffer file = {0};
  buffer_printf(&file, "%s\n", start);
  for (int64_t y = 0; y < cells->height; y++) {
    for (int64_t x = 0; x < cells->width; x++)
      buffer_append(&file, bitmap_get(cells, x, y) ? &live : ".", 1);
    buffer_printf(&file, "\n");
  }
  return file;
}

static struct buffer as_life106(const struct bitmap *cells) {
  struct buffer file = {0};
  for (int64_t x = cells->width - 1; x >= 0; x--)
    for (int64_t y = 0; y < cells->height; y++)
      if (bitmap_get(cells, x, y)) buffer_printf(&file, "%" PRId64 " %" PRId64 "\n", x - 99, y - 7);
  return file;
}

static struct buffer as_apgcode(const struct bitmap *cells) {
  struct buffer file = {0};
  buffer_printf(&file, "xs1_");
  for (int64_t top = 0; top < cells->height; top += 5) {
    for (int64_t x = 0; x < cells->width; x++) {
      unsigned column = 0;
      for (int64_t y = top; y < MIN(top + 5, cells->height); y++)
        column |= bitmap_get(cells, x, y) << (y - top);
      buffer_append(&file, &"0123456789abcdefghijklmnopqrstuv"[column], 1);
    }
    buffer_printf(&file, "z");
  }
  return file;
}

/* Appends a square's nodes and returns its number. NOLINTNEXTLINE(misc-no-recursion) */
static unsigned add_node(struct buffer *file, unsigned *count, const struct bitmap *cells,
                         int64_t x, int64_t y, int level) {
  if (x >= cells->width || y >= cells->height) return 0;
  if (!level) return bitmap_get(cells, x, y);
  unsigned parts[4];
  for (int64_t i = 0; i < 4; i++)
    parts[i] = add_node(file, count, cells, x + (i % 2 << (level - 1)), y + (i / 2 << (level - 1)),
                        level - 1);
  buffer_printf(file, "%d %u %u %u %u\n", level, parts[0], parts[1], parts[2], parts[3]);
  return ++*count;
}

static struct buffer as_macrocell(const struct bitmap *cells) {
  struct buffer file = {0};
  buffer_printf(&file, "[M2]\n");
  add_node(&file, &(unsigned){0}, cells, 0, 0, 10);
  return file;
}

static void other_formats_read_back(void **state) {
  (void)state;
  for (int round = 0; round < 16; round++) {
    struct bitmap cells = random_cells(1 + below(300), 1 + below(300), 2);
    assert_holds(read_and_free(as_picture(&cells, "!", 'O')), &cells);
    assert_holds(read_and_free(as_picture(&cells, "#Life 1.05\n#P -77 -5", '*')), &cells);
    assert_holds(read_and_free(as_life106(&cells)), &cells);
    assert_holds(read_and_free(as_apgcode(&cells)), &cells);
    bitmap_free(&cells);
    cells = random_cells(1 + below(300), 1 + below(300), random_states());
    assert_holds(read_and_free(as_macrocell(&cells)), &cells);
    bitmap_free(&cells);
  }
}

/* Frees `cells`. Mirrors left to right, or turns clockwise. */
static struct bitmap moved(struct bitmap cells, bool turn) {
  struct bitmap result = turn ? bitmap_create(cells.height, cells.width, MAX_PLANES)
                              : bitmap_create(cells.width, cells.height, MAX_PLANES);
  for (int64_t y = 0; y < cells.height; y++)
    for (int64_t x = 0; x < cells.width; x++)
      bitmap_set(&result, result.width - 1 - (turn ? y : x), turn ? x : y,
                 bitmap_get(&cells, x, y));
  bitmap_free(&cells);
  return result;
}

static void transforms_match_moving_each_cell(void **state) {
  (void)state;
  for (unsigned round = 0; round < 16; round++) {
    struct rule rule = rule_with(random_states());
    struct grid grid = {1 + below(400), 1 + below(400), EDGES_TORUS};
    struct bitmap cells = random_cells(grid.width, grid.height, rule.states);
    struct pattern pattern =
        read_and_free(write_rle(&cells, 64, false, &rule, grid, grid_rect(grid), 0));
    pattern_transform(&pattern, round & 4, round % 4);
    if (round & 4) cells = moved(cells, false);
    for (unsigned turn = 0; turn < round % 4; turn++) cells = moved(cells, true);
    assert_true(pattern.width == cells.width && pattern.height == cells.height);
    assert_holds(pattern, &cells);
    bitmap_free(&cells);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(written_rle_reads_back),
                                     cmocka_unit_test(a_large_gzipped_world_reads_back),
                                     cmocka_unit_test(other_formats_read_back),
                                     cmocka_unit_test(transforms_match_moving_each_cell)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
