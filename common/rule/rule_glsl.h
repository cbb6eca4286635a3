/* Compiles a rule to GLSL ES 3.00 that works on 32 cells at a time.
 *
 * Any thread. The first call for a rule searches for a circuit, for some tens of milliseconds; the
 * last few circuits are remembered. */
#ifndef GLIDERCAST_RULE_GLSL_H
#define GLIDERCAST_RULE_GLSL_H

#include "common/buffer.h"
#include "common/rule/rule.h"

/* Appends RULE_STATES, RULE_PLANES, shaders/rule.glsl (which documents the
 * interface) and this rule's circuit. `out->data` is then a C string. */
void rule_glsl(const struct rule *rule, struct buffer *out);

/* The same function, in fewer instructions for a device on which any logic of three inputs is one
 * instruction, and in more for the others. */
void rule_glsl_for_gpu(const struct rule *rule, struct buffer *out);

#endif
