/* The words in which the feed tells of a command. Any thread. */
#ifndef GLIDERCAST_FEED_H
#define GLIDERCAST_FEED_H

#include "common/buffer.h"
#include "server/authority/request.h"

/* Such as "reseeded the world", for an action that was accepted. An upload has no `command`. The
 * caller owns the string. NULL if the action is not worth telling. */
json_t *feed_text(const char *action, const json_t *command);

#endif
