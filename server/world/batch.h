/* A world that is stepped and written out with no network, no thread and no saved state. */
#ifndef GLIDERCAST_BATCH_H
#define GLIDERCAST_BATCH_H

#include "server/world/board.h"
#include "server/world/command.h"

struct batch {
  struct board board;
  uint64_t generation;
};

/* Begins the world that `start` describes. Call batch_close() even if it fails. */
bool batch_open(struct batch *batch, const char *device, const struct command *start,
                struct error *error);
void batch_close(struct batch *batch);

/* Each shows its progress on a terminal. */
bool batch_step(struct batch *batch, uint64_t count, struct error *error);
bool batch_write(struct batch *batch, int fd, bool gzip, struct error *error);

#endif
