#include "common/rule/circuit.h"

#include <string.h>

const uint8_t gate_inputs[3] = {GATE_A, GATE_B, GATE_C};

unsigned circuit_neighbourhood(unsigned bit) {
  bit = bit * 149 % 512;
  return (bit ^ bit >> 4) * 333 % 512;
}

void circuit_start(struct circuit *circuit) {
  memset(circuit->values, 0, CIRCUIT_FIRST_GATE * sizeof(struct truth));
  memset(circuit->gates, 0, CIRCUIT_FIRST_GATE * sizeof(struct gate));
  circuit->size = CIRCUIT_FIRST_GATE;
  circuit->output = 0;
  for (unsigned bit = 0; bit < 512; bit++)
    for (unsigned row = 0; row < 3; row++) {
      unsigned cells = circuit_neighbourhood(bit) >> 3 * (2 - row) & 7;
      unsigned sum = (unsigned)__builtin_popcount(cells);
      const uint64_t fields[ROW_FIELDS] = {cells >> 2, cells >> 1 & 1, cells & 1, sum & 1,
                                           sum >> 1};
      for (unsigned field = 0; field < ROW_FIELDS; field++)
        circuit->values[CIRCUIT_INPUT(row, field)].words[bit / 64] |= fields[field] << bit % 64;
    }
}

void circuit_copy(struct circuit *to, const struct circuit *from) {
  to->size = from->size;
  to->output = from->output;
  memcpy(to->gates, from->gates, from->size * sizeof(struct gate));
  memcpy(to->values, from->values, from->size * sizeof(struct truth));
}

uint8_t gate_cofactor(uint8_t function, unsigned input, bool value) {
  unsigned distance = 1U << input, high = gate_inputs[input];
  unsigned half = value ? (function & high) >> distance : function & ~high;
  return (uint8_t)(half | half << distance);
}

static bool is_constant(uint8_t function) { return function == 0 || function == 0xff; }

bool gate_is_chain(uint8_t function, unsigned *outer) {
  for (*outer = 0; *outer < 3; ++*outer) {
    uint8_t low = gate_cofactor(function, *outer, false),
            high = gate_cofactor(function, *outer, true);
    if (low == high) continue;
    if (is_constant(low) || is_constant(high) || is_constant(low ^ high)) return true;
  }
  return false;
}

static struct truth evaluate(struct gate gate, const struct truth *values) {
  /* As an exclusive-or of products. The constant term is always absent. */
  unsigned terms = gate.function;
  for (unsigned i = 0; i < 3; i++) terms ^= (terms << (1U << i)) & gate_inputs[i];
  uint64_t term[8];
  for (unsigned i = 1; i < 8; i++) term[i] = -(uint64_t)(terms >> i & 1);
  struct truth result;
  for (unsigned w = 0; w < TRUTH_WORDS; w++) {
    uint64_t a = values[gate.inputs[0]].words[w], b = values[gate.inputs[1]].words[w];
    uint64_t with_c = term[4] ^ (a & term[5]) ^ (b & (term[6] ^ (a & term[7])));
    result.words[w] = (a & term[1]) ^ (b & (term[2] ^ (a & term[3]))) ^
                      (values[gate.inputs[2]].words[w] & with_c);
  }
  return result;
}

literal circuit_add(struct circuit *circuit, uint8_t function, literal a, literal b, literal c) {
  const literal literals[3] = {a, b, c};
  struct gate gate = {.function = function};
  for (unsigned i = 0; i < 3; i++) {
    uint8_t low = gate_cofactor(gate.function, i, literals[i] & 1);
    uint8_t high = literals[i] < 2 ? low : gate_cofactor(gate.function, i, !(literals[i] & 1));
    gate.function = (uint8_t)((low & ~gate_inputs[i]) | (high & gate_inputs[i]));
  }
  unsigned inverted = gate.function & 1;
  if (inverted) gate.function = (uint8_t)~gate.function;
  if (!gate.function) return inverted;
  for (unsigned i = 0; i < 3; i++) {
    if (gate.function == gate_inputs[i]) return (literals[i] & ~1U) | inverted;
    if (gate_cofactor(gate.function, i, false) != gate.function)
      gate.inputs[i] = (uint8_t)(literals[i] / 2);
  }
  circuit->gates[circuit->size] = gate;
  circuit->values[circuit->size] = evaluate(gate, circuit->values);
  return 2 * circuit->size++ | inverted;
}

literal circuit_add_mapped(struct circuit *circuit, struct gate gate, const literal *map) {
  return circuit_add(circuit, gate.function, map[gate.inputs[0]], map[gate.inputs[1]],
                     map[gate.inputs[2]]);
}

void circuit_mark_used(const struct circuit *circuit, unsigned stop, bool used[CIRCUIT_MAX_NODES]) {
  memset(used, 0, CIRCUIT_MAX_NODES);
  used[circuit->output / 2] = true;
  for (unsigned node = circuit->size; node-- > CIRCUIT_FIRST_GATE;)
    if (used[node] && node != stop)
      for (unsigned i = 0; i < 3; i++) used[circuit->gates[node].inputs[i]] = true;
}

void circuit_sweep(struct circuit *circuit) {
  bool used[CIRCUIT_MAX_NODES];
  circuit_mark_used(circuit, 0, used);
  uint8_t moved[CIRCUIT_MAX_NODES] = {0};
  unsigned size = 0;
  for (unsigned node = 0; node < circuit->size; node++) {
    if (node >= CIRCUIT_FIRST_GATE && !used[node]) continue;
    struct gate gate = circuit->gates[node];
    for (unsigned i = 0; i < 3; i++) gate.inputs[i] = moved[gate.inputs[i]];
    circuit->gates[size] = gate;
    circuit->values[size] = circuit->values[node];
    moved[node] = (uint8_t)size++;
  }
  circuit->size = size;
  circuit->output = 2U * moved[circuit->output / 2] | (circuit->output & 1);
}

struct truth circuit_influence(const struct circuit *circuit, unsigned node,
                               bool fed[CIRCUIT_MAX_NODES]) {
  struct truth values[CIRCUIT_MAX_NODES];
  memcpy(values, circuit->values, circuit->size * sizeof(struct truth));
  for (unsigned w = 0; w < TRUTH_WORDS; w++) values[node].words[w] ^= UINT64_MAX;
  memset(fed, 0, CIRCUIT_MAX_NODES);
  fed[node] = true;
  for (unsigned later = node + 1; later < circuit->size; later++) {
    struct gate gate = circuit->gates[later];
    fed[later] = fed[gate.inputs[0]] || fed[gate.inputs[1]] || fed[gate.inputs[2]];
    if (fed[later]) values[later] = evaluate(gate, values);
  }
  fed[node] = false;
  struct truth changed = values[circuit->output / 2];
  for (unsigned w = 0; w < TRUTH_WORDS; w++)
    changed.words[w] ^= circuit->values[circuit->output / 2].words[w];
  return changed;
}
