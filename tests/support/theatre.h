/* A stream between a naive world and simulated viewers, on a clock of its own. Every frame that a
 * viewer decodes is compared with the world's cells at that moment. For cmocka tests. */
#ifndef GLIDERCAST_TEST_THEATRE_H
#define GLIDERCAST_TEST_THEATRE_H

#include "common/clock.h"
#include "server/stream/stream.h"
#include "tests/support/picture.h"

#define THEATRE_SEATS 8
#define THEATRE_TICK (SECOND / 60)

struct parcel;

struct seat {
  struct theatre *theatre;
  struct viewer *viewer;
  struct picture picture;

  /* The link: bytes a second (0 for no limit), and the delay each way. */
  int64_t rate, delay;
  bool stalled; /* reads nothing for now */
  bool faulty;  /* its cells may be wrong */
  bool ready;   /* the stream has a message for it */

  uint64_t bytes, messages, frames;
  int64_t worst_age; /* of the picture on its screen, since a test last zeroed this */

  int64_t link_free_at;
  struct parcel *parcels;
};

struct theatre {
  struct stream *stream;
  int64_t now, next_tick, next_service;
  /* Looking at the clock takes this long, so that the encoder's budget runs out as it really would.
   */
  int64_t clock_step;
  uint64_t random;

  struct world_status status;
  struct bitmap cells;
  unsigned pace;            /* generations a tick */
  bool late;                /* what snapshots say of the simulation */
  size_t affordable_tiles;  /* with more than these watched it is strained; 0 for no limit */
  int64_t respite, once_at; /* that it wants after tiles asked for once, and when those last were */
  bool lose_next;           /* the next snapshot is not delivered */
  /* The cells are noise that follows no rule, and viewers decode no tiles: fast, for flow tests. */
  bool sham;
  struct snapshot pending; /* what the next snapshot says of the changes before it */
  bool publish;

  struct tile_id *watched, *once;
  size_t watched_count, once_count, coarse_reads;
  struct bitmap *past; /* the cells of each delivered snapshot */
  size_t past_count;

  struct seat seats[THEATRE_SEATS];
};

/* A running soup, one generation a tick. Without a `rule` it is a sham. */
struct theatre *theatre_open(struct grid grid, const char *rule, uint64_t budget, uint64_t seed);
void theatre_close(struct theatre *theatre);
void theatre_run(struct theatre *theatre, int64_t duration);
double theatre_metric(struct theatre *theatre, const char *name);

/* Changes to the world. Areas are in grid coordinates. */
void theatre_reshape(struct theatre *theatre, struct grid grid, const char *rule);
void theatre_scatter(struct theatre *theatre, struct rect area, unsigned percent);
void theatre_pause(struct theatre *theatre, bool paused);

struct seat *theatre_join(struct theatre *theatre, size_t index);
void seat_leave(struct seat *seat);
void seat_view(struct seat *seat, struct rect area, unsigned level, bool predict, bool overview);

#endif
