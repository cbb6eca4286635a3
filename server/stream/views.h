/* What is watched: the distinct ranges of tiles that viewers hold, and the tiles under them. Both
 * are shared and counted, and their total is bounded, since each costs a read from the GPU. */
#ifndef GLIDERCAST_STREAM_VIEWS_H
#define GLIDERCAST_STREAM_VIEWS_H

#include <sys/queue.h>

#include "common/wire/record.h"
#include "common/wire/strip.h"

#define VIEW_BUCKETS 1024
/* Views larger than this may use only half of the limit on tiles, and give way when time is short.
 * That leaves room and time for ordinary screens. */
#define LARGE_VIEW_TILES 128

struct watched_tile {
  struct tile_id id;
  uint32_t users;                 /* views; with none, the entry is free */
  uint32_t steady_users;          /* those of them that are steady */
  uint32_t predictors;            /* those of them that predict */
  uint32_t rim_users[SIDE_COUNT]; /* those whose rim runs along each side */
  uint64_t born;                  /* the first moment that can know this entry */
  bool wanted;                    /* an occasional view waits for a newer copy */
  uint32_t plain_cost, key_cost;  /* estimated bytes, for tiles that are predicted */
  uint64_t estimated_at;          /* a moment */
};

/* A steady view's tiles come with every snapshot. An occasional one's come when asked for, as the
 * world has time: those are the zoomed-out views, and the large ones while it is strained. */
struct view {
  struct tile_range range;
  bool steady, predicts;
  uint32_t users;
  uint64_t serial; /* never reused */
  size_t slots, rim_count;
  uint16_t *tiles; /* for each slot, an index into views.tiles */
  uint16_t *rim;   /* slot * 4 + side, wherever prediction goes wrong */

  /* What the view's first viewer found out about a moment, kept for the others. */
  uint64_t complete_at, wanted_at, judged_at;
  bool prefers_plain;

  LIST_ENTRY(view) link;
};

struct views {
  struct grid grid;
  unsigned planes;
  uint64_t next_moment; /* the number that the next snapshot will get */
  bool changed;         /* the steady tiles have, or whether there are any tiles */
  bool strained;        /* large views that are acquired now will be occasional */

  struct watched_tile *tiles;
  uint16_t *order; /* the indices of `tiles`: those in use by tile_key(), then the free ones */
  size_t used, size, fine; /* `fine` of those in use are at level 0 */
  uint64_t serials;
  LIST_HEAD(, view) buckets[VIEW_BUCKETS];
};

/* No view may be held. */
void views_free(struct views *views);

/* The tiles of `level` under `area`, which is in Golly's coordinates. If there are none, the
 * nearest. */
struct tile_range views_cover(const struct views *views, struct rect area, unsigned level);

/* NULL if too much is watched already, unless the view is a single zoomed-out tile. `replacing`,
 * if not NULL, is a view that the caller will soon release. Only a steady view predicts. */
struct view *view_acquire(struct views *views, struct tile_range range, bool predicts,
                          const struct view *replacing);
/* Accepts NULL. */
void view_release(struct views *views, struct view *view);

/* Notes that a viewer waits for a newer copy of this occasional view. */
void view_want(struct views *views, struct view *view);

static inline bool view_is_ordinary(const struct view *view) {
  return view->steady && view->slots <= LARGE_VIEW_TILES;
}

static inline struct watched_tile *views_in_order(const struct views *views, size_t position) {
  return &views->tiles[views->order[position]];
}

#endif
