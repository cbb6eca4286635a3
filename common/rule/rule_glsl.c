#include "common/rule/rule_glsl.h"

#include <pthread.h>
#include <string.h>

#include "common/assets.h"
#include "common/memory.h"
#include "common/rule/synthesis.h"

static void print_node(struct buffer *out, unsigned node) {
  static const char *const rows[] = {"above", "here", "below"};
  static const char *const fields[] = {"west", "centre", "east", "sum0", "sum1"};
  if (node >= CIRCUIT_FIRST_GATE)
    buffer_printf(out, "g%u", node - CIRCUIT_FIRST_GATE);
  else if (node)
    buffer_printf(out, "%s.%s", rows[(node - 1) / ROW_FIELDS], fields[(node - 1) % ROW_FIELDS]);
  else
    buffer_printf(out, "0u");
}

/* Prints a function that is false when its inputs are. It inverts only inside `a & ~b`, which
 * every device has as one instruction. */
static void print_function(struct buffer *out, const uint8_t inputs[3], uint8_t function) {
  unsigned x;
  for (x = 0; x < 3; x++)
    if (function == gate_inputs[x]) {
      print_node(out, inputs[x]);
      return;
    }
  if (!gate_is_chain(function, &x)) x = 0;
  uint8_t low = gate_cofactor(function, x, false), high = gate_cofactor(function, x, true);
  uint8_t left = gate_inputs[x], right = low;
  const char *operation = " ^ ";
  if (high == 0xff) {
    operation = " | ";
  } else if (!high) {
    operation = " & ~";
    left = low;
    right = gate_inputs[x];
  } else if (!low) {
    operation = high & 1 ? " & ~" : " & ";
    right = high & 1 ? (uint8_t)~high : high;
  } else {
    left = function ^ low;
  }
  buffer_printf(out, "(");
  print_function(out, inputs, left);
  buffer_printf(out, "%s", operation);
  print_function(out, inputs, right);
  buffer_printf(out, ")");
}

/* Several kernels and every viewer ask for the same rule. */
static void print_circuit(struct buffer *out, const uint8_t table[512], bool chains_only) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static struct remembered {
    uint8_t table[512];
    bool chains_only;
    struct circuit circuit;
  } recent[4];
  static size_t oldest;

  pthread_mutex_lock(&lock);
  struct remembered *found = NULL;
  for (size_t i = 0; i < COUNT_OF(recent); i++)
    if (recent[i].circuit.size && recent[i].chains_only == chains_only &&
        memcmp(recent[i].table, table, 512) == 0)
      found = &recent[i];
  if (!found) {
    found = &recent[oldest++ % COUNT_OF(recent)];
    memcpy(found->table, table, 512);
    found->chains_only = chains_only;
    synthesize(table, chains_only, &found->circuit);
  }
  const struct circuit *circuit = &found->circuit;
  for (unsigned node = CIRCUIT_FIRST_GATE; node < circuit->size; node++) {
    buffer_printf(out, "  uint ");
    print_node(out, node);
    buffer_printf(out, " = ");
    print_function(out, circuit->gates[node].inputs, circuit->gates[node].function);
    buffer_printf(out, ";\n");
  }
  buffer_printf(out, "  uint lives = %s", circuit->output & 1 ? "~" : "");
  print_node(out, circuit->output / 2);
  buffer_printf(out, ";\n");
  pthread_mutex_unlock(&lock);
}

/* Where the tables differ, the odd one is the even one with live and dead exchanged. */
static void print_lives(struct buffer *out, const struct rule *rule, bool chains_only) {
  bool alternates = memcmp(rule->table[0], rule->table[1], 512) != 0;
  buffer_printf(out, "uint rule_lives(Row above, Row here, Row below, uint odd) {\n");
  if (alternates)
    buffer_printf(out,
                  "  above = rule_inverted(above, odd);\n  here = rule_inverted(here, odd);\n"
                  "  below = rule_inverted(below, odd);\n");
  print_circuit(out, rule->table[0], chains_only);
  buffer_printf(out, "  return lives%s;\n}\n", alternates ? " ^ odd" : "");
}

static unsigned count_bits(const struct rule *rule) {
  return 32 - (unsigned)__builtin_clz(rule_area(rule));
}

static void print_at_least(struct buffer *out, uint32_t least, unsigned bits) {
  if (!least || least >> bits) {
    buffer_printf(out, least ? "0u" : "~0u");
    return;
  }
  unsigned lowest = (unsigned)__builtin_ctz(least);
  for (unsigned bit = bits - 1; bit > lowest; bit--)
    buffer_printf(out, "(count[%u] %c ", bit, least >> bit & 1 ? '&' : '|');
  buffer_printf(out, "count[%u]", lowest);
  for (unsigned bit = bits - 1; bit > lowest; bit--) buffer_printf(out, ")");
}

/* A count is in the set if it has passed an odd number of the spans' ends. */
static void print_set(struct buffer *out, const char *name, const struct count_set *set,
                      unsigned bits) {
  buffer_printf(out, "  uint %s = 0u;\n", name);
  for (unsigned i = 0; i < 2 * set->size; i++) {
    buffer_printf(out, "  %s ^= ", name);
    print_at_least(out, i % 2 ? set->spans[i / 2].high + 1 : set->spans[i / 2].low, bits);
    buffer_printf(out, ";\n");
  }
}

static void print_counts_live(struct buffer *out, const struct rule *rule) {
  buffer_printf(out, "uint rule_counts_live(uint live, uint count[RULE_COUNT_BITS]) {\n");
  print_set(out, "born", &rule->birth, count_bits(rule));
  print_set(out, "survives", &rule->survival, count_bits(rule));
  buffer_printf(out, "  return (born & ~live) | (survives & live);\n}\n");
}

static void print_rule(const struct rule *rule, bool chains_only, struct buffer *out) {
  static const char *const shapes[] = {"SQUARE", "DIAMOND", "CIRCLE"};
  buffer_printf(out, "#define RULE_STATES %u\n#define RULE_PLANES %u\n", rule->states,
                rule_planes(rule));
  if (rule->larger_than_life)
    buffer_printf(out,
                  "#define RULE_LARGER_THAN_LIFE\n#define RULE_%s\n#define RULE_RANGE %u\n"
                  "#define RULE_COUNT_BITS %u\n",
                  shapes[rule->shape], rule->range, count_bits(rule));
  buffer_printf(out, "%s", asset_find("shaders/rule.glsl")->data);
  if (rule->larger_than_life)
    print_counts_live(out, rule);
  else
    print_lives(out, rule, chains_only);
}

void rule_glsl(const struct rule *rule, struct buffer *out) { print_rule(rule, true, out); }

void rule_glsl_for_gpu(const struct rule *rule, struct buffer *out) {
  print_rule(rule, false, out);
}
