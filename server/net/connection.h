/* What HTTP requests and WebSockets have in common: a socket, an address, a deadline, and a share
 * of memory. */
#ifndef GLIDERCAST_CONNECTION_H
#define GLIDERCAST_CONNECTION_H

#include "server/net/parts.h"

/* Takes in the sockets that are waiting. */
void connections_accept(struct net *net);

/* Once the exchange and the session are gone. */
void connection_closed(struct connection *connection);
/* Closes the socket soon, without a word. */
void connection_drop(struct connection *connection);

/* For a client behind a trusted proxy. */
void connection_set_address(struct connection *connection, struct in6_addr address);
/* False, and why, if it is past the limit on connections in all or from its address. */
bool connection_is_welcome(struct connection *connection, struct error *error);

/* Sets the deadline for a body, a download or a long message, which its bytes then put off. */
void connection_start_transfer(struct connection *connection);
void connection_count_transfer(struct connection *connection, size_t bytes);

/* Counts memory against the limits in limits.h, and says whether they still hold. A role that is
 * only claimed raises the connection's own limit, but not the server's. */
bool connection_hold(struct connection *connection, size_t bytes, enum role claimed);
void connection_release(struct connection *connection, size_t bytes);

/* Each request that is asked must be passed to connection_answered(), which returns its connection;
 * or frees the request and returns NULL, if the socket has closed meanwhile. */
void connection_ask(struct connection *connection, struct request *request);
struct connection *connection_answered(struct request *request);

/* An empty buffer, but for the room that libwebsockets needs in front. */
struct buffer *connection_scratch(struct connection *connection);
/* In a writable callback, and again there only while the socket is not choked. False on failure. */
bool connection_write_scratch(struct connection *connection, enum lws_write_protocol kind);

#endif
