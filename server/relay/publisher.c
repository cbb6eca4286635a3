#include "server/relay/publisher.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "common/metric.h"
#include "common/tasks.h"

/* A short queue rides out a hiccup, and a longer one would only add delay. */
#define MAX_WAITING 2

struct waiting {
  struct snapshot *snapshot;
  struct snapshot frame; /* all but its tiles, and counting the skipped ones before it */
};

struct publisher {
  struct broker *broker;
  uint64_t origin;
  struct tasks *thread;
  _Atomic uint64_t sequence, skipped, tiles_published, frames_published;

  pthread_mutex_t lock; /* of the queue */
  struct waiting queue[MAX_WAITING + 1];
  size_t waiting;

  /* The thread's own. */
  struct cast_table table;
  struct cast_codec *codec;
  struct buffer message;
  int64_t wanted_until;
};

struct order {
  struct publisher *publisher;
  struct buffer tiles;
  bool as_keys;
};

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
  struct order *order = allocate(1, sizeof *order);
  *order = (struct order){.publisher = publisher, .as_keys = as_keys};
  buffer_append(&order->tiles, tiles->data, tiles->size);
  tasks_post(publisher->thread, lease, order);
}

static void publish_snapshot(struct publisher *publisher, const struct snapshot *snapshot,
                             const struct snapshot *frame) {
  struct buffer *message = &publisher->message;
  for (size_t i = 0; i < snapshot->tile_count; i++) {
    struct cast_tile *tile = cast_find(&publisher->table, snapshot->tiles[i]);
    if (!tile) continue;
    message->size = 0;
    cast_write_tile(tile, publisher->codec, publisher->origin, frame, snapshot->cells[i], message);
    if (!broker_publish(publisher->broker, cast_topic(tile->id).text, message)) return;
    publisher->tiles_published++;
  }
  message->size = 0;
  cast_write_frame(frame, publisher->origin, message);
  publisher->frames_published += broker_publish(publisher->broker, CAST_FRAME_TOPIC, message);
}

static struct waiting take_waiting(struct publisher *publisher, size_t place) {
  struct waiting *at = &publisher->queue[place], taken = *at;
  memmove(at, at + 1, (--publisher->waiting - place) * sizeof *at);
  return taken;
}

/* Takes one at a time, so that the leases which came meanwhile apply to the next. */
static void publish_next(void *argument) {
  struct publisher *publisher = argument;
  pthread_mutex_lock(&publisher->lock);
  struct waiting next = take_waiting(publisher, 0);
  pthread_mutex_unlock(&publisher->lock);

  int64_t now = clock_now();
  cast_expire(&publisher->table, now, NULL);
  next.frame.sequence = publisher->sequence + 1;
  if (now < publisher->wanted_until) publish_snapshot(publisher, next.snapshot, &next.frame);
  publisher->sequence = next.frame.sequence;
  snapshot_release(next.snapshot);
}

/* Never the newest, which may be a paused world's last. Tiles wanted once do not come again either,
 * so they are spared if possible. Returns the snapshot for the caller to release. */
static struct snapshot *skip_one(struct publisher *publisher) {
  size_t place = MAX_WAITING - 1;
  while (place && publisher->queue[place].frame.reading.has_once) place--;
  struct waiting skipped = take_waiting(publisher, place);
  struct snapshot *heir = &publisher->queue[place].frame;
  heir->continuous = heir->continuous && skipped.frame.continuous;
  for (size_t i = 0; i < skipped.frame.edit_count; i++) {
    struct rect edit = skipped.frame.edits[i];
    if (heir->edit_count == SNAPSHOT_MAX_EDITS)
      edit = rect_union(edit, heir->edits[--heir->edit_count]);
    heir->edits[heir->edit_count++] = edit;
  }
  publisher->skipped++;
  return skipped.snapshot;
}

void publisher_offer(struct publisher *publisher, struct snapshot *snapshot) {
  struct waiting new = {.snapshot = snapshot_retain(snapshot),
                        .frame = {.due = snapshot->due,
                                  .reading = snapshot->reading,
                                  .status = snapshot->status,
                                  .continuous = snapshot->continuous,
                                  .edit_count = snapshot->edit_count}};
  memcpy(new.frame.edits, snapshot->edits, sizeof snapshot->edits);
  pthread_mutex_lock(&publisher->lock);
  publisher->queue[publisher->waiting++] = new;
  struct snapshot *skipped = publisher->waiting > MAX_WAITING ? skip_one(publisher) : NULL;
  pthread_mutex_unlock(&publisher->lock);
  if (!skipped) tasks_post(publisher->thread, publish_next, publisher);
  snapshot_release(skipped);
}

struct publisher *publisher_create(struct broker *broker, uint64_t origin) {
  struct publisher *publisher = allocate(1, sizeof *publisher);
  publisher->broker = broker;
  publisher->origin = origin;
  publisher->codec = cast_codec_create();
  pthread_mutex_init(&publisher->lock, NULL);
  publisher->thread = tasks_start("publisher");
  return publisher;
}

void publisher_destroy(struct publisher *publisher) {
  tasks_destroy(publisher->thread);
  cast_expire(&publisher->table, INT64_MAX, NULL);
  cast_codec_destroy(publisher->codec);
  buffer_free(&publisher->message);
  pthread_mutex_destroy(&publisher->lock);
  free(publisher);
}

uint64_t publisher_sequence(struct publisher *publisher) { return publisher->sequence; }

void publisher_metrics(struct publisher *publisher, struct buffer *out) {
  metric(out, "broker_frames_total", "Frames published.", (double)publisher->frames_published);
  metric(out, "broker_tiles_total", "Tiles published.", (double)publisher->tiles_published);
  metric(out, "broker_skipped_frames_total", "Frames left out because publishing fell behind.",
         (double)publisher->skipped);
}
