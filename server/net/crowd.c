#include "server/net/crowd.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "server/net/visitor.h"

#define MAX_ROSTER 500
/* A cursor that has rested this long gives its place to one that moves. */
#define CURSOR_REST (3 * SECOND)
/* Cursors, the lead and the feed cost a site at most 10,000 messages a second, however large. */
#define TIME_PER_MESSAGE (SECOND / 10000)
#define MIN_ROUND_INTERVAL (100 * MILLISECOND)
/* Between two rounds, a large crowd keeps only the last few lines of the feed. */
#define LARGE_CROWD 500
#define LARGE_CROWD_EVENTS 2

struct crowd *crowd_create(struct net *net) {
  struct crowd *crowd = allocate(1, sizeof *crowd);
  crowd->net = net;
  crowd->events = json_array();
  TAILQ_INIT(&crowd->sessions);
  return crowd;
}

void crowd_destroy(struct crowd *crowd) {
  if (!crowd) return;
  json_decref(crowd->state);
  json_decref(crowd->events);
  buffer_free(&crowd->cursors.text);
  buffer_free(&crowd->lead.text);
  free(crowd);
}

void crowd_changed(struct crowd *crowd) {
  crowd->net->authority->presence_changed(crowd->net->authority);
}

void crowd_enter(struct crowd *crowd, struct session *session) {
  crowd->entered = crowd->entered % VIEWER_COUNT_MASK + 1;
  session->caller.viewer =
      (uint64_t)crowd->net->authority->site_number << VIEWER_SITE_SHIFT | crowd->entered;
  TAILQ_INSERT_HEAD(&crowd->sessions, session, link);
}

void crowd_leave(struct crowd *crowd, struct session *session) {
  TAILQ_REMOVE(&crowd->sessions, session, link);
}

void crowd_catch_up(struct crowd *crowd, struct session *session, bool is_new) {
  /* A newcomer needs no word that there is nothing; one that was hidden may show something old. */
  if (crowd->lead.text.size && !(is_new && crowd->lead.is_empty)) session_mark(session, DUE_LEAD);
  if (crowd->cursors.text.size && !(is_new && crowd->cursors.is_empty)) {
    session_mark(session, DUE_CURSORS);
  }
}

static struct session *find(const struct crowd *crowd, const json_t *viewer) {
  uint64_t number = (uint64_t)json_integer_value(viewer);
  if (number >> VIEWER_SITE_SHIFT != crowd->net->authority->site_number) return NULL;
  struct session *session;
  TAILQ_FOREACH(session, &crowd->sessions, link) {
    if (session->caller.viewer == number) return session;
  }
  return NULL;
}

static struct cursor *place_of(struct crowd *crowd, const struct session *session) {
  for (struct cursor *place = crowd->places; place < crowd->places + MAX_CURSORS; place++) {
    if (place->session == session) return place;
  }
  return NULL;
}

/* NULL if every place is in lively use, unless it is for a controller. */
static struct cursor *vacant_place(struct crowd *crowd, const struct session *session) {
  struct cursor *stillest = crowd->places;
  for (struct cursor *place = crowd->places; place < crowd->places + MAX_CURSORS; place++) {
    if (!place->session) return place;
    if (place->moved_at < stillest->moved_at) stillest = place;
  }
  bool outranks = session->connection->role == ROLE_CONTROL &&
                  stillest->session->connection->role != ROLE_CONTROL;
  return outranks || clock_now() - stillest->moved_at > CURSOR_REST ? stillest : NULL;
}

static double tidy(double coordinate) {
  return round(fmax(-1e9, fmin(1e9, coordinate)) * 100) / 100;
}

void crowd_move_cursor(struct crowd *crowd, struct session *session, double x, double y) {
  struct cursor *place = place_of(crowd, session);
  if (!place) place = vacant_place(crowd, session);
  if (!place) return;
  *place = (struct cursor){session, tidy(x), tidy(y), clock_now()};
  crowd_changed(crowd);
}

void crowd_hide_cursor(struct crowd *crowd, struct session *session) {
  struct cursor *place = place_of(crowd, session);
  if (!place) return;
  place->session = NULL;
  crowd_changed(crowd);
}

/* Those who can change things come first, so that a long list never hides them behind watchers. */
static json_t *roster(const struct crowd *crowd) {
  json_t *list = json_array();
  for (enum role role = ROLE_CONTROL; role > ROLE_NONE; role--) {
    const struct session *session;
    TAILQ_FOREACH(session, &crowd->sessions, link) {
      if (json_array_size(list) == MAX_ROSTER) return list;
      if (session->connection->role != role) continue;
      json_array_append_new(
          list, json_pack("{sI ss ss}", "viewer", (json_int_t)session->caller.viewer, "name",
                          session->caller.name, "role", role_name(role)));
    }
  }
  return list;
}

/* The leader's number if it was one of this site's, and has left or lost the role. */
static json_t *departed_leader(const struct crowd *crowd) {
  json_t *viewer = json_object_get(json_object_get(crowd->state, "lead"), "viewer");
  if (json_integer_value(viewer) >> VIEWER_SITE_SHIFT != crowd->net->authority->site_number) {
    return NULL;
  }
  const struct session *leader = viewer ? find(crowd, viewer) : NULL;
  struct error error;
  return leader && role_allows(visitor_benefit_of_doubt(leader), "lead", &error) ? NULL : viewer;
}

