/* The origin's end of the broker: it keeps track of relays, carries out their requests as it would
 * its own site's, and publishes what they watch. The network thread.
 *
 * Letters from a relay:
 *   - search: to everyone, while it has no origin
 *   - presence: as in authority.h
 *   - watch: {tiles,keys,once,urgent}; it replaces the last, and is repeated as a heartbeat
 *   - request: a caller and a body
 *   - query: is that request still under way?
 *   - goodbye
 *
 * Letters from the origin:
 *   - notice: to everyone, as in authority.h; a state also has "sequence" and "healthy", and is
 *     repeated as a heartbeat
 *   - answer: a status, a role and a body
 *   - lost: the request in a query is not under way, and will get no answer
 *   - goodbye: to everyone */
#ifndef GLIDERCAST_HUB_H
#define GLIDERCAST_HUB_H

#include "server/authority/origin.h"
#include "server/relay/broker.h"

/* Sets the origin's `relays`, which it then owns. Before origin_start(). */
bool hub_attach(struct origin *origin, const struct broker_options *options, struct error *error);

#endif
