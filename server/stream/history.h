/* The last few seconds of snapshots, as moments. A moment's cells are large, and stay only while
 * they are recent or in use; its strips stay as long as it does, so that a viewer can catch up.
 * Both are bounded in bytes, so refer to a moment by number and expect it to be gone. */
#ifndef GLIDERCAST_STREAM_HISTORY_H
#define GLIDERCAST_STREAM_HISTORY_H

#include "common/clock.h"
#include "server/stream/rope.h"
#include "server/stream/views.h"
#include "server/world/snapshot.h"

#define HISTORY_MOMENTS 512
#define HISTORY_FRESH (200 * MILLISECOND)

/* One answer to "how does a viewer that holds these moments get this tile?" */
struct encoding {
  struct encoding *next;
  uint64_t held, prior; /* the moments; 0 for none */
  bool may_xor;
  struct tile_method method;
  struct blob *data; /* NULL if the tile is unchanged */
};

struct tile_cells {
  const uint8_t *cells; /* NULL if the snapshot lacks the tile */
  struct encoding *encodings;
  unsigned deltas; /* how many of them were deflated against a base */
  bool summed;
  uint32_t checksum;
};

enum tile_change {
  CHANGE_UNKNOWN, /* no predicted frame can be made with this tile */
  CHANGE_NONE,
  CHANGE_BY_RULE,
  CHANGE_BY_EDIT /* so it has a key */
};

struct tile_trace {
  enum tile_change change;
  uint32_t starts[SIDE_COUNT + 2]; /* in `traced`: each side's strip, the key, and its end */
};

struct moment {
  uint64_t number;  /* counts from 1 */
  uint64_t edition; /* moments of one edition show the same thing, perhaps in different tiles */
  int64_t arrived;
  struct frame_header header; /* but for `viewers` */
  struct world_status status;
  uint64_t status_version, rule_version;
  unsigned generations; /* since the moment before, if it can be predicted from that */

  size_t tile_count;         /* both arrays are indexed like views.tiles */
  struct tile_trace *traces; /* NULL unless the moment can be predicted */
  struct buffer traced;

  struct snapshot *snapshot; /* NULL, and `tiles` too, once the cells are gone */
  struct tile_cells *tiles;
  size_t cell_bytes;
  uint32_t holds; /* viewers that could use the cells as a base */
  uint32_t pins;  /* viewers that wait for the cells to be encoded */
};

struct history {
  struct moment *ring[HISTORY_MOMENTS];
  uint64_t oldest;
  struct moment *newest;
  uint64_t newest_occasional; /* the last moment with tiles for occasional views */
  uint64_t last_break;        /* the last moment that cannot be predicted */
  uint64_t sequence;          /* of the last snapshot */
  size_t cell_bytes, trace_bytes;
};

/* Takes the caller's reference to `snapshot`. `views` must already have its shape. */
struct moment *history_add(struct history *history, struct views *views, struct snapshot *snapshot,
                           int64_t arrived);
/* Drops what is no longer needed, and whatever is over the limits. */
void history_trim(struct history *history);
void history_free(struct history *history);

/* NULL if it is gone. */
static inline struct moment *history_find(const struct history *history, uint64_t number) {
  struct moment *moment = history->ring[number % HISTORY_MOMENTS];
  return moment && moment->number == number ? moment : NULL;
}

/* Whether a viewer should still get this moment, rather than skip to the newest. */
static inline bool history_is_fresh(const struct history *history, const struct moment *moment) {
  return history->newest->arrived - moment->arrived < HISTORY_FRESH;
}

/* NULL if `moment` is, or if it lacks those cells. */
static inline struct tile_cells *moment_tile(const struct moment *moment, const struct views *views,
                                             size_t index) {
  if (!moment || !moment->tiles || moment->number < views->tiles[index].born) return NULL;
  return moment->tiles[index].cells ? &moment->tiles[index] : NULL;
}

/* Whether `moment`, which may be NULL, has the cells of every tile of `view`. */
bool moment_shows(const struct moment *moment, const struct views *views, struct view *view);

/* Whether the world stands still, and so should be shown exactly. */
static inline bool status_rests(const struct world_status *status) {
  return status->paused && !status->steps_left;
}

#endif
