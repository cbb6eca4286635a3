/* Checks a command against the world, and settles all that it leaves open: the seed, the size, the
 * place. It needs no engine, and changes nothing. */
#ifndef GLIDERCAST_RESOLVE_H
#define GLIDERCAST_RESOLVE_H

#include "server/store/change.h"
#include "server/world/command.h"

/* A change that changes nothing, after `position`. */
struct change change_after(enum op op, struct position position, const struct shape *shape,
                           const struct controls *controls);

/* What a start builds on. */
struct shape default_shape(void);
struct controls default_controls(void);

/* Takes what the command says about speed, pause and automatic reseeding. */
void resolve_controls(const struct command *command, struct controls *controls);

/* Fills in `change`, which comes from change_after(). It then borrows from `command` and `scratch`.
 * Rewinds and restores need the store, and are left as they are. */
bool resolve(const struct command *command, struct change *change, struct buffer *scratch,
             struct error *error);

/* Makes `change` a reseed like the last one, but with a new seed. */
void resolve_automatic_reseed(struct change *change);

#endif
