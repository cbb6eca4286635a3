/* The state that the files of this folder share. Only the network thread touches it. */
#ifndef GLIDERCAST_NET_PARTS_H
#define GLIDERCAST_NET_PARTS_H

#include <libwebsockets.h>
#include <sys/queue.h>

#include "server/authority/authority.h"
#include "server/net/limits.h"
#include "server/net/listener.h"
#include "server/net/net.h"
#include "server/stream/stream.h"

/* An accepted socket. It outlives the socket while the authority has requests of its. */
struct connection {
  struct net *net;
  struct lws *socket; /* NULL once closed */
  LIST_ENTRY(connection) link;
  char address[INET6_ADDRSTRLEN];
  bool from_proxy, counts_for_address;
  enum role role;   /* of its session, or of its exchange as far as that is known */
  int64_t deadline; /* at which it is dropped; 0 for none */
  unsigned requests;
  size_t held;
  struct exchange *exchange; /* the HTTP request under way, if any */
  struct session *session;   /* if it has become a WebSocket */
};

struct net {
  struct net_options options;
  enum role guests;
  struct listener listener;
  struct buffer page_url;    /* that the links show */
  struct buffer public_host; /* of --public-url, with its port if it has one */
  struct buffer proxies;     /* of struct in6_addr */

  struct lws_context *context;
  struct lws_vhost *vhost;
  struct lws *accepting, *signals;
  int timer;
  int64_t timer_due;
  bool stopping;

  struct tasks *tasks;
  struct authority *authority;
  const struct tokens *tokens; /* NULL at a relay */
  struct stream *stream;
  struct crowd *crowd;
  struct page *page;

  LIST_HEAD(, connection) connections;
  uint64_t connection_count;
  json_t *address_counts;
  size_t held;
  unsigned uploads;
  struct buffer scratch; /* for one write */
  uint64_t sent_bytes, http_requests, turned_away;
};

#endif
