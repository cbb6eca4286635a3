/* The listening socket. It is made here, not by libwebsockets, which given an address may listen on
 * every interface or on none, and does not say why it failed. */
#ifndef GLIDERCAST_LISTENER_H
#define GLIDERCAST_LISTENER_H

#include "common/error.h"
#include "server/net/address.h"

struct listener {
  int fd; /* non-blocking; the caller owns it */
  struct in6_addr address;
  unsigned port;
};

/* `where` is HOST:PORT, with an IPv6 host in brackets. Port 0 picks a free one. */
bool listener_open(const char *where, struct listener *listener, struct error *error);

/* A socket that is tuned for streaming, or -1 with errno set. */
int listener_accept(const struct listener *listener, struct in6_addr *peer);

/* Whether the PEM files can be read and belong together. */
bool certificate_check(const char *cert, const char *key, struct error *error);

#endif
