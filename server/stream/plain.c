/* Plain frames. Every result is kept with its moment, so no tile is deflated twice against the
 * same base. Deflating shares the network thread: it gets a bounded share of the time, in short
 * slices, and viewers take turns, so a large view delays only itself. */
#include <stdlib.h>

#include "common/memory.h"
#include "server/stream/state.h"

/* Viewers that lag by different amounts get the key once a tile has this many deltas. */
#define MAX_DELTAS 6
#define MANY_NEWCOMERS 32
#define NEWCOMER_RETRY (20 * MILLISECOND)
#define SLICE (2 * MILLISECOND)
/* An ordinary view's turn. A large or zoomed-out one gets a single tile. */
#define ORDINARY_TURN_TILES 32
#define BURST (60 * MILLISECOND)
/* Deflating may take one part in this many of the time; less if the simulation wants it all. */
#define SHARE 3
#define SHARE_AT_MAX_SPEED 10

struct bases {
  uint64_t held, prior;
  bool may_xor;
};

/* Takes the reference to `data`. */
static struct encoding *add_encoding(struct stream *stream, struct moment *moment, size_t index,
                                     struct bases bases, struct tile_method method,
                                     struct blob *data) {
  struct tile_cells *tile = &moment->tiles[index];
  struct encoding *encoding = reallocate(NULL, 1, sizeof *encoding);
  *encoding =
      (struct encoding){tile->encodings, bases.held, bases.prior, bases.may_xor, method, data};
  size_t bytes = sizeof *encoding + (data && data->references == 1 ? data->size : 0);
  moment->cell_bytes += bytes;
  stream->history.cell_bytes += bytes;
  return tile->encodings = encoding;
}

static struct encoding *find_encoding(const struct tile_cells *tile, struct bases bases) {
  struct encoding *encoding = tile->encodings;
  while (encoding && (encoding->held != bases.held || encoding->prior != bases.prior ||
                      encoding->may_xor != bases.may_xor))
    encoding = encoding->next;
  return encoding;
}

static size_t bytes_of(const struct stream *stream, size_t index) {
  return tile_bytes(stream->views.tiles[index].id.level, stream->views.planes);
}

static const uint8_t *cells_at(const struct stream *stream, uint64_t number, size_t index) {
  const struct tile_cells *tile =
      moment_tile(history_find(&stream->history, number), &stream->views, index);
  return tile ? tile->cells : NULL;
}

static struct encoding *deflate_tile(struct stream *stream, struct moment *moment, size_t index,
                                     struct bases bases, struct tile_method method,
                                     struct tile_past past) {
  struct buffer *deflated = &stream->deflated;
  deflated->size = 0;
  tile_encode(stream->codec, method, past, moment->tiles[index].cells, bytes_of(stream, index),
              deflated);
  stream->counts.tiles_encoded++;
  return add_encoding(stream, moment, index, bases, method, blob_create(deflated));
}

static const struct encoding *encode_key(struct stream *stream, struct moment *moment,
                                         size_t index) {
  const struct bases none = {0};
  const struct encoding *key = find_encoding(&moment->tiles[index], none);
  return key ? key
             : deflate_tile(stream, moment, index, none, (struct tile_method){0},
                            (struct tile_past){0});
}

const struct blob *plain_key(struct stream *stream, struct moment *moment, size_t index) {
  return encode_key(stream, moment, index)->data;
}

/* An encoding whose bytes are those that `method` would give. */
static const struct encoding *find_equal(const struct tile_cells *tile, struct bases bases,
                                         struct tile_method method) {
  const struct encoding *other = tile->encodings;
  for (; other && !method.grouped; other = other->next) {
    enum tile_base base = other->method.base;
    if (base != BASE_ZERO && !other->method.grouped &&
        (base == BASE_HELD ? other->held : other->prior) ==
            (method.base == BASE_HELD ? bases.held : bases.prior))
      return other;
  }
  return NULL;
}

