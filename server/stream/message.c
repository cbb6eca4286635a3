#include <stdlib.h>

#include "common/rule/rule_glsl.h"
#include "server/stream/state.h"

#define MAX_FRAMES 32
#define USUAL_MESSAGE 4096 /* bytes of predicted frames */
#define CHECK_PERIOD (4 * SECOND)
/* How often a still picture is told that the number of viewers has changed. */
#define AUDIENCE_PERIOD SECOND

static void write_world(const struct world_status *status, bool with_glsl, struct buffer *out) {
  struct buffer glsl = {0};
  if (with_glsl) rule_glsl(&status->rule, &glsl);
  json_t *world =
      json_pack("{sI sI ss ss si si so sb sb sI sI ss ss*}", "width",
                (json_int_t)status->grid.width, "height", (json_int_t)status->grid.height, "edges",
                edges_name(status->grid.edges), "rule", status->rule.name, "states",
                (int)status->rule.states, "planes", (int)rule_planes(&status->rule), "speed",
                status->speed == SPEED_MAX ? json_string("max") : json_real(status->speed),
                "paused", status->paused, "auto_reseed", status->auto_reseed, "steps_left",
                (json_int_t)status->steps_left, "steps_total", (json_int_t)status->steps_total,
                "task", status->task, "glsl", (const char *)glsl.data);
  char *text = json_dumps(world, JSON_COMPACT);
  size_t begun = record_begin(out, RECORD_WORLD);
  buffer_append(out, text, strlen(text));
  record_end(out, begun);
  free(text);
  json_decref(world);
  buffer_free(&glsl);
}

static bool lacks_glsl(const struct viewer *viewer, const struct moment *moment) {
  return viewer->predicts && viewer->rule_version != moment->rule_version &&
         !moment->status.rule.larger_than_life;
}

static void append_header(const struct viewer *viewer, const struct moment *moment,
                          struct buffer *out) {
  struct stream *stream = viewer->stream;
  struct frame_header header = moment->header;
  header.viewers = stream->audience;
  record_write_frame(out, &header);

  bool with_glsl = lacks_glsl(viewer, moment);
  if (!with_glsl && viewer->status_version == moment->status_version) return;
  struct world_record *world = &stream->world_records[with_glsl];
  if (world->status_version != moment->status_version) {
    world->status_version = moment->status_version;
    world->bytes.size = 0;
    write_world(&moment->status, with_glsl, &world->bytes);
  }
  buffer_append(out, world->bytes.data, world->bytes.size);
}

static void note_arrival(struct viewer *viewer, const struct moment *moment) {
  if (lacks_glsl(viewer, moment)) viewer->rule_version = moment->rule_version;
  viewer->status_version = moment->status_version;
  viewer->edition = moment->edition;
}

static void append_predicted(struct viewer *viewer, struct buffer *out) {
  struct stream *stream = viewer->stream;
  size_t full = flow_room(&viewer->flow);
  buffer_reserve(out, USUAL_MESSAGE);
  const struct moment *moment;
  for (size_t frames = 0; frames < MAX_FRAMES && out->size < full &&
                          (moment = history_find(&stream->history, viewer->moment + 1));) {
    if (moment->edition != viewer->edition) {
      size_t start = out->size;
      append_header(viewer, moment, out);
      if (!predicted_append(stream, viewer->view, moment, out)) {
        out->size = start;
        viewer->chain_broken = true;
        break;
      }
      note_arrival(viewer, moment);
      viewer->predicted = viewer->unchecked = true;
      viewer->light = false;
      stream->counts.predicted_frames++;
      frames++;
    }
    viewer->moment = moment->number;
  }
  if (viewer->predicted && viewer->bases[0]) plain_hold(viewer, 0, 0);
}

