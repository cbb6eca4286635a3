/* Turns snapshots into each viewer's binary messages, at the pace that viewer can take.
 * It knows nothing of sockets, nor whether its snapshots come from a GPU or from a relay's broker.
 *
 * Threads: all on the network thread, except where stated. */
#ifndef GLIDERCAST_STREAM_H
#define GLIDERCAST_STREAM_H

#include <jansson.h>

#include "common/buffer.h"
#include "common/error.h"
#include "server/stream/rope.h"
#include "server/world/snapshot.h"

/* Bytes a second: room for plain frames of a full-HD young soup. */
#define STREAM_DEFAULT_BUDGET 5000000

struct stream;
struct viewer;

struct stream_hooks {
  void *context;
  /* From any thread: stream_service() should run soon. */
  void (*wake)(void *context);
  /* stream_next_message() has something for the viewer that joined with `connection`. */
  void (*ready)(void *context, void *connection);
  /* The tiles wanted have changed. The arguments are those of world_watch(). */
  void (*watch)(void *context, const struct tile_id *tiles, size_t count,
                const struct tile_id *once, size_t once_count);
  /* Stands in for clock_now(), unless NULL. From any thread. */
  int64_t (*clock)(void *context);
};

/* `viewer_budget` is in bytes a second for each viewer. */
struct stream *stream_create(const struct stream_hooks *hooks, uint64_t viewer_budget);
/* Every viewer must have left. */
void stream_destroy(struct stream *stream);

/* From any thread; never blocks. Retains the snapshot. */
void stream_offer(struct stream *stream, struct snapshot *snapshot);

/* Does what is due. Returns the clock_now() by which to call again, or INT64_MAX. Call it after
 * each round of network events. */
int64_t stream_service(struct stream *stream);

/* The number of viewers that frames report, which includes those of other servers. */
void stream_set_audience(struct stream *stream, uint32_t viewers);

struct viewer *stream_join(struct stream *stream, void *connection);
void stream_leave(struct viewer *viewer);

/* Whether `op` is the stream's own: view, ack or resync. */
bool stream_handles(const char *op);
bool stream_handle(struct viewer *viewer, json_t *message, struct error *error);

/* The viewer's next message, which may be empty. It counts as sent, and the caller owns it. */
struct rope stream_next_message(struct viewer *viewer);

/* Appends Prometheus text. */
void stream_metrics(struct stream *stream, struct buffer *out);

#endif
