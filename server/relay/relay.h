/* The authority of a relay: a stand-in for the origin, which it reaches over the broker. It decides
 * nothing itself. hub.h lists the letters between them. */
#ifndef GLIDERCAST_RELAY_H
#define GLIDERCAST_RELAY_H

#include "server/authority/authority.h"
#include "server/relay/broker.h"

/* It works with no origin yet, refusing requests until there is one. NULL, and why, on failure. */
struct authority *relay_create(const struct site *site, const struct broker_options *options,
                               struct error *error);

#endif
