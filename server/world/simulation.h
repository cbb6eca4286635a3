/* The inside of a running world, shared by the files of world/.
 *
 * One thread owns the engine and runs simulation_run(). Other threads reach it only through the
 * mailbox. Work that holds the world still for long (copying it out, rebuilding it) is an ordinary
 * function that calls task_report() every few milliseconds, so that frames and queries go on.
 * Changes wait their turn meanwhile. */
#ifndef GLIDERCAST_SIMULATION_H
#define GLIDERCAST_SIMULATION_H

#include <pthread.h>
#include <sys/queue.h>

#include "common/clock.h"
#include "common/progress.h"
#include "common/tasks.h"
#include "server/store/store.h"
#include "server/world/board.h"
#include "server/world/pace.h"
#include "server/world/staleness.h"
#include "server/world/world.h"

#define NEVER INT64_MAX
/* The longest that the thread works before it looks at the mailbox again. */
#define SLICE (12 * MILLISECOND)
#define MAX_KEYFRAMES 16

struct request {
  TAILQ_ENTRY(request) link;
  enum { REQUEST_COMMAND, REQUEST_DESCRIBE, REQUEST_HISTORY, REQUEST_EXPORT } kind;
  struct command *command;
  bool has_area, gzip;
  struct rect area;
  world_reply_fn *reply;
  world_export_fn *exported;
  void *context;
};
TAILQ_HEAD(requests, request);

struct mailbox {
  pthread_mutex_t lock;
  pthread_cond_t rung;
  struct requests requests;
  struct buffer watched, once; /* of struct tile_id */
  bool watch_changed, stopping, ringing;
};

enum stage { STAGE_STEP, STAGE_CHANGE, STAGE_FRAME, STAGE_COUNT, STAGE_COPY, STAGE_SAVE, STAGES };

/* What any thread may read. */
struct meters {
  _Atomic int64_t heartbeat; /* 0 once the simulation has failed */
  _Atomic uint64_t generation, revision, population, stepped, snapshots, recoveries;
  _Atomic uint64_t saves, failures, state_bytes;
  _Atomic int64_t stage_time[STAGES];
};

struct frames {
  struct buffer watched, once;
  struct snapshot *last;      /* the latest that was published */
  struct snapshot *pending;   /* its tiles are on their way */
  int64_t wanted_at;          /* when to make the next, or NEVER */
  int64_t due;                /* the time that the next stands for, or 0 for when it is made */
  int64_t began, cost;        /* of the latest; the cost leaves out tiles that were wanted once */
  int64_t spent;              /* on `pending`, so far */
  int64_t once_at, once_cost; /* of the latest such tiles */
  int64_t late_since;         /* the first of those that have been overdue in a row, or 0 */
  int64_t prompted;           /* when one was last made out of turn */
  uint64_t stepped;           /* generations since the latest */
  bool urgent, continuous;
  size_t edit_count;
  struct rect edits[SNAPSHOT_MAX_EDITS];

  uint64_t population;
  struct position counted;
  int64_t counted_at, count_cost;
  bool counting; /* a count is part done, and the world waits for it */
};

/* Recent generations in memory, which make stepping back quick. */
struct keyframes {
  struct position positions[MAX_KEYFRAMES];
  struct shape shapes[MAX_KEYFRAMES];
  struct bitmap cells[MAX_KEYFRAMES];
  size_t count, next;
  int64_t work; /* done since the latest */
};

struct saving {
  struct tasks *worker;
  struct save *current; /* NULL unless one is being written */
  struct position saved, marked;
  int64_t work, cost; /* done since the latest checkpoint, and of copying that out */
  int64_t saved_at, marked_at;
  bool failing;
};

/* A `step` command under way. */
struct step {
  struct request *request; /* NULL if there is none */
  uint64_t left, total;
  int64_t began;
};

/* Work that holds the world still. */
struct task {
  enum task_kind { TASK_NONE, TASK_REWIND, TASK_RESTORE, TASK_SAVE, TASK_EXPORT, TASK_WRITE } kind;
  int64_t began;
  struct progress progress;
  uint64_t done, total;
};

struct world {
  struct world_options options;
  pthread_t thread;
  struct mailbox mailbox;
  pthread_mutex_t listener_lock;
  struct world_listener listener;
  struct meters meters;

  /* The rest is the simulation thread's. */
  struct board board;
  struct store *store;
  struct position position;
  struct controls controls;
  struct requests waiting; /* commands and exports, in order */
  struct step step;
  struct task task;
  struct pace pace;
  struct frames frames;
  struct keyframes keyframes;
  struct saving saving;
  struct staleness staleness;
  struct tasks *exporter;
  struct buffer scratch;
  int64_t changed_at, next_export_at, warned_at;
  bool started, stopping, failed;
  /* While the engine holds some other generation, `frozen` stands in for the world. */
  bool away;
  struct world_status frozen;
};

