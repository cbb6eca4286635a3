/* What the formats share while one file is read. A function that returns false has filled `error`.
 */
#ifndef GLIDERCAST_PATTERN_READER_H
#define GLIDERCAST_PATTERN_READER_H

#include "common/pattern/canvas.h"
#include "common/pattern/text.h"

/* A format draws on `canvas` and fills in what its file says of `pattern`: rule, grid, generation,
 * declared size, and in `x` and `y` the Golly coordinates of the canvas's origin. */
struct reader {
  struct span file, rest;
  const uint8_t *start; /* of an RLE's header or first cells: only remarks and prose come before */
  struct pattern *pattern;
  struct canvas *canvas;
  unsigned marked_states; /* as in struct rule_extras */
  bool has_colours;       /* states that the rule lacks are live cells, as in MCell */
  unsigned rules_read;
  size_t max_bytes;
  struct error *error;
};

/* Like fail(), naming the line that holds `at`. */
bool reader_fail(const struct reader *reader, const uint8_t *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Fails with "expected ..., found" and the start of `found`. */
bool reader_expected(const struct reader *reader, struct span found, const char *expected);

bool reader_set_rule(struct reader *reader, struct span text);
/* Takes the number from the front of `text`. */
bool reader_take_generation(struct reader *reader, struct span *text);

/* What a state in the file becomes in the world, or -1 if the rule has no place for it. */
int reader_state(const struct reader *reader, unsigned written);
/* Fails with the reason why reader_state() gave -1. */
bool reader_refuse_state(const struct reader *reader, const uint8_t *at, unsigned written);

/* Fails, with the size needed, if no world could hold cells with these bounds. */
bool reader_check_size(const struct reader *reader, struct rect live);

/* Draws a row of dots and live marks, in which a blank is a dead cell if `blanks_are_dead`. */
bool reader_draw_row(struct reader *reader, struct span row, int64_t x, int64_t y,
                     bool blanks_are_dead);
#define PICTURE_LIVE_MARKS "O*oX"

/* The formats, a file each. Each reads `rest`. */
typedef bool format_reader(struct reader *reader);
format_reader read_apgcode, read_life105, read_life106, read_macrocell, read_mcell, read_plaintext,
    read_rle;

/* A "#" line of Life 1.05 or 1.06: "#N" is the normal rule, and "#R" gives another. */
bool read_life_remark(struct reader *reader, struct span line);

/* Recognises the format, or returns NULL having failed. */
format_reader *detect_format(struct reader *reader);
bool is_rle_header(struct span line);
bool is_apgcode(struct span line);

#endif
