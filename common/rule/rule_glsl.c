#include "common/rule/rule_glsl.h"

#include "common/assets.h"

void rule_glsl(const struct rule *rule, struct buffer *out) {
  buffer_printf(out, "#define RULE_STATES %u\n#define RULE_PLANES %u\n%s", rule->states,
                rule_planes(rule), asset_find("shaders/rule.glsl")->data);
  buffer_printf(out,
                "uint rule_lives(Row above, Row here, Row below, uint odd) {\n"
                "  uint a = above.sum0 ^ here.sum0, b = above.sum1 ^ here.sum1;\n"
                "  uint t0 = a ^ below.sum0, c = (a & below.sum0) | (above.sum0 & here.sum0);\n"
                "  uint d = b ^ below.sum1, e = (b & below.sum1) | (above.sum1 & here.sum1);\n"
                "  uint t1 = c ^ d, t2 = e ^ (c & d), t3 = e & c & d;\n  return 0u");
  static const unsigned order[] = {0, 1, 3, 7, 15, 47, 111, 239, 495};
  for (unsigned live = 0; live < 2; live++)
    for (unsigned n = 0; n <= 8; n++) {
      if (!rule->table[0][order[n] | live << 4]) continue;
      buffer_printf(out, " | (%shere.centre", live ? "" : "~");
      for (unsigned bit = 0; bit < 4; bit++)
        buffer_printf(out, " & %st%u", (n + live) >> bit & 1 ? "" : "~", bit);
      buffer_printf(out, ")");
    }
  buffer_printf(out, ";\n}\n");
}
