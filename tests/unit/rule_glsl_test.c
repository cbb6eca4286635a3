/* Runs the text of generated circuits on all 512 neighbourhoods, and compares with the tables. */
#include "common/rule/rule_glsl.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "common/memory.h"
#include "common/rule/notation.h"
#include "tests/support/random.h"

struct machine {
  const char *at;
  unsigned cells, gate_count;
  bool gates[256];
};

static bool read_field(struct machine *machine, unsigned row) {
  int sum = __builtin_popcount(row);
  if (scan_word(&machine->at, "west")) return row & 4;
  if (scan_word(&machine->at, "centre")) return row & 2;
  if (scan_word(&machine->at, "east")) return row & 1;
  if (scan_word(&machine->at, "sum0")) return sum & 1;
  assert_true(scan_word(&machine->at, "sum1"));
  return sum & 2;
}

static bool evaluate(struct machine *machine) {
  const char **at = &machine->at;
  uint32_t gate = 0;
  if (scan_word(at, "0u")) return false;
  if (scan_word(at, "~")) return !evaluate(machine);
  if (scan_word(at, "above.")) return read_field(machine, machine->cells >> 6);
  if (scan_word(at, "here.")) return read_field(machine, machine->cells >> 3 & 7);
  if (scan_word(at, "below.")) return read_field(machine, machine->cells & 7);
  if (scan_word(at, "g") && scan_number(at, &gate)) return machine->gates[gate];
  assert_true(scan_word(at, "("));
  bool left = evaluate(machine);
  char operation = (*at)[1];
  *at += 3;
  bool right = evaluate(machine);
  assert_true(scan_word(at, ")"));
  return operation == '&' ? left && right : operation == '|' ? left || right : left != right;
}

/* Returns how many gates the circuit has. */
static unsigned check(const char *text, void (*compile)(const struct rule *, struct buffer *)) {
  struct rule rule;
  struct rule_extras extras;
  struct error error;
  if (!rule_parse(text, &rule, &extras, &error)) fail_msg("%s", error.message);
  struct buffer glsl = {0};
  compile(&rule, &glsl);
  const char *body = strstr((const char *)glsl.data, "Row below, uint odd) {\n  uint");
  if (!body) body = strstr((const char *)glsl.data, "rule_inverted(below, odd);");
  assert_non_null(body);
  bool alternates = strstr(body, "return lives ^ odd;");

  struct machine machine;
  for (unsigned input = 0; input < 1024; input++) {
    unsigned odd = input / 512, cells = input % 512, inverted = odd && alternates;
    machine = (struct machine){.at = body, .cells = cells ^ 511 * inverted};
    while ((machine.at = strstr(machine.at, " = "))) {
      machine.at += 3;
      machine.gates[machine.gate_count++] = evaluate(&machine);
    }
    if ((machine.gates[machine.gate_count - 1] ^ inverted) != rule.table[odd][cells])
      fail_msg("%s is wrong for neighbourhood %03o, parity %u", text, cells, odd);
  }
  buffer_free(&glsl);
  return machine.gate_count - 1; /* the last line only names the result */
}

static void life_gets_the_smallest_known_circuits(void **state) {
  (void)state;
  assert_in_range(check("B3/S23", rule_glsl), 1, 7);
  assert_in_range(check("B3/S23", rule_glsl_for_gpu), 1, 6);
}

static void unusual_tables_compile(void **state) {
  (void)state;
  const char *rules[] = {"B/S",       "B/S012345678", "B12345678/S012345678", "B0/S", "B0123/S8",
                         "B2/S34H",   "B013/S2V",     "B0124-k/S1c25",        "W30",  "Replicator",
                         "Snowflakes"};
  for (size_t i = 0; i < COUNT_OF(rules); i++) {
    check(rules[i], rule_glsl);
    check(rules[i], rule_glsl_for_gpu);
  }
}

static void random_lists_stay_near_life(void **state) {
  (void)state;
  uint64_t random = 1;
  for (int round = 0; round < 16; round++) {
    char text[32], *end = text;
    for (int i = 0; i < 18; i++) {
      if (i % 9 == 0) *end++ = i ? 's' : 'b';
      if (random_between(&random, 0, 1)) *end++ = (char)('0' + i % 9);
    }
    *end = '\0';
    assert_in_range(check(text, round % 2 ? rule_glsl : rule_glsl_for_gpu), 1, 13);
  }
}

static void random_maps_compile(void **state) {
  (void)state;
  static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  static const int lengths[] = {86, 22, 6};
  uint64_t random = 2;
  for (int round = 0; round < 12; round++) {
    char text[90] = "MAP";
    for (int i = 0; i < lengths[round % 3]; i++)
      text[3 + i] = base64[random_between(&random, 0, 63)];
    assert_in_range(check(text, round % 2 ? rule_glsl : rule_glsl_for_gpu), 1, 120);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(life_gets_the_smallest_known_circuits),
      cmocka_unit_test(unusual_tables_compile),
      cmocka_unit_test(random_lists_stay_near_life),
      cmocka_unit_test(random_maps_compile),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
