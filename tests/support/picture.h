/* The tiles that a viewer holds, rebuilt from its messages as docs/frames.md says. It is strict:
 * whatever the page forbids is an error. */
#ifndef GLIDERCAST_TEST_PICTURE_H
#define GLIDERCAST_TEST_PICTURE_H

#include "common/bitmap.h"
#include "common/rule/rule.h"
#include "common/wire/record.h"

struct held_tile {
  uint8_t *cells, *prior;
  enum tile_base highest_base;
};

/* Set the first three fields, and zero the rest. */
struct picture {
  void *context;
  /* Steps `cells`, a world with dead edges, from `generation`. */
  void (*step)(void *context, struct bitmap *cells, const struct rule *rule, uint64_t generation,
               unsigned count);
  /* A frame is complete. */
  void (*show)(void *context, const struct picture *picture);

  struct frame_header frame;
  struct grid grid;
  struct rule rule;
  bool has_glsl, paused;
  struct tile_range range;
  struct held_tile tiles[VIEW_MAX_TILES];
  unsigned overview_level;
  uint8_t overview[TILE_SHADE_BYTES];
  uint32_t ask;        /* the last ASK */
  unsigned mismatches; /* tiles that failed a CHECK */
  unsigned records[RECORD_CHECK + 1];
  struct tile_codec *codec;
};

/* False, and why, if the message breaks the protocol. */
bool picture_apply(struct picture *picture, const uint8_t *message, size_t size,
                   struct error *error);
void picture_free(struct picture *picture);

/* Fills `out` with a tile of the world whose cells are `world`. */
void picture_cut_tile(const struct bitmap *world, struct tile_id tile, uint8_t *out);

#endif
