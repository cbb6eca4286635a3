/* The inside of a command, for the parts of world/ that carry it out. */
#ifndef GLIDERCAST_COMMAND_FIELDS_H
#define GLIDERCAST_COMMAND_FIELDS_H

#include "server/store/named.h"
#include "server/world/command.h"

#define MAX_DRAWN_CELLS 65536

/* Those before FIELD_SPEED decide what world a start begins. */
enum field {
  FIELD_WIDTH,
  FIELD_HEIGHT,
  FIELD_RULE,
  FIELD_EDGES,
  FIELD_SEED,
  FIELD_DENSITY,
  FIELD_STYLE,
  FIELD_MIRROR,
  FIELD_PATTERN,
  FIELD_SPEED,
  FIELD_PAUSED,
  FIELD_AUTO_RESEED,
  FIELD_GENERATIONS,
  FIELD_GENERATION,
  FIELD_REVISION,
  FIELD_X,
  FIELD_Y,
  FIELD_FLIP,
  FIELD_TURNS,
  FIELD_MODE,
  FIELD_CELLS,
  FIELD_STATE,
  FIELD_NAME,
  FIELD_COUNT
};

enum paste_mode { PASTE_OR, PASTE_COPY };

struct point {
  int64_t x, y;
};

struct command {
  enum op op;
  uint32_t given; /* a bit for each field */
  int64_t
      values[FIELD_COUNT]; /* integers, flags, the index of a word, a density as soups have it */
  double speed;
  struct rule rule;
  struct rule_extras extras;
  struct pattern pattern;
  struct buffer stamp; /* the pattern, packed */
  struct point *cells;
  size_t cell_count;
  char name[NAME_MAX_BYTES + 1];
  uint32_t origin; /* of a start: a digest of its world options, or 0 if there are none */
};

static inline bool command_has(const struct command *command, enum field field) {
  return command->given >> field & 1;
}

static inline int64_t command_value(const struct command *command, enum field field,
                                    int64_t otherwise) {
  return command_has(command, field) ? command->values[field] : otherwise;
}

#endif
