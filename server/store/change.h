/* A resolved command: all that is needed to repeat it exactly, on any device. Plain values. */
#ifndef GLIDERCAST_CHANGE_H
#define GLIDERCAST_CHANGE_H

#include "common/pattern/pattern.h"
#include "common/soup.h"
#include "server/store/codec.h"

/* The largest integer that JavaScript holds exactly. */
#define MAX_INTEGER ((INT64_C(1) << 53) - 1)
#define SLOWEST_SPEED 0.1

/* Names one state of a world. Positions only ever increase, even through a rewind. */
struct position {
  uint64_t revision, generation;
};

static inline int position_compare(struct position a, struct position b) {
  if (a.revision != b.revision) return a.revision < b.revision ? -1 : 1;
  return (a.generation > b.generation) - (a.generation < b.generation);
}

/* What goes with the cells, and so comes back with them in a rewind. */
struct shape {
  struct grid grid;
  struct rule rule;
  bool size_chosen; /* by a person, so that no pattern file grows it */
  struct soup soup; /* the latest reseed's, which automatic ones imitate */
};

/* What a rewind leaves alone. */
struct controls {
  double speed; /* generations a second, or 0 for as fast as possible */
  bool paused, auto_reseed;
  uint32_t origin; /* a digest of the world options that began this world */
};

/* The values up to OP_RECOVER are stored. */
enum op {
  OP_START,
  OP_LOAD,
  OP_RESEED,
  OP_CONFIG,
  OP_STEP,
  OP_CLEAR,
  OP_PASTE,
  OP_DRAW,
  OP_FILL,
  OP_REWIND,
  OP_RESTORE,
  OP_RECOVER, /* stands for a revision whose record is gone, but which has a checkpoint */
  OP_CANCEL,
  OP_SAVE,
  OP_DELETE,
};

const char *op_name(enum op op);

/* Whether the op's cells owe nothing to earlier ones. */
static inline bool op_is_fresh(enum op op) { return op <= OP_RESEED; }

struct change {
  enum op op;
  struct position start;  /* of the revision that it begins */
  uint64_t ended;         /* the generation at which the revision before ended */
  struct position source; /* a rewind's target */
  struct shape shape;     /* afterwards */
  struct controls controls;

  /* In this order: `area` is cleared, or seeded; then the stamp is written. Grid coordinates, which
   * wrap on a torus. */
  bool clears, seeds, erases;
  struct rect area;
  struct soup soup;
  int64_t x, y;         /* of the stamp's origin */
  struct rect live;     /* from there: the bounds of its cells */
  const uint8_t *stamp; /* borrowed; see stamp.h */
  size_t stamp_size;
  const struct pattern *pattern; /* the stamp before it was packed, if that is still at hand */
};

void position_code(struct codec *codec, struct position *position);
void shape_code(struct codec *codec, struct shape *shape);
void controls_code(struct codec *codec, struct controls *controls);
/* Takes the rest of the record. The stamp that it reads points into that. */
void change_code(struct codec *codec, struct change *change);

#endif
