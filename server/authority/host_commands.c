#include "server/authority/host_commands.h"

#include <string.h>

#include "common/log.h"
#include "common/memory.h"

struct call {
  struct origin *origin;
  const struct caller *caller;
  json_t *command, *reply;
  struct error *error;
};

static bool lead(struct call *call) {
  if (!call->caller->viewer) return fail(call->error, "lead works only over the WebSocket");
  double x, y, zoom;
  json_t *camera = NULL;
  if (has_fields(call->command)) {
    if (!read_fields(call->command, call->error, "{sF sF sF}", "x", &x, "y", &y, "zoom", &zoom)) {
      return false;
    }
    if (zoom <= 0) return fail(call->error, "zoom must be more than 0");
    camera =
        json_pack("{ss sI ss sf sf sf}", "type", "lead", "viewer", (json_int_t)call->caller->viewer,
                  "name", call->caller->name, "x", x, "y", y, "zoom", zoom);
  }
  room_lead(call->origin->room, camera);
  call->origin->state_is_stale = true;
  return true;
}

static bool lock(struct call *call) {
  int locked;
  if (!read_fields(call->command, call->error, "{sb}", "locked", &locked)) return false;
  tokens_lock(&call->origin->gate.tokens, locked);
  origin_announce(call->origin);
  call->reply = json_pack("{sb}", "ok", true);
  return true;
}

static bool viewers(struct call *call) {
  if (!read_fields(call->command, call->error, "{}")) return false;
  origin_count_own(call->origin, true);
  call->reply = json_pack("{sb so}", "ok", true, "viewers", room_roster(call->origin->room));
  return true;
}

static bool remove_viewer(struct call *call) {
  json_int_t viewer;
  if (!read_fields(call->command, call->error, "{sI}", "viewer", &viewer)) return false;
  origin_count_own(call->origin, true);
  if (!room_remove(call->origin->room, (uint64_t)viewer, call->error)) return false;
  origin_announce(call->origin);
  call->reply = json_pack("{sb}", "ok", true);
  return true;
}

static bool links(struct call *call) {
  if (!read_fields(call->command, call->error, "{}")) return false;
  json_t *tokens = json_object();
  for (enum role role = ROLE_WATCH; role < ROLE_COUNT; role++) {
    json_object_set_new(tokens, role_name(role), json_string(call->origin->gate.tokens.of[role]));
  }
  call->reply = json_pack("{sb so}", "ok", true, "tokens", tokens);
  return true;
}

static bool replace_token(struct call *call) {
  struct tokens *tokens = &call->origin->gate.tokens;
  const char *name;
  enum role role;
  if (!read_fields(call->command, call->error, "{ss}", "role", &name)) return false;
  if (!role_parse(name, &role) || role == ROLE_NONE) {
    return fail(call->error, "role must be watch, draw or control");
  }
  if (!tokens_replace(tokens, role, call->error)) return false;
  log_line("the %s token was replaced from %s", name, call->caller->address);
  call->origin->epoch++;
  origin_announce(call->origin);
  call->reply = json_pack("{sb ss}", "ok", true, "token", tokens->of[role]);
  return true;
}

static const struct handler {
  const char *op;
  bool (*run)(struct call *call);
} handlers[] = {
    {"lead", lead},       {"lock", lock},
    {"viewers", viewers}, {"remove", remove_viewer},
    {"links", links},     {"replace_token", replace_token},
};

static const struct handler *find(const char *op) {
  for (size_t i = 0; i < COUNT_OF(handlers); i++) {
    if (strcmp(op, handlers[i].op) == 0) return &handlers[i];
  }
  return NULL;
}

bool is_host_command(const char *op) { return find(op) != NULL; }

bool host_command(struct origin *origin, const struct caller *caller, json_t *command,
                  json_t **reply, struct error *error) {
  struct call call = {origin, caller, command, NULL, error};
  bool done = find(json_string_value(json_object_get(command, "op")))->run(&call);
  *reply = call.reply;
  return done;
}
