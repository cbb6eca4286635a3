/* A goal that no single gate meets is split on some node x, as `rest ^ (x & part)`: `rest` only has
 * to be right where x is false, and `part` then corrects it where x is true. Each split is one
 * gate and leaves two goals with more freedom, until one gate over existing nodes meets them. */
#include "common/rule/solver.h"

#include <limits.h>
#include <sys/param.h>

/* The search for one gate tries every triple, so it looks at only so many nodes. */
#define MAX_CANDIDATES 40

/* The nodes that a gate may read, in random order, as they are in up to 64 of a goal's
 * neighbourhoods. Nearly every wrong guess already fails on this sample. */
struct sample {
  uint64_t where[2];
  unsigned count;
  uint8_t nodes[CIRCUIT_MAX_NODES];
  uint64_t values[CIRCUIT_MAX_NODES];
};

struct solver solver_create(uint32_t inputs, bool chains_only) {
  struct solver solver = {.inputs = inputs};
  for (unsigned arity = 0; arity <= 3; arity++)
    for (unsigned table = 0; table < 256; table++) {
      uint8_t function = (uint8_t)table;
      unsigned reads = 0, outer;
      for (unsigned i = 0; i < 3; i++) reads += gate_cofactor(function, i, false) != function;
      if (reads == arity && (!chains_only || gate_is_chain(function, &outer)))
        solver.functions[solver.function_count++] = function;
    }
  return solver;
}

unsigned solver_random(struct solver *solver, unsigned bound) {
  solver->random = solver->random * 6364136223846793005U + 1442695040888963407U;
  return (unsigned)((solver->random >> 32) * bound >> 32);
}

static void take_sample(struct solver *solver, const struct circuit *circuit,
                        const struct goal *goal, struct sample *sample) {
  unsigned bits[64], taken = 0, first_word = solver_random(solver, TRUTH_WORDS);
  for (unsigned side = 0; side < 2; side++) {
    sample->where[side] = 0;
    for (unsigned i = 0; i < TRUTH_WORDS; i++) {
      unsigned w = (first_word + i) % TRUTH_WORDS;
      for (uint64_t left = goal->where[side].words[w]; left && taken < 32 * (side + 1);
           left &= left - 1) {
        sample->where[side] |= UINT64_C(1) << taken;
        bits[taken++] = 64 * w + (unsigned)__builtin_ctzll(left);
      }
    }
  }
  sample->count = 0;
  for (unsigned node = 1; node < circuit->size; node++) {
    if (node < CIRCUIT_FIRST_GATE && !(solver->inputs >> node & 1)) continue;
    uint64_t value = 0;
    for (unsigned i = taken; i-- > 0;)
      value = value << 1 | (circuit->values[node].words[bits[i] / 64] >> bits[i] % 64 & 1);
    unsigned last = sample->count++, place = solver_random(solver, sample->count);
    sample->nodes[last] = sample->nodes[place];
    sample->values[last] = sample->values[place];
    sample->nodes[place] = (uint8_t)node;
    sample->values[place] = value;
  }
  solver->work += sample->count * taken / 2 + 200;
}

/* Adds the simplest gate on these nodes that meets the whole goal, if there is one. */
static bool try_gate(struct solver *solver, struct circuit *circuit, const struct goal *goal,
                     const unsigned nodes[3], literal *answer) {
  unsigned needed[2] = {0, 0};
  for (unsigned w = 0; w < TRUTH_WORDS; w++) {
    for (unsigned entry = 0; entry < 8; entry++) {
      uint64_t here = UINT64_MAX;
      for (unsigned i = 0; i < 3; i++)
        here &= circuit->values[nodes[i]].words[w] ^ ((uint64_t)(entry >> i & 1) - 1);
      for (unsigned side = 0; side < 2; side++)
        needed[side] |= (unsigned)((here & goal->where[side].words[w]) != 0) << entry;
    }
    solver->work += 20;
    if (needed[0] & needed[1]) return false;
  }
  for (unsigned i = 0; i < solver->function_count; i++)
    if ((solver->functions[i] & (needed[0] | needed[1])) == needed[1]) {
      *answer =
          circuit_add(circuit, solver->functions[i], 2 * nodes[0], 2 * nodes[1], 2 * nodes[2]);
      return true;
    }
  solver->work += 50;
  return false;
}

/* Whether `value` or its complement is the goal throughout `part` of the sample. */
static bool separates(const struct sample *sample, uint64_t value, uint64_t part) {
  uint64_t wrong = (value ^ sample->where[1]) & part;
  return wrong == 0 || wrong == part;
}

static bool find_node(struct solver *solver, struct circuit *circuit, const struct goal *goal,
                      const struct sample *sample, literal *answer) {
  for (unsigned i = 0; i < sample->count; i++)
    if (separates(sample, sample->values[i], sample->where[0] | sample->where[1]) &&
        try_gate(solver, circuit, goal, (unsigned[]){sample->nodes[i], 0, 0}, answer))
      return true;
  return false;
}

