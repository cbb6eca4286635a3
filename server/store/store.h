/* A world's saved state: its journal and checkpoints, their index, and the bound on their size.
 * It knows nothing of engines. docs/state.md describes the files.
 *
 * Threads: the simulation's. */
#ifndef GLIDERCAST_STORE_H
#define GLIDERCAST_STORE_H

#include <jansson.h>

#include "server/store/checkpoint.h"
#include "server/store/timeline.h"

#define MAX_REVISIONS 200000

struct journal_file {
  uint64_t number, bytes;
  struct position end; /* of its last record */
};

struct store {
  struct folder *folder;
  struct journal *journal;
  struct timeline timeline;
  json_t *named;   /* see named.h */
  uint64_t budget; /* bytes, named checkpoints aside */

  bool found_damage;        /* in the journal, on opening */
  bool has_controls;        /* false only while the folder holds nothing readable */
  struct controls controls; /* the latest that were stored */
  struct position horizon;  /* what lies before it is forgotten */
  struct journal_file *files;
  size_t file_count;
  uint64_t bytes_since_checkpoint, changes_since_checkpoint;
  struct buffer record;
};

/* Opens the folder at `path`, or with NULL keeps history in memory. Damage is logged, and what it
 * spared is used. NULL, and why, on failure. */
struct store *store_open(const char *path, uint64_t budget, struct error *error);
/* Waits for the disk. Accepts NULL. */
void store_close(struct store *store);

/* A change takes three calls, and the one in the middle, which makes it, may fail:
 * store_prepare(), the engine's work, store_commit(). Neither waits for the disk. */
bool store_prepare(struct store *store, const struct change *change, struct error *error);
/* False only if the disk failed; the revision exists all the same. */
bool store_commit(struct store *store, const struct change *change, struct error *error);
/* In the middle of a restore: makes a named checkpoint's file part of the history too. */
bool store_adopt(struct store *store, const char *file, struct position position,
                 struct error *error);

/* Records how far the world has got. An `urgent` mark may use the last of the reserved space. */
bool store_mark(struct store *store, struct position position, const struct controls *controls,
                bool urgent, struct error *error);

void store_checkpoint_file(struct position position, char file[FILE_NAME_MAX]);
/* Takes note of a finished checkpoint, and prunes the oldest history if there is too much. */
void store_add_checkpoint(struct store *store, struct kept_checkpoint checkpoint);
/* Whether the journal has failed, or has grown so much that pruning needs a new checkpoint. */
bool store_wants_checkpoint(const struct store *store);
/* Drops all history before `horizon`. */
void store_forget_before(struct store *store, struct position horizon);
uint64_t store_bytes(const struct store *store);

/* As timeline_plan(), but every file of the plan has just been verified. Those that turn out to be
 * damaged are logged and planned around. */
bool store_plan(struct store *store, struct position target, const struct position *extra,
                size_t extra_count, struct plan *plan);
/* The newest position whose files are intact. False if there is none. */
bool store_newest_intact(struct store *store, struct position *position);
/* Reads a revision's change, whose stamp then points into `body`. */
bool store_read_change(struct store *store, uint64_t revision, struct change *change,
                       struct buffer *body);

#endif
