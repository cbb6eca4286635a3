/* The running world: a thread that steps it, applies commands in order, and publishes snapshots.
 *
 * Threads: any thread may call these, and only starting and stopping block. Callbacks come from the
 * world's own threads, exactly once for each request, and must return quickly. */
#ifndef GLIDERCAST_WORLD_H
#define GLIDERCAST_WORLD_H

#include <jansson.h>

#include "common/buffer.h"
#include "server/gpu/device.h"
#include "server/world/command.h"
#include "server/world/snapshot.h"

struct world;

struct world_options {
  const char *device;       /* as engine_create() takes it */
  const char *state_folder; /* NULL keeps history in memory only */
  uint64_t history_bytes;
  const struct command *start; /* from command_from_options() */
  bool (*interrupted)(void);   /* polled while a long start can still be given up; may be NULL */
  bool ends_process;           /* engine_exit() follows the world's end */
};

/* How a start went, for the banner. */
struct world_start {
  struct device_info device;
  struct world_status status;
  bool resumed;
  bool from_soup;
  uint64_t seed;
  char kept_as[64]; /* the named checkpoint that holds the world before this one, or "" */
};

/* Resumes the saved world or begins a new one, and returns once it runs. The options are borrowed
 * until world_stop(), `start` only until this returns. NULL, and why, on failure. */
struct world *world_start(const struct world_options *options, struct world_start *report,
                          struct error *error);

struct world_listener {
  void *context;
  /* At most 60 a second while running; otherwise after each change and each world_watch().
   * Borrowed: retain it to keep it. */
  void (*snapshot)(void *context, struct snapshot *snapshot);
  /* Something that controllers should hear of, such as a full disk. */
  void (*warning)(void *context, const char *text);
};

/* Replaces the listener; NULL for none. Once it returns, the old one is no longer called. */
void world_listen(struct world *world, const struct world_listener *listener);

/* Replaces the tiles that every snapshot carries, and adds `once` to the next one only. Both are
 * copied, in any order and with repeats; tiles that the world lacks are left out. */
void world_watch(struct world *world, const struct tile_id *tiles, size_t count,
                 const struct tile_id *once, size_t once_count);

/* The callee owns `reply`, which is an object as docs/protocol.md gives it. */
typedef void world_reply_fn(void *context, json_t *reply);

/* Takes `command`. Replies once it has taken effect and is safe on disk. */
void world_submit(struct world *world, struct command *command, world_reply_fn *done,
                  void *context);
/* The reply is that of GET /api/world without `viewers`; its population is exact, except
 * that it may be a little old while a large world runs. */
void world_describe(struct world *world, world_reply_fn *done, void *context);
/* The reply is that of GET /api/history. */
void world_history(struct world *world, world_reply_fn *done, void *context);

/* The callee owns `fd`, a nameless file positioned at its start; or it is -1 and `error` says why.
 */
typedef void world_export_fn(void *context, int fd, uint64_t size, const char *error);
/* One generation as RLE: exactly `area` (Golly coordinates), or with NULL all that lives. */
void world_export(struct world *world, const struct rect *area, bool gzip, world_export_fn *done,
                  void *context);

/* False when the simulation has stopped making progress. */
bool world_healthy(struct world *world);
/* Appends Prometheus text. */
void world_metrics(struct world *world, struct buffer *out);

/* Answers what is pending, saves, and frees the world. False if the save failed. */
bool world_stop(struct world *world);

#endif
