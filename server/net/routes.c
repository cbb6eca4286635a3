#include "server/net/routes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/memory.h"
#include "common/metric.h"
#include "common/pattern/pattern.h"
#include "server/net/connection.h"
#include "server/net/crowd.h"
#include "server/net/exchange.h"
#include "server/net/guard.h"
#include "server/net/page.h"

#define TEXT "text/plain; charset=utf-8"
#define READING "GET, HEAD"
#define SOCKET_PATH "/ws"

static const struct route {
  int method;
  const char *path, *action;
  const char *methods; /* all that its path takes */
} routes[] = {
    {LWSHUMETH_GET, "/api/world", ACTION_WORLD, READING},
    {LWSHUMETH_GET, "/api/rules", ACTION_RULES, READING},
    {LWSHUMETH_GET, "/api/history", ACTION_HISTORY, READING},
    {LWSHUMETH_GET, "/api/pattern", ACTION_EXPORT, READING ", PUT"},
    {LWSHUMETH_PUT, "/api/pattern", ACTION_UPLOAD, READING ", PUT"},
    {LWSHUMETH_POST, "/api/command", ACTION_COMMAND, "POST"},
    {LWSHUMETH_GET, "/metrics", ACTION_METRICS, READING},
};

static bool is(const struct exchange *exchange, const char *action) {
  return strcmp(exchange->route->action, action) == 0;
}

static void serve_file(struct connection *connection, const struct page_file *file,
                       bool permanent) {
  struct header header;
  bool gzip =
      strstr(header_read(connection->socket, WSI_TOKEN_HTTP_ACCEPT_ENCODING, &header), "gzip");
  bool known =
      strstr(header_read(connection->socket, WSI_TOKEN_HTTP_IF_NONE_MATCH, &header), file->etag);
  const struct buffer *bytes = gzip ? &file->gzipped : &file->plain;
  struct body body = {0};
  buffer_append(&body.bytes, bytes->data, bytes->size);
  char headers[192];
  snprintf(headers, sizeof headers, "Cache-Control: %s\r\nETag: %s\r\nVary: Accept-Encoding\r\n%s",
           permanent ? "max-age=31536000, immutable" : "no-cache", file->etag,
           gzip ? "Content-Encoding: gzip\r\n" : "");
  exchange_respond(connection, known ? STATUS_NOT_MODIFIED : STATUS_OK, file->type, headers, body);
}

static void serve_health(struct connection *connection) {
  struct authority *authority = connection->net->authority;
  if (!authority->healthy(authority)) {
    exchange_refuse(connection, STATUS_UNAVAILABLE,
                    "the simulation has stopped, or is out of reach");
    return;
  }
  struct body body = {0};
  buffer_printf(&body.bytes, "ok\n");
  exchange_respond(connection, STATUS_OK, TEXT, "", body);
}

static void serve_metrics(struct connection *connection) {
  struct net *net = connection->net;
  struct body body = {0};
  struct buffer *out = &body.bytes;
  net->authority->metrics(net->authority, out);
  stream_metrics(net->stream, out);
  metric(out, "viewers", "Viewers of this process.", net->crowd->viewers);
  metric(out, "connections", "Open sockets.", (double)net->connection_count);
  metric(out, "connections_refused_total", "Sockets past a limit.", (double)net->turned_away);
  metric(out, "sent_bytes_total", "Bytes sent to all clients.", (double)net->sent_bytes);
  metric(out, "held_bytes", "Messages on their way in or out.", (double)net->held);
  metric(out, "http_requests_total", "HTTP requests.", (double)net->http_requests);
  metric(out, "network_cpu_seconds_total", "Processor time of the network thread.",
         (double)clock_read(CLOCK_THREAD_CPUTIME_ID) / SECOND);
  exchange_respond(connection, STATUS_OK, "text/plain; version=0.0.4; charset=utf-8", "", body);
}

static void refuse_as_busy(struct connection *connection) {
  exchange_refuse(connection, STATUS_UNAVAILABLE,
                  "the server is busy with large transfers: try again");
}

