/* One moment of a world, as far as it is watched: all that the stream ever sees of it.
 * Immutable once published, and reference-counted, so any thread may hold one. */
#ifndef GLIDERCAST_SNAPSHOT_H
#define GLIDERCAST_SNAPSHOT_H

#include <stdatomic.h>

#include "common/rule/rule.h"
#include "common/tile.h"

#define SPEED_MAX 0.0
#define SNAPSHOT_MAX_EDITS 32

struct world_status {
  struct grid grid;
  struct rule rule;
  uint64_t generation, revision;
  uint64_t population; /* exact when paused; while running it may be a little old */
  double speed;        /* generations a second, or SPEED_MAX */
  bool paused, auto_reseed;
  char task[12];                    /* long work under way, as docs/frames.md names it, or "" */
  uint64_t steps_left, steps_total; /* of that, in its own units */
};

/* Reading tiles shares the device with stepping. This is how the time is holding out. */
struct reading {
  bool has_once;   /* tiles that were asked for only once are here */
  bool strained;   /* reading the others costs frames or speed, so fewer should be watched */
  int64_t respite; /* how long to wait before asking for tiles once again */
};

struct snapshot {
  atomic_uint references;
  uint64_t sequence; /* one more than the snapshot before, unless some were lost */
  int64_t due;       /* clock_wall() at which this generation was due, or the change was made */
  bool late;         /* the simulation in this process is not keeping to its set speed */
  struct reading reading;
  struct world_status status;

  /* If `continuous`, these cells are the previous snapshot's, stepped by the difference in
   * generations under the same rule and grid, but for edits made on the way within `edits`. */
  bool continuous;
  size_t edit_count;
  struct rect edits[SNAPSHOT_MAX_EDITS]; /* grid coordinates */

  /* Ascending by tile_key(). Tiles that were asked for only once are among them. */
  size_t tile_count;
  struct tile_id *tiles;
  uint8_t **cells; /* tile_bytes() each; one block, in the order of `tiles` */
};

/* Copies `tiles` and leaves the cells to be filled in. The caller holds the one reference. */
struct snapshot *snapshot_create(const struct world_status *status, const struct tile_id *tiles,
                                 size_t count);
struct snapshot *snapshot_retain(struct snapshot *snapshot);
/* Accepts NULL. */
void snapshot_release(struct snapshot *snapshot);
/* The order of `tiles`, for qsort(). */
int snapshot_compare_tiles(const void *a, const void *b);

#endif
