/* Plain, slow ways to look at a pattern, for checking the fast ones. The caller frees results. */
#ifndef GLIDERCAST_TEST_PATTERNS_H
#define GLIDERCAST_TEST_PATTERNS_H

#include "common/buffer.h"
#include "common/pattern/pattern.h"

/* Everything from the descriptor's start, followed by a NUL. Closes it. */
struct buffer read_and_close(int fd);

/* The cells within the pattern's live bounds, with all eight planes. */
struct bitmap pattern_cells(const struct pattern *pattern);

/* Those cells as an RLE body on one line. */
char *pattern_body(const struct pattern *pattern);

/* What the RLE writer makes of `cells`, given to it `band` rows at a time. */
struct buffer write_rle(const struct bitmap *cells, int64_t band, bool gzip,
                        const struct rule *rule, struct grid grid, struct rect area,
                        uint64_t generation);

#endif
