/* Pattern files of every format, through one reader. No shared state; any thread. */
#ifndef GLIDERCAST_PATTERN_H
#define GLIDERCAST_PATTERN_H

#include "common/bitmap.h"
#include "common/error.h"
#include "common/grid.h"
#include "common/rule/rule.h"

#define PATTERN_MAX_FILE_BYTES ((size_t)1 << 30)

static inline double mebibytes(size_t bytes) { return (double)bytes / (1 << 20); }

/* Chunks never overlap and are trimmed to their live cells, so empty space costs nothing. All have
 * just the planes that `highest_state` needs. */
struct pattern_chunk {
  int64_t x, y; /* of its top-left, from the top-left of the pattern's box */
  struct bitmap cells;
};

struct pattern {
  /* The box: what the file declares, grown to hold its cells. */
  int64_t width, height;
  /* RLE and plaintext count from a corner, and may say how far (else 0); in other formats the box
   * is just the live cells. */
  bool has_origin;
  int64_t declared_width, declared_height;
  struct rect live; /* the bounds of the cells that are not dead, within the box */
  uint64_t population;
  unsigned highest_state;
  struct pattern_chunk *chunks;
  size_t chunk_count;

  bool has_position, has_rule, has_grid;
  int64_t x, y;     /* Golly coordinates of the box's top-left */
  struct rule rule; /* B3/S23 if the file names none */
  struct grid grid;
  uint64_t generation;
};

/* Refuses input that unzips or expands to more than `max_bytes` of memory, before spending it;
 * 0 asks for PATTERN_MAX_FILE_BYTES. On failure there is nothing to free. */
bool pattern_read(const uint8_t *bytes, size_t size, size_t max_bytes, struct pattern *pattern,
                  struct error *error);
void pattern_free(struct pattern *pattern);

/* Fails if a cell has a state that `rule` lacks. Reading checks this only for a rule that the file
 * names, so call it with the rule that the pattern is to run under. */
bool pattern_suits_rule(const struct pattern *pattern, const struct rule *rule,
                        struct error *error);

/* Mirrors left to right if `flip`, then turns clockwise, within the box. */
void pattern_transform(struct pattern *pattern, bool flip, unsigned quarter_turns);

/* Where the box's top-left goes, in grid coordinates, when the pattern is opened as a world: at its
 * own position, else centred as Golly does. Fails, with the size needed, if a cell would be lost.
 */
bool pattern_place(const struct pattern *pattern, struct grid grid, int64_t *x, int64_t *y,
                   struct error *error);

/* Grows `grid`, if it must, until pattern_place() succeeds and the pattern has some room. */
struct grid pattern_grow_grid(const struct pattern *pattern, struct grid grid);

#endif
