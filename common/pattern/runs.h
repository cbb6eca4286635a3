/* Decodes run-length coded cells, as RLE and MCell files hold them, onto a reader's canvas. */
#ifndef GLIDERCAST_PATTERN_RUNS_H
#define GLIDERCAST_PATTERN_RUNS_H

#include "common/pattern/reader.h"

/* States past 24 take a prefix: from 'p' in RLE, from 'a' in MCell. */
enum runs_dialect { RUNS_RLE, RUNS_MCELL };
#define RUNS_LETTERS 24

struct runs;

/* For the rule that the reader has now. Release with free(). */
struct runs *runs_create(struct reader *reader, enum runs_dialect dialect);

/* Decodes `text` up to its end or a '!'. A run may continue in the next call. */
bool runs_decode(struct runs *runs, struct span text);

/* Fails if the text stopped within a run. */
bool runs_finish(struct runs *runs);

#endif
