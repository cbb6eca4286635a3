/* One port that serves the page, the HTTP API and the WebSocket of docs/protocol.md.
 *
 * Call, from one thread and in this order:
 *   net_create()                       before any other thread starts, and before the slow work
 *   net_serve_world() or net_serve_relay()
 *   net_print_links(), net_run()
 *   world_stop(), if there is a world
 *   net_destroy()                      which is also all that a failed start needs */
#ifndef GLIDERCAST_NET_H
#define GLIDERCAST_NET_H

#include <stdint.h>

#include "common/error.h"
#include "server/world/world.h"

/* Zero or NULL asks for the default. Strings are borrowed until net_destroy(), and checked here. */
struct net_options {
  const char *listen;     /* HOST:PORT; 127.0.0.1:8080 */
  const char *guests;     /* none, watch, draw or control; watch. Not for a relay. */
  const char *cert, *key; /* PEM files, for TLS */
  const char *public_url; /* where people reach the page, if through a proxy or by another name */
  const char *trusted_proxy; /* addresses, between commas, whose X-Forwarded-For is believed */
  uint64_t viewer_budget;    /* bytes a second for each viewer; STREAM_DEFAULT_BUDGET */
  uint64_t max_connections;  /* DEFAULT_MAX_CONNECTIONS */

  const char *nats_url;         /* of the broker; a relay needs one */
  const char *nats_world;       /* names this world among those on the broker; "main" */
  const char *nats_credentials; /* a .creds file */
  const char *nats_ca, *nats_cert, *nats_key; /* PEM files, for TLS to the broker */
};

struct net;

/* Binds the port. Blocks SIGINT and SIGTERM, so that threads started later leave them to net_run().
 * NULL, and why, on failure. */
struct net *net_create(const struct net_options *options, struct error *error);

/* The port that is really bound. */
unsigned net_port(const struct net *net);

/* Serves `world`, and feeds relays if there is a broker. Tokens are kept in `state_folder`, which
 * exists already; with NULL they last as long as the process. Reads GLIDERCAST_TOKEN. */
bool net_serve_world(struct net *net, struct world *world, const char *state_folder,
                     struct error *error);

/* Serves the world that an origin publishes on the broker. */
bool net_serve_relay(struct net *net, struct error *error);

/* The end of the banner, on standard output, flushed. */
void net_print_links(struct net *net);

/* Serves until SIGINT or SIGTERM. Once it returns, the world is no longer called. */
void net_run(struct net *net);

/* Delivers the world's last replies, closes every connection and frees. Accepts NULL. */
void net_destroy(struct net *net);

#endif