json_t *crowd_presence(struct crowd *crowd, bool with_roster) {
  json_t *cursors = json_array();
  for (const struct cursor *place = crowd->places; place < crowd->places + MAX_CURSORS; place++) {
    if (!place->session) continue;
    const struct caller *caller = &place->session->caller;
    json_array_append_new(cursors, json_pack("{sI ss sf sf}", "viewer", (json_int_t)caller->viewer,
                                             "name", caller->name, "x", place->x, "y", place->y));
  }
  return json_pack("{sI so sO* so*}", "viewers", (json_int_t)crowd->viewers, "cursors", cursors,
                   "leader_gone", departed_leader(crowd), "roster",
                   with_roster ? roster(crowd) : NULL);
}

/* Takes the message. */
static void post(struct bulletin *bulletin, json_t *message, bool is_empty) {
  bulletin->text.size = 0;
  append_json(&bulletin->text, message);
  json_decref(message);
  bulletin->changed = true;
  bulletin->is_empty = is_empty;
}

static bool differs(const json_t *before, const json_t *after, const char *field) {
  const json_t *was = json_object_get(before, field), *is = json_object_get(after, field);
  return (was || is) && !json_equal(was, is);
}

static void remove_named(struct crowd *crowd, const json_t *removed) {
  for (size_t i = 0; i < json_array_size(removed); i++) {
    struct session *session = find(crowd, json_array_get(removed, i));
    if (session) session_close(session, CLOSE_REMOVED, "removed by a controller");
  }
}

static void take_state(struct crowd *crowd, json_t *state) {
  json_t *before = crowd->state;
  crowd->state = json_incref(state);
  crowd->net->guests = ROLE_NONE;
  role_parse(json_string_value(json_object_get(state, "guests")), &crowd->net->guests);
  crowd->locked = json_is_true(json_object_get(state, "locked"));
  stream_set_audience(crowd->net->stream,
                      (uint32_t)json_integer_value(json_object_get(state, "viewers")));

  json_t *cursors = json_object_get(state, "cursors"), *lead = json_object_get(state, "lead");
  if (differs(before, state, "cursors") && (before || json_array_size(cursors))) {
    post(&crowd->cursors, json_pack("{ss sO?}", "type", "cursors", "cursors", cursors),
         !json_array_size(cursors));
  }
  if (differs(before, state, "lead")) {
    post(&crowd->lead, lead ? json_incref(lead) : json_pack("{ss}", "type", "lead"), !lead);
    if (departed_leader(crowd)) crowd_changed(crowd);
  }
  if (differs(before, state, "removed")) remove_named(crowd, json_object_get(state, "removed"));

  bool new_epoch = differs(before, state, "epoch"), new_lock = differs(before, state, "locked");
  json_decref(before);
  if (!new_epoch && !new_lock) return;
  struct session *session;
  TAILQ_FOREACH(session, &crowd->sessions, link) {
    if (!session->greeted) continue;
    if (new_lock && !session->welcome_due) visitor_welcome(session, NULL);
    if (new_epoch) visitor_check_role(session);
  }
}

static void tell(struct crowd *crowd, const json_t *notice, bool only_controllers) {
  struct buffer text = {0};
  append_json(&text, notice);
  struct session *session;
  TAILQ_FOREACH(session, &crowd->sessions, link) {
    if (only_controllers ? session->connection->role == ROLE_CONTROL
                         : session->viewer && !session->hidden) {
      session_send_text(session, &text);
    }
  }
  buffer_free(&text);
}

static bool has_type(const json_t *notice, const char *type) {
  const char *actual = json_string_value(json_object_get(notice, "type"));
  return actual && strcmp(actual, type) == 0;
}

void crowd_notice(struct crowd *crowd, json_t *notice) {
  if (has_type(notice, "state")) take_state(crowd, notice);
  if (has_type(notice, "warning")) tell(crowd, notice, true);
  if (!has_type(notice, "event")) return;
  json_array_append(crowd->events, notice);
  size_t room = crowd->viewers > LARGE_CROWD ? LARGE_CROWD_EVENTS : SIZE_MAX;
  if (json_array_size(crowd->events) > room) json_array_remove(crowd->events, 0);
}

int64_t crowd_service(struct crowd *crowd) {
  size_t events = json_array_size(crowd->events);
  size_t news = events + crowd->cursors.changed + crowd->lead.changed;
  if (!news) return INT64_MAX;
  int64_t now = clock_now();
  if (now < crowd->quiet_until) return crowd->quiet_until;
  crowd->quiet_until =
      now + MAX(MIN_ROUND_INTERVAL, (int64_t)news * crowd->viewers * TIME_PER_MESSAGE);

  for (size_t i = 0; i < events; i++) tell(crowd, json_array_get(crowd->events, i), false);
  json_array_clear(crowd->events);
  struct session *session;
  TAILQ_FOREACH(session, &crowd->sessions, link) {
    if (!session->viewer || session->hidden) continue;
    if (crowd->cursors.changed) session_mark(session, DUE_CURSORS);
    if (crowd->lead.changed) session_mark(session, DUE_LEAD);
  }
  crowd->cursors.changed = crowd->lead.changed = false;
  return INT64_MAX;
}
