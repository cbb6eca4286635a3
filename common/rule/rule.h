/* Rules: every spelling in, Golly's canonical one out. Plain values; any thread. */
#ifndef GLIDERCAST_RULE_H
#define GLIDERCAST_RULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "common/grid.h"

#define RULE_NAME_MAX 256
#define RULE_MAX_RANGE 500
#define RULE_MAX_STATES 256
#define RULE_MAX_SPANS 64

/* Neighbour counts, as ascending spans with gaps between them. */
struct count_set {
  unsigned size;
  struct count_span {
    uint32_t low, high;
  } spans[RULE_MAX_SPANS];
};

enum rule_shape { SHAPE_SQUARE, SHAPE_DIAMOND, SHAPE_CIRCLE };

/* Holds no pointers. Two rules are the same if their names are. */
struct rule {
  char name[RULE_NAME_MAX]; /* canonical, without a grid suffix; parses back to this rule */
  unsigned states;          /* 2 to 256 */
  unsigned range;           /* how many cells an influence travels in a generation */
  bool larger_than_life;
  /* Range 1: whether the centre is state 1 next, by the parity of the generation being left and
   * the neighbourhood (NW = 256, centre = 16, SE = 1). The halves differ only for B0. */
  uint8_t table[2][512];
  /* Larger than Life. The counts include the centre, however the rule was spelled. A birth on 0 is
   * literal, so an empty region does not always stay empty. */
  enum rule_shape shape;
  struct count_set birth, survival;
};

/* What a rule's text says besides the rule. */
struct rule_extras {
  bool has_grid; /* a :T or :P suffix */
  struct grid grid;
  unsigned marked_states; /* 7 for <rule>History, 26 for <rule>Super, otherwise 0 */
};

/* Reads any spelling in docs/rules.md. On failure `error` quotes the text and names the cause. */
bool rule_parse(const char *text, struct rule *rule, struct rule_extras *extras,
                struct error *error);

/* Whether Golly runs this rule on a grid of this size; if not, `error` gives the size it needs. */
bool rule_fits(const struct rule *rule, struct grid grid, struct error *error);

static inline unsigned rule_planes(const struct rule *rule) {
  return 32 - (unsigned)__builtin_clz(rule->states - 1);
}

/* Whether an empty region stays empty. */
static inline bool rule_keeps_empty(const struct rule *rule) {
  return !rule->birth.size || rule->birth.spans[0].low > 0;
}

/* Larger than Life: how far the neighbourhood extends along a row or column that lies `offset`
 * cells from the centre, for offsets from -range to range. */
int rule_reach(const struct rule *rule, int offset);

/* Larger than Life: how many cells the neighbourhood holds, the centre included. */
uint32_t rule_area(const struct rule *rule);

struct named_rule {
  const char *name, *rule, *description;
  double density; /* of a soup that shows the rule well */
};

extern const struct named_rule named_rules[];
extern const size_t named_rule_count;

#endif
