#include "server/net/exchange.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/memory.h"
#include "server/net/connection.h"
#include "server/net/guard.h"

#define BYTES_PER_WRITE 65536

#define SAFETY_HEADERS                                                                    \
  "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "    \
  "img-src 'self' data: blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; " \
  "frame-ancestors 'self'\r\n"                                                            \
  "X-Content-Type-Options: nosniff\r\n"                                                   \
  "Referrer-Policy: no-referrer\r\n"

static const char *phrase(enum status status) {
  switch (status) {
    case STATUS_OK:
      return "OK";
    case STATUS_NOT_MODIFIED:
      return "Not Modified";
    case STATUS_BAD_REQUEST:
      return "Bad Request";
    case STATUS_UNAUTHORIZED:
      return "Unauthorized";
    case STATUS_FORBIDDEN:
      return "Forbidden";
    case STATUS_NOT_FOUND:
      return "Not Found";
    case STATUS_WRONG_METHOD:
      return "Method Not Allowed";
    case STATUS_LENGTH_REQUIRED:
      return "Length Required";
    case STATUS_TOO_LARGE:
      return "Content Too Large";
    case STATUS_TOO_MANY:
      return "Too Many Requests";
    case STATUS_UNAVAILABLE:
      break;
  }
  return "Service Unavailable";
}

enum status exchange_begin(struct connection *connection, int method, struct error *error) {
  struct lws *socket = connection->socket;
  struct exchange *exchange = connection->exchange = allocate(1, sizeof *exchange);
  connection->net->http_requests++;
  connection_start_transfer(connection);
  lws_set_timeout(socket, NO_PENDING_TIMEOUT, 0);

  struct header header;
  exchange->head_only = method == LWSHUMETH_HEAD;
  exchange->expects_continue =
      strcasecmp(header_read(socket, WSI_TOKEN_HTTP_EXPECT, &header), "100-continue") == 0;
  bool needs_length =
      method == LWSHUMETH_POST || method == LWSHUMETH_PUT || method == LWSHUMETH_PATCH;
  const char *length = header_read(socket, WSI_TOKEN_HTTP_CONTENT_LENGTH, &header);
  if (lws_hdr_total_length(socket, WSI_TOKEN_HTTP_TRANSFER_ENCODING) ||
      (needs_length && !*length)) {
    exchange->length = UINT64_MAX;
    fail(error, "a body needs a Content-Length: use curl -T FILE, or --data-binary @- for a pipe");
    return STATUS_LENGTH_REQUIRED;
  }
  if (length[strspn(length, "0123456789")] || strlen(length) > 18) {
    fail(error, "the Content-Length is not a number of bytes");
    return STATUS_BAD_REQUEST;
  }
  exchange->length = strtoull(length, NULL, 10);
  /* libwebsockets 4.1 loses its place in whatever follows a body. */
  exchange->keep_alive =
      !needs_length && !exchange->length &&
      strcasecmp(header_read(socket, WSI_TOKEN_HTTP, &header), "HTTP/1.1") == 0 &&
      strcasecmp(header_read(socket, WSI_TOKEN_CONNECTION, &header), "close") != 0;
  return STATUS_OK;
}

void exchange_free(struct connection *connection) {
  struct exchange *exchange = connection->exchange;
  if (!exchange) return;
  connection->net->uploads -= exchange->is_upload;
  request_free(exchange->request);
  buffer_free(&exchange->head);
  body_free(&exchange->body);
  free(exchange);
  connection->exchange = NULL;
  connection->role = ROLE_NONE;
}

void exchange_wait(struct connection *connection) {
  connection->deadline = 0;
  lws_rx_flow_control(connection->socket, 0);
}

static void resume(struct connection *connection) {
  connection_start_transfer(connection);
  lws_rx_flow_control(connection->socket, 1);
}

void exchange_invite_body(struct connection *connection) {
  resume(connection);
  if (!connection->exchange->expects_continue) return;
  buffer_printf(&connection->exchange->head, "HTTP/1.1 100 Continue\r\n\r\n");
  lws_callback_on_writable(connection->socket);
}

