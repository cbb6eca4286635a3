/* What is asked of the world. Steady views come with every snapshot. Occasional ones are dear (a
 * zoomed-out tile costs about a generation over its area), so they are asked for only when a viewer
 * is ready, about ten times a second, and never during the respite that the world names. */
#include <stdlib.h>

#include "common/memory.h"
#include "server/stream/state.h"

#define WATCH_GAP (8 * MILLISECOND)
/* A little under a tenth of a second, which leaves room for a slow answer now and then. */
#define ASKING_PERIOD (98 * MILLISECOND)
#define GIVE_UP SECOND
#define OVERVIEW_SAMPLES 128
#define OVERVIEW_PERIOD (2 * SECOND)
#define OVERVIEW_AFTER_CHANGE (500 * MILLISECOND)

void demand_forget_overview(struct stream *stream) {
  struct demand *demand = &stream->demand;
  view_release(&stream->views, demand->overview_view);
  demand->overview_view = NULL;
  demand->overview_edition = 0;
  blob_release(demand->overview);
  demand->overview = NULL;
}

static void take_overview(struct stream *stream, struct moment *moment) {
  struct demand *demand = &stream->demand;
  const struct view *view = demand->overview_view;
  const struct blob *key = plain_key(stream, moment, view->tiles[0]);
  struct buffer record = {0};
  size_t begun = record_begin(&record, RECORD_OVERVIEW);
  append_number(&record, view->range.level, 1);
  buffer_append(&record, key->data, key->size);
  record_end(&record, begun);
  const struct blob *last = demand->overview;
  if (!last || record.size != last->size || memcmp(record.data, last->data, record.size) != 0)
    demand->overview_version++;
  blob_release(demand->overview);
  demand->overview = blob_create(&record);
  buffer_free(&record);
  demand->overview_edition = moment->edition;
  demand->overview_revision = moment->status.revision;
  demand->overview_at = moment->arrived;
}

/* When the overview is out of date. */
static int64_t overview_due(const struct stream *stream) {
  const struct demand *demand = &stream->demand;
  const struct moment *newest = stream->history.newest;
  if (!newest || !demand->overview_users || demand->overview_edition == newest->edition)
    return INT64_MAX;
  if (!demand->overview_edition) return 0;
  bool changed =
      status_rests(&newest->status) || newest->status.revision != demand->overview_revision;
  return demand->overview_at + (changed ? OVERVIEW_AFTER_CHANGE : OVERVIEW_PERIOD);
}

static void want_overview(struct stream *stream) {
  struct views *views = &stream->views;
  if (!stream->demand.overview_view) {
    struct tile_range range = {.level = 1, .columns = 1, .rows = 1};
    while (MAX(views->grid.width, views->grid.height) > (int64_t)OVERVIEW_SAMPLES << range.level)
      range.level++;
    stream->demand.overview_view = view_acquire(views, range, false, NULL);
  }
  view_want(views, stream->demand.overview_view);
}

void demand_arrived(struct stream *stream) {
  struct demand *demand = &stream->demand;
  struct moment *moment = stream->history.newest;
  const struct reading *reading = &moment->snapshot->reading;
  demand->respite_until = moment->arrived + reading->respite;
  if (!reading->has_once) return;
  demand->next_ask = MIN(demand->next_ask, demand->beat + ASKING_PERIOD);
  if (demand->overview_view && overview_due(stream) <= moment->arrived &&
      moment_shows(moment, &stream->views, demand->overview_view))
    take_overview(stream, moment);
}

static size_t list_wanted(const struct views *views, struct tile_id *out) {
  size_t count = 0;
  for (size_t position = 0; position < views->used; position++) {
    const struct watched_tile *tile = views_in_order(views, position);
    if (tile->wanted && out) out[count] = tile->id;
    count += tile->wanted;
  }
  return count;
}

static void watch(struct stream *stream, bool with_wanted) {
  struct views *views = &stream->views;
  struct tile_id *tiles = allocate(2 * views->used + 1, sizeof *tiles);
  size_t count = 0;
  for (size_t i = 0; i < views->fine; i++)
    if (views_in_order(views, i)->steady_users) tiles[count++] = views_in_order(views, i)->id;
  /* A world that nobody watches sends no snapshots, so occasional views watch its first tile. */
  count = MAX(count, views->used > 0);
  struct tile_id *once = tiles + count;
  size_t once_count = with_wanted ? list_wanted(views, once) : 0;
  views->changed = false;
  stream->hooks.watch(stream->hooks.context, tiles, count, once, once_count);
  free(tiles);
}

int64_t demand_service(struct stream *stream, int64_t now) {
  struct demand *demand = &stream->demand;
  if (!demand->overview_users) demand_forget_overview(stream);
  int64_t again = overview_due(stream);
  if (again <= now) {
    want_overview(stream);
    again = INT64_MAX;
  }
  bool wanted = list_wanted(&stream->views, NULL) > 0;
  bool ask = wanted && MAX(demand->next_ask, demand->respite_until) <= now;
  if (ask) {
    /* A request that was a little late does not delay those after it. */
    demand->beat = MIN(now, MAX(demand->beat + ASKING_PERIOD, now - ASKING_PERIOD / 2));
    demand->next_ask = now + GIVE_UP;
  }
  if (ask || (stream->views.changed && now - demand->watched_at >= WATCH_GAP)) {
    demand->watched_at = now;
    watch(stream, ask);
  }
  if (wanted) again = MIN(again, MAX(demand->next_ask, demand->respite_until));
  return stream->views.changed ? MIN(again, demand->watched_at + WATCH_GAP) : again;
}
