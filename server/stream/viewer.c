#include <stdlib.h>

#include "common/memory.h"
#include "server/stream/state.h"

#define MAX_COORDINATE ((INT64_C(1) << 53) - 1)
/* An occasional view's moment older than this is not worth sending while the world moves. */
#define STALE (200 * MILLISECOND)
#define LONGEST_JOB (1500 * MILLISECOND)
#define CROWDED_RETRY (2 * SECOND)

struct viewer *stream_join(struct stream *stream, void *connection) {
  struct viewer *viewer = allocate(1, sizeof *viewer);
  viewer->stream = stream;
  viewer->connection = connection;
  flow_start(&viewer->flow, stream->viewer_budget, stream_now(stream));
  TAILQ_INSERT_TAIL(&stream->everyone, viewer, everyone);
  stream->viewer_count++;
  return viewer;
}

static void set_overview(struct viewer *viewer, bool wanted) {
  viewer->stream->demand.overview_users += (size_t)wanted - viewer->wants_overview;
  viewer->wants_overview = wanted;
  if (!wanted) viewer->overview_version = 0;
}

void stream_leave(struct viewer *viewer) {
  struct stream *stream = viewer->stream;
  viewer_forget_tiles(viewer);
  set_overview(viewer, false);
  if (viewer->is_waiting) TAILQ_REMOVE(&stream->waiting, viewer, waiting);
  TAILQ_REMOVE(&stream->everyone, viewer, everyone);
  stream->viewer_count--;
  free(viewer->holdings);
  free(viewer);
}

void viewer_attend(struct viewer *viewer) {
  if (!viewer->is_waiting) TAILQ_INSERT_TAIL(&viewer->stream->waiting, viewer, waiting);
  viewer->is_waiting = true;
}

void viewer_forget_tiles(struct viewer *viewer) {
  plain_cancel(viewer);
  plain_hold(viewer, 0, 0);
  view_release(&viewer->stream->views, viewer->view);
  view_release(&viewer->stream->views, viewer->next);
  viewer->view = viewer->next = NULL;
  viewer->unresolved = true;
  viewer->unchecked = false;
}

void viewer_pardon(struct viewer *viewer) {
  viewer->unresolved |= viewer->fallback.plain_only || viewer->fallback.coarser;
  viewer->fallback = (struct fallback){0};
  viewer->plain_bytes = 0;
}

/* Messages from the viewer. */

static bool handle_view(struct viewer *viewer, json_t *message, struct error *error) {
  json_int_t x = 0, y = 0, width, height, level = 0;
  int predicts = false, overview = false;
  json_t *op, *id;
  json_error_t why;
  if (json_unpack_ex(message, &why, JSON_STRICT, "{s:o s?o s?I s?I s:I s:I s?I s?b s?b}", "op", &op,
                     "id", &id, "x", &x, "y", &y, "width", &width, "height", &height, "level",
                     &level, "predict", &predicts, "overview", &overview))
    return fail(error,
                "a view takes the whole numbers x, y, width, height and level, and the flags "
                "predict and overview: %s",
                why.text);
  if (MIN(x, y) < -MAX_COORDINATE || MAX(MAX(x, y), MAX(width, height)) > MAX_COORDINATE)
    return fail(error, "a view's numbers must be under 2^53");
  if (width < 0 || height < 0) return fail(error, "a view's width and height cannot be negative");
  if (level < 0 || level > TILE_MAX_LEVEL)
    return fail(error, "a view's level must be from 0 to %d", TILE_MAX_LEVEL);

  struct rect area = {x, y, width, height};
  struct stream *stream = viewer->stream;
  stream_take_snapshots(stream);
  if (!rect_is_empty(area) && stream->history.newest) {
    size_t tiles = range_slots(views_cover(&stream->views, area, (unsigned)level));
    if (tiles > VIEW_MAX_TILES)
      return fail(error, "this view covers %zu tiles, and the limit is %d: raise its level", tiles,
                  VIEW_MAX_TILES);
  }
  /* Zooming in must show more, and zooming out may cost less. */
  if (level != viewer->level) viewer_pardon(viewer);
  viewer->area = area;
  viewer->level = (unsigned)level;
  viewer->predicts = predicts;
  viewer->unresolved = true;
  set_overview(viewer, overview && !rect_is_empty(area));
  if (rect_is_empty(area)) viewer_forget_tiles(viewer);
  return true;
}

static bool handle_ack(struct viewer *viewer, json_t *message, struct error *error) {
  json_t *number = json_object_get(message, "number");
  if (json_object_size(message) != 2U + !!json_object_get(message, "id") ||
      !json_is_integer(number))
    return fail(error, "an ack takes only the whole number of an ASK, as \"number\"");
  if (!flow_acknowledge(&viewer->flow, (uint64_t)json_integer_value(number),
                        stream_now(viewer->stream)))
    return fail(error, "no ASK had the number %lld", json_integer_value(number));
  return true;
}

