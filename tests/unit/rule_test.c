/* Spellings, canonical names and refusals. tests/system/rules.test.js checks meanings with Golly.
 */
#include "common/rule/rule.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "common/memory.h"

#define LIFE_MAP \
  "MAPARYXfhZofugWaH7oaIDogBZofuhogOiAaIDogIAAgAAWaH7oaIDogGiA6ICAAIAAaIDogIAAgACAAIAAAAAAAA"
#define BUGS "R5,C0,M1,S34..58,B34..45,NM"

static struct rule_extras extras;

static struct rule parse(const char *text) {
  struct rule rule;
  struct error error;
  if (!rule_parse(text, &rule, &extras, &error)) fail_msg("%s", error.message);
  return rule;
}

static void spellings_reach_the_canonical_name(void **state) {
  (void)state;
  static const char *const groups[][12] = {
      {"B3/S23", "b3s23", "S23/B3", "23/3", "B3/23", "s32b33", " B3 / S23 ", "B3_S23", "LIFE",
       "Conway\xe2\x80\x99s Game of Life", "B3aceijknqry/S2-3"},
      {"B2/S", "/2", "B2", "b2s", "seeds"},
      {"B/S", "/", "bs"},
      {"B3678/S34678", "Day & Night", "DayAndNight", "day-night", "day and night"},
      {"B13/S012V", "012/13v", "b13s012v"},
      {"B2/S34H", "b2s34h", "34/2H"},
      {"B2-a/S12", "B2nkiec_S21", "b2-as12", "B2CEIKN/S12", "Just Friends"},
      {"B4aceikny/S", "B4-qjrtwz/S"},
      {"B3-anqr/S2ikn", "B3ceijky/S2-ace"},
      {"B3/S", "B2-aceikn3/S"},
      {"345/2/4", "B2/S345/4", "B2/S345/C4", "B2/S345/G4", "g4b2s345", "S345/B2/4", "b2s345g4",
       "G4/B2/S345", "StarWars"},
      {"/2/3", "B2/S/C3", "g3b2s", "Brian's Brain", "briansbrain"},
      {"12/34/256V", "B34/S12/C256V", "g256b34s12v"},
      {"2-a/2ac/4", "B2ca/S2-a/C4", "g4b2acs2-a"},
      {"23/3/2", "B3/S23/C2"},
      {LIFE_MAP, LIFE_MAP "=="},
      {LIFE_MAP "/3", LIFE_MAP "==/3", LIFE_MAP "/C3"},
      {"MAPARYX/4", "mapARYX/4=="},
      {"MAPARYXfg/4", "MAPARYXfg==/4"},
      {"W110", "w110"},
      {BUGS, "r5, c2, m1, s34..58, b34..45, nm", "R5,C1,M1,S34..58,B34..45", "R5,C2,S33-57,B34-45",
       "R5,C0,S40-57,33-39,B34-44,45,NM", "5,34,45,34,58", "r5b34t45s34t58", "Bosco's Rule"},
      {"R2,C4,M1,S6..9,B7..8,NM", "g4r2b7t8s6t9"},
      {"R2,C3,M0,S0..20,B0..20,NC"},
      {"R2,C2,S2,4-6,B3,7-8,NN", "R2,C0,S6,2,4-5,B7,8,3,NN"},
      {"R3,C9,S2-3,B", "r3,c9,s2,3,b"},
      {"R2,C0,M1,S0..0,B3..3,NM", "R2,C2,S,B3"},
  };
  for (size_t i = 0; i < COUNT_OF(groups); i++) {
    struct rule canonical = parse(groups[i][0]);
    for (const char *const *text = groups[i]; *text; text++) {
      struct rule rule = parse(*text);
      assert_string_equal(rule.name, groups[i][0]);
      assert_int_equal(rule.states, canonical.states);
      assert_memory_equal(rule.table, canonical.table, sizeof rule.table);
      assert_memory_equal(rule.survival.spans, canonical.survival.spans,
                          rule.survival.size * sizeof(struct count_span));
    }
  }
}

static void different_notations_give_one_table(void **state) {
  (void)state;
  struct rule life = parse("B3/S23");
  for (unsigned cells = 0; cells < 512; cells++) {
    int total = __builtin_popcount(cells);
    assert_int_equal(life.table[0][cells], total == 3 || (total == 4 && cells & 16));
  }
  const char *same[] = {LIFE_MAP, "23/3/2", "B0123478/S01234678"};
  for (size_t i = 0; i < COUNT_OF(same); i++) {
    struct rule rule = parse(same[i]);
    assert_memory_equal(rule.table, life.table, sizeof life.table);
  }
}

static void b0_alternates_between_two_rules(void **state) {
  (void)state;
  struct rule rule = parse("B0124-k/S1c25");
  struct rule even = parse("B34k5678/S01-c34678"), odd = parse("B367c/S4-k678");
  assert_memory_equal(rule.table[0], even.table[0], 512);
  assert_memory_equal(rule.table[1], odd.table[0], 512);
}

