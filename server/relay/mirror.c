#include "server/relay/mirror.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/metric.h"
#include "server/relay/cast.h"

/* A relay that is this far behind drops every message until it has caught up, and then gets keys.
 */
#define MAX_BACKLOG_FRAMES 30
#define MAX_BACKLOG_BYTES ((size_t)64 << 20)
/* Time for keys to arrive, before they are asked for again. */
#define ASK_AGAIN_AFTER (300 * MILLISECOND)

struct mirror {
  struct broker *broker;
  struct mail *mail;
  struct site site;
  struct tasks *thread;
  natsSubscription *frames;
  _Atomic size_t backlog_bytes, backlog_frames, subscribed;
  _Atomic uint64_t gaps;
  pthread_mutex_t door; /* keeps a delivery from posting to a thread that has ended */
  atomic_bool stopped;
  bool dropping; /* the delivery thread's */

  /* The thread's own. */
  uint64_t origin;
  struct cast_table table;
  struct cast_codec *codec;
  struct snapshot frame; /* the last one, without tiles */
  bool has_frame;
  uint64_t sequence; /* of the last snapshot given to the site, which goes on when origins change */
};

struct order {
  struct mirror *mirror;
  natsMsg *message;
  struct buffer tiles, once;
  uint64_t origin, sequence;
};

static void post(struct order order, void (*call)(void *order)) {
  struct order *copy = allocate(1, sizeof *copy);
  *copy = order;
  tasks_post(order.mirror->thread, call, copy);
}

static bool is_frame(natsMsg *message) {
  return strcmp(strrchr(natsMsg_GetSubject(message), '.') + 1, CAST_FRAME_TOPIC) == 0;
}

static void order_free(struct order *order) {
  natsMsg_Destroy(order->message);
  buffer_free(&order->tiles);
  buffer_free(&order->once);
  free(order);
}

static bool shows_frame(const struct mirror *mirror, const struct cast_tile *tile) {
  return mirror->has_frame && tile->sequence == mirror->frame.sequence &&
         tile->size == tile_bytes(tile->id.level, rule_planes(&mirror->frame.status.rule));
}

/* Whether the tile is watched, exists as far as is known, and cannot be brought up to date. */
static bool needs_key(const struct mirror *mirror, const struct cast_tile *tile) {
  struct grid grid = mirror->frame.status.grid;
  bool exists = !mirror->has_frame || (tile->id.column < tiles_across(grid.width, tile->id.level) &&
                                       tile->id.row < tiles_across(grid.height, tile->id.level));
  return tile->watched && exists && (!tile->size || tile->sequence < mirror->frame.sequence);
}

/* Tells the origin all that is wanted. It answers with a snapshot if `urgent`, or if keys or `once`
 * are asked for. Unless `always`, nothing is sent when there are none. Takes `once`. */
static void report(struct mirror *mirror, json_t *once, bool urgent, bool always) {
  json_t *tiles = json_array(), *keys = json_array();
  int64_t now = clock_now();
  for (size_t i = 0; i < mirror->table.count; i++) {
    struct cast_tile *tile = &mirror->table.tiles[i];
    if (!needs_key(mirror, tile) || now - tile->asked_at < ASK_AGAIN_AFTER) continue;
    tile->asked_at = now;
    cast_list_add(keys, tile->id);
  }
  bool sends = mirror->origin && (always || json_array_size(keys));
  for (size_t i = 0; sends && i < mirror->table.count; i++) {
    if (mirror->table.tiles[i].watched) cast_list_add(tiles, mirror->table.tiles[i].id);
  }
  json_t *message = json_pack("{sb so so so*}", "urgent", urgent || json_array_size(keys), "tiles",
                              tiles, "keys", keys, "once", once);
  if (sends) mail_send_json(mirror->mail, mirror->origin, "watch", message);
  json_decref(message);
}

static void give_snapshot(struct mirror *mirror, bool follows) {
  const struct snapshot *frame = &mirror->frame;
  struct tile_id *ids = allocate(mirror->table.count, sizeof *ids);
  size_t count = 0;
  for (size_t i = 0; i < mirror->table.count; i++) {
    const struct cast_tile *tile = &mirror->table.tiles[i];
    if (shows_frame(mirror, tile) && (tile->watched || tile->wanted_once)) ids[count++] = tile->id;
  }
  struct snapshot *snapshot = snapshot_create(&frame->status, ids, count);
  for (size_t i = 0; i < count; i++) {
    const struct cast_tile *tile = cast_find(&mirror->table, ids[i]);
    memcpy(snapshot->cells[i], tile->held, tile->size);
  }
  free(ids);
  mirror->sequence += follows ? 1 : 2;
  snapshot->sequence = mirror->sequence;
  snapshot->due = frame->due;
  snapshot->reading = frame->reading;
  snapshot->continuous = follows && frame->continuous;
  snapshot->edit_count = frame->edit_count;
  memcpy(snapshot->edits, frame->edits, sizeof frame->edits);
  mirror->site.snapshot(mirror->site.context, snapshot);
  snapshot_release(snapshot);
}

static void take_frame(struct mirror *mirror, const uint8_t *message, size_t size) {
  uint64_t last = mirror->frame.sequence;
  if (mirror->stopped || !mirror->origin ||
      !cast_read_frame(message, size, mirror->origin, &mirror->frame))
    return;
  bool follows = mirror->has_frame && mirror->frame.sequence == last + 1;
  mirror->gaps += mirror->has_frame && !follows;
  mirror->has_frame = true;
  give_snapshot(mirror, follows);
  report(mirror, NULL, false, false);
}

