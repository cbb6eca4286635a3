/* Keeps other sites' pages from using a visitor's browser against this server, and finds out who
 * is behind a trusted proxy. */
#ifndef GLIDERCAST_GUARD_H
#define GLIDERCAST_GUARD_H

#include "server/net/parts.h"

/* Checks --public-url and --trusted-proxy, and fills in their fields of `net`. */
bool guard_configure(struct net *net, struct error *error);

/* For a connection whose headers have arrived. STATUS_OK, or a refusal and its cause. */
enum status guard_check(struct connection *connection, struct error *error);

/* A request header, empty if it is absent. */
struct header {
  char text[MAX_HEADER_BYTES];
};
const char *header_read(struct lws *socket, enum lws_token_indexes name, struct header *header);

#endif
