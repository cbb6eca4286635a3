/* The naive stepper that everything fast is checked against: one cell at a time, from the rule's
 * table. For rules of range 1. */
#ifndef GLIDERCAST_TEST_REFERENCE_H
#define GLIDERCAST_TEST_REFERENCE_H

#include "common/bitmap.h"
#include "common/rule/rule.h"

/* Steps `cells`, which is the whole world at `generation`, by `count` generations. */
void reference_step(struct bitmap *cells, const struct rule *rule, enum edges edges,
                    uint64_t generation, uint64_t count);

#endif
