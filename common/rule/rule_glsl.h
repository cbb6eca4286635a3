/* Compiles a rule to GLSL ES 3.00 that works on 32 cells at a time. */
#ifndef GLIDERCAST_RULE_GLSL_H
#define GLIDERCAST_RULE_GLSL_H

#include "common/buffer.h"
#include "common/rule/rule.h"

/* Appends RULE_STATES, RULE_PLANES, shaders/rule.glsl (which documents the
 * interface) and this rule's circuit. `out->data` is then a C string. */
void rule_glsl(const struct rule *rule, struct buffer *out);

#endif
