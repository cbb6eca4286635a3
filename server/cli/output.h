/* The file that `run` writes. It appears whole or not at all, and may replace the input. */
#ifndef GLIDERCAST_OUTPUT_H
#define GLIDERCAST_OUTPUT_H

#include "server/world/batch.h"

bool output_is_standard(const char *path);

/* Finds a bad path before any time is spent. Changes nothing. */
bool output_check(const char *path, struct error *error);

bool output_write(const char *path, struct batch *batch, struct error *error);

#endif