static bool find_gate(struct solver *solver, struct circuit *circuit, const struct goal *goal,
                      const struct sample *sample, literal *answer) {
  uint64_t all = sample->where[0] | sample->where[1];
  unsigned count = MIN(sample->count, MAX_CANDIDATES);
  for (unsigned a = 0; a < count; a++)
    for (unsigned b = 0; b < a; b++) {
      /* Two inputs cut the sample in four. The third must settle each part that is still mixed. */
      uint64_t x = sample->values[a], y = sample->values[b];
      uint64_t parts[4] = {x & y, x & ~y, ~x & y, ~x & ~y & all}, widest = 0;
      for (unsigned i = 0; i < 4; i++) {
        if (!(parts[i] & sample->where[0]) || !(parts[i] & sample->where[1])) parts[i] = 0;
        widest = MAX(widest, parts[i]);
      }
      solver->work += 6 + b;
      unsigned nodes[3] = {sample->nodes[a], sample->nodes[b], 0};
      if (!widest && try_gate(solver, circuit, goal, nodes, answer)) return true;
      for (unsigned c = 0; c < b; c++) {
        uint64_t z = sample->values[c];
        if (!separates(sample, z, widest)) continue;
        nodes[2] = sample->nodes[c];
        if (separates(sample, z, parts[0]) && separates(sample, z, parts[1]) &&
            separates(sample, z, parts[2]) && separates(sample, z, parts[3]) &&
            try_gate(solver, circuit, goal, nodes, answer))
          return true;
      }
    }
  return false;
}

static unsigned count_both(const struct truth *a, const struct truth *b) {
  unsigned count = 0;
  for (unsigned w = 0; w < TRUTH_WORDS; w++)
    count += (unsigned)__builtin_popcountll(a->words[w] & b->words[w]);
  return count;
}

/* How hard a goal of these sizes looks: least when it is small or nearly all on one side. */
static unsigned difficulty(unsigned off, unsigned on) { return 256 * off * on / (off + on); }

/* A node that cuts the goal into two easier parts, or 0 if none cuts it. */
static literal choose_split(struct solver *solver, const struct circuit *circuit,
                            const struct goal *goal, const struct sample *sample) {
  const struct truth *where = goal->where;
  unsigned all_off = count_both(&where[0], &where[0]), all_on = count_both(&where[1], &where[1]);
  literal best = 0;
  unsigned least = UINT_MAX;
  for (unsigned i = 0; i < sample->count; i++) {
    const struct truth *value = &circuit->values[sample->nodes[i]];
    unsigned off = count_both(value, &where[0]), on = count_both(value, &where[1]);
    if (off + on == 0 || off + on == all_off + all_on) continue;
    unsigned score = difficulty(off, on) + difficulty(all_off - off, all_on - on);
    score *= 100 + solver_random(solver, solver->noise);
    if (score >= least) continue;
    least = score;
    best = 2U * sample->nodes[i] + solver_random(solver, 2);
  }
  solver->work += 25 * sample->count;
  return best;
}

static uint64_t literal_word(const struct circuit *circuit, literal value, unsigned w) {
  return circuit->values[value / 2].words[w] ^ -(uint64_t)(value & 1);
}

bool solver_reach(struct solver *solver, struct circuit *circuit, const struct goal *goal,
                  unsigned limit, bool detour, literal *answer) {
  struct sample sample;
  take_sample(solver, circuit, goal, &sample);
  *answer = sample.where[1] != 0;
  if (!sample.where[0] || !sample.where[1]) return true;
  if (!detour && find_node(solver, circuit, goal, &sample, answer)) return true;
  unsigned end = MIN(circuit->size + limit, CIRCUIT_MAX_NODES);
  if (circuit->size == end) return false;
  if (!detour && find_gate(solver, circuit, goal, &sample, answer)) return true;
  literal x = choose_split(solver, circuit, goal, &sample), rest, part;
  if (circuit->size + 1 == end || !x) return false;

  struct goal next;
  for (unsigned w = 0; w < TRUTH_WORDS; w++)
    for (unsigned side = 0; side < 2; side++)
      next.where[side].words[w] = goal->where[side].words[w] & ~literal_word(circuit, x, w);
  if (!solver_reach(solver, circuit, &next, end - circuit->size - 1, false, &rest)) return false;

  for (unsigned w = 0; w < TRUTH_WORDS; w++) {
    uint64_t inside =
        literal_word(circuit, x, w) & (goal->where[0].words[w] | goal->where[1].words[w]);
    uint64_t wrong = literal_word(circuit, rest, w) ^ goal->where[1].words[w];
    next.where[0].words[w] = inside & ~wrong;
    next.where[1].words[w] = inside & wrong;
  }
  if (!solver_reach(solver, circuit, &next, end - circuit->size - 1, false, &part)) return false;
  *answer = circuit_add(circuit, GATE_A ^ (GATE_B & GATE_C), rest, x, part);
  return true;
}
