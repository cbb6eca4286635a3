/* Limits, damaged gzip, and placing a pattern without losing a cell. */
#include "tests/support/patterns.h"

#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/memory.h"
#include "common/pattern/gzip.h"
#include "common/pattern/rle_writer.h"

#define CHUNK_BYTES ((size_t)8192)
#define MEBIBYTE ((size_t)1 << 20)

static struct error error;

static struct pattern read_text(const char *text) {
  struct pattern pattern;
  if (!pattern_read((const uint8_t *)text, strlen(text), 0, &pattern, &error))
    fail_msg("%s", error.message);
  return pattern;
}

static void assert_says(const char *cause) {
  if (!strstr(error.message, cause)) fail_msg("\"%s\" lacks \"%s\"", error.message, cause);
}

static uint64_t population(struct buffer file, size_t max_bytes) {
  struct pattern pattern;
  if (!pattern_read(file.data, file.size, max_bytes, &pattern, &error))
    fail_msg("%s", error.message);
  uint64_t count = pattern.population;
  pattern_free(&pattern);
  return count;
}

static void assert_refused(struct buffer file, size_t max_bytes, const char *cause) {
  struct pattern pattern;
  assert_false(pattern_read(file.data, file.size, max_bytes, &pattern, &error));
  assert_says(cause);
}

static struct buffer repeat(const char *start, const char *piece, int times) {
  struct buffer file = {0};
  buffer_printf(&file, "%s", start);
  for (int i = 0; i < times; i++) buffer_printf(&file, "%s", piece);
  return file;
}

/* Frees `text`. */
static struct buffer zip(struct buffer text) {
  struct buffer packed = {0};
  struct gzip_packer *packer = gzip_packer_create();
  gzip_pack(packer, text.data, text.size, true, &packed);
  gzip_packer_destroy(packer);
  buffer_free(&text);
  return packed;
}

/* A full square of side 2^level. */
static struct buffer solid_macrocell(int level) {
  struct buffer file = repeat("[M2]\n", "********$", 8);
  for (int i = 1; i + 3 <= level; i++) buffer_printf(&file, "\n%d %d %d %d %d", i + 3, i, i, i, i);
  return file;
}

static long peak_mebibytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

static void bombs_are_refused_before_the_memory_is_spent(void **state) {
  (void)state;
  struct buffer member = zip(repeat("", "                ", 1 << 16)), members = {0};
  for (int i = 0; i < 300; i++) buffer_append(&members, member.data, member.size);
  buffer_free(&member);
  struct buffer bombs[] = {members, repeat("", "2000000o255$", 99), solid_macrocell(20),
                           solid_macrocell(40), solid_macrocell(400)};
  long before = peak_mebibytes();
  for (size_t i = 0; i < COUNT_OF(bombs); i++) {
    assert_refused(bombs[i], 256 * MEBIBYTE, "too large");
    buffer_free(&bombs[i]);
  }
  assert_in_range(peak_mebibytes() - before, 0, 128);
}

static void each_limit_is_exact(void **state) {
  (void)state;
  const struct {
    struct buffer file;
    size_t bytes;
    uint64_t population;
  } files[] = {
      {repeat("", "o256$", 3), 3 * CHUNK_BYTES, 3},
      {repeat("A256$", "D", 1), 6 * CHUNK_BYTES, 2},
      {repeat("", "o256$", 3000), 3000 * CHUNK_BYTES, 3000}, /* counted, then drawn */
      {solid_macrocell(10), 16 * CHUNK_BYTES, 1 << 20},
      {zip(repeat("o$", "$", 999998)), 1000000, 1}, /* measured, then unzipped */
  };
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    struct buffer file = files[i].file;
    assert_int_equal(population(file, files[i].bytes), files[i].population);
    assert_refused(file, files[i].bytes - 1, "over the limit");
    buffer_free(&file);
  }
  struct buffer nodes = repeat("[M2]\n", "$\n", 1000);
  assert_refused(nodes, CHUNK_BYTES, "its nodes need over the limit");
  buffer_free(&nodes);
}

static void a_small_pattern_in_a_vast_macrocell_is_read(void **state) {
  (void)state;
  struct buffer file = repeat("[M2]\n*$\n", "", 0);
  for (int level = 4; level < 200; level++) buffer_printf(&file, "%d %d 0 0 0\n", level, level - 3);
  buffer_printf(&file, "200 0 0 0 197\n");
  struct pattern pattern = read_text((const char *)file.data);
  assert_true(pattern.population == 1 && pattern.x == 0 && pattern.y == 1);
  pattern_free(&pattern);
  buffer_free(&file);
}

