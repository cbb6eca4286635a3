/* Snapshots in, and whose turn it is. News makes a round of every viewer. The cost of a crowd is
 * the kernel's, for each message, so a larger crowd gets fewer rounds, and each of its messages
 * then holds several frames. Rounds become rarer still while the simulation is short of time. */
#include <stdlib.h>

#include "common/memory.h"
#include "common/metric.h"
#include "server/stream/state.h"

#define ROUND_TIME_PER_VIEWER 5000 /* nanoseconds */
#define MAX_ROUND_STRETCH 10.0
#define MAX_STRETCHED_ROUND (100 * MILLISECOND)
/* The strain ends when large views give way, so only trying them again shows whether they fit.
 * The first try is soon, in case it was a hiccup. */
#define SHORTEST_STRAIN (3 * SECOND)
#define LONGEST_STRAIN (48 * SECOND)
#define MAX_INBOX_BYTES ((size_t)128 << 20)

struct stream *stream_create(const struct stream_hooks *hooks, uint64_t viewer_budget) {
  struct stream *stream = allocate(1, sizeof *stream);
  stream->hooks = *hooks;
  stream->viewer_budget = viewer_budget;
  pthread_mutex_init(&stream->inbox_lock, NULL);
  stream->views.next_moment = 1;
  stream->views.changed = true; /* so that even a paused world describes itself */
  TAILQ_INIT(&stream->everyone);
  TAILQ_INIT(&stream->waiting);
  TAILQ_INIT(&stream->encoding);
  stream->round_due = INT64_MAX;
  stream->round_stretch = 1;
  stream->codec = tile_codec_create();
  return stream;
}

void stream_destroy(struct stream *stream) {
  if (!stream) return;
  for (size_t i = 0; i < stream->inbox_count; i++) snapshot_release(stream->inbox[i].snapshot);
  pthread_mutex_destroy(&stream->inbox_lock);
  demand_forget_overview(stream);
  history_free(&stream->history);
  views_free(&stream->views);
  tile_codec_destroy(stream->codec);
  buffer_free(&stream->deflated);
  for (size_t i = 0; i < SHARED_FRAMES; i++) buffer_free(&stream->shared[i].records);
  for (size_t i = 0; i < COUNT_OF(stream->world_records); i++)
    buffer_free(&stream->world_records[i].bytes);
  free(stream);
}

static size_t snapshot_bytes(const struct snapshot *snapshot) {
  return (size_t)(snapshot->cells[snapshot->tile_count] - snapshot->cells[0]);
}

void stream_offer(struct stream *stream, struct snapshot *snapshot) {
  struct snapshot *lost = NULL;
  struct arrival arrival = {snapshot_retain(snapshot), stream_now(stream)};
  pthread_mutex_lock(&stream->inbox_lock);
  size_t count = stream->inbox_count;
  if (count == INBOX_SNAPSHOTS || stream->inbox_bytes > MAX_INBOX_BYTES) {
    lost = stream->inbox[--count].snapshot;
    stream->inbox_bytes -= snapshot_bytes(lost);
  }
  stream->inbox[count] = arrival;
  stream->inbox_count = count + 1;
  stream->inbox_bytes += snapshot_bytes(snapshot);
  pthread_mutex_unlock(&stream->inbox_lock);
  snapshot_release(lost);
  stream->hooks.wake(stream->hooks.context);
}

/* Views name tiles of one shape of world. What a link can carry depends on the rule and speed. */
static void adapt_viewers(struct stream *stream, const struct world_status *status) {
  struct views *views = &stream->views;
  const struct moment *last = stream->history.newest;
  unsigned planes = rule_planes(&status->rule);
  bool reshaped = status->grid.width != views->grid.width ||
                  status->grid.height != views->grid.height ||
                  status->grid.edges != views->grid.edges || planes != views->planes;
  if (last && !reshaped && status->speed == last->status.speed &&
      status_rests(status) == status_rests(&last->status) &&
      strcmp(status->rule.name, last->status.rule.name) == 0)
    return;
  stream->strained_until = 0;
  struct viewer *viewer;
  TAILQ_FOREACH(viewer, &stream->everyone, everyone) {
    viewer_pardon(viewer);
    if (reshaped) viewer_forget_tiles(viewer);
  }
  if (!reshaped) return;
  demand_forget_overview(stream);
  stream->demand.next_ask = 0;
  views->grid = status->grid;
  views->planes = planes;
}

static void note_strain(struct stream *stream, const struct arrival *arrival) {
  if (arrival->snapshot->reading.strained) {
    bool again = stream->strained_until && arrival->at - stream->strained_until < SHORTEST_STRAIN;
    if (!again)
      stream->strain_length = SHORTEST_STRAIN;
    else if (!stream->views.strained)
      stream->strain_length = MIN(4 * stream->strain_length, LONGEST_STRAIN);
    stream->strained_until = arrival->at + stream->strain_length;
  }
  bool strained = arrival->at < stream->strained_until;
  if (strained == stream->views.strained) return;
  stream->views.strained = strained;
  struct viewer *viewer;
  TAILQ_FOREACH(viewer, &stream->everyone, everyone) viewer->unresolved = true;
}

/* Quick to give way and slow to come back, so that the simulation is seldom late. */
static void stretch_rounds(struct stream *stream, bool late) {
  stream->round_stretch = late ? MIN(stream->round_stretch * 1.2, MAX_ROUND_STRETCH)
                               : MAX(stream->round_stretch * 0.985, 1);
}

