/* Finds a small circuit for a rule's table. Any thread; takes some tens of milliseconds. */
#ifndef GLIDERCAST_SYNTHESIS_H
#define GLIDERCAST_SYNTHESIS_H

#include "common/rule/circuit.h"

/* The same table always gives the same circuit, so that drivers' shader caches recognise it.
 * With `chains_only`, gates are limited to what gate_is_chain() accepts. */
void synthesize(const uint8_t table[512], bool chains_only, struct circuit *best);

#endif
