/* What the person at the end of a WebSocket says, and the role that the authority gives them. */
#ifndef GLIDERCAST_VISITOR_H
#define GLIDERCAST_VISITOR_H

#include "server/net/session.h"

/* One whole message. */
void visitor_handle(struct session *session, const void *bytes, size_t size);
void visitor_leave(struct session *session);

/* Finds out the role afresh. If the authority is out of reach, `role_is_stale` stays set. */
void visitor_check_role(struct session *session);
void visitor_welcome(struct session *session, const char *error);

/* The role whose limits on size apply: control's, while a token is being checked. */
enum role visitor_benefit_of_doubt(const struct session *session);

#endif
