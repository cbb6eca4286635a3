/* Every file in tests/fixtures/patterns gives the values in expected.tsv. */
#include "tests/support/patterns.h"

#include <fcntl.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "common/memory.h"

enum { FILE_NAME, OUTCOME, RULE, WIDTH, HEIGHT, POPULATION, BODY, NOTE, COLUMNS };

static const char *const causes[][2] = {
    {"torus-shifted.rle", "shifted"},
    {"klein-bottle.rle", "Klein bottle"},
    {"bad-garbage.rle", "line 1: this is a web page"},
    {"bad-negative-size.rle", "line 1: expected a size"},
    {"bad-absurd-size.rle", "line 1: expected a size"},
    {"bad-unknown-rule.rle", "NoSuchRule"},
    {"bad-truncated.rle.gz", "truncated"},
    {"lifehistory-boundary.rle", "line 2: boundary cells"},
};

static struct buffer read_fixture(const char *name) {
  char path[256];
  snprintf(path, sizeof path, "tests/fixtures/patterns/%s", name);
  return read_and_close(open(path, O_RDONLY));
}

static void check_cause(const char *name, const char *message) {
  for (size_t i = 0; i < COUNT_OF(causes); i++)
    if (!strcmp(causes[i][0], name) && strcasestr(message, causes[i][1])) return;
  fail_msg("%s was refused with: %s", name, message);
}

static void check_note(const struct pattern *pattern, const char *note) {
  const char *generation = strstr(note, "generation "), *place = strstr(note, "live cells at ");
  assert_int_equal(pattern->generation,
                   generation ? strtoull(strchr(generation, ' '), NULL, 10) : 0);
  if (!place) return;
  struct grid grid = pattern->has_grid ? pattern->grid : (struct grid){100, 100, EDGES_TORUS};
  struct error error;
  int64_t x, y;
  assert_true(pattern_place(pattern, grid, &x, &y, &error));
  char found[64];
  snprintf(found, sizeof found, "live cells at %" PRId64 ",%" PRId64,
           x + pattern->live.x - grid.width / 2, y + pattern->live.y - grid.height / 2);
  assert_string_equal(found, place);
}

static void check_values(const struct pattern *pattern, char **row) {
  struct buffer rule = {0};
  buffer_printf(&rule, "%s", pattern->rule.name);
  if (pattern->has_grid)
    buffer_printf(&rule, ":%c%" PRId64 ",%" PRId64, pattern->grid.edges == EDGES_TORUS ? 'T' : 'P',
                  pattern->grid.width, pattern->grid.height);
  char *body = pattern_body(pattern);
  assert_string_equal((char *)rule.data, row[RULE]);
  assert_string_equal(body, row[BODY]);
  assert_int_equal(pattern->live.width, strtol(row[WIDTH], NULL, 10));
  assert_int_equal(pattern->live.height, strtol(row[HEIGHT], NULL, 10));
  assert_int_equal(pattern->population, strtol(row[POPULATION], NULL, 10));
  check_note(pattern, row[NOTE]);
  free(body);
  buffer_free(&rule);
}

static void every_case_gives_its_expected_value(void **state) {
  (void)state;
  struct buffer table = read_fixture("expected.tsv");
  char *rest = strchr((char *)table.data, '\n') + 1;
  size_t cases = 0;
  for (char *line; (line = strsep(&rest, "\n")) && *line; cases++) {
    char *row[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++) row[i] = strsep(&line, "\t");
    struct buffer file = read_fixture(row[FILE_NAME]);
    struct pattern pattern;
    struct error error;
    bool read = pattern_read(file.data, file.size, 0, &pattern, &error);
    if (!read) check_cause(row[FILE_NAME], error.message);
    assert_string_equal(read ? "ok" : "refuse", row[OUTCOME]);
    if (read) check_values(&pattern, row);
    pattern_free(&pattern);
    buffer_free(&file);
  }
  assert_int_equal(cases, 39);
  buffer_free(&table);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_case_gives_its_expected_value)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
