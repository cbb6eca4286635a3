/* The line between the sockets and whatever owns the world.
 *
 * A *site* is one process's sockets and viewers. Its *authority* supplies snapshots, decides roles
 * and carries out requests. That is either the origin itself (origin.h), or a stand-in that reaches
 * the origin over a broker (server/relay/relay.h). A site cannot tell which.
 *
 * A site tells its authority who is present:
 *
 *   {"viewers":N, "cursors":[{viewer,name,x,y}], "leader_gone":VIEWER,
 *    "roster":[{viewer,name,role}]}
 *
 * It hears notices. An "event" or a "warning" is as in docs/protocol.md. A "state" replaces the
 * last one whole, so that a lost one does no harm:
 *
 *   {"type":"state", "guests":ROLE, "locked":B, "viewers":N, "cursors":[...], "lead":{...},
 *    "removed":[VIEWER], "epoch":N}      the epoch changes when any token may have
 *
 * Threads: the network thread, except where stated. */
#ifndef GLIDERCAST_AUTHORITY_H
#define GLIDERCAST_AUTHORITY_H

#include "server/authority/request.h"
#include "server/world/snapshot.h"

#define MAX_CURSORS 16
/* A viewer's number is its site's number, shifted by this, plus a count. The origin is site 0. */
#define VIEWER_SITE_SHIFT 26
#define VIEWER_COUNT_MASK ((1U << VIEWER_SITE_SHIFT) - 1)

struct site {
  void *context;
  struct tasks *tasks; /* run by the network thread */
  /* From any one thread at a time. Borrowed. */
  void (*snapshot)(void *context, struct snapshot *snapshot);
  void (*notice)(void *context, json_t *notice);
  /* The caller owns the result. */
  json_t *(*presence)(void *context, bool with_roster);
};

struct authority {
  uint32_t site_number;
  /* Takes the request. One caller's commands take effect in the order they were asked. */
  void (*ask)(struct authority *authority, struct request *request);
  /* As world_watch(). */
  void (*watch)(struct authority *authority, const struct tile_id *tiles, size_t count,
                const struct tile_id *once, size_t once_count);
  void (*presence_changed)(struct authority *authority);
  /* Does what is due, and returns the clock_now() by which to call again. */
  int64_t (*service)(struct authority *authority);
  bool (*healthy)(struct authority *authority);
  void (*metrics)(struct authority *authority, struct buffer *out);
  /* Ends the snapshots and refuses further work. Every request is still handed back. */
  void (*stop)(struct authority *authority);
  /* After stop(), and once the site's tasks have run. */
  void (*destroy)(struct authority *authority);
};

#endif
