/* Extends a circuit until one of its nodes has given values, reusing the nodes it already has.
 * The choices are random, from a seed, so repeating a call explores. One thread to a solver. */
#ifndef GLIDERCAST_SOLVER_H
#define GLIDERCAST_SOLVER_H

#include "common/rule/circuit.h"

/* Where a node must be false, and where true. Elsewhere it is free. */
struct goal {
  struct truth where[2];
};

struct solver {
  uint32_t inputs; /* a bit for each input node that gates may read */
  /* The functions that a gate may have, simplest first. */
  uint8_t functions[256];
  unsigned function_count;
  unsigned noise; /* by how many percent a split may be misjudged */
  uint64_t random;
  uint64_t work; /* done so far, in units of roughly a nanosecond */
};

/* With `chains_only`, gates are limited to what gate_is_chain() accepts. */
struct solver solver_create(uint32_t inputs, bool chains_only);

/* Below `bound`. */
unsigned solver_random(struct solver *solver, unsigned bound);

/* Fails if it would need more than `limit` new gates, and may leave unused gates either way.
 * With `detour` it passes over answers of one gate, which shakes a search out of a local minimum.
 */
bool solver_reach(struct solver *solver, struct circuit *circuit, const struct goal *goal,
                  unsigned limit, bool detour, literal *answer);

#endif