static void suffixes_give_grids_and_marked_states(void **state) {
  (void)state;
  static const struct {
    const char *text;
    struct grid grid;
    unsigned marked_states;
  } cases[] = {
      {"B3/S23:T30,20", {30, 20, EDGES_TORUS}, 0},
      {"life : p7", {7, 7, EDGES_DEAD}, 0},
      {"B3/S23:T10+0,8", {10, 8, EDGES_TORUS}, 0},
      {"B3/S23:T0,0", {0}, 0},
      {BUGS ":P41,0", {41, 10, EDGES_DEAD}, 0},
      {"LifeHistory:T31,20", {31, 20, EDGES_TORUS}, 7},
      {"B2-a/S12History", {0}, 7},
      {"highlifesuper", {0}, 26},
      {"MAPASuper", {0}, 0},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    struct rule rule = parse(cases[i].text);
    assert_null(strchr(rule.name, ':'));
    assert_int_equal(extras.has_grid, cases[i].grid.width > 0);
    assert_int_equal(extras.grid.width, cases[i].grid.width);
    assert_int_equal(extras.grid.height, cases[i].grid.height);
    assert_int_equal(extras.grid.edges, cases[i].grid.edges);
    assert_int_equal(extras.marked_states, cases[i].marked_states);
  }
}

static void refusals_quote_the_rule_and_name_the_cause(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"", "empty"},
      {"WireWorld", "rule tables"},
      {"Banks-I", "rule tables"},
      {"HPPMargolus_emulated:T20,20", "rule tables"},
      {"23", "unknown rule"},
      {"B3/S23:K40*,20", "Klein bottle"},
      {"LifeHistory:C40,20", "cross-surface"},
      {"B3/S23:s30", "sphere"},
      {"B3/S23:T30+5,20", "shifted"},
      {"B3/S23:T30,20-1", "shifted"},
      {"B3/S23:T0,68", "half-infinite"},
      {"B3/S23:T99999999999999999999,1", "at most 2097152"},
      {"B3/S23:30,20", ":Tw,h"},
      {"B9/S23", "exceeds the 8"},
      {"B2/S5V", "exceeds the 4"},
      {"B7/S2H", "exceeds the 6"},
      {"B2a/S34H", "combined with H"},
      {"B3V/S2", "come last"},
      {"B1a/S", "no arrangement \"a\""},
      {"B3/B2", "twice"},
      {"1/2/3/4", "too many"},
      {"23/3/257", "2 to 256"},
      {"B3/S23/", "2 to 256"},
      {"23/03/3", "B0"},
      {"MAPgRYXfg/4", "B0"},
      {"MAPARYXfgA", "86 base64"},
      {"StarWarsHistory", "two-state"},
      {"W31", "even"},
      {"R501,C0,M1,S1..2,B1..2,NM", "1 to 500"},
      {"R1,C257,M1,S1..2,B1..2,NM", "at most 256"},
      {"R1,C0,M2,S1..2,B1..2,NM", "0 or 1"},
      {"R2,C0,M0,S0..21,B1..2,NC", "exceeds the 20"},
      {"R5,C0,M1,S58..34,B34..45,NM", "backwards"},
      {"R5,C0,M1,S3,5,B4,NM", "one span"},
      {"R2,C2,S2-3,B3,N+", "NM (square)"},
      {"R2,C2,S2-3", "needs S and B"},
      {"5,34,45,34", "five numbers"},
      {"r5b34t45s34", "five numbers"},
      {"B3/S23Investigator", "Investigator rules are not"},
      {"B3/S23|B36/S23", "alternating"},
      {"B45/S34L", "triangular"},
      {"B2/S12LE", "triangular"},
      {"B2o/S2m34H", "isotropic hexagonal"},
      {"M0,8,4,3,2,5,9,7,1,6,10,11,12,13,14,15", "Margolus"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    struct rule rule;
    struct error error;
    if (rule_parse(cases[i][0], &rule, &extras, &error)) fail_msg("accepted %s", cases[i][0]);
    if (!strstr(error.message, cases[i][0]) || !strstr(error.message, cases[i][1]))
      fail_msg("no \"%s\" in: %s", cases[i][1], error.message);
  }
}

static void named_rules_are_canonical(void **state) {
  (void)state;
  for (size_t i = 0; i < named_rule_count; i++) {
    struct rule by_name = parse(named_rules[i].name);
    assert_string_equal(by_name.name, named_rules[i].rule);
  }
}

static void long_ranges_need_room(void **state) {
  (void)state;
  struct rule bugs = parse(BUGS), life = parse("Life");
  struct error error;
  assert_true(rule_fits(&life, (struct grid){1, 1, EDGES_TORUS}, &error));
  assert_true(rule_fits(&bugs, (struct grid){10, 10, EDGES_TORUS}, &error));
  assert_false(rule_fits(&bugs, (struct grid){100, 9, EDGES_DEAD}, &error));
  assert_non_null(strstr(error.message, "10x10"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(spellings_reach_the_canonical_name),
      cmocka_unit_test(different_notations_give_one_table),
      cmocka_unit_test(b0_alternates_between_two_rules),
      cmocka_unit_test(suffixes_give_grids_and_marked_states),
      cmocka_unit_test(refusals_quote_the_rule_and_name_the_cause),
      cmocka_unit_test(named_rules_are_canonical),
      cmocka_unit_test(long_ranges_need_room),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
