/* The stream's private state, which its files share.
 *
 *   stream.c     snapshots in, and whose turn it is
 *   viewer.c     what one viewer asked for, and which kind of frame it gets next
 *   message.c    the records of a message
 *   plain.c      TILE records, deflated a little at a time
 *   predicted.c  strips, and when they beat plain frames
 *   demand.c     the tiles asked of the world, and the overview
 *
 * The other files of this folder know nothing of it. */
#ifndef GLIDERCAST_STREAM_STATE_H
#define GLIDERCAST_STREAM_STATE_H

#include <pthread.h>

#include "common/clock.h"
#include "server/stream/fallback.h"
#include "server/stream/flow.h"
#include "server/stream/history.h"
#include "server/stream/stream.h"

#define INBOX_SNAPSHOTS 64
#define SHARED_FRAMES 256
/* Up to this size, a frame costs little more than its message does, on the link and here. */
#define SMALL_FRAME 8000

/* Which bases a viewer's copy of a tile can serve as. */
enum holding { HOLDS_PREDICTED, HOLDS_TILE, HOLDS_PRIOR_TOO };

/* A plain frame whose tiles are being encoded. */
struct job {
  uint64_t target; /* a pinned moment; 0 if there is no job */
  struct view *view;
  size_t slot; /* the first that is not encoded */
  int64_t began;
};

struct viewer {
  struct stream *stream;
  void *connection;
  TAILQ_ENTRY(viewer) everyone, waiting, encoding;
  bool is_waiting, is_encoding;
  bool blocked; /* until its next ack */
  bool waited;  /* for its link or budget, since its last message */
  bool told;    /* ready() was called, and the message has not been collected */

  /* What it asked for. */
  struct rect area;
  unsigned level;
  bool predicts, wants_overview;
  bool unresolved;    /* `view` and `next` may not be what it should have */
  struct view *next;  /* to replace `view` once its tiles arrive */
  int64_t crowded_at; /* when too much was watched to grant the level; 0 if it was granted */

  /* What it has, once everything sent has arrived. */
  struct view *view;
  uint64_t moment, edition;
  uint64_t bases[2]; /* held moments: `moment` and the one before, after plain frames */
  uint8_t *holdings; /* an enum holding for each slot; all HOLDS_PREDICTED if `predicted` */
  bool predicted;
  bool unchecked; /* it has predicted since the last CHECK */
  bool chain_broken;
  uint64_t status_version, rule_version, overview_version;
  int64_t check_round, sent_at;
  uint32_t audience;
  size_t plain_bytes; /* of the last frame, if that was plain */
  size_t full_bytes;  /* of the last plain frame at the level asked for */
  bool light;         /* the last frame was plain and small, so none need be skipped */

  struct job job;
  struct flow flow;
  struct fallback fallback;
};

TAILQ_HEAD(viewer_list, viewer);

struct arrival {
  struct snapshot *snapshot;
  int64_t at;
};

struct demand {
  int64_t watched_at;    /* the last call of the watch hook */
  int64_t next_ask;      /* for the tiles of occasional views */
  int64_t respite_until; /* which the world wants before that */
  int64_t beat;          /* when they would have been asked for, with exact timers */
  struct view *overview_view;
  struct blob *overview; /* the whole record; NULL if there is none yet */
  uint64_t overview_version, overview_edition, overview_revision;
  int64_t overview_at;
  size_t overview_users;
};

/* A predicted frame's records, for the other viewers of the same view. */
struct shared_frame {
  uint64_t view, moment;
  struct buffer records;
};

struct world_record {
  uint64_t status_version;
  struct buffer bytes;
};

struct stream {
  struct stream_hooks hooks;
  uint64_t viewer_budget;
  uint32_t audience;

  pthread_mutex_t inbox_lock;
  struct arrival inbox[INBOX_SNAPSHOTS];
  atomic_size_t inbox_count;
  size_t inbox_bytes;

  struct views views;
  int64_t strained_until, strain_length;
  struct history history;
  struct demand demand;

