/* This site's WebSockets as a whole: what it tells the authority about them, and how the
 * authority's notices reach them. authority.h gives the shapes of both. */
#ifndef GLIDERCAST_CROWD_H
#define GLIDERCAST_CROWD_H

#include "server/net/session.h"

/* A message of which every viewer needs only the newest. */
struct bulletin {
  struct buffer text;
  bool changed, is_empty;
};

struct cursor {
  struct session *session; /* NULL for a free place */
  double x, y;
  int64_t moved_at;
};

struct crowd {
  struct net *net;
  TAILQ_HEAD(sessions, session) sessions; /* newest first */
  uint32_t viewers, entered;
  json_t *state; /* NULL until the authority has spoken */
  bool locked;
  struct cursor places[MAX_CURSORS];
  struct bulletin cursors, lead;
  json_t *events; /* that are yet to be told */
  int64_t quiet_until;
};

struct crowd *crowd_create(struct net *net);
/* Accepts NULL. */
void crowd_destroy(struct crowd *crowd);

/* Entering gives the session its number. */
void crowd_enter(struct crowd *crowd, struct session *session);
void crowd_leave(struct crowd *crowd, struct session *session);
/* Somebody's name or role may have changed. */
void crowd_changed(struct crowd *crowd);
/* Sends the cursors and the lead to a viewer that has not been getting them. */
void crowd_catch_up(struct crowd *crowd, struct session *session, bool is_new);

void crowd_move_cursor(struct crowd *crowd, struct session *session, double x, double y);
void crowd_hide_cursor(struct crowd *crowd, struct session *session);

json_t *crowd_presence(struct crowd *crowd, bool with_roster);
void crowd_notice(struct crowd *crowd, json_t *notice);

/* Does what is due, and returns the clock_now() by which to call again. */
int64_t crowd_service(struct crowd *crowd);

#endif
