/* The parse command, which spares the viewer from knowing any pattern format. Any thread. */
#ifndef GLIDERCAST_RUNS_H
#define GLIDERCAST_RUNS_H

#include <jansson.h>

#include "common/error.h"

/* The reply of docs/protocol.md. NULL, and why, if the pattern is broken, takes more than
 * `max_bytes` of memory, or has more than `max_runs` runs. */
json_t *runs_reply(json_t *command, size_t max_bytes, size_t max_runs, struct error *error);

#endif