void stream_take_snapshots(struct stream *stream) {
  if (!stream->inbox_count) return;
  int64_t start = stream_now(stream);
  struct arrival arrivals[INBOX_SNAPSHOTS];
  pthread_mutex_lock(&stream->inbox_lock);
  size_t count = stream->inbox_count;
  memcpy(arrivals, stream->inbox, count * sizeof *arrivals);
  stream->inbox_count = 0;
  stream->inbox_bytes = 0;
  pthread_mutex_unlock(&stream->inbox_lock);

  struct history *history = &stream->history;
  for (size_t i = 0; i < count; i++) {
    struct snapshot *snapshot = arrivals[i].snapshot;
    if (history->newest && snapshot->sequence > history->sequence)
      stream->counts.lost_snapshots += snapshot->sequence - history->sequence - 1;
    stretch_rounds(stream, snapshot->late);
    adapt_viewers(stream, &snapshot->status);
    note_strain(stream, &arrivals[i]);
    history_add(history, &stream->views, snapshot, arrivals[i].at);
    predicted_trace(stream);
    demand_arrived(stream);
  }
  history_trim(history);
  stream_schedule(stream, 0);
  stream->counts.intake_time += stream_now(stream) - start;
}

static void look_at(struct viewer *viewer, int64_t now) {
  if (viewer->told || viewer_plan(viewer, now) == PLAN_NOTHING) return;
  viewer->told = true;
  viewer->stream->hooks.ready(viewer->stream->hooks.context, viewer->connection);
}

static void look_at_waiting(struct stream *stream, int64_t now) {
  for (struct viewer *viewer; (viewer = TAILQ_FIRST(&stream->waiting));) {
    TAILQ_REMOVE(&stream->waiting, viewer, waiting);
    viewer->is_waiting = false;
    look_at(viewer, now);
  }
}

static int64_t next_round(const struct stream *stream) {
  int64_t gap = (int64_t)stream->viewer_count * ROUND_TIME_PER_VIEWER;
  gap = MAX(gap, MIN((int64_t)((double)gap * stream->round_stretch), MAX_STRETCHED_ROUND));
  return MAX(stream->round_due, stream->round_at + gap);
}

int64_t stream_service(struct stream *stream) {
  stream_take_snapshots(stream);
  int64_t now = stream_now(stream);
  if (next_round(stream) <= now) {
    stream->round_at = now;
    stream->round_due = INT64_MAX;
    struct viewer *viewer;
    TAILQ_FOREACH(viewer, &stream->everyone, everyone) look_at(viewer, now);
  }
  look_at_waiting(stream, now);
  int64_t again = plain_work(stream, now);
  look_at_waiting(stream, now);
  if (!TAILQ_EMPTY(&stream->encoding) && again == INT64_MAX) again = now;
  int64_t demand = demand_service(stream, now), round = next_round(stream);
  return MAX(now, MIN(again, MIN(demand, round)));
}

void stream_set_audience(struct stream *stream, uint32_t viewers) {
  if (viewers == stream->audience) return;
  stream->audience = viewers;
  stream_schedule(stream, stream_now(stream) + 100 * MILLISECOND);
}

struct rope stream_next_message(struct viewer *viewer) {
  struct stream *stream = viewer->stream;
  stream_take_snapshots(stream);
  viewer->told = false;
  struct rope message = {0};
  message_compose(viewer, stream_now(stream), &message);
  if (!rope_size(&message)) rope_free(&message);
  stream->counts.messages += rope_size(&message) > 0;
  stream->counts.bytes += rope_size(&message);
  return message;
}

void stream_metrics(struct stream *stream, struct buffer *out) {
  const struct {
    const char *name, *help;
    double value;
  } metrics[] = {
      {"stream_messages_total", "Binary messages sent.", (double)stream->counts.messages},
      {"stream_bytes_total", "Bytes in those messages.", (double)stream->counts.bytes},
      {"plain_frames_total", "Plain frames sent.", (double)stream->counts.plain_frames},
      {"predicted_frames_total", "Predicted frames sent.", (double)stream->counts.predicted_frames},
      {"dropped_frames_total", "Frames that slow viewers skipped.",
       (double)stream->counts.dropped_frames},
      {"lost_snapshots_total", "Snapshots that never reached the stream.",
       (double)stream->counts.lost_snapshots},
      {"resyncs_total", "Requests for keys from viewers whose cells were wrong.",
       (double)stream->counts.resyncs},
      {"fallbacks_total", "Times that a slow viewer lost prediction or detail.",
       (double)stream->counts.fallbacks},
      {"tiles_encoded_total", "Tiles deflated.", (double)stream->counts.tiles_encoded},
      {"encode_seconds_total", "Time spent on plain frames.",
       (double)stream->counts.encode_time / SECOND},
      {"intake_seconds_total", "Time spent taking in snapshots and cutting strips.",
       (double)stream->counts.intake_time / SECOND},
      {"watched_tiles", "Tiles that viewers watch.", (double)stream->views.used},
      {"stream_history_bytes", "Memory for recent cells and strips.",
       (double)(stream->history.cell_bytes + stream->history.trace_bytes)},
  };
  for (size_t i = 0; i < COUNT_OF(metrics); i++)
    metric(out, metrics[i].name, metrics[i].help, metrics[i].value);
}
