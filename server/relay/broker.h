/* A connection to NATS that mends itself, for the subjects of one world.
 *
 * Threads: any. But publishing and subscribing block while the broker does not read, so neither
 * belongs on the network or simulation thread. One thread of libnats makes every delivery, in the
 * order of arrival. */
#ifndef GLIDERCAST_BROKER_H
#define GLIDERCAST_BROKER_H

#include <nats/nats.h>

#include "common/buffer.h"
#include "common/error.h"

/* The --nats options of server/net/net.h. */
struct broker_options {
  const char *url, *world, *credentials, *ca, *cert, *key;
};

struct broker;

bool broker_check_options(const struct broker_options *options, struct error *error);

/* A broker that refuses is an error. One that is out of reach is logged, and tried until it is not.
 * With `batch`, sends wait up to a millisecond for others to join them. */
struct broker *broker_connect(const struct broker_options *options, bool batch,
                              struct error *error);
/* Destroy every subscription first. Once it returns, nothing more is delivered. */
void broker_close(struct broker *broker);

/* A topic is a subject without the world's prefix. The handler owns each message. NULL on failure.
 */
natsSubscription *broker_subscribe(struct broker *broker, const char *topic, natsMsgHandler handler,
                                   void *context);

/* False, rather than sent late, while the broker is out of reach. */
bool broker_publish(struct broker *broker, const char *topic, const struct buffer *message);
/* The same, but waits until the receiver calls broker_confirm(). */
bool broker_hand_over(struct broker *broker, const char *topic, const struct buffer *message);
void broker_confirm(struct broker *broker, natsMsg *message);

void broker_metrics(struct broker *broker, struct buffer *out);

#endif
