/* The words in which the feed tells of a command. Any thread. */
#ifndef GLIDERCAST_FEED_H
#define GLIDERCAST_FEED_H

#include "common/buffer.h"
#include "server/authority/request.h"

/* Such as "reseeded the world", for a command that was accepted, or for an upload if `command` is
 * NULL. The caller owns the string. NULL if the command is not worth telling. */
json_t *feed_text(const json_t *command);

#endif