static void relay_answer(struct connection *connection, struct request *request) {
  struct body body = request->body;
  if (request->role != ROLE_CONTROL &&
      !connection_hold(connection, body_size(&body), request->role)) {
    refuse_as_busy(connection);
    return;
  }
  request->body = (struct body){0};
  if (!body.in_file) buffer_printf(&body.bytes, "\n");
  const char *file_type = connection->exchange->wants_gzip ? "application/gzip" : TEXT;
  exchange_respond(connection, request->status, body.in_file ? file_type : "application/json", "",
                   body);
}

static void on_answer(void *argument) {
  struct request *request = argument;
  if (strcmp(request->action, ACTION_UPLOAD) == 0)
    ((struct connection *)request->context)->net->uploads--;
  struct connection *connection = connection_answered(request);
  if (!connection) return;
  if (request->status == STATUS_OK && is(connection->exchange, ACTION_METRICS)) {
    serve_metrics(connection);
  } else {
    relay_answer(connection, request);
  }
  request_free(request);
}

static void ask_if_complete(struct connection *connection) {
  struct exchange *exchange = connection->exchange;
  if (connection->requests || exchange->received < exchange->length) return;
  struct request *request = exchange->request;
  exchange->request = NULL;
  exchange->is_upload = false; /* its place is now the request's to give up */
  exchange_wait(connection);
  connection_ask(connection, request);
}

static void take_body(struct connection *connection) {
  struct exchange *exchange = connection->exchange;
  bool upload = is(exchange, ACTION_UPLOAD);
  size_t limit = upload ? PATTERN_MAX_FILE_BYTES : message_limit(connection->role);
  if (exchange->length > limit) {
    struct error error;
    fail(&error, "the body is larger than the limit of %zu MiB", limit >> 20);
    exchange_refuse(connection, STATUS_TOO_LARGE, error.message);
  } else if (upload && connection->net->uploads == MAX_UPLOADS) {
    refuse_as_busy(connection);
  } else {
    exchange->is_upload = upload;
    connection->net->uploads += upload;
    if (exchange->received < exchange->length) exchange_invite_body(connection);
    ask_if_complete(connection);
  }
}

static void on_permission(void *argument) {
  struct request *request = argument;
  struct connection *connection = connection_answered(request);
  if (!connection) return;
  connection->role = request->role;
  if (request->status == STATUS_OK) {
    take_body(connection);
  } else {
    relay_answer(connection, request);
  }
  request_free(request);
}

/* Puts the query in the request's body, as a JSON object of integers. */
static bool read_query(struct connection *connection, struct error *error) {
  json_t *query = json_object();
  char pair[MAX_HEADER_BYTES];
  bool valid = true;
  for (int i = 0; valid && lws_hdr_copy_fragment(connection->socket, pair, sizeof pair,
                                                 WSI_TOKEN_HTTP_URI_ARGS, i) > 0;
       i++) {
    char *value = pair, *end = NULL;
    const char *name = strsep(&value, "=");
    long long number = value ? strtoll(value, &end, 10) : 0;
    valid = (end != value && !*end && number > -(1LL << 53) && number < 1LL << 53 &&
             !json_object_set_new(query, name, json_integer(number))) ||
            fail(error, "the query's %.40s must be a whole number", name);
  }
  connection->exchange->wants_gzip = json_integer_value(json_object_get(query, "gzip")) != 0;
  append_json(&connection->exchange->request->body.bytes, query);
  json_decref(query);
  return valid;
}

static bool read_token(struct lws *socket, struct caller *caller, struct error *error) {
  struct header header;
  const char *value = header_read(socket, WSI_TOKEN_HTTP_AUTHORIZATION, &header);
  /* Other schemes may be meant for a proxy in front. */
  if (strncasecmp(value, "Bearer ", 7) != 0) return true;
  value += 7 + strspn(value + 7, " ");
  return snprintf(caller->token, TOKEN_BYTES, "%s", value) < TOKEN_BYTES ||
         fail(error, "the token is too long to be right");
}