  struct viewer_list everyone;
  struct viewer_list waiting;  /* to be looked at before the next round of everyone */
  struct viewer_list encoding; /* with an unfinished job, in turn */
  size_t newcomers;            /* those in `encoding` that hold no tiles */
  uint64_t newcomers_moment;   /* the last that one of them started on */
  size_t viewer_count;
  int64_t round_at, round_due; /* the last look at everyone, and when the next is needed */
  double round_stretch;        /* of the time between rounds */
  int64_t encoder_ran_at, encoder_paid_until;

  struct tile_codec *codec;
  struct buffer deflated;
  struct shared_frame shared[SHARED_FRAMES];
  struct world_record world_records[2]; /* without and with `glsl` */

  struct {
    uint64_t messages, bytes, plain_frames, predicted_frames, dropped_frames;
    uint64_t tiles_encoded, resyncs, fallbacks, lost_snapshots;
    int64_t encode_time, intake_time;
  } counts;
};

static inline int64_t stream_now(const struct stream *stream) {
  return stream->hooks.clock ? stream->hooks.clock(stream->hooks.context) : clock_now();
}

/* Has every viewer looked at again, at `when` or soon after. */
static inline void stream_schedule(struct stream *stream, int64_t when) {
  stream->round_due = MIN(stream->round_due, when);
}

/* stream.c */

/* Turns the snapshots that have arrived into moments. */
void stream_take_snapshots(struct stream *stream);

/* viewer.c */

enum plan {
  PLAN_NOTHING,
  PLAN_PREDICTED,
  PLAN_PLAIN,
  PLAN_NOTE /* a frame without tiles, to carry something else */
};

/* What the viewer can be sent now. Starts whatever it has to wait for. */
enum plan viewer_plan(struct viewer *viewer, int64_t now);
/* Follows a message of predicted frames. */
void viewer_caught_up(struct viewer *viewer, int64_t now);
/* Has it looked at in the next stream_service(). */
void viewer_attend(struct viewer *viewer);
/* Lets go of its views, so that it starts afresh with keys. */
void viewer_forget_tiles(struct viewer *viewer);
/* Gives it another chance of the full picture. */
void viewer_pardon(struct viewer *viewer);

/* message.c */

/* Whether a viewer that has the newest cells still lacks something. */
bool message_has_note(struct viewer *viewer, int64_t now);
/* Writes its next message, if it has one, to an empty rope. */
void message_compose(struct viewer *viewer, int64_t now, struct rope *out);

/* plain.c */

/* The tile at `index`, which `moment` has, as a key. */
const struct blob *plain_key(struct stream *stream, struct moment *moment, size_t index);
/* False if the viewer must wait, in which case it is looked at again. */
bool plain_start(struct viewer *viewer, struct view *view, struct moment *target, int64_t now);
void plain_cancel(struct viewer *viewer);
/* Works on jobs for a bounded time. Returns when to call again, or INT64_MAX. */
int64_t plain_work(struct stream *stream, int64_t now);
/* Finishes the viewer's job out of turn, if the encoder has time to spare. */
bool plain_hurry(struct viewer *viewer, int64_t now);
/* Appends a finished job's VIEW and TILE records, and ends it. */
void plain_append(struct viewer *viewer, struct rope *out);
/* Replaces the moments whose cells are kept for the viewer; 0 for none. */
void plain_hold(struct viewer *viewer, uint64_t held, uint64_t prior);

/* predicted.c */

/* Keeps what predicted frames need from the newest moment. */
void predicted_trace(struct stream *stream);
/* Whether plain frames of this view would be smaller, for now. */
bool predicted_loses(struct stream *stream, struct view *view);
/* Appends the records that lead from the moment before to this one, or returns false. */
bool predicted_append(struct stream *stream, const struct view *view, const struct moment *moment,
                      struct buffer *out);

/* demand.c */

/* Follows each new moment. */
void demand_arrived(struct stream *stream);
/* Tells the world what is wanted. Returns when to call again, or INT64_MAX. */
int64_t demand_service(struct stream *stream, int64_t now);
void demand_forget_overview(struct stream *stream);

#endif