static const struct encoding *encode(struct stream *stream, struct moment *moment, size_t index,
                                     struct bases bases) {
  if (!bases.held) return encode_key(stream, moment, index);
  struct tile_cells *tile = &moment->tiles[index];
  size_t size = bytes_of(stream, index);
  const uint8_t *held = cells_at(stream, bases.held, index);
  if (held && memcmp(held, tile->cells, size) == 0)
    return add_encoding(stream, moment, index, bases, (struct tile_method){0}, NULL);

  struct tile_past past = {.level = stream->views.tiles[index].id.level};
  if (held && bases.may_xor) {
    past.held = held;
    past.prior = cells_at(stream, bases.prior, index);
  }
  struct tile_method method = tile_choose_method(tile->cells, past, size);
  const struct encoding *equal = method.base == BASE_ZERO ? NULL : find_equal(tile, bases, method);
  bool keeps_up = bases.held + 1 == moment->number && bases.prior + 2 == moment->number;
  if (!equal && method.base != BASE_ZERO && (keeps_up || tile->deltas < MAX_DELTAS)) {
    tile->deltas++;
    return deflate_tile(stream, moment, index, bases, method, past);
  }
  if (!equal) {
    method = (struct tile_method){0};
    equal = encode_key(stream, moment, index);
  }
  return add_encoding(stream, moment, index, bases, method, blob_retain(equal->data));
}

/* Where the viewer now holds a slot of its job's view, or -1. */
static int held_slot(const struct viewer *viewer, size_t slot) {
  const struct views *views = &viewer->stream->views;
  const struct view *view = viewer->job.view;
  if (view == viewer->view) return (int)slot;
  if (!viewer->view) return -1;
  return range_slot(viewer->view->range, views->grid, views->tiles[view->tiles[slot]].id);
}

static enum holding holding_of(const struct viewer *viewer, int slot) {
  return slot < 0 || viewer->predicted ? HOLDS_PREDICTED : viewer->holdings[slot];
}

/* How the viewer gets a slot of its job; NULL if that is not yet known and `work` is false. */
static const struct encoding *encoding_for(struct viewer *viewer, struct moment *target,
                                           size_t slot, bool work) {
  static const struct encoding unchanged = {0};
  int from = held_slot(viewer, slot);
  if (from >= 0 && viewer->edition == target->edition) return &unchanged;
  enum holding holding = holding_of(viewer, from);
  struct bases bases = {.held = from < 0 ? 0 : viewer->moment,
                        .prior = holding == HOLDS_PRIOR_TOO ? viewer->bases[1] : 0,
                        .may_xor = holding != HOLDS_PREDICTED};
  size_t index = viewer->job.view->tiles[slot];
  const struct encoding *found = find_encoding(&target->tiles[index], bases);
  return found || !work ? found : encode(viewer->stream, target, index, bases);
}

static void set_encoding(struct viewer *viewer, bool encoding) {
  struct stream *stream = viewer->stream;
  if (viewer->is_encoding) TAILQ_REMOVE(&stream->encoding, viewer, encoding);
  if (encoding) TAILQ_INSERT_TAIL(&stream->encoding, viewer, encoding);
  if (!viewer->view) stream->newcomers += (size_t)encoding - viewer->is_encoding;
  viewer->is_encoding = encoding;
}

/* Moves past what others have had encoded, and queues the job last if anything is left. */
static void advance(struct viewer *viewer, struct moment *target) {
  struct job *job = &viewer->job;
  while (job->slot < job->view->slots && encoding_for(viewer, target, job->slot, false))
    job->slot++;
  set_encoding(viewer, job->slot < job->view->slots);
}

bool plain_start(struct viewer *viewer, struct view *view, struct moment *target, int64_t now) {
  struct stream *stream = viewer->stream;
  if (!viewer->view) {
    /* Keys are shared only within a moment, so a flood of newcomers is served in batches. */
    if (stream->newcomers >= MANY_NEWCOMERS && target->number != stream->newcomers_moment) {
      stream_schedule(stream, now + NEWCOMER_RETRY);
      return false;
    }
    stream->newcomers_moment = target->number;
  }
  viewer->job = (struct job){.target = target->number, .view = view, .began = now};
  target->pins++;
  advance(viewer, target);
  return true;
}

void plain_cancel(struct viewer *viewer) {
  struct moment *target = history_find(&viewer->stream->history, viewer->job.target);
  if (target) target->pins--;
  set_encoding(viewer, false);
  viewer->job = (struct job){0};
}

