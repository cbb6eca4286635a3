/* Who may do what. Every route, command and message is checked against this one table. */
#ifndef GLIDERCAST_ROLES_H
#define GLIDERCAST_ROLES_H

#include "common/error.h"

/* Each role may do all that the ones before it may. */
enum role { ROLE_NONE, ROLE_WATCH, ROLE_DRAW, ROLE_CONTROL, ROLE_COUNT };

/* An action is the op of a command or message, or one of these. */
#define ACTION_WORLD "GET /api/world"
#define ACTION_RULES "GET /api/rules"
#define ACTION_HISTORY "GET /api/history"
#define ACTION_EXPORT "GET /api/pattern"
#define ACTION_UPLOAD "PUT /api/pattern"
#define ACTION_COMMAND "POST /api/command" /* whose op is checked in turn */
#define ACTION_METRICS "GET /metrics"
#define ACTION_CLEAR_RECTANGLE "clear with a rectangle"
#define ACTION_HELLO "hello"

const char *role_name(enum role role);
/* False if `name`, which may be NULL, is not that of a role. */
bool role_parse(const char *name, enum role *role);

bool action_exists(const char *action);

/* False, and what is lacking, if `role` may not do `action` or there is no such action. */
bool role_allows(enum role role, const char *action, struct error *error);

#endif
