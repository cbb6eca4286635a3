/* The commands that concern people rather than cells: lead, lock, viewers, remove, links and
 * replace_token. */
#ifndef GLIDERCAST_HOST_COMMANDS_H
#define GLIDERCAST_HOST_COMMANDS_H

#include "server/authority/origin.h"

/* Any thread. */
bool is_host_command(const char *op);

/* On the network thread, for a caller that may. `*reply` stays NULL if none is due. */
bool host_command(struct origin *origin, const struct caller *caller, json_t *command,
                  json_t **reply, struct error *error);

#endif
