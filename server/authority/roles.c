#include "server/authority/roles.h"

#include <string.h>

#include "common/memory.h"

static const char *const names[ROLE_COUNT] = {"none", "watch", "draw", "control"};

static const struct permission {
  const char *action;
  enum role role;
} permissions[] = {
    {ACTION_HELLO, ROLE_NONE},

    {"ack", ROLE_WATCH},
    {"view", ROLE_WATCH},
    {"resync", ROLE_WATCH},
    {"cursor", ROLE_WATCH},
    {"parse", ROLE_WATCH},
    {ACTION_WORLD, ROLE_WATCH},
    {ACTION_RULES, ROLE_WATCH},
    {ACTION_HISTORY, ROLE_WATCH},
    {ACTION_EXPORT, ROLE_WATCH},
    {ACTION_COMMAND, ROLE_WATCH},
    {ACTION_METRICS, ROLE_WATCH},

    {"draw", ROLE_DRAW},
    {"paste", ROLE_DRAW},
    {"fill", ROLE_DRAW},
    {ACTION_CLEAR_RECTANGLE, ROLE_DRAW},

    {"reseed", ROLE_CONTROL},
    {"config", ROLE_CONTROL},
    {"step", ROLE_CONTROL},
    {"cancel", ROLE_CONTROL},
    {"clear", ROLE_CONTROL},
    {"rewind", ROLE_CONTROL},
    {"save", ROLE_CONTROL},
    {"restore", ROLE_CONTROL},
    {"delete", ROLE_CONTROL},
    {"lead", ROLE_CONTROL},
    {"lock", ROLE_CONTROL},
    {"viewers", ROLE_CONTROL},
    {"remove", ROLE_CONTROL},
    {"links", ROLE_CONTROL},
    {"replace_token", ROLE_CONTROL},
    {ACTION_UPLOAD, ROLE_CONTROL},
};

const char *role_name(enum role role) { return names[role]; }

bool role_parse(const char *name, enum role *role) {
  for (enum role candidate = ROLE_NONE; name && candidate < ROLE_COUNT; candidate++) {
    if (strcmp(name, names[candidate]) != 0) continue;
    *role = candidate;
    return true;
  }
  return false;
}

static const struct permission *find(const char *action) {
  for (size_t i = 0; i < COUNT_OF(permissions); i++) {
    if (strcmp(action, permissions[i].action) == 0) return &permissions[i];
  }
  return NULL;
}

bool action_exists(const char *action) { return find(action) != NULL; }

bool role_allows(enum role role, const char *action, struct error *error) {
  const struct permission *permission = find(action);
  if (!permission) return fail(error, "unknown op \"%.40s\"", action);
  if (role >= permission->role) return true;
  if (role == ROLE_NONE) return fail(error, "this world is private: it needs a token");
  return fail(error, "%s needs the %s role, and you have the %s role: use the %s link or its token",
              action, names[permission->role], names[role], names[permission->role]);
}
