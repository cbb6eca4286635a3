/* An engine, and the shape that it has now. Live commands and replay both change it through here.
 *
 * Threads: the one that created the engine. */
#ifndef GLIDERCAST_BOARD_H
#define GLIDERCAST_BOARD_H

#include "server/gpu/engine.h"
#include "server/store/change.h"
#include "server/store/stamp.h"

struct board {
  struct engine *engine;
  struct shape shape; /* zeroed until the first change */
};

/* Whether the two differ in size, edges or rule. */
bool shapes_differ(const struct shape *a, const struct shape *b);

/* Each leaves the board as it was if it fails. `reporter` hears of the rows of a large change,
 * while the cells are half made. */
bool board_empty(struct board *board, const struct shape *shape, struct reporter reporter,
                 struct error *error);
bool board_apply(struct board *board, const struct change *change, struct reporter reporter,
                 struct error *error);

/* The rectangles of the world that a change's area and stamp cover. Returns how many. */
#define MAX_CHANGE_RECTS 8
size_t change_rects(const struct change *change, struct rect rects[MAX_CHANGE_RECTS]);

/* Reads as many of the area's rows from `y` down as make about a megabyte. The caller owns them. */
struct pattern_chunk board_read_band(struct board *board, struct rect area, int64_t y);

uint64_t shape_bytes(const struct shape *shape);

#endif
