/* Predicted frames. Strips are cut once for each tile and moment, when the snapshot arrives, and a
 * view's frame only copies those on its rim. */
#include "common/memory.h"
#include "server/stream/state.h"

/* Keys for edits are deflated at once, so this bounds the delay. More go as plain frames. */
#define MAX_EDITED_PLANES 48
/* Moments between comparisons of the two kinds of frame. */
#define JUDGE_PERIOD 32
/* Leaving prediction takes keys, which must pay for themselves in this many frames. */
#define PAYBACK_FRAMES 300
#define KEY SIDE_COUNT

/* Whether an edit can have reached the tile. What it does across the seam is on the rim anyway. */
static bool is_edited(const struct moment *moment, struct tile_id id) {
  int64_t reach = moment->generations;
  struct rect near = {(int64_t)id.column * TILE_SIDE - reach, (int64_t)id.row * TILE_SIDE - reach,
                      TILE_SIDE + 2 * reach, TILE_SIDE + 2 * reach};
  for (size_t i = 0; i < moment->snapshot->edit_count; i++)
    if (!rect_is_empty(rect_intersect(near, moment->snapshot->edits[i]))) return true;
  return false;
}

static enum tile_change find_change(const struct moment *moment, const struct views *views,
                                    size_t index, const struct tile_cells *before) {
  const uint8_t *cells = moment->tiles[index].cells;
  if (!before || !cells) return CHANGE_UNKNOWN;
  /* An edit may undo a step, so equal cells do not excuse a tile from its key. */
  if (moment->generations && is_edited(moment, views->tiles[index].id)) return CHANGE_BY_EDIT;
  if (memcmp(cells, before->cells, tile_bytes(0, views->planes)) == 0) return CHANGE_NONE;
  return moment->generations ? CHANGE_BY_RULE : CHANGE_BY_EDIT;
}

static void estimate_costs(struct stream *stream, size_t index) {
  const struct moment *moment = stream->history.newest;
  const uint8_t *cells = moment->tiles[index].cells;
  size_t size = tile_bytes(0, stream->views.planes);
  size_t key = TILE_RECORD_OVERHEAD + tile_estimate(cells, NULL, size), plain = key;
  for (uint64_t back = 1; back <= 2 && plain; back++) {
    const struct tile_cells *base =
        moment_tile(history_find(&stream->history, moment->number - back), &stream->views, index);
    if (!base) break;
    size_t delta = tile_estimate(cells, base->cells, size);
    plain = back == 1 && !delta ? 0 : MIN(plain, TILE_RECORD_OVERHEAD + delta);
  }
  stream->views.tiles[index].key_cost = (uint32_t)key;
  stream->views.tiles[index].plain_cost = (uint32_t)plain;
}

static void trace_tile(struct stream *stream, struct moment *moment, size_t index) {
  const struct watched_tile *tile = &stream->views.tiles[index];
  struct tile_trace *trace = &moment->traces[index];
  struct tile_shape shape = tile_shape_at(stream->views.grid, stream->views.planes, tile->id);
  bool edited = trace->change == CHANGE_BY_EDIT;
  for (enum side side = 0; side < SIDE_COUNT; side++) {
    trace->starts[side] = (uint32_t)moment->traced.size;
    if (tile->rim_users[side] && !edited)
      strip_cut(moment->tiles[index].cells, shape, side, moment->generations, &moment->traced);
  }
  trace->starts[KEY] = (uint32_t)moment->traced.size;
  if (edited) {
    const struct blob *key = plain_key(stream, moment, index);
    buffer_append(&moment->traced, key->data, key->size);
  }
  trace->starts[KEY + 1] = (uint32_t)moment->traced.size;
}

void predicted_trace(struct stream *stream) {
  struct views *views = &stream->views;
  struct moment *moment = stream->history.newest;
  if (stream->history.last_break == moment->number) return;
  const struct moment *before = history_find(&stream->history, moment->number - 1);
  moment->traces = allocate(moment->tile_count, sizeof *moment->traces);
  buffer_reserve(&moment->traced, before->traced.size + before->traced.size / 8 + 64);
  size_t edited_planes = 0;
  for (size_t position = 0; position < views->fine; position++) {
    size_t index = views->order[position];
    if (!views->tiles[index].predictors) continue;
    enum tile_change change = find_change(moment, views, index, moment_tile(before, views, index));
    if (change == CHANGE_BY_EDIT) edited_planes += views->planes;
    if (change == CHANGE_UNKNOWN || (change == CHANGE_BY_EDIT && edited_planes > MAX_EDITED_PLANES))
      continue;
    moment->traces[index].change = change;
    trace_tile(stream, moment, index);
    /* A few tiles each time, and a new one at once. */
    bool due = (moment->number + index) % JUDGE_PERIOD == 0 ||
               views->tiles[index].estimated_at <= stream->history.last_break;
    if (due && moment->generations && before->generations) {
      estimate_costs(stream, index);
      views->tiles[index].estimated_at = moment->number;
    }
  }
  stream->history.trace_bytes +=
      moment->tile_count * sizeof *moment->traces + moment->traced.capacity;
}