static void take_message(void *argument) {
  struct order *order = argument;
  struct mirror *mirror = order->mirror;
  const uint8_t *bytes = (const uint8_t *)natsMsg_GetData(order->message);
  size_t size = (size_t)natsMsg_GetDataLength(order->message);
  if (is_frame(order->message)) {
    take_frame(mirror, bytes, size);
    mirror->backlog_frames--;
  } else {
    cast_read_tile(&mirror->table, mirror->codec, mirror->origin, bytes, size);
  }
  mirror->backlog_bytes -= size;
  order_free(order);
}

static void on_message(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                       void *context) {
  (void)connection, (void)subscription;
  struct mirror *mirror = context;
  pthread_mutex_lock(&mirror->door);
  mirror->dropping = (mirror->dropping && mirror->backlog_bytes) ||
                     mirror->backlog_frames > MAX_BACKLOG_FRAMES ||
                     mirror->backlog_bytes > MAX_BACKLOG_BYTES;
  if (mirror->stopped || mirror->dropping) {
    natsMsg_Destroy(message);
  } else {
    mirror->backlog_bytes += (size_t)natsMsg_GetDataLength(message);
    mirror->backlog_frames += is_frame(message);
    post((struct order){.mirror = mirror, .message = message}, take_message);
  }
  pthread_mutex_unlock(&mirror->door);
}

static struct cast_tile *subscribe(struct mirror *mirror, struct tile_id id) {
  struct cast_tile *tile = cast_add(&mirror->table, id);
  if (!tile->subscription) {
    tile->subscription = broker_subscribe(mirror->broker, cast_topic(id).text, on_message, mirror);
  }
  return tile;
}

static void unsubscribe(struct cast_tile *tile) { natsSubscription_Destroy(tile->subscription); }

static void watch(void *argument) {
  struct order *order = argument;
  struct mirror *mirror = order->mirror;
  for (size_t i = 0; i < mirror->table.count; i++) mirror->table.tiles[i].watched = false;
  const struct tile_id *ids = (const struct tile_id *)order->tiles.data;
  for (size_t i = 0; i < order->tiles.size / sizeof *ids; i++)
    subscribe(mirror, ids[i])->watched = true;

  json_t *once = json_array();
  ids = (const struct tile_id *)order->once.data;
  for (size_t i = 0; i < order->once.size / sizeof *ids; i++) {
    /* It stays subscribed for a while, since it is asked for again and again. The others go at the
     * first heartbeat at which nobody watches them. */
    struct cast_tile *tile = subscribe(mirror, ids[i]);
    tile->wanted_once = true;
    tile->wanted_until = clock_now() + CAST_LEASE;
    cast_list_add(once, tile->id);
  }
  report(mirror, once, !order->once.size, true);
  order_free(order);
}

void mirror_watch(struct mirror *mirror, const struct tile_id *tiles, size_t count,
                  const struct tile_id *once, size_t once_count) {
  struct order order = {.mirror = mirror};
  buffer_append(&order.tiles, tiles, count * sizeof *tiles);
  buffer_append(&order.once, once, once_count * sizeof *once);
  post(order, watch);
}

static void follow(void *argument) {
  struct order *order = argument;
  struct mirror *mirror = order->mirror;
  bool new_origin = order->origin != mirror->origin;
  mirror->origin = order->origin;
  if (new_origin) mirror->has_frame = false;
  int64_t now = clock_now();
  for (size_t i = 0; i < mirror->table.count; i++) {
    struct cast_tile *tile = &mirror->table.tiles[i];
    if (tile->watched) tile->wanted_until = MAX(tile->wanted_until, now);
    if (new_origin) tile->size = 0;
  }
  cast_expire(&mirror->table, now, unsubscribe);
  mirror->subscribed = mirror->table.count;
  report(mirror, NULL, !mirror->has_frame || mirror->frame.sequence < order->sequence, true);
  order_free(order);
}

void mirror_follow(struct mirror *mirror, uint64_t origin, uint64_t sequence) {
  post((struct order){.mirror = mirror, .origin = origin, .sequence = sequence}, follow);
}

struct mirror *mirror_create(struct broker *broker, struct mail *mail, const struct site *site) {
  struct mirror *mirror = allocate(1, sizeof *mirror);
  mirror->broker = broker;
  mirror->mail = mail;
  mirror->site = *site;
  mirror->codec = cast_codec_create();
  pthread_mutex_init(&mirror->door, NULL);
  mirror->thread = tasks_start("mirror");
  mirror->frames = broker_subscribe(broker, CAST_FRAME_TOPIC, on_message, mirror);
  return mirror;
}

void mirror_stop(struct mirror *mirror) {
  pthread_mutex_lock(&mirror->door);
  mirror->stopped = true;
  pthread_mutex_unlock(&mirror->door);
  tasks_destroy(mirror->thread);
  natsSubscription_Destroy(mirror->frames);
  cast_expire(&mirror->table, INT64_MAX, unsubscribe);
}

void mirror_destroy(struct mirror *mirror) {
  pthread_mutex_destroy(&mirror->door);
  cast_codec_destroy(mirror->codec);
  free(mirror);
}

void mirror_metrics(struct mirror *mirror, struct buffer *out) {
  metric(out, "relay_tiles", "Tiles subscribed to.", (double)mirror->subscribed);
  metric(out, "relay_gaps_total", "Times that frames went missing.", (double)mirror->gaps);
}