/* Encodes a little for a viewer in the queue. Returns the time that this took. */
static int64_t take_turn(struct viewer *viewer) {
  struct stream *stream = viewer->stream;
  struct moment *target = history_find(&stream->history, viewer->job.target);
  if (!target || !target->tiles) set_encoding(viewer, false);
  size_t tiles = view_is_ordinary(viewer->job.view) ? ORDINARY_TURN_TILES : 1;
  int64_t spent = 0;
  for (; tiles && viewer->is_encoding && spent < SLICE; tiles--) {
    if (!encoding_for(viewer, target, viewer->job.slot, false)) {
      int64_t start = stream_now(stream);
      encoding_for(viewer, target, viewer->job.slot, true);
      int64_t time = stream_now(stream) - start;
      /* Any longer, and the thread was not running. */
      spent += MIN(time, SLICE / 2);
    }
    advance(viewer, target);
  }
  if (!viewer->is_encoding) viewer_attend(viewer);
  return spent;
}

static int64_t encoder_opens_at(const struct stream *stream) {
  return stream->encoder_paid_until - BURST;
}

static void charge_encoder(struct stream *stream, int64_t spent, int64_t now) {
  const struct world_status *status = &stream->history.newest->status;
  int64_t share = status->speed == SPEED_MAX && !status->paused ? SHARE_AT_MAX_SPEED : SHARE;
  stream->counts.encode_time += spent;
  stream->encoder_paid_until = MAX(stream->encoder_paid_until, now) + spent * share;
}

int64_t plain_work(struct stream *stream, int64_t now) {
  if (TAILQ_EMPTY(&stream->encoding)) return INT64_MAX;
  if (encoder_opens_at(stream) > now) return encoder_opens_at(stream);
  /* A busy thread comes by rarely, and so stays longer. */
  int64_t slice = MAX(SLICE, MIN(now - stream->encoder_ran_at, BURST) / SHARE_AT_MAX_SPEED);
  int64_t spent = 0;
  while (spent < slice && !TAILQ_EMPTY(&stream->encoding))
    spent += take_turn(TAILQ_FIRST(&stream->encoding));
  charge_encoder(stream, spent, now);
  stream->encoder_ran_at = now;
  return TAILQ_EMPTY(&stream->encoding) ? INT64_MAX : encoder_opens_at(stream);
}

bool plain_hurry(struct viewer *viewer, int64_t now) {
  struct stream *stream = viewer->stream;
  if (encoder_opens_at(stream) > now) return false;
  int64_t spent = 0;
  while (spent < SLICE && viewer->is_encoding) spent += take_turn(viewer);
  charge_encoder(stream, spent, now);
  return !viewer->is_encoding;
}

void plain_hold(struct viewer *viewer, uint64_t held, uint64_t prior) {
  const uint64_t numbers[] = {held, prior};
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    struct moment *old = history_find(&viewer->stream->history, viewer->bases[i]);
    struct moment *kept = history_find(&viewer->stream->history, numbers[i]);
    if (old) old->holds--;
    if (kept) kept->holds++;
    viewer->bases[i] = numbers[i];
  }
}

void plain_append(struct viewer *viewer, struct rope *out) {
  struct stream *stream = viewer->stream;
  struct view *view = viewer->job.view;
  struct moment *target = history_find(&stream->history, viewer->job.target);
  if (view != viewer->view) record_write_view(&out->own, view->range);

  uint8_t holdings[VIEW_MAX_TILES];
  for (size_t slot = 0; slot < view->slots; slot++) {
    const struct encoding *encoding = encoding_for(viewer, target, slot, true);
    bool was_known = holding_of(viewer, held_slot(viewer, slot)) != HOLDS_PREDICTED;
    if (!encoding->data) {
      holdings[slot] = was_known ? HOLDS_TILE : HOLDS_PREDICTED;
    } else {
      holdings[slot] = was_known ? HOLDS_PRIOR_TOO : HOLDS_TILE;
      record_begin_tile(&out->own, slot, encoding->method, encoding->data->size);
      rope_borrow(out, encoding->data);
    }
  }

  if (view != viewer->view) {
    view_release(&stream->views, viewer->view);
    viewer->view = view;
    viewer->next = NULL;
    viewer->holdings = reallocate(viewer->holdings, view->slots, 1);
  }
  memcpy(viewer->holdings, holdings, view->slots);
  viewer->predicted = viewer->chain_broken = false;
  plain_hold(viewer, target->number, viewer->bases[0]);
  plain_cancel(viewer);
}