static size_t rim_bytes(const struct view *view, const struct moment *moment) {
  size_t bytes = 0;
  for (size_t i = 0; i < view->rim_count; i++) {
    const uint32_t *starts = moment->traces[view->tiles[view->rim[i] / SIDE_COUNT]].starts;
    size_t side = view->rim[i] % SIDE_COUNT;
    bytes += 2 + starts[side + 1] - starts[side];
  }
  return bytes;
}

bool predicted_loses(struct stream *stream, struct view *view) {
  const struct moment *moment = stream->history.newest;
  bool fresh = view->judged_at > stream->history.last_break;
  if (!moment->traces || !moment->generations ||
      (fresh && moment->number < view->judged_at + JUDGE_PERIOD))
    return fresh && view->prefers_plain;

  size_t plain = 0, keys = 0, predicted = rim_bytes(view, moment);
  for (size_t slot = 0; slot < view->slots; slot++) {
    const struct watched_tile *tile = &stream->views.tiles[view->tiles[slot]];
    if (tile->estimated_at <= stream->history.last_break) return false;
    plain += tile->plain_cost;
    keys += tile->plain_cost ? tile->key_cost : 0;
  }
  view->judged_at = moment->number;
  view->prefers_plain = view->prefers_plain && fresh
                            ? plain < predicted
                            : plain + keys / PAYBACK_FRAMES < predicted * 3 / 4;
  return view->prefers_plain;
}

static void append_strips(const struct view *view, const struct moment *moment,
                          struct buffer *out) {
  size_t begun = record_begin(out, RECORD_STRIPS);
  append_number(out, moment->generations, 1);
  for (size_t i = 0; i < view->rim_count; i++) {
    const uint32_t *starts = moment->traces[view->tiles[view->rim[i] / SIDE_COUNT]].starts;
    size_t side = view->rim[i] % SIDE_COUNT, size = starts[side + 1] - starts[side];
    if (!size) continue;
    uint8_t *lines = put_number(buffer_reserve(out, 2 + size), view->rim[i], 2);
    memcpy(lines, moment->traced.data + starts[side], size);
    out->size += 2 + size;
  }
  record_end(out, begun);
}

static bool assemble(const struct view *view, const struct moment *moment, struct buffer *out) {
  if (!moment->traces) return false;
  unsigned changes = 0;
  for (size_t slot = 0; slot < view->slots; slot++)
    changes |= 1U << moment->traces[view->tiles[slot]].change;
  if (changes & 1U << CHANGE_UNKNOWN) return false;

  if (changes & 1U << CHANGE_BY_RULE) {
    record_write_predict(out, moment->generations);
    if (view->rim_count) append_strips(view, moment, out);
  }
  for (size_t slot = 0; changes & 1U << CHANGE_BY_EDIT && slot < view->slots; slot++) {
    const struct tile_trace *trace = &moment->traces[view->tiles[slot]];
    if (trace->change != CHANGE_BY_EDIT) continue;
    size_t size = trace->starts[KEY + 1] - trace->starts[KEY];
    record_begin_tile(out, slot, (struct tile_method){0}, size);
    buffer_append(out, moment->traced.data + trace->starts[KEY], size);
  }
  return true;
}

bool predicted_append(struct stream *stream, const struct view *view, const struct moment *moment,
                      struct buffer *out) {
  if (view->users < 4) return assemble(view, moment, out);
  struct shared_frame *shared =
      &stream->shared[(view->serial * 37 + moment->number) % SHARED_FRAMES];
  if (shared->view != view->serial || shared->moment != moment->number) {
    shared->view = 0;
    buffer_free(&shared->records);
    if (!assemble(view, moment, &shared->records)) return false;
    shared->view = view->serial;
    shared->moment = moment->number;
  }
  buffer_append(out, shared->records.data, shared->records.size);
  return true;
}