static void start_route(struct connection *connection, const struct route *route) {
  struct net *net = connection->net;
  struct exchange *exchange = connection->exchange;
  struct error error;
  struct caller caller = {0};
  memcpy(caller.address, connection->address, sizeof caller.address);
  struct header query;
  const char *name =
      lws_get_urlarg_by_name(connection->socket, "name=", query.text, sizeof query.text);
  if (name) caller_set_name(&caller, name);
  exchange->route = route;
  if (!read_token(connection->socket, &caller, &error)) {
    exchange_refuse(connection, STATUS_UNAUTHORIZED, error.message);
    return;
  }
  exchange->request = request_create(route->action, &caller, net->tasks, on_answer, connection);

  if (route->method == LWSHUMETH_GET && exchange->length) {
    exchange_refuse(connection, STATUS_BAD_REQUEST, "a GET takes no body");
  } else if (is(exchange, ACTION_EXPORT) && !read_query(connection, &error)) {
    exchange_refuse(connection, STATUS_BAD_REQUEST, error.message);
  } else if (is(exchange, ACTION_METRICS) && !caller.token[0] &&
             role_allows(net->guests, ACTION_METRICS, &error)) {
    serve_metrics(connection); /* even at a relay that has lost its origin, when they matter most */
  } else if (is(exchange, ACTION_UPLOAD) || exchange->length > message_limit(ROLE_NONE)) {
    /* Memory is spent on a large body only for those who may send it. */
    struct request *check =
        request_create(route->action, &caller, net->tasks, on_permission, connection);
    check->only_check = true;
    exchange_wait(connection);
    connection_ask(connection, check);
  } else {
    take_body(connection);
  }
}

static void refuse_method(struct connection *connection, const char *methods) {
  char header[64];
  snprintf(header, sizeof header, "Allow: %s\r\n", methods);
  struct error error;
  fail(&error, "this path takes only %s", methods);
  exchange_refuse_with(connection, STATUS_WRONG_METHOD, header, error.message);
}

static void dispatch(struct connection *connection, int method, const char *path) {
  const char *methods = NULL;
  for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
    if (strcmp(path, route->path) != 0) continue;
    methods = route->methods;
    if (method != route->method) continue;
    start_route(connection, route);
    return;
  }
  const struct page_file *file = page_find(connection->net->page, path);
  if (file && method == LWSHUMETH_GET) {
    serve_file(connection, file, page_is_permanent(connection->net->page, path));
  } else if (file || methods) {
    refuse_method(connection, file ? READING : methods);
  } else if (strcmp(path, SOCKET_PATH) == 0) {
    exchange_refuse(connection, STATUS_BAD_REQUEST,
                    "this is a WebSocket: a proxy must pass on Upgrade and Connection");
  } else {
    exchange_refuse(connection, STATUS_NOT_FOUND, "there is nothing at this path");
  }
}

bool routes_allow_upgrade(struct connection *connection) {
  struct header path;
  struct error error;
  return strcmp(header_read(connection->socket, WSI_TOKEN_GET_URI, &path), SOCKET_PATH) == 0 &&
         guard_check(connection, &error) == STATUS_OK;
}

void routes_begin(struct connection *connection) {
  char *path;
  int length;
  int method = lws_http_get_uri_and_method(connection->socket, &path, &length);
  struct error error;
  enum status status = exchange_begin(connection, method, &error);
  if (method == LWSHUMETH_HEAD) method = LWSHUMETH_GET;
  /* A full server is not a dead one, so health comes before the limits. */
  if (status == STATUS_OK && method == LWSHUMETH_GET && strcmp(path, "/healthz") == 0) {
    serve_health(connection);
    return;
  }
  if (status == STATUS_OK) status = guard_check(connection, &error);
  if (status == STATUS_OK) {
    dispatch(connection, method, path);
  } else {
    connection->net->turned_away += status == STATUS_UNAVAILABLE;
    exchange_refuse(connection, status, error.message);
  }
}

void routes_receive(struct connection *connection, const void *bytes, size_t size) {
  struct exchange *exchange = connection->exchange;
  exchange_count_body(connection, size);
  if (!exchange->request) return;
  /* While permission is sought, no more than one read arrives. */
  if (!connection->requests && !exchange->is_upload &&
      !connection_hold(connection, size, connection->role)) {
    refuse_as_busy(connection);
    return;
  }
  buffer_append(&exchange->request->body.bytes, bytes, size);
  ask_if_complete(connection);
}
