/* The shapes that a stepping kernel can take, and which of them suit a device and a rule. */
#ifndef GLIDERCAST_SHAPE_H
#define GLIDERCAST_SHAPE_H

#include "common/rule/rule.h"
#include "server/gpu/gl.h"

#define MAX_DEPTH 16
#define MAX_CANDIDATES 8

struct shape {
  unsigned words; /* across a column: 4, 8 or 16 */
  unsigned depth; /* generations in a pass */
  unsigned rows;  /* taken in each turn of the kernel's loop */
  unsigned group_size;
};

/* Compiles quickly, and steps one generation. */
struct shape shape_single(const struct gpu *gpu, const struct rule *rule);

/* The deep shapes worth timing, the quickest to compile first; that one is also narrow, which suits
 * a world that is mostly asleep. There may be none. */
size_t shape_candidates(bool software, const struct rule *rule, struct grid grid,
                        struct shape candidates[MAX_CANDIDATES]);

/* The most rows that one invocation may be given. */
int64_t shape_tallest_column(const struct rule *rule);

/* Any thread with a context. */
struct program shape_compile(struct shape shape, const struct rule *rule, struct grid grid,
                             struct error *error);

/* A kernel compiled for one grid serves all of its class. */
unsigned shape_grid_class(struct grid grid);

#endif
