#include "server/net/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

/* Viewers already here get their frames between one batch of newcomers and the next. */
#define ACCEPTS_PER_ROUND 256

static json_int_t address_count(const struct net *net, const char *address) {
  return json_integer_value(json_object_get(net->address_counts, address));
}

static void count_address(struct connection *connection, int change) {
  if (!connection->counts_for_address) return;
  json_t *counts = connection->net->address_counts;
  json_int_t count = address_count(connection->net, connection->address) + change;
  if (count) {
    json_object_set_new(counts, connection->address, json_integer(count));
  } else {
    json_object_del(counts, connection->address);
  }
}

static bool is_proxy(const struct net *net, struct in6_addr address) {
  for (size_t at = 0; at < net->proxies.size; at += sizeof address) {
    if (memcmp(net->proxies.data + at, &address, sizeof address) == 0) return true;
  }
  return false;
}

void connection_set_address(struct connection *connection, struct in6_addr address) {
  count_address(connection, -1);
  address_group(address, connection->address);
  connection->counts_for_address =
      !address_is_loopback(address) && !is_proxy(connection->net, address);
  count_address(connection, 1);
}

static void adopt(struct net *net, int fd, struct in6_addr peer) {
  char address[INET6_ADDRSTRLEN];
  address_group(peer, address);
  if (net->connection_count >= net->options.max_connections + SPARE_CONNECTIONS ||
      address_count(net, address) >= MAX_ADDRESS_CONNECTIONS + SPARE_CONNECTIONS) {
    net->turned_away++;
    close(fd);
    return;
  }
  struct lws *socket = lws_adopt_socket_vhost(net->vhost, fd);
  if (!socket) return;
  struct connection *connection = allocate(1, sizeof *connection);
  connection->net = net;
  connection->socket = socket;
  connection->from_proxy = is_proxy(net, peer);
  connection->deadline = clock_now() + HEADER_SECONDS * SECOND;
  connection_set_address(connection, peer);
  LIST_INSERT_HEAD(&net->connections, connection, link);
  net->connection_count++;
  lws_set_opaque_user_data(socket, connection);
}

void connections_accept(struct net *net) {
  for (int i = 0; i < ACCEPTS_PER_ROUND; i++) {
    struct in6_addr peer;
    int fd = listener_accept(&net->listener, &peer);
    if (fd < 0) {
      /* With no descriptor to give, listening would spin. The next sweep resumes it. */
      if (errno == EMFILE || errno == ENFILE) lws_rx_flow_control(net->accepting, 0);
      return;
    }
    adopt(net, fd, peer);
  }
}

static void free_if_unused(struct connection *connection) {
  if (connection->socket || connection->requests) return;
  connection->net->held -= connection->held;
  free(connection);
}

void connection_closed(struct connection *connection) {
  lws_set_opaque_user_data(connection->socket, NULL);
  connection->socket = NULL;
  LIST_REMOVE(connection, link);
  connection->net->connection_count--;
  count_address(connection, -1);
  free_if_unused(connection);
}

void connection_drop(struct connection *connection) {
  lws_set_timeout(connection->socket, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_ASYNC);
}

bool connection_is_welcome(struct connection *connection, struct error *error) {
  struct net *net = connection->net;
  if (net->connection_count > net->options.max_connections) {
    return fail(error, "the server is full: it takes %llu connections",
                (unsigned long long)net->options.max_connections);
  }
  return address_count(net, connection->address) <= MAX_ADDRESS_CONNECTIONS ||
         fail(error, "one address may have %d connections", MAX_ADDRESS_CONNECTIONS);
}

void connection_start_transfer(struct connection *connection) {
  connection->deadline = clock_now() + STALL_SECONDS * SECOND;
}

void connection_count_transfer(struct connection *connection, size_t bytes) {
  if (!connection->deadline) return;
  connection->deadline = MIN(connection->deadline + (int64_t)bytes * SECOND / MIN_BYTES_PER_SECOND,
                             clock_now() + STALL_SECONDS * SECOND);
}

bool connection_hold(struct connection *connection, size_t bytes, enum role claimed) {
  bool had_room = connection->held <= 2 * message_limit(claimed);
  bool server_had_room =
      connection->net->held <= MAX_HELD_BYTES || connection->role == ROLE_CONTROL;
  connection->held += bytes;
  connection->net->held += bytes;
  return had_room && (server_had_room || connection->held <= LITTLE_HELD_BYTES);
}

void connection_release(struct connection *connection, size_t bytes) {
  connection->held -= bytes;
  connection->net->held -= bytes;
}

void connection_ask(struct connection *connection, struct request *request) {
  connection->requests++;
  connection->net->authority->ask(connection->net->authority, request);
}

struct connection *connection_answered(struct request *request) {
  struct connection *connection = request->context;
  connection->requests--;
  if (connection->socket) return connection;
  request_free(request);
  free_if_unused(connection);
  return NULL;
}

struct buffer *connection_scratch(struct connection *connection) {
  struct buffer *scratch = &connection->net->scratch;
  scratch->size = 0;
  buffer_reserve(scratch, LWS_PRE);
  scratch->size = LWS_PRE;
  return scratch;
}

bool connection_write_scratch(struct connection *connection, enum lws_write_protocol kind) {
  struct buffer *scratch = &connection->net->scratch;
  size_t size = scratch->size - LWS_PRE;
  connection->net->sent_bytes += size;
  return lws_write(connection->socket, scratch->data + LWS_PRE, size, kind) >= 0;
}
