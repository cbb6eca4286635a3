/* One WebSocket. session.c moves its bytes, and visitor.c knows what its messages mean. */
#ifndef GLIDERCAST_SESSION_H
#define GLIDERCAST_SESSION_H

#include "server/net/parts.h"

#define CLOSE_BUSY 1013
#define CLOSE_REMOVED 4001

/* What is waiting to be sent besides replies, most urgent first. Only the newest of each goes. */
enum due { DUE_PING, DUE_LEAD, DUE_CURSORS, DUE_FRAMES };

struct session {
  struct connection *connection;
  struct viewer *viewer; /* NULL unless it may watch */
  unsigned due;          /* a bit for each enum due */
  int close_code;
  const char *close_reason;
  bool close_sent;
  struct buffer incoming;
  struct buffer outbox; /* texts, each ending in a NUL */
  size_t outbox_sent;
  struct rope frames;     /* the rest of a binary message */
  size_t held_by_library; /* a text that the socket took only part of */
  int64_t message_account;

  bool greeted, hidden;
  bool welcome_due;   /* a hello awaits its role */
  bool role_is_stale; /* the authority is yet to be asked */
  uint64_t checks;    /* numbers those questions, so that a late answer is known */
  json_t *held_view;  /* that came before the role did */
  int64_t heard_at;
  struct caller caller;
  TAILQ_ENTRY(session) link;
};

void session_open(struct connection *connection);
/* Accepts a connection that has none. */
void session_free(struct connection *connection);

void session_receive(struct session *session, const void *bytes, size_t size);
void session_heard(struct session *session);
/* False when the connection should close. */
bool session_write(struct session *session);

void session_mark(struct session *session, enum due due);
void session_send_text(struct session *session, const struct buffer *text);
/* Takes the message. */
void session_send(struct session *session, json_t *message);
/* Closes after the texts that are waiting. Borrows the reason, of at most 123 bytes. */
void session_close(struct session *session, int code, const char *reason);

#endif
