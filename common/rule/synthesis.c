/* Builds a first circuit on top of an adder, then anneals it: again and again one gate, with all
 * that only it uses, is torn out and solved afresh from the rest. Every step is a correct circuit,
 * so the search decides only how small the result is. */
#include "common/rule/synthesis.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/rule/solver.h"

#define WORK_BUDGET 25000000 /* see struct solver */
/* A rule change waits for the search. With so few inputs, twice this saves 2% of the gates. */
#define TOTALISTIC_WORK_BUDGET 12000000
#define DRAFTS 8    /* first circuits to choose from, for each annealing run */
#define PATIENCE 60 /* rewirings per gate without progress that end a run */
#define GATE_COST 8
#define MAX_SETBACK (5 * GATE_COST / 2)
#define MAX_TORN 6          /* a larger tear rarely heals smaller */
#define MAX_DRAFT_GATES 200 /* about twice what a random table takes */
#define LIFE_CHAINS 7U
#define LIFE_GATES 6U
#define SEED 3 /* any is correct; this one reaches the smallest circuits known for Life */

struct search {
  struct solver solver;
  struct goal goal; /* on one neighbourhood from each group that the inputs cannot tell apart */
  struct circuit inputs, current, trial, *best;
};

#define IN(row, field) (1U << CIRCUIT_INPUT(row, field))
#define SUMS(row) (IN(row, ROW_SUM0) | IN(row, ROW_SUM1))
#define TOTALISTIC (SUMS(0) | SUMS(1) | SUMS(2) | IN(1, ROW_CENTRE))

static unsigned input_values(const struct circuit *circuit, uint32_t inputs, unsigned bit) {
  unsigned values = 0;
  for (unsigned node = 1; node < CIRCUIT_FIRST_GATE; node++)
    values |= (unsigned)(circuit->values[node].words[bit / 64] >> bit % 64 & 1) << node;
  return values & inputs;
}

/* Sets the goal, if these inputs are enough to decide it. */
static bool set_goal(struct search *search, const uint8_t table[512], uint32_t inputs) {
  uint8_t *seen = allocate(1U << CIRCUIT_FIRST_GATE, 1);
  bool enough = true;
  search->goal = (struct goal){0};
  for (unsigned bit = 0; bit < 512; bit++) {
    unsigned lives = table[circuit_neighbourhood(bit)];
    uint8_t *outcomes = &seen[input_values(&search->inputs, inputs, bit)];
    if (!*outcomes) search->goal.where[lives].words[bit / 64] |= UINT64_C(1) << bit % 64;
    *outcomes |= 1U << lives;
    if (*outcomes == 3) enough = false;
  }
  free(seen);
  return enough;
}

/* A kernel keeps every field that the circuit reads in registers, so read few: the sums where they
 * are enough, and otherwise the cells that matter, with the sums of rows that matter as a whole. */
static uint32_t choose_inputs(struct search *search, const uint8_t table[512]) {
  if (set_goal(search, table, TOTALISTIC)) return TOTALISTIC;
  uint32_t inputs = 0;
  for (unsigned cell = 0; cell < 9; cell++)
    for (unsigned cells = 0; cells < 512; cells++)
      if (table[cells] != table[cells ^ 256 >> cell]) inputs |= IN(cell / 3, cell % 3);
  for (unsigned row = 0; row < 3; row++)
    if ((inputs >> CIRCUIT_INPUT(row, 0) & 7) == 7) inputs |= SUMS(row);
  set_goal(search, table, inputs);
  return inputs;
}

/* Adds three bits; the carry is made of chains. */
static literal add_bits(struct circuit *circuit, literal a, literal b, literal c, literal *carry) {
  literal either = circuit_add(circuit, GATE_A & (GATE_B | GATE_C), a, b, c);
  *carry = circuit_add(circuit, GATE_A | (GATE_B & GATE_C), either, b, c);
  return circuit_add(circuit, GATE_A ^ GATE_B ^ GATE_C, a, b, c);
}

/* Counts the live cells. What a rule does not need of this is swept away later. */
static void add_adder(struct circuit *circuit, uint32_t inputs) {
  literal bits[2][3], carry, twos_carry;
  for (unsigned row = 0; row < 3; row++) {
    literal fields[ROW_FIELDS];
    for (unsigned field = 0; field < ROW_FIELDS; field++)
      fields[field] = inputs & IN(row, field) ? 2 * CIRCUIT_INPUT(row, field) : 0;
    bits[1][row] = fields[ROW_SUM1];
    bits[0][row] = fields[ROW_SUM0]
                       ? fields[ROW_SUM0]
                       : add_bits(circuit, fields[0], fields[1], fields[2], &bits[1][row]);
  }
  add_bits(circuit, bits[0][0], bits[0][1], bits[0][2], &carry);
  literal twos = add_bits(circuit, bits[1][0], bits[1][1], bits[1][2], &twos_carry);
  circuit_add(circuit, GATE_A ^ GATE_B, twos, carry, 0);
  circuit_add(circuit, GATE_A ^ (GATE_B & GATE_C), twos_carry, twos, carry);
}

/* A rule like Life only asks whether the total is 3 or 4, which takes less than a whole adder.
 * These gates begin the smallest circuits that this search finds for it when run far longer. */
