/* Collects a file's cells, in any order and at any distance, in square chunks that exist only where
 * something lives. A call that fails has reached the memory limit; `error` then says so. */
#ifndef GLIDERCAST_PATTERN_CANVAS_H
#define GLIDERCAST_PATTERN_CANVAS_H

#include "common/pattern/pattern.h"

#define CANVAS_CHUNK_LEVEL 8
#define CANVAS_CHUNK_SIDE (1 << CANVAS_CHUNK_LEVEL)

struct canvas;

/* Past `trusted_bytes` the canvas keeps no more cells and only counts what they would cost, so a
 * few bytes that describe too many cells are refused without the memory ever being spent. */
struct canvas *canvas_create(size_t trusted_bytes, size_t max_bytes, struct error *error);
void canvas_destroy(struct canvas *canvas);

/* If so, the cells fit the limit, and must be drawn again on a canvas that trusts them. */
bool canvas_only_counted(const struct canvas *canvas);

/* For a format that knows its whole cost beforehand, and so needs no counting. */
bool canvas_reserve(struct canvas *canvas, uint64_t chunks, unsigned planes);

/* Cells are combined with those already there by OR. */
bool canvas_add_run(struct canvas *canvas, int64_t x, int64_t y, int64_t length, unsigned state);
/* One byte to a cell. `x` and `count` are multiples of 32. */
bool canvas_add_row(struct canvas *canvas, int64_t x, int64_t y, const uint8_t *states,
                    size_t count);
/* 8x8 cells, not all dead, a byte to a row. `x` and `y` are multiples of 8. */
bool canvas_add_block(struct canvas *canvas, int64_t x, int64_t y, const uint64_t *planes,
                      unsigned plane_count);

/* Hands the chunks to `pattern` and fills in `live`, `population` and `highest_state`, all in the
 * coordinates that the cells came in. */
void canvas_finish(struct canvas *canvas, struct pattern *pattern);

#endif