static void gzip_is_whole_or_refused(void **state) {
  (void)state;
  struct buffer file = zip(repeat("", "bo$2bo$3o$", 2)), second = zip(repeat("", "2o!", 1));
  for (size_t size = 2; size < file.size; size++)
    assert_refused((struct buffer){.data = file.data, .size = size}, 0, "truncated");
  buffer_append(&file, second.data, second.size);
  buffer_printf(&file, "\n");
  assert_int_equal(population(file, 0), 12);
  file.data[file.size - 6] ^= 1;
  assert_refused(file, 0, "damaged");
  buffer_free(&file);
  buffer_free(&second);
}

static void patterns_are_placed_or_refused_with_the_size_needed(void **state) {
  (void)state;
  static const struct {
    const char *text;
    int64_t width, height, x, y; /* the grid, and where the first live cell goes */
    const char *needs;
  } cases[] = {
      {"3o$o!", 10, 9, 4, 3, NULL},
      {"3o$o!", 3, 2, 0, 0, NULL},
      {"3o$o!", 2, 9, .needs = "needs 3x2"},
      {"x = 6, y = 6\no!", 10, 10, 2, 2, NULL},
      {"x = 600, y = 600\no!", 10, 10, 5, 5, NULL},
      {"x = 2, y = 2, rule = B3/S23:P10,10\n4o!", 10, 10, 4, 4, NULL},
      {"x = 2, y = 2, rule = B3/S23:P10,10\n8o!", 10, 10, 1, 4, NULL},
      {"x = 0, y = 0, rule = B3/S23:P10,10\n4o!", 10, 10, 0, 0, NULL},
      {"x = 0, y = 0, rule = B3/S23:P10,10\n4o!", 20, 20, 8, 10, NULL},
      {"x = 0, y = 0, rule = B3/S23:T10,10\n11o!", 10, 10, .needs = "needs 11x1"},
      {"#MCell 4.00\n#BOARD 10x9\n#L 3A$A", 10, 9, 4, 4, NULL},
      {"#CXRLE Pos=-5,4\no!", 10, 9, 0, 8, NULL},
      {"#CXRLE Pos=-5,4\no!", 9, 9, .needs = "needs 10x9"},
      {"#CXRLE Pos=-5,4\no!", 10, 8, .needs = "needs 10x9"},
      {"#CXRLE Pos=-900,0\n900bo!", 1, 1, 0, 0, NULL},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    struct pattern pattern = read_text(cases[i].text);
    struct grid grid = {cases[i].width, cases[i].height, EDGES_DEAD};
    struct grid grown = pattern_grow_grid(&pattern, grid);
    int64_t x, y;
    assert_int_equal(pattern_place(&pattern, grid, &x, &y, &error), !cases[i].needs);
    if (cases[i].needs) {
      assert_says(cases[i].needs);
      assert_true(pattern_place(&pattern, grown, &x, &y, &error));
    } else {
      assert_int_equal(x + pattern.live.x, cases[i].x);
      assert_int_equal(y + pattern.live.y, cases[i].y);
      assert_true(grown.width == grid.width && grown.height == grid.height);
    }
    pattern_free(&pattern);
  }
}

static void a_pattern_without_a_rule_is_checked_against_the_one_it_meets(void **state) {
  (void)state;
  struct pattern pattern = read_text("A$C!"), three = read_text("x = 0, y = 0, rule = /2/3\n!"),
                 four = read_text("x = 0, y = 0, rule = /2/4\n!");
  assert_true(pattern_suits_rule(&pattern, &four.rule, &error));
  assert_false(pattern_suits_rule(&pattern, &three.rule, &error));
  assert_says("state 3");
  pattern_free(&pattern);
  pattern_free(&three);
  pattern_free(&four);
}

static void a_failed_write_is_reported(void **state) {
  (void)state;
  struct pattern empty = read_text("x = 0, y = 0\n!");
  int fd = open("/dev/full", O_WRONLY);
  struct rle_writer *writer =
      rle_writer_begin(fd, false, &empty.rule, (struct grid){9, 9, EDGES_DEAD}, empty.live, 0);
  assert_false(rle_writer_finish(writer, &error));
  assert_says("No space left");
  close(fd);
  pattern_free(&empty);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bombs_are_refused_before_the_memory_is_spent),
      cmocka_unit_test(each_limit_is_exact),
      cmocka_unit_test(a_small_pattern_in_a_vast_macrocell_is_read),
      cmocka_unit_test(gzip_is_whole_or_refused),
      cmocka_unit_test(patterns_are_placed_or_refused_with_the_size_needed),
      cmocka_unit_test(a_pattern_without_a_rule_is_checked_against_the_one_it_meets),
      cmocka_unit_test(a_failed_write_is_reported)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
