/* The origin's end of the broker: it keeps track of relays, carries out their requests as it would
 * its own site's, and publishes what they watch. The network thread.
 *
 * Letters from a relay:                       Letters from the origin:
 *   presence  as in authority.h                 notice  to everyone, as in authority.h; a state
 * also watch     {tiles,keys,once,urgent}                  has "sequence" and "healthy", and is
 * repeated request   a caller and a body               answer  a status, a role and a body query is
 * that request under way?        lost    no, and it will get no answer goodbye */
#ifndef GLIDERCAST_HUB_H
#define GLIDERCAST_HUB_H

#include "server/authority/origin.h"
#include "server/relay/broker.h"

/* Sets the origin's `relays`, which it then owns. Before origin_start(). */
bool hub_attach(struct origin *origin, const struct broker_options *options, struct error *error);

#endif