static bool handle_resync(struct viewer *viewer, json_t *message, struct error *error) {
  if (json_object_size(message) != 1U + !!json_object_get(message, "id"))
    return fail(error, "a resync takes no fields");
  viewer->stream->counts.resyncs++;
  viewer_forget_tiles(viewer);
  return true;
}

bool stream_handles(const char *op) {
  return strcmp(op, "ack") == 0 || strcmp(op, "view") == 0 || strcmp(op, "resync") == 0;
}

bool stream_handle(struct viewer *viewer, json_t *message, struct error *error) {
  const char *op = json_string_value(json_object_get(message, "op"));
  if (strcmp(op, "ack") == 0) {
    if (viewer->blocked) viewer_attend(viewer);
    return handle_ack(viewer, message, error);
  }
  viewer_attend(viewer);
  return (strcmp(op, "view") == 0 ? handle_view : handle_resync)(viewer, message, error);
}

/* Choosing the next frame. */

/* Turns what the viewer asked for into its next view: the finest that it and the server can afford.
 * A view that is on its way is not replaced, or a restless viewer would never see one. */
static void resolve(struct viewer *viewer, int64_t now) {
  struct views *views = &viewer->stream->views;
  if (viewer->crowded_at && now - viewer->crowded_at >= CROWDED_RETRY) viewer->unresolved = true;
  if (viewer->unresolved && !viewer->next) {
    viewer->unresolved = false;
    viewer->crowded_at = 0;
    unsigned level = MIN(viewer->level + viewer->fallback.coarser, TILE_MAX_LEVEL);
    for (; !viewer->next; level++) {
      struct tile_range range = views_cover(views, viewer->area, level);
      if (range_slots(range) > VIEW_MAX_TILES) continue;
      bool predicts = viewer->predicts && !viewer->fallback.plain_only;
      viewer->next = view_acquire(views, range, predicts, viewer->view);
      if (!viewer->next) viewer->crowded_at = now;
    }
    if (viewer->next == viewer->view) {
      view_release(views, viewer->next);
      viewer->next = NULL;
    }
  }
  if (viewer->crowded_at) stream_schedule(viewer->stream, viewer->crowded_at + CROWDED_RETRY);
}

/* Whether the viewer may be sent something now. If not, arranges another look. */
static bool has_room(struct viewer *viewer, int64_t now) {
  int64_t opens = flow_opens_at(&viewer->flow, now);
  viewer->blocked = opens == INT64_MAX;
  if (opens <= now) return true;
  viewer->waited = true;
  stream_schedule(viewer->stream, opens);
  return false;
}

/* The moment after the viewer's own, if only the server's load has kept it waiting for that. */
static struct moment *next_in_turn(struct viewer *viewer) {
  struct stream *stream = viewer->stream;
  if (!viewer->light || viewer->waited || viewer->next) return NULL;
  struct moment *moment;
  for (uint64_t number = viewer->moment + 1; (moment = history_find(&stream->history, number));
       number++) {
    if (moment->edition != viewer->edition) break;
  }
  if (!moment) return NULL;
  return moment_shows(moment, &stream->views, viewer->view) &&
                 history_is_fresh(&stream->history, moment)
             ? moment
             : NULL;
}

/* The moment that a plain frame of `view` should show, or NULL if it has to be waited for. */
static struct moment *find_target(struct viewer *viewer, struct view *view, int64_t now) {
  struct stream *stream = viewer->stream;
  struct moment *newest = stream->history.newest;
  struct moment *next = view->steady ? next_in_turn(viewer) : NULL;
  if (next) return next;
  if (moment_shows(newest, &stream->views, view)) return newest;
  if (view->steady) return NULL;

  struct moment *last = history_find(&stream->history, stream->history.newest_occasional);
  if (last && last->edition >= viewer->edition + (view == viewer->view) &&
      (last->edition == newest->edition || now - last->arrived < STALE) &&
      moment_shows(last, &stream->views, view))
    return last;
  view_want(&stream->views, view);
  return NULL;
}

static bool start_plain(struct viewer *viewer, struct view *view, int64_t now) {
  struct moment *target = view ? find_target(viewer, view, now) : NULL;
  return target && plain_start(viewer, view, target, now);
}

static bool can_predict(struct viewer *viewer) {
  const struct history *history = &viewer->stream->history;
  return viewer->view && viewer->view->predicts && viewer->predicts && !viewer->chain_broken &&
         !viewer->fallback.plain_only && viewer->moment >= history->last_break &&
         history_find(history, viewer->moment + 1) &&
         !predicted_loses(viewer->stream, viewer->view);
}

