/* Publishes, on a thread of its own, the tiles that any relay wants: each once, however many do.
 *
 * When the thread or the broker cannot keep up, relays get fewer frames, further apart, which can
 * still be predicted from one another.
 *
 * Threads: any. Nothing blocks. */
#ifndef GLIDERCAST_PUBLISHER_H
#define GLIDERCAST_PUBLISHER_H

#include "server/relay/broker.h"
#include "server/relay/cast.h"

struct publisher;

/* Borrows the broker. */
struct publisher *publisher_create(struct broker *broker, uint64_t origin);
void publisher_destroy(struct publisher *publisher);

/* For CAST_LEASE, publishes frames and these tiles, which are copied. */
void publisher_want(struct publisher *publisher, const struct buffer *tiles, bool as_keys);
/* Retains the snapshot. */
void publisher_offer(struct publisher *publisher, struct snapshot *snapshot);

/* Of the last frame that it has finished with. Frames are numbered apart from snapshots. */
uint64_t publisher_sequence(struct publisher *publisher);
void publisher_metrics(struct publisher *publisher, struct buffer *out);

#endif
