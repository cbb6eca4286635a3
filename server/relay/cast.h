/* Snapshots as they cross the broker: a message for each tile on that tile's own topic, then one on
 * CAST_FRAME_TOPIC with everything else.
 *
 * A tile's message names the snapshot that it shows and the one that it builds on, so a receiver
 * that has missed one knows, and leaves the tile out until a key comes. That is why no viewer can
 * be shown a mixture of generations. Each end keeps a table of the same two last versions.
 *
 * Threads: a table or a codec belongs to one. */
#ifndef GLIDERCAST_CAST_H
#define GLIDERCAST_CAST_H

#include <jansson.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "server/world/snapshot.h"

#define CAST_FRAME_TOPIC "frame"
/* How long one request keeps a tile coming. Relays repeat theirs every CAST_HEARTBEAT. */
#define CAST_LEASE (3 * SECOND)
#define CAST_HEARTBEAT (500 * MILLISECOND)

struct cast_tile {
  struct tile_id id;
  uint64_t sequence; /* of the snapshot that `held` shows */
  size_t size;       /* of `held`; 0 while only a key will do */
  bool has_prior;
  uint8_t *held, *prior;

  int64_t wanted_until, asked_at;
  bool watched, wanted_once; /* the latter at some time since it was added */
  void *subscription;
};

/* Ascending by tile_key(). A zeroed struct is empty. Adding or removing moves the tiles. */
struct cast_table {
  struct cast_tile *tiles;
  size_t count;
};

/* NULL if the table lacks it. */
struct cast_tile *cast_find(struct cast_table *table, struct tile_id id);
struct cast_tile *cast_add(struct cast_table *table, struct tile_id id);
/* Removes the tiles whose `wanted_until` is before `now`, after calling `leaving` unless NULL. */
void cast_expire(struct cast_table *table, int64_t now, void (*leaving)(struct cast_tile *tile));

struct cast_topic {
  char text[32];
};
struct cast_topic cast_topic(struct tile_id id);

struct cast_codec;
struct cast_codec *cast_codec_create(void);
void cast_codec_destroy(struct cast_codec *codec);

/* `origin` is the sender's address. Messages from any other are ignored. */
void cast_write_tile(struct cast_tile *tile, struct cast_codec *codec, uint64_t origin,
                     const struct snapshot *frame, const uint8_t *cells, struct buffer *out);
void cast_read_tile(struct cast_table *table, struct cast_codec *codec, uint64_t origin,
                    const uint8_t *message, size_t size);

/* All of a snapshot but its tiles. Reading keeps the rule that is in `frame` if it is the same. */
void cast_write_frame(const struct snapshot *snapshot, uint64_t origin, struct buffer *out);
bool cast_read_frame(const uint8_t *message, size_t size, uint64_t origin, struct snapshot *frame);

/* Lists of tiles in JSON are arrays of tile_key(). Reading appends struct tile_id. */
void cast_list_add(json_t *list, struct tile_id id);
void cast_list_read(const json_t *list, struct buffer *tiles);

#endif
