#include "server/gpu/shape.h"

#include <stdlib.h>
#include <string.h>

#include "common/assets.h"
#include "common/memory.h"
#include "common/rule/rule_glsl.h"
#include "server/gpu/field.h"

/* Loads and stores are slow on llvmpipe and its registers spill into a quick cache, so it gains
 * from depth. One row at a time is best for as long as the loop fits in the processor's cache of
 * decoded instructions; past that, more rows spill less. Compile time grows with the code, hence
 * the limits on that. */
static const struct shape software_shapes[] = {{8, 12, 1, 16},  {8, 16, 1, 16}, {8, 16, 4, 16},
                                               {16, 16, 4, 16}, {8, 8, 2, 16},  {8, 4, 2, 16}};
#define SOFTWARE_FIRST_OPERATIONS 24000
#define SOFTWARE_MOST_OPERATIONS 52000

/* A GPU thread has 255 registers at best, and memory stops being the limit at a depth of five. */
static const struct shape hardware_shapes[] = {{4, 8, 2, 64},  {8, 8, 2, 64}, {8, 8, 2, 128},
                                               {4, 16, 2, 64}, {8, 6, 2, 64}, {16, 4, 2, 64},
                                               {4, 4, 2, 128}, {4, 2, 2, 128}};
#define HARDWARE_REGISTERS 176

struct shape shape_single(const struct gpu *gpu, const struct rule *rule) {
  bool wide = gpu->display.info.software && rule->states == 2 && !rule->larger_than_life;
  return (struct shape){wide ? 8 : 4, 1, 1, gpu->group_size};
}

/* Transposed, because shaders/step.comp hands the rule columns where it expects rows. */
static void append_rule(const struct rule *rule, bool software, struct buffer *out) {
  struct rule turned = *rule;
  for (unsigned cells = 0; cells < 512; cells++) {
    unsigned mirrored = 0;
    for (unsigned bit = 0; bit < 9; bit++)
      mirrored |= (cells >> bit & 1) << (bit % 3 * 3 + bit / 3);
    for (int parity = 0; parity < 2; parity++)
      turned.table[parity][mirrored] = rule->table[parity][cells];
  }
  (software ? rule_glsl : rule_glsl_for_gpu)(&turned, out);
}

/* Roughly, the operations on each word in each generation. */
static size_t rule_operations(const struct rule *rule) {
  struct buffer glsl = {0};
  append_rule(rule, true, &glsl);
  const char *circuit = (const char *)glsl.data;
  for (const char *next; (next = strstr(circuit + 1, "uint rule_lives("));) circuit = next;
  size_t operations = 12 * (size_t)rule_planes(rule);
  for (; *circuit; circuit++) operations += strchr("&|^", *circuit) != NULL;
  buffer_free(&glsl);
  return operations;
}

/* A halo is cut from one word, so it cannot go round a narrower torus more than once. */
static bool is_narrow(struct grid grid) { return grid.edges == EDGES_TORUS && grid.width < 32; }

size_t shape_candidates(bool software, const struct rule *rule, struct grid grid,
                        struct shape candidates[MAX_CANDIDATES]) {
  if (rule->larger_than_life || is_narrow(grid)) return 0;
  const struct shape *shapes = software ? software_shapes : hardware_shapes;
  size_t shape_count = software ? COUNT_OF(software_shapes) : COUNT_OF(hardware_shapes);
  size_t operations = software ? rule_operations(rule) : 0, count = 0;
  for (size_t i = 0; i < shape_count; i++) {
    size_t stages = (size_t)(shapes[i].words + 1) * shapes[i].depth;
    bool fits = software ? stages * shapes[i].rows * operations <=
                               (count ? SOFTWARE_MOST_OPERATIONS : SOFTWARE_FIRST_OPERATIONS)
                         : stages * (1 + rule_planes(rule)) <= HARDWARE_REGISTERS;
    if (shapes[i].rows == 1 && rule->states > 2) continue;
    /* On llvmpipe the shallow ones are only for rules too large for the first. */
    if (fits && !(software && count && shapes[i].depth < candidates[0].depth))
      candidates[count++] = shapes[i];
  }
  return count;
}

/* Below this range, counting a diamond afresh is quicker; with more states, it compiles sooner. */
static bool follows_diagonals(const struct rule *rule) {
  return rule->shape == SHAPE_DIAMOND && rule->range > 10 && rule->states == 2;
}

/* llvmpipe silently ends an invocation's loops after 65,535 turns in all. */
int64_t shape_tallest_column(const struct rule *rule) {
  if (!rule->larger_than_life || rule->shape == SHAPE_SQUARE || follows_diagonals(rule))
    return 2048;
  /* For each row, shaders/step_range.comp crosses range + 1 pairs of rows, five words a turn. */
  int64_t turns = 1;
  for (int offset = 0; offset <= (int)rule->range; offset++)
    turns += 3 + 2 * divide_up(rule_reach(rule, offset) / 32 * 2 + 1, 5);
  return MIN(2048, 65000 / turns);
}

static bool is_ragged(struct grid grid) {
  return grid.edges == EDGES_TORUS && grid.width % (INT64_C(32) * WIDEST_COLUMN_WORDS) != 0;
}

unsigned shape_grid_class(struct grid grid) {
  return 4 * grid.edges + 2 * is_ragged(grid) + is_narrow(grid);
}

struct program shape_compile(struct shape shape, const struct rule *rule, struct grid grid,
                             struct error *error) {
  bool software = shape.group_size == SOFTWARE_GROUP_SIZE;
  struct buffer prelude = {0};
  buffer_printf(&prelude,
                "#define WORDS %u\n#define DEPTH %u\n#define ROWS %u\n"
                "#define DEAD_EDGES %d\n#define RAGGED %d\n",
                shape.words, shape.depth, shape.rows, grid.edges == EDGES_DEAD, is_ragged(grid));
  append_rule(rule, software, &prelude);
  const char *common = "columns.glsl", *kernel = "step.comp";
  if (rule->larger_than_life) {
    buffer_printf(&prelude, "#define DIAGONALS %d\n%s", follows_diagonals(rule),
                  asset_find("shaders/columns.glsl")->data);
    common = "range.glsl";
    kernel = follows_diagonals(rule) ? "step_diamond.comp" : "step_range.comp";
  }
  struct program program = program_compile(rule_planes(rule), shape.group_size,
                                           (const char *)prelude.data, common, kernel, error);
  buffer_free(&prelude);
  return program;
}