/* simulation.c */
void simulation_run(struct world *world);
/* Reads the mailbox, answers queries, and publishes a snapshot if one is due. */
void simulation_attend(struct world *world);
/* Wakes the thread. Any thread. */
void simulation_ring(struct world *world);
/* Steps the engine for one slice, and returns how many generations that made. */
uint64_t simulation_advance(struct world *world, uint64_t generation, uint64_t count);
bool simulation_is_sprinting(const struct world *world);
/* Whether a generation, or its count, is part done, and is going to be finished. */
bool simulation_is_mid_generation(const struct world *world);
/* Logs the text and tells the controllers. Any thread. */
void simulation_warn(struct world *world, const char *text);
/* The world cannot go on: it refuses everything from now on, and its health check fails. */
void simulation_fail(struct world *world, const char *cause);
/* Adds the time since `began` to a stage's, and returns it. Any thread. */
int64_t simulation_spent(struct world *world, enum stage stage, int64_t began);

/* task.c */
/* One that is under way goes on as this kind. */
void task_begin(struct world *world, enum task_kind kind);
/* Calls simulation_attend(). */
void task_report(struct world *world, uint64_t done, uint64_t total);
struct reporter task_reporter(struct world *world);
void task_end(struct world *world);
/* Fills in the status's progress. */
void task_describe(const struct world *world, struct world_status *status);

/* startup.c */
bool startup(struct world *world, struct world_start *report, struct error *error);

/* orders.c: carrying out commands. */
/* Serves what may go ahead now. Returns whether some command waits only for its turn. */
bool orders_serve(struct world *world);
/* Journals and makes a change. */
bool orders_change(struct world *world, const struct change *change, struct error *error);
void orders_end_step(struct world *world);

/* replies.c: each answers and frees its request. */
void reply_refuse(struct request *request, const char *cause);
/* `extra` is NULL, or further fields, which it takes. */
void reply_when_safe(struct world *world, struct request *request, struct position position,
                     json_t *extra);
void reply_describe(struct world *world, struct request *request);
void reply_history(struct world *world, struct request *request);

/* frames.c */
struct world_status frames_status(struct world *world);
/* Between these, the engine may hold anything: viewers keep the last picture and status. */
void frames_leave(struct world *world);
void frames_return(struct world *world);
/* Brings the population up to date. */
void frames_count(struct world *world);
/* Likewise, but a running world may be left `counting` after a slice. */
void frames_count_some(struct world *world);
/* Likewise, but a large world that is running is not counted over and over. */
void frames_count_for_query(struct world *world);
/* Asks for a snapshot out of turn. */
void frames_prompt(struct world *world);
/* How many more generations may pass before a snapshot, if viewers are to go on predicting. */
uint64_t frames_leeway(const struct world *world);
/* Follows a change in the tiles that are wanted. */
void frames_note_watch(struct world *world);
/* Asks for a snapshot, but lets it take only one part in `parts` of the time. */
void frames_want(struct world *world, int64_t interval, int64_t parts);
void frames_note_edit(struct world *world, struct rect edit);
/* If a snapshot is due, starts reading its tiles; the second call publishes it. */
void frames_begin(struct world *world);
void frames_finish(struct world *world);
void frames_free(struct frames *frames);

/* copying.c */
typedef void band_fn(void *context, const struct pattern_chunk *band);
/* Hands `area` to `each` on the worker's thread, with only so much of it in memory at once. Returns
 * when it has all been read, with NULL; or with why the copy is worthless. */
const char *copy_out(struct world *world, enum task_kind kind, struct rect area,
                     struct tasks *worker, band_fn *each, void *context);
bool export_can_begin(struct world *world);
void export_begin(struct world *world, struct request *request);

/* saving.c */
/* Starts a checkpoint, unless one is being written: a named one, or with NULL one for the history.
 * `request`, if any, is answered when it is safe. */
void saving_begin(struct world *world, const char *name, struct request *request);
/* Waits for the checkpoint being written. False, and why, if it failed. */
bool saving_wait(struct world *world, struct error *error);
bool saving_mark(struct world *world, bool urgent, struct error *error);
/* Does whatever is due: marks, checkpoints and their completion. */
void saving_tend(struct world *world);
/* Warns of a failure to save, but not over and over. */
void saving_trouble(struct world *world, const struct error *error);

/* rebuild.c */
/* Takes a keyframe of the engine, which is at `position`, if enough work was done since the last.
 */
void keyframes_tend(struct world *world, struct position position);
void keyframes_free(struct keyframes *keyframes);
/* Each puts the engine into another state, and on failure back into the present one. */
bool rebuild(struct world *world, struct position target, struct error *error);
bool rebuild_from_file(struct world *world, const char *file, uint64_t *generation,
                       struct error *error);
/* Puts the engine into the present state; if it cannot, the simulation fails. */
void rebuild_present(struct world *world);
/* Replaces a lost engine. */
void rebuild_engine(struct world *world);

#endif
