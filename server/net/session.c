#include "server/net/session.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "server/net/connection.h"
#include "server/net/crowd.h"
#include "server/net/visitor.h"

/* A writable socket takes this much at once, so libwebsockets has nothing to keep a copy of. */
#define FRAGMENT_BYTES 32000
#define FINAL_CLOSE_FRAME 0x88

void session_open(struct connection *connection) {
  struct session *session = connection->session = allocate(1, sizeof *session);
  session->connection = connection;
  session->heard_at = clock_now();
  connection->deadline = session->heard_at + HEADER_SECONDS * SECOND;
  memcpy(session->caller.address, connection->address, sizeof connection->address);
  crowd_enter(connection->net->crowd, session);
}

void session_free(struct connection *connection) {
  struct session *session = connection->session;
  if (!session) return;
  visitor_leave(session);
  crowd_leave(connection->net->crowd, session);
  buffer_free(&session->incoming);
  buffer_free(&session->outbox);
  rope_free(&session->frames);
  free(session);
  connection->session = NULL;
}

void session_close(struct session *session, int code, const char *reason) {
  if (session->close_code) return;
  session->close_code = code;
  session->close_reason = reason;
  session->connection->deadline = clock_now() + CLOSING_TIME;
  lws_callback_on_writable(session->connection->socket);
}

void session_heard(struct session *session) {
  session->heard_at = clock_now();
  if (session->greeted && !session->close_code && !session->incoming.size) {
    session->connection->deadline = session->heard_at + SILENCE_LIMIT;
  }
}

static void gather(struct session *session, const void *bytes, size_t size) {
  enum role role = visitor_benefit_of_doubt(session);
  size_t announced = lws_remaining_packet_payload(session->connection->socket);
  size_t limit = message_limit(role);
  if (announced > limit || session->incoming.size + size + announced > limit) {
    session_close(session, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE,
                  "a message may have 1 MiB, or 16 MiB from a controller");
  } else if (!connection_hold(session->connection, size, role)) {
    session_close(session, CLOSE_BUSY, "too much is waiting to be handled");
  } else {
    if (!session->incoming.size) connection_start_transfer(session->connection);
    connection_count_transfer(session->connection, size);
    buffer_append(&session->incoming, bytes, size);
  }
}

void session_receive(struct session *session, const void *bytes, size_t size) {
  struct lws *socket = session->connection->socket;
  if (lws_frame_is_binary(socket)) {
    session_close(session, LWS_CLOSE_STATUS_UNACCEPTABLE_OPCODE, "messages are JSON text");
  }
  bool last = lws_is_final_fragment(socket);
  if (!session->close_code && size && (!last || session->incoming.size))
    gather(session, bytes, size);
  if (session->close_code) return;

  struct buffer *whole = &session->incoming;
  if (last && whole->size) {
    connection_release(session->connection, whole->size);
    visitor_handle(session, whole->data, whole->size);
    buffer_free(whole);
  } else if (last) {
    visitor_handle(session, bytes, size);
  }
  session_heard(session);
}

void session_mark(struct session *session, enum due due) {
  if (!session->due) lws_callback_on_writable(session->connection->socket);
  session->due |= 1U << due;
}

void session_send_text(struct session *session, const struct buffer *text) {
  if (session->close_code) return;
  if (!connection_hold(session->connection, text->size + 1, visitor_benefit_of_doubt(session))) {
    session_close(session, CLOSE_BUSY, "too many replies are unread");
    return;
  }
  buffer_append(&session->outbox, text->data, text->size);
  buffer_append(&session->outbox, "", 1);
  lws_callback_on_writable(session->connection->socket);
}

void session_send(struct session *session, json_t *message) {
  struct buffer text = {0};
  append_json(&text, message);
  json_decref(message);
  session_send_text(session, &text);
  buffer_free(&text);
}

static bool write_text(struct session *session, const void *text, size_t size) {
  buffer_append(connection_scratch(session->connection), text, size);
  return connection_write_scratch(session->connection, LWS_WRITE_TEXT);
}

static bool write_from_outbox(struct session *session) {
  struct buffer *outbox = &session->outbox;
  const char *text = (const char *)outbox->data + session->outbox_sent;
  size_t size = strlen(text);
  bool written = write_text(session, text, size);
  session->held_by_library = lws_partial_buffered(session->connection->socket) ? size : 0;
  connection_release(session->connection, size + 1 - session->held_by_library);
  session->outbox_sent += size + 1;

  size_t left = outbox->size - session->outbox_sent;
  if (left > session->outbox_sent) return written;
  memmove(outbox->data, outbox->data + session->outbox_sent, left);
  outbox->size = left;
  session->outbox_sent = 0;
  if (!left) buffer_free(outbox);
  return written;
}

static bool write_frames(struct session *session) {
  struct connection *connection = session->connection;
  struct rope *frames = &session->frames;
  do {
    bool first = !frames->read;
    rope_read(frames, FRAGMENT_BYTES, connection_scratch(connection));
    int kind = lws_write_ws_flags(LWS_WRITE_BINARY, first, !rope_size(frames));
    if (!connection_write_scratch(connection, (enum lws_write_protocol)kind)) return false;
  } while (rope_size(frames) && !lws_send_pipe_choked(connection->socket));
  return true;
}

static bool write_due(struct session *session) {
  enum due due = (enum due)__builtin_ctz(session->due);
  session->due &= session->due - 1;
  if (due == DUE_PING) {
    /* The pong echoes this, and libwebsockets does not report one that is empty. */
    buffer_append(connection_scratch(session->connection), "?", 1);
    return connection_write_scratch(session->connection, LWS_WRITE_PING);
  }
  if (!session->viewer) return true;
  if (due == DUE_FRAMES) {
    session->frames = stream_next_message(session->viewer);
    return !rope_size(&session->frames) || write_frames(session);
  }
  struct crowd *crowd = session->connection->net->crowd;
  const struct buffer *text = due == DUE_LEAD ? &crowd->lead.text : &crowd->cursors.text;
  return write_text(session, text->data, text->size);
}

/* libwebsockets hangs up straight after a close frame of its own. That resets a peer that is still
 * sending, which then never learns the code. After this one, the peer's answer ends the session. */
static bool write_close(struct session *session) {
  size_t size = strlen(session->close_reason);
  const uint8_t head[] = {FINAL_CLOSE_FRAME, (uint8_t)(2 + size),
                          (uint8_t)(session->close_code >> 8), (uint8_t)session->close_code};
  struct buffer *frame = connection_scratch(session->connection);
  buffer_append(frame, head, sizeof head);
  buffer_append(frame, session->close_reason, size);
  session->close_sent = true;
  return connection_write_scratch(session->connection, LWS_WRITE_HTTP);
}

bool session_write(struct session *session) {
  if (session->close_sent) return true;
  struct lws *socket = session->connection->socket;
  connection_release(session->connection, session->held_by_library);
  session->held_by_library = 0;
  bool written = true;
  if (rope_size(&session->frames)) {
    /* Only a ping may come between the fragments of a message. */
    written = session->due & 1U << DUE_PING ? write_due(session) : write_frames(session);
  } else if (session->outbox.size) {
    written = write_from_outbox(session);
  } else if (session->close_code) {
    return write_close(session);
  } else if (session->due) {
    written = write_due(session);
  }
  if (rope_size(&session->frames) || session->outbox.size || session->held_by_library ||
      session->close_code || session->due) {
    lws_callback_on_writable(socket);
  }
  return written;
}
