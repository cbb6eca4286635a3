/* Any text is either refused with a message, or gives a rule whose name gives that rule again. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "common/rule/rule.h"
#include "common/rule/rule_glsl.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_counts(const struct count_set *set, const struct count_set *again,
                         uint32_t area) {
  for (unsigned i = 0; i < set->size; i++) {
    assert(set->spans[i].low <= set->spans[i].high && set->spans[i].high <= area);
    assert(i == 0 || set->spans[i].low > set->spans[i - 1].high + 1);
  }
  /* An empty survival list is written as a count of 0, which no live cell has. */
  if (!set->size && again->size == 1 && again->spans[0].high == 0) return;
  assert(set->size == again->size);
  assert(memcmp(set->spans, again->spans, set->size * sizeof *set->spans) == 0);
}

static void check_rule(const struct rule *rule) {
  struct rule again;
  struct rule_extras extras;
  struct error error;
  if (!rule_parse(rule->name, &again, &extras, &error)) abort();
  assert(!extras.has_grid && !extras.marked_states);
  assert(strcmp(again.name, rule->name) == 0);
  assert(again.states == rule->states && again.range == rule->range && again.shape == rule->shape);
  assert(memcmp(again.table, rule->table, sizeof again.table) == 0);
  assert(rule->states >= 2 && rule->states <= RULE_MAX_STATES);
  assert(!rule->table[0][0] && !rule->table[1][0]);
  if (!rule->larger_than_life) return;
  check_counts(&rule->birth, &again.birth, rule_area(rule));
  check_counts(&rule->survival, &again.survival, rule_area(rule));
  /* Only these compile quickly enough to fuzz; rule_glsl_test.c covers the search for circuits. */
  struct buffer glsl = {0};
  rule_glsl(rule, &glsl);
  buffer_free(&glsl);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  char *text = strndup((const char *)bytes, size);
  struct rule rule;
  struct rule_extras extras;
  struct error error = {""};
  if (rule_parse(text, &rule, &extras, &error)) {
    check_rule(&rule);
    assert(!extras.has_grid ||
           (!rect_is_empty(grid_rect(extras.grid)) && rule_fits(&rule, extras.grid, &error)));
  } else {
    assert(strstr(error.message, "\": "));
  }
  free(text);
  return 0;
}