static bool keeps_any_tile(const struct viewer *viewer) {
  const struct views *views = &viewer->stream->views;
  for (size_t slot = 0; slot < viewer->next->slots; slot++) {
    struct tile_id tile = views->tiles[viewer->next->tiles[slot]].id;
    if (range_slot(viewer->view->range, views->grid, tile) >= 0) return true;
  }
  return false;
}

/* Gives up prediction or detail if the viewer cannot keep up, and now and then tries again. */
static void judge(struct viewer *viewer, bool predictable, int64_t now) {
  struct stream *stream = viewer->stream;
  const struct moment *newest = stream->history.newest;
  struct fallback *fallback = &viewer->fallback;
  size_t bytes = viewer->plain_bytes;
  viewer->plain_bytes = 0;
  if (bytes && !fallback->coarser) viewer->full_bytes = bytes;
  if (status_rests(&newest->status)) return;
  bool worse = false;
  if (predictable) {
    int64_t lag = newest->arrived - history_find(&stream->history, viewer->moment + 1)->arrived;
    worse = fallback_judge_lag(fallback, lag, now);
  } else if (bytes) {
    /* Small frames are slow only because of the link's delay, which no level cures. */
    bool waited = bytes > SMALL_FRAME && viewer->waited;
    worse = fallback_judge_cost(fallback, waited ? flow_time_for(&viewer->flow, bytes) : 0, now);
  }
  stream->counts.fallbacks += worse;
  if (worse || fallback_retry(fallback, flow_time_for(&viewer->flow, viewer->full_bytes), now)) {
    viewer->unresolved = true;
    resolve(viewer, now);
  }
}

/* A moment of the same edition needs no frame, and makes a base that will be kept for longer. */
static void skip_repeats(struct viewer *viewer) {
  struct moment *newest = viewer->stream->history.newest;
  if (viewer->edition != newest->edition || viewer->moment == newest->number ||
      !moment_shows(newest, &viewer->stream->views, viewer->view))
    return;
  viewer->moment = newest->number;
  plain_hold(viewer, newest->number, viewer->bases[1]);
}

static enum plan plan_cells(struct viewer *viewer, int64_t now) {
  bool behind = viewer->view && viewer->edition != viewer->stream->history.newest->edition;
  bool predictable = behind && can_predict(viewer);
  if (behind) judge(viewer, predictable, now);
  predictable &= !viewer->fallback.plain_only;
  /* Tiles that a pan keeps are cheaper to catch up than to send again. */
  if (predictable && (!viewer->next || keeps_any_tile(viewer))) return PLAN_PREDICTED;
  if (!start_plain(viewer, viewer->next, now)) {
    if (predictable) return PLAN_PREDICTED;
    /* The old view goes on meanwhile, unless it is the one that proved too much. */
    bool keep_going = behind && !(viewer->next && viewer->next->range.level);
    if (!keep_going || !start_plain(viewer, viewer->view, now)) return PLAN_NOTHING;
  }
  return viewer->is_encoding ? PLAN_NOTHING : PLAN_PLAIN;
}

/* A view that gives way at the encoder might never be finished, so it is swapped for a coarser. */
static void abandon_slow_job(struct viewer *viewer, int64_t now) {
  struct stream *stream = viewer->stream;
  const struct view *view = viewer->job.view;
  if (!viewer->is_encoding || now - viewer->job.began < LONGEST_JOB || view_is_ordinary(view) ||
      view->slots == 1 || status_rests(&stream->history.newest->status))
    return;
  /* Level 1 takes as many bytes as level 0. */
  viewer->fallback.coarser =
      MAX(view->range.level + 1U, 2U) - MIN(viewer->level, view->range.level);
  viewer->fallback.since = now;
  stream->counts.fallbacks++;
  plain_cancel(viewer);
  view_release(&stream->views, viewer->next);
  viewer->next = NULL;
  viewer->unresolved = true;
}

enum plan viewer_plan(struct viewer *viewer, int64_t now) {
  const struct history *history = &viewer->stream->history;
  if (rect_is_empty(viewer->area) || !history->newest) return PLAN_NOTHING;
  abandon_slow_job(viewer, now);
  if (viewer->job.target) {
    const struct moment *target = history_find(history, viewer->job.target);
    if (target && target->tiles)
      return !viewer->is_encoding && has_room(viewer, now) ? PLAN_PLAIN : PLAN_NOTHING;
    plain_cancel(viewer);
  }
  resolve(viewer, now);
  if (viewer->view) skip_repeats(viewer);
  if (viewer->next || viewer->edition != history->newest->edition)
    return has_room(viewer, now) ? plan_cells(viewer, now) : PLAN_NOTHING;
  return message_has_note(viewer, now) && has_room(viewer, now) ? PLAN_NOTE : PLAN_NOTHING;
}

void viewer_caught_up(struct viewer *viewer, int64_t now) {
  /* Now, while it holds the newest moment: by its next turn it would be behind again. */
  start_plain(viewer, viewer->next, now);
}
