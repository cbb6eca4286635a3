/* The authority of the process that has the world. authority.h gives the threads. */
#ifndef GLIDERCAST_ORIGIN_H
#define GLIDERCAST_ORIGIN_H

#include "server/authority/authority.h"
#include "server/authority/gate.h"
#include "server/authority/room.h"
#include "server/world/world.h"

/* What the origin needs of whatever feeds relays. Each is as in struct site or struct authority. */
struct relays {
  void *context;
  void (*snapshot)(void *context, struct snapshot *snapshot);
  void (*notice)(void *context, json_t *notice);
  int64_t (*service)(void *context);
  void (*metrics)(void *context, struct buffer *out);
  void (*destroy)(void *context);
};

enum watcher { WATCHER_SITE, WATCHER_RELAYS, WATCHER_COUNT };

struct origin {
  struct authority authority;
  struct world *world;
  struct site site;
  struct relays relays;
  struct gate gate;
  struct room *room;

  /* Parsing has a thread for each role, so nobody's large pattern holds up a higher role. */
  struct tasks *parsers[ROLE_COUNT], *upload_parser;
  atomic_bool stopping;
  _Atomic int64_t world_cells;

  struct buffer watched[WATCHER_COUNT]; /* of struct tile_id */
  uint64_t epoch;
  json_t *state; /* as last announced */
  bool state_is_stale;
  int64_t announced_at, pruned_at;
  uint64_t accepted, refused;
};

/* The folder and URL are those of tokens_open(). NULL, and why, on failure. */
struct origin *origin_create(struct world *world, const struct site *site, enum role guests,
                             const char *folder, const char *page_url, struct error *error);

/* Starts the snapshots and notices. Set `relays` first, if there are any. */
void origin_start(struct origin *origin);

/* As world_watch(), for the tiles of one watcher. */
void origin_watch(struct origin *origin, enum watcher watcher, const struct tile_id *tiles,
                  size_t count, const struct tile_id *once, size_t once_count);

/* Brings the room up to date with the origin's own site. */
void origin_count_own(struct origin *origin, bool with_roster);
/* Tells every site the state now, if it has changed. presence_changed() does so shortly. */
void origin_announce(struct origin *origin);
/* Tells every site. Takes the notice. */
void origin_notify(struct origin *origin, json_t *notice);

#endif