static void add_short_adder(struct circuit *circuit) {
  literal ones[3], twos[3];
  for (unsigned row = 0; row < 3; row++) {
    ones[row] = 2 * CIRCUIT_INPUT(row, ROW_SUM0);
    twos[row] = 2 * CIRCUIT_INPUT(row, ROW_SUM1);
  }
  literal odd = circuit_add(circuit, GATE_A ^ GATE_B ^ GATE_C, ones[0], ones[1], ones[2]);
  literal middle = circuit_add(circuit, GATE_A & (GATE_B | GATE_C), twos[1], odd, ones[1]);
  circuit_add(circuit, GATE_A ^ (GATE_B & GATE_C), middle, ones[0], ones[2]);
  circuit_add(circuit, GATE_A ^ (GATE_B & GATE_C), twos[0], ones[0], ones[2]);
}

/* A gate with an input to spare counts a little less, as it can still absorb a neighbour. */
static unsigned cost(const struct circuit *circuit) {
  unsigned total = 0;
  for (unsigned node = CIRCUIT_FIRST_GATE; node < circuit->size; node++)
    total += memchr(circuit->gates[node].inputs, 0, 3) ? GATE_COST - 1 : GATE_COST;
  return total;
}

/* Makes `trial` from `current` by solving one gate afresh. */
static bool rewire(struct search *search) {
  const struct circuit *current = &search->current;
  struct circuit *trial = &search->trial;
  struct solver *solver = &search->solver;
  unsigned torn = CIRCUIT_FIRST_GATE + solver_random(solver, current->size - CIRCUIT_FIRST_GATE);
  bool fed[CIRCUIT_MAX_NODES], used[CIRCUIT_MAX_NODES];
  struct truth matters = circuit_influence(current, torn, fed);
  circuit_mark_used(current, torn, used);
  struct goal goal;
  for (unsigned w = 0; w < TRUTH_WORDS; w++) {
    matters.words[w] &= search->goal.where[0].words[w] | search->goal.where[1].words[w];
    goal.where[0].words[w] = matters.words[w] & ~current->values[torn].words[w];
    goal.where[1].words[w] = matters.words[w] & current->values[torn].words[w];
  }

  /* Gates that only the torn one used are worth offering too: it may need fewer of them. */
  bool keep_all = solver_random(solver, 2);
  unsigned freed = 1;
  literal map[CIRCUIT_MAX_NODES];
  circuit_copy(trial, &search->inputs);
  for (unsigned node = 0; node < current->size; node++) {
    if (node < CIRCUIT_FIRST_GATE)
      map[node] = 2 * node;
    else if (!used[node] && !keep_all)
      freed++;
    else if (node != torn && !fed[node])
      map[node] = circuit_add_mapped(trial, current->gates[node], map);
  }
  solver->work += 40 * current->size;
  bool detour = solver_random(solver, 5) == 0;
  if (freed > MAX_TORN) return false;
  if (!solver_reach(solver, trial, &goal, freed + detour, detour, &map[torn])) return false;
  for (unsigned node = torn + 1; node < current->size; node++)
    if (fed[node]) map[node] = circuit_add_mapped(trial, current->gates[node], map);
  trial->output = map[current->output / 2] ^ (current->output & 1);
  circuit_sweep(trial);
  return true;
}

static void keep_smaller(struct circuit *kept, const struct circuit *offered) {
  if (!kept->size || cost(offered) < cost(kept)) circuit_copy(kept, offered);
}

static bool has_time(const struct search *search) {
  const struct solver *solver = &search->solver;
  return solver->work < (solver->inputs == TOTALISTIC ? TOTALISTIC_WORK_BUDGET : WORK_BUDGET);
}

/* Sets `current` to the smallest of a few circuits made from nothing. */
static void draft(struct search *search, bool short_adder) {
  struct solver *solver = &search->solver;
  struct circuit *trial = &search->trial;
  search->current.size = 0;
  for (unsigned i = 0; !search->current.size || (i < DRAFTS && has_time(search)); i++) {
    circuit_copy(trial, &search->inputs);
    if (short_adder)
      add_short_adder(trial);
    else
      add_adder(trial, solver->inputs);
    solver->noise = 2U << i % 4;
    if (!solver_reach(solver, trial, &search->goal, MAX_DRAFT_GATES, false, &trial->output))
      continue;
    circuit_sweep(trial);
    keep_smaller(&search->current, trial);
  }
}

static void anneal(struct search *search) {
  struct circuit *current = &search->current, *trial = &search->trial;
  keep_smaller(search->best, current);
  search->solver.noise = 200;
  unsigned least = cost(current), idle = 0;
  while (has_time(search) && idle++ < PATIENCE * (current->size - CIRCUIT_FIRST_GATE)) {
    if (!rewire(search)) continue;
    unsigned offered = cost(trial);
    if (offered > cost(current) &&
        (offered > least + MAX_SETBACK || solver_random(&search->solver, 2)))
      continue;
    circuit_copy(current, trial);
    if (offered >= least) continue;
    least = offered;
    idle = 0;
    keep_smaller(search->best, current);
  }
}

void synthesize(const uint8_t table[512], bool chains_only, struct circuit *best) {
  struct search *search = allocate(1, sizeof *search);
  search->best = best;
  best->size = 0;
  circuit_start(&search->inputs);
  search->solver = solver_create(choose_inputs(search, table), chains_only);
  search->solver.random = SEED;
  for (unsigned run = 0; has_time(search); run++) {
    draft(search, run % 3 == 1 && search->solver.inputs == TOTALISTIC);
    anneal(search);
    /* As small as Life's best: what is left to gain is not worth a longer start. */
    if (best->size - CIRCUIT_FIRST_GATE <= (chains_only ? LIFE_CHAINS : LIFE_GATES)) break;
  }
  free(search);
}
