#include "server/relay/publisher.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/metric.h"
#include "server/authority/tasks.h"

/* A short queue rides out a hiccup; a gap costs every predicting viewer its keys. */
#define MAX_WAITING 8

struct publisher {
  struct broker *broker;
  uint64_t origin;
  struct tasks *thread;
  atomic_uint waiting;
  _Atomic uint64_t sequence, last_skipped, skipped, tiles_published;

  /* The thread's own. */
  struct cast_table table;
  struct tile_codec *codec;
  struct buffer message;
  int64_t wanted_until;
};

struct order {
  struct publisher *publisher;
  struct snapshot *snapshot;
  struct buffer tiles;
  bool as_keys;
};

static void post(struct order order, void (*call)(void *order)) {
  struct order *copy = allocate(1, sizeof *copy);
  *copy = order;
  tasks_post(order.publisher->thread, call, copy);
}

static void lease(void *argument) {
  struct order *order = argument;
  struct publisher *publisher = order->publisher;
  publisher->wanted_until = clock_now() + CAST_LEASE;
  const struct tile_id *ids = (const struct tile_id *)order->tiles.data;
  for (size_t i = 0; i < order->tiles.size / sizeof *ids; i++) {
    struct cast_tile *tile = cast_add(&publisher->table, ids[i]);
    tile->wanted_until = publisher->wanted_until;
    if (order->as_keys) tile->size = 0;
  }
  buffer_free(&order->tiles);
  free(order);
}

void publisher_want(struct publisher *publisher, const struct buffer *tiles, bool as_keys) {
  struct order order = {.publisher = publisher, .as_keys = as_keys};
  buffer_append(&order.tiles, tiles->data, tiles->size);
  post(order, lease);
}

static void publish_snapshot(struct publisher *publisher, const struct snapshot *snapshot) {
  struct buffer *message = &publisher->message;
  for (size_t i = 0; i < snapshot->tile_count; i++) {
    struct cast_tile *tile = cast_find(&publisher->table, snapshot->tiles[i]);
    if (!tile) continue;
    message->size = 0;
    cast_write_tile(tile, publisher->codec, publisher->origin, snapshot, snapshot->cells[i],
                    message);
    if (!broker_publish(publisher->broker, cast_topic(tile->id).text, message)) return;
    publisher->tiles_published++;
  }
  message->size = 0;
  cast_write_frame(snapshot, publisher->origin, message);
  broker_publish(publisher->broker, CAST_FRAME_TOPIC, message);
}

static void publish(void *argument) {
  struct order *order = argument;
  struct publisher *publisher = order->publisher;
  int64_t now = clock_now();
  cast_expire(&publisher->table, now, NULL);
  if (now < publisher->wanted_until) publish_snapshot(publisher, order->snapshot);
  publisher->sequence = order->snapshot->sequence;
  publisher->waiting--;
  snapshot_release(order->snapshot);
  free(order);
}

void publisher_offer(struct publisher *publisher, struct snapshot *snapshot) {
  if (publisher->waiting < MAX_WAITING) {
    publisher->waiting++;
    post((struct order){.publisher = publisher, .snapshot = snapshot_retain(snapshot)}, publish);
  } else {
    publisher->skipped++;
    publisher->last_skipped = snapshot->sequence;
  }
}

struct publisher *publisher_create(struct broker *broker, uint64_t origin) {
  struct publisher *publisher = allocate(1, sizeof *publisher);
  publisher->broker = broker;
  publisher->origin = origin;
  publisher->codec = tile_codec_create();
  publisher->thread = tasks_start("publisher");
  return publisher;
}

void publisher_destroy(struct publisher *publisher) {
  tasks_destroy(publisher->thread);
  cast_expire(&publisher->table, INT64_MAX, NULL);
  tile_codec_destroy(publisher->codec);
  buffer_free(&publisher->message);
  free(publisher);
}

/* A skipped snapshot counts, so that relays ask again even if it was a paused world's last. */
uint64_t publisher_sequence(struct publisher *publisher) {
  uint64_t published = publisher->sequence, skipped = publisher->last_skipped;
  return MAX(published, skipped);
}

void publisher_metrics(struct publisher *publisher, struct buffer *out) {
  metric(out, "broker_tiles_total", "Tiles published.", (double)publisher->tiles_published);
  metric(out, "broker_skipped_frames_total", "Frames for which the broker was too slow.",
         (double)publisher->skipped);
}
