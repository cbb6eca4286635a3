/* Where a world's cells live on the device: two generations, stepped from one into the other.
 *
 * A storage buffer has a size limit, so the world is cut into bands of rows, a buffer each. A band
 * is cut into strips up to 4,096 cells wide, stored one after another, so that walking down a
 * column stays close in memory. A strip holds its rows in order, each with its planes side by side,
 * between two aprons: copies of the rows above and below the band, which is all that a pass needs
 * of other bands or of a torus's far side. Cells past the world's width are always zero. */
#ifndef GLIDERCAST_FIELD_H
#define GLIDERCAST_FIELD_H

#include "common/grid.h"
#include "common/reporter.h"
#include "server/gpu/gl.h"

/* Strips are a whole number of the widest kernel's columns. */
#define WIDEST_COLUMN_WORDS 16
/* Activity is tracked in blocks this wide, and `block_rows` tall. */
#define BLOCK_WORDS 8
#define BLOCK_WIDTH INT64_C(256)

struct band {
  int64_t top, end;
  GLuint generations[2];
};

struct field {
  struct grid grid;
  unsigned planes;
  int64_t strips, strip_words, apron;
  int64_t block_rows; /* a power of two that divides band_rows */
  int64_t band_rows, band_count;
  struct band *bands;
  unsigned current; /* which of the generations is the world */
};

/* As shaders/columns.glsl has it. */
struct column {
  int32_t word, top, rows;
};

/* All dead. `travel` is the farthest that a pass will look. It reports in rows. */
bool field_create(struct field *field, struct gpu *gpu, struct grid grid, unsigned planes,
                  int64_t travel, struct reporter reporter, struct error *error);
void field_destroy(struct field *field);
bool field_allows_travel(const struct field *field, int64_t travel);

/* Kills every cell of both generations. */
void field_zero(const struct field *field, struct gpu *gpu);

/* Brings `rows` rows of the current generation's aprons up to date. */
void field_refresh_aprons(const struct field *field, int64_t rows);

/* Copies rows `y` to `end` of one strip, as they lie, to `offset` bytes into another buffer. */
void field_copy_rows(const struct field *field, int64_t strip, int64_t y, int64_t end, GLuint to,
                     size_t offset);

/* Runs the current program on a band, having told it the layout. */
void field_run(const struct field *field, const struct band *band, struct program program,
               size_t invocations);

/* Runs a program built on area.glsl over the quads that hold `area`, `rows` to an invocation. */
void field_cover(const struct field *field, struct program program, struct rect area, int64_t rows);

/* Runs a program built on columns.glsl over `count` columns from `first` on, with the other
 * generation at binding 1, and at binding 3 `results`, or if that is 0 the current generation
 * again. `columns` is in band order, and `list` holds a copy. */
void field_walk(const struct field *field, struct program program, const struct column *columns,
                GLuint list, size_t first, size_t count, GLuint results);

#endif