static void append_plain_frame(struct viewer *viewer, struct rope *out) {
  struct stream *stream = viewer->stream;
  const struct moment *target = history_find(&stream->history, viewer->job.target);
  if (viewer->view && viewer->view->steady && target->edition > viewer->edition)
    stream->counts.dropped_frames += target->edition - viewer->edition - 1;
  stream->counts.plain_frames++;
  size_t start = rope_size(out);
  append_header(viewer, target, &out->own);
  plain_append(viewer, out);
  note_arrival(viewer, target);
  viewer->moment = target->number;
  viewer->plain_bytes = rope_size(out) - start;
  viewer->light = viewer->plain_bytes <= SMALL_FRAME;
}

static bool has_another_plain_frame(struct viewer *viewer, int64_t now) {
  if (!viewer->light || viewer->edition == viewer->stream->history.newest->edition) return false;
  return viewer_plan(viewer, now) == PLAN_PLAIN ||
         (viewer->is_encoding && plain_hurry(viewer, now));
}

static void append_plain(struct viewer *viewer, struct rope *out, int64_t now) {
  size_t frames = 0;
  do append_plain_frame(viewer, out);
  while (++frames < MAX_FRAMES && rope_size(out) < flow_room(&viewer->flow) &&
         has_another_plain_frame(viewer, now));
}

/* Rounds are the same for everyone, so that a tile's checksum is computed once in each. */
static void append_check(struct viewer *viewer, struct buffer *out) {
  struct stream *stream = viewer->stream;
  if (!viewer->view->predicts) return;
  struct moment *moment = history_find(&stream->history, viewer->moment);
  if (!moment) return;
  int64_t round = moment->arrived / CHECK_PERIOD;
  bool due = round != viewer->check_round || (viewer->unchecked && status_rests(&moment->status));
  if (!due || !moment_shows(moment, &stream->views, viewer->view)) return;
  viewer->check_round = round;
  viewer->unchecked = false;
  size_t begun = record_begin(out, RECORD_CHECK);
  for (size_t slot = 0; slot < viewer->view->slots; slot++) {
    struct tile_cells *tile = &moment->tiles[viewer->view->tiles[slot]];
    if (!tile->summed)
      tile->checksum = tile_checksum(tile->cells, tile_bytes(0, stream->views.planes));
    tile->summed = true;
    append_number(out, tile->checksum, 4);
  }
  record_end(out, begun);
}

static bool lacks_overview(const struct viewer *viewer) {
  const struct demand *demand = &viewer->stream->demand;
  return viewer->wants_overview && demand->overview &&
         viewer->overview_version != demand->overview_version;
}

bool message_has_note(struct viewer *viewer, int64_t now) {
  struct stream *stream = viewer->stream;
  if (lacks_overview(viewer) || lacks_glsl(viewer, stream->history.newest)) return true;
  if (viewer->audience == stream->audience) return false;
  if (now - viewer->sent_at >= AUDIENCE_PERIOD) return true;
  stream_schedule(stream, viewer->sent_at + AUDIENCE_PERIOD);
  return false;
}

void message_compose(struct viewer *viewer, int64_t now, struct rope *out) {
  struct stream *stream = viewer->stream;
  enum plan plan = viewer_plan(viewer, now);
  if (plan == PLAN_NOTHING) return;
  if (plan == PLAN_PREDICTED) append_predicted(viewer, &out->own);
  if (plan == PLAN_PLAIN) append_plain(viewer, out, now);
  if (plan == PLAN_NOTE) {
    append_header(viewer, stream->history.newest, &out->own);
    note_arrival(viewer, stream->history.newest);
  }

  bool current = viewer->edition == stream->history.newest->edition;
  if (plan == PLAN_PREDICTED && current && viewer->next) viewer_caught_up(viewer, now);
  if (!current || viewer->next || viewer->unresolved) viewer_attend(viewer);
  if (!rope_size(out)) return;

  append_check(viewer, &out->own);
  if (lacks_overview(viewer)) {
    rope_borrow(out, stream->demand.overview);
    viewer->overview_version = stream->demand.overview_version;
  }
  uint32_t ask = flow_send(&viewer->flow, rope_size(out), now);
  if (ask) record_write_ask(&out->own, ask);
  viewer->audience = stream->audience;
  viewer->sent_at = now;
  viewer->waited = false;
}
