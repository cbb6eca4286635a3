/* Rebuilds the origin's snapshots at a relay, on a thread of its own, from just the tiles that the
 * relay's viewers watch. It asks for keys whenever it finds that it has missed something.
 *
 * Threads: the network thread, which nothing here blocks. */
#ifndef GLIDERCAST_MIRROR_H
#define GLIDERCAST_MIRROR_H

#include "server/authority/authority.h"
#include "server/relay/mail.h"

struct mirror;

/* Borrows the broker and the mail. Snapshots go to the site. */
struct mirror *mirror_create(struct broker *broker, struct mail *mail, const struct site *site);
/* Stop before the broker closes, and destroy after. */
void mirror_stop(struct mirror *mirror);
void mirror_destroy(struct mirror *mirror);

/* As world_watch(). */
void mirror_watch(struct mirror *mirror, const struct tile_id *tiles, size_t count,
                  const struct tile_id *once, size_t once_count);

/* Every CAST_HEARTBEAT: the origin to follow or 0, and the last frame it is known to have sent. */
void mirror_follow(struct mirror *mirror, uint64_t origin, uint64_t sequence);

void mirror_metrics(struct mirror *mirror, struct buffer *out);

#endif
