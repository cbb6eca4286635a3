/* What the sockets may take. docs/access.md states these; rates are in server/authority/gate.c. */
#ifndef GLIDERCAST_NET_LIMITS_H
#define GLIDERCAST_NET_LIMITS_H

#include "common/clock.h"
#include "server/authority/roles.h"

#define DEFAULT_MAX_CONNECTIONS 20000
#define MAX_ADDRESS_CONNECTIONS 2000
/* How many past a limit are let in just to be told so. Any more are closed unheard. */
#define SPARE_CONNECTIONS 64

#define MAX_UPLOADS 2
#define MAX_HEADER_BYTES 8192

/* Messages being received, waiting for an answer or waiting to be sent. A connection may hold two
 * of its largest. Once all of them hold the total, only controllers may hold more than a little. */
#define MAX_HELD_BYTES ((size_t)256 << 20)
#define LITTLE_HELD_BYTES ((size_t)16 << 10)

#define HEADER_SECONDS 10 /* for the headers of a request, and for the first WebSocket message */
#define PING_AFTER (15 * SECOND)
#define SILENCE_LIMIT (45 * SECOND)
#define STALL_SECONDS \
  15 /* of a body, a download or a long message, which must also average this rate: */
#define MIN_BYTES_PER_SECOND 8192
#define CLOSING_TIME (2 * SECOND)

static inline size_t message_limit(enum role role) {
  return (size_t)(role == ROLE_CONTROL ? 16 : 1) << 20;
}

#endif
