#include "server/net/visitor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "server/authority/allowance.h"
#include "server/net/connection.h"
#include "server/net/crowd.h"
#include "server/net/limits.h"

/* Anything longer is a command, which the authority parses on another thread. */
#define SMALL_MESSAGE_BYTES 4096
#define HELLO_WEIGHT 25

static const struct allowance messages = {"messages", 1000, 500};

static struct net *net_of(const struct session *session) { return session->connection->net; }

static bool spend(struct session *session, double amount) {
  int64_t now = clock_now();
  if (allowance_wait(messages, session->message_account, amount, now)) {
    session_close(session, LWS_CLOSE_STATUS_POLICY_VIOLATION, "more than 500 messages a second");
    return false;
  }
  session->message_account = allowance_spend(messages, session->message_account, amount, now);
  return true;
}

enum role visitor_benefit_of_doubt(const struct session *session) {
  return session->welcome_due && session->caller.token[0] ? ROLE_CONTROL
                                                          : session->connection->role;
}

static bool move_cursor(struct session *session, json_t *message, struct error *error) {
  struct crowd *crowd = net_of(session)->crowd;
  double x, y;
  if (!has_fields(message)) {
    crowd_hide_cursor(crowd, session);
    return true;
  }
  if (!read_fields(message, error, "{sF sF}", "x", &x, "y", &y)) return false;
  crowd_move_cursor(crowd, session, x, y);
  return true;
}

static bool watch(struct session *session, json_t *message, struct error *error) {
  const char *op = json_string_value(json_object_get(message, "op"));
  if (!role_allows(session->connection->role, op, error)) return false;
  if (strcmp(op, "cursor") == 0) return move_cursor(session, message, error);
  if (!stream_handle(session->viewer, message, error)) return false;
  if (strcmp(op, "view") != 0) return true;

  bool was_hidden = session->hidden;
  session->hidden = json_number_value(json_object_get(message, "width")) <= 0 ||
                    json_number_value(json_object_get(message, "height")) <= 0;
  if (was_hidden && !session->hidden) crowd_catch_up(net_of(session)->crowd, session, false);
  return true;
}

static void watch_or_refuse(struct session *session, json_t *message) {
  struct error error;
  if (!watch(session, message, &error)) session_send(session, refusal(error.message, message));
}

void visitor_welcome(struct session *session, const char *error) {
  enum role role = session->connection->role;
  session_send(session,
               json_pack("{ss sI ss ss sb sI ss*}", "type", "welcome", "viewer",
                         (json_int_t)session->caller.viewer, "name", session->caller.name, "role",
                         role_name(role), "locked", net_of(session)->crowd->locked, "message_limit",
                         (json_int_t)message_limit(role), "error", error));
}

static void set_role(struct session *session, enum role role) {
  struct net *net = net_of(session);
  struct error error;
  bool watches = role_allows(role, "view", &error);
  session->connection->role = role;
  if (watches && !session->viewer) {
    session->viewer = stream_join(net->stream, session);
    net->crowd->viewers++;
    crowd_catch_up(net->crowd, session, true);
  } else if (!watches && session->viewer) {
    stream_leave(session->viewer);
    session->viewer = NULL;
    net->crowd->viewers--;
    crowd_hide_cursor(net->crowd, session);
  }
  crowd_changed(net->crowd);
}

static void settle(struct session *session, enum role role, const char *error) {
  if (!session->welcome_due && !error && role == session->connection->role) return;
  session->welcome_due = false;
  set_role(session, role);
  visitor_welcome(session, error);
  if (!session->held_view) return;
  watch_or_refuse(session, session->held_view);
  json_decref(session->held_view);
  session->held_view = NULL;
}

void visitor_leave(struct session *session) {
  set_role(session, ROLE_NONE);
  json_decref(session->held_view);
}

