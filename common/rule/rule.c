#include "common/rule/rule.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

const struct named_rule named_rules[] = {
    {"Life", "B3/S23", "Conway's original", 0.5},
    {"HighLife", "B36/S23", "Life with a small replicator", 0.5},
};
const size_t named_rule_count = COUNT_OF(named_rules);

bool rule_parse(const char *text, struct rule *rule, struct rule_extras *extras,
                struct error *error) {
  *rule = (struct rule){.states = 2, .range = 1};
  *extras = (struct rule_extras){0};
  unsigned counts[2] = {0}, list = 1;
  const char *at = text;
  for (; *at && *at != ':'; at++) {
    int c = tolower((unsigned char)*at);
    if (c == 'b' || c == '/')
      list = 0;
    else if (c == 's')
      list = 1;
    else if (c >= '0' && c <= '8')
      counts[list] |= 1U << (c - '0');
    else
      return fail(error, "unknown rule \"%s\"", text);
  }
  if (*at) {
    char *end;
    extras->has_grid = true;
    int kind = tolower((unsigned char)at[1]);
    if (kind != 't' && kind != 'p') return fail(error, "unsupported grid in \"%s\"", text);
    extras->grid.edges = kind == 't' ? EDGES_TORUS : EDGES_DEAD;
    extras->grid.width = strtol(at + 2, &end, 10);
    extras->grid.height = *end ? strtol(end + 1, NULL, 10) : extras->grid.width;
  }
  char *name = rule->name;
  for (list = 0; list < 2; list++) {
    name = stpcpy(name, list ? "/S" : "B");
    for (int n = 0; n <= 8; n++)
      if (counts[list] >> n & 1) *name++ = (char)('0' + n);
  }
  for (unsigned i = 0; i < 512; i++)
    rule->table[0][i] = rule->table[1][i] = counts[i >> 4 & 1] >> __builtin_popcount(i & ~16U) & 1;
  return true;
}

bool rule_fits(const struct rule *rule, struct grid grid, struct error *error) {
  int64_t side = 2 * (int64_t)rule->range;
  if (!rule->larger_than_life || (grid.width >= side && grid.height >= side)) return true;
  return fail(error, "%s needs a world of at least %ux%u", rule->name, 2 * rule->range,
              2 * rule->range);
}