void exchange_count_body(struct connection *connection, size_t size) {
  struct exchange *exchange = connection->exchange;
  exchange->received += size;
  if (!exchange->responding) connection_count_transfer(connection, size);
}

/* The end of a body is announced again for as long as stray bytes follow it. */
bool exchange_end_body(struct connection *connection) {
  struct exchange *exchange = connection->exchange;
  if (exchange->body_ended) return false;
  exchange->body_ended = true;
  if (exchange->responding) lws_callback_on_writable(connection->socket);
  return true;
}

void exchange_respond(struct connection *connection, enum status status, const char *type,
                      const char *headers, struct body body) {
  struct exchange *exchange = connection->exchange;
  request_free(exchange->request);
  exchange->request = NULL;
  if (status >= STATUS_BAD_REQUEST) exchange->keep_alive = false;
  buffer_printf(&exchange->head,
                "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %" PRIu64
                "\r\n%s" SAFETY_HEADERS "%s%s",
                status, phrase(status), type, body_size(&body),
                strstr(headers, "Cache-Control") ? "" : "Cache-Control: no-store\r\n",
                status == STATUS_UNAUTHORIZED ? "WWW-Authenticate: Bearer\r\n" : "", headers);
  if (exchange->head_only || status == STATUS_NOT_MODIFIED) body_free(&body);
  exchange->body = body;
  exchange->responding = true;
  resume(connection);
  lws_callback_on_writable(connection->socket);
}

void exchange_refuse_with(struct connection *connection, enum status status, const char *headers,
                          const char *cause) {
  struct body body = {0};
  json_t *reply = refusal(cause, NULL);
  append_json(&body.bytes, reply);
  json_decref(reply);
  buffer_printf(&body.bytes, "\n");
  exchange_respond(connection, status, "application/json", headers, body);
}

void exchange_refuse(struct connection *connection, enum status status, const char *cause) {
  exchange_refuse_with(connection, status, "", cause);
}

static bool conclude(struct connection *connection) {
  struct exchange *exchange = connection->exchange;
  if (exchange->received < exchange->length) {
    /* To close on a body that is still coming would reset the connection, and lose the refusal. */
    connection->deadline = MIN(connection->deadline, clock_now() + CLOSING_TIME);
    return true;
  }
  if (!exchange->keep_alive) return false;
  exchange_free(connection);
  connection_release(connection, connection->held);
  connection->deadline = clock_now() + HEADER_SECONDS * SECOND;
  return !lws_http_transaction_completed(connection->socket);
}

/* libwebsockets 4.1 can hang or crash on a pipelined request with a body, so a connection that may
 * have sent ahead is not kept. That it has bytes set aside shows only as a timeout of 0. */
static bool may_have_sent_ahead(const struct connection *connection) {
  return lws_service_adjust_timeout(connection->net->context, 1, 0) == 0;
}

bool exchange_write(struct connection *connection) {
  struct exchange *exchange = connection->exchange;
  if (!exchange) return true;
  size_t size = MIN(body_size(&exchange->body) - exchange->sent, BYTES_PER_WRITE);
  if (!size && !exchange->head.size) return !exchange->responding || conclude(connection);

  struct buffer *out = connection_scratch(connection);
  buffer_append(out, exchange->head.data, exchange->head.size);
  if (exchange->head.size && exchange->responding) {
    exchange->keep_alive = exchange->keep_alive && !may_have_sent_ahead(connection);
    buffer_printf(out, "%s\r\n", exchange->keep_alive ? "" : "Connection: close\r\n");
  }
  exchange->head.size = 0;
  if (!body_read(&exchange->body, exchange->sent, size, out)) return false;
  exchange->sent += size;
  connection_count_transfer(connection, size);
  if (!connection_write_scratch(connection, LWS_WRITE_HTTP)) return false;
  /* The next request may come before the next callback, and libwebsockets must be ready for it. */
  bool complete = exchange->responding && exchange->sent == body_size(&exchange->body);
  if (complete && exchange->keep_alive) return conclude(connection);
  lws_callback_on_writable(connection->socket);
  return true;
}
