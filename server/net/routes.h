/* The HTTP requests of docs/protocol.md. */
#ifndef GLIDERCAST_ROUTES_H
#define GLIDERCAST_ROUTES_H

#include "server/net/parts.h"

/* Whether a request for a WebSocket may have one. If not, it is refused as a plain request. */
bool routes_allow_upgrade(struct connection *connection);

/* The headers have arrived; a piece of the body has. */
void routes_begin(struct connection *connection);
void routes_receive(struct connection *connection, const void *bytes, size_t size);

#endif