static void on_role(void *argument) {
  struct request *request = argument;
  struct connection *connection = connection_answered(request);
  if (!connection) return;
  struct session *session = connection->session;
  if (request->tag != session->checks) {
    /* A later question has been asked. */
  } else if (request->status == STATUS_UNAVAILABLE) {
    session->role_is_stale = true;
  } else if (request->status == STATUS_OK) {
    session->caller.token_was_accepted = true;
    settle(session, request->role, NULL);
  } else {
    json_t *reply = json_loadb((char *)request->body.bytes.data, request->body.bytes.size, 0, NULL);
    session->caller.token[0] = 0;
    settle(session, request->role, json_string_value(json_object_get(reply, "error")));
    json_decref(reply);
  }
  request_free(request);
}

void visitor_check_role(struct session *session) {
  struct net *net = net_of(session);
  session->checks++;
  session->role_is_stale = !net->crowd->state;
  if (session->role_is_stale) return;
  if (!session->caller.token[0]) {
    settle(session, net->guests, NULL);
    return;
  }
  struct request *request =
      request_create(ACTION_HELLO, &session->caller, net->tasks, on_role, session->connection);
  request->only_check = true;
  request->tag = session->checks;
  connection_ask(session->connection, request);
}

/* A field that is NULL stays as it was. */
static void greet(struct session *session, const char *token, const char *name) {
  struct caller *caller = &session->caller;
  if (name) caller_set_name(caller, name);
  if (!caller->name[0]) {
    snprintf(caller->name, NAME_BYTES, "Guest %" PRIu64, caller->viewer & VIEWER_COUNT_MASK);
  }
  if (token && (!caller->token_was_accepted || strcmp(token, caller->token) != 0)) {
    snprintf(caller->token, TOKEN_BYTES, "%s", token);
    caller->token_was_accepted = false;
  }
  session->greeted = session->welcome_due = true;
  visitor_check_role(session);
}

static void hello(struct session *session, json_t *message) {
  const char *token = NULL, *name = NULL;
  struct error error;
  if (!spend(session, HELLO_WEIGHT - 1)) return;
  if (read_fields(message, &error, "{s?s s?s}", "token", &token, "name", &name) &&
      (!token || strlen(token) < TOKEN_BYTES ||
       fail(&error, "the token is too long to be right"))) {
    greet(session, token, name);
  } else {
    session_send(session, refusal(error.message, message));
  }
}

static void on_reply(void *argument) {
  struct request *request = argument;
  connection_release(request->context, request->tag);
  struct connection *connection = connection_answered(request);
  if (!connection) return;
  if (request->body.bytes.size) session_send_text(connection->session, &request->body.bytes);
  request_free(request);
}

static void command(struct session *session, const void *bytes, size_t size) {
  size_t held = sizeof(struct request) + size;
  if (!connection_hold(session->connection, held, visitor_benefit_of_doubt(session))) {
    session_close(session, CLOSE_BUSY, "too many commands are waiting");
    return;
  }
  struct request *request = request_create(ACTION_COMMAND, &session->caller, net_of(session)->tasks,
                                           on_reply, session->connection);
  request->tag = held;
  buffer_append(&request->body.bytes, bytes, size);
  connection_ask(session->connection, request);
}

static void handle(struct session *session, json_t *message, const void *bytes, size_t size) {
  const char *op = json_string_value(json_object_get(message, "op"));
  bool watching = op && (stream_handles(op) || strcmp(op, "cursor") == 0);
  bool greeting = op && strcmp(op, ACTION_HELLO) == 0;
  /* A controller's commands have a higher limit, which the authority keeps. */
  bool counted = watching || greeting || visitor_benefit_of_doubt(session) != ROLE_CONTROL;
  if (counted && !spend(session, 1)) return;
  if (!greeting && !session->greeted) greet(session, NULL, NULL);

  if (greeting) {
    hello(session, message);
  } else if (!watching) {
    command(session, bytes, size);
  } else if (session->viewer || !session->welcome_due) {
    watch_or_refuse(session, message);
  } else if (strcmp(op, "view") == 0) {
    json_decref(session->held_view);
    session->held_view = json_incref(message);
  }
}

void visitor_handle(struct session *session, const void *bytes, size_t size) {
  json_t *message =
      size <= SMALL_MESSAGE_BYTES ? json_loadb(bytes, size, JSON_REJECT_DUPLICATES, NULL) : NULL;
  handle(session, message, bytes, size);
  json_decref(message);
}
