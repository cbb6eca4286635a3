#include "server/relay/hub.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/entropy.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/metric.h"
#include "server/relay/mail.h"
#include "server/relay/publisher.h"

#define LARGEST_PROMPT_ANSWER 65536
/* Tiles wanted once are ordered for all relays together, so that more relays do not mean more work.
 * This is just under the period at which each asks, so they fall into step and seldom wait. */
#define ONCE_PERIOD (90 * MILLISECOND)

struct member {
  uint32_t site;
  int64_t heard_at;
  struct buffer tiles;
};

struct hub {
  struct origin *origin;
  struct broker *broker;
  struct mail *mail;
  struct publisher *publisher;
  struct member *members;
  size_t member_count;
  json_t *under_way;  /* the set of requests whose answers have not left */
  struct buffer once; /* tiles that wait for `next_once` */
  int64_t next_heartbeat, next_once;
  bool watch_is_stale;
  uint64_t rival;
};

struct ticket {
  struct hub *hub;
  uint64_t relay, number;
};

struct request_key {
  char text[48];
};

static struct request_key key_of(uint64_t relay, uint64_t number) {
  struct request_key key;
  snprintf(key.text, sizeof key.text, "%" PRIu64 " %" PRIu64, relay, number);
  return key;
}

/* Returns how many are left. */
static size_t remove_repeats(struct buffer *list) {
  struct tile_id *tiles = (struct tile_id *)list->data;
  size_t total = list->size / sizeof *tiles, count = 0;
  if (total) qsort(tiles, total, sizeof *tiles, snapshot_compare_tiles);
  for (size_t i = 0; i < total; i++) {
    if (!count || tile_key(tiles[i]) != tile_key(tiles[count - 1])) tiles[count++] = tiles[i];
  }
  return count;
}

static void watch_all(struct hub *hub, int64_t now) {
  struct buffer tiles = {0}, once = {0};
  for (size_t i = 0; i < hub->member_count; i++) {
    buffer_append(&tiles, hub->members[i].tiles.data, hub->members[i].tiles.size);
  }
  if (hub->once.size && now >= hub->next_once) {
    once = hub->once;
    hub->once = (struct buffer){0};
    hub->next_once = now + ONCE_PERIOD;
  }
  size_t count = remove_repeats(&tiles), once_count = remove_repeats(&once);
  origin_watch(hub->origin, WATCHER_RELAYS, (const struct tile_id *)tiles.data, count,
               (const struct tile_id *)once.data, once_count);
  hub->watch_is_stale = false;
  buffer_free(&tiles);
  buffer_free(&once);
}

static struct member *hear(struct hub *hub, uint32_t site) {
  size_t at = 0;
  while (at < hub->member_count && hub->members[at].site != site) at++;
  if (at == hub->member_count) {
    hub->members = reallocate(hub->members, ++hub->member_count, sizeof *hub->members);
    hub->members[at] = (struct member){.site = site};
    log_line("relay %" PRIu32 " joined", site);
  }
  hub->members[at].heard_at = clock_now();
  return &hub->members[at];
}

static void forget(struct hub *hub, struct member *member) {
  log_line("relay %" PRIu32 " left", member->site);
  room_forget(hub->origin->room, member->site);
  hub->origin->state_is_stale = true;
  buffer_free(&member->tiles);
  *member = hub->members[--hub->member_count];
  hub->watch_is_stale = true;
}

static void take_watch(struct hub *hub, struct member *member, const json_t *message) {
  struct buffer tiles = {0}, keys = {0}, once = {0};
  cast_list_read(json_object_get(message, "tiles"), &tiles);
  cast_list_read(json_object_get(message, "keys"), &keys);
  cast_list_read(json_object_get(message, "once"), &once);
  publisher_want(hub->publisher, &tiles, false);
  if (keys.size) publisher_want(hub->publisher, &keys, true);
  if (once.size) publisher_want(hub->publisher, &once, true);

  bool changed = tiles.size != member->tiles.size ||
                 (tiles.size && memcmp(tiles.data, member->tiles.data, tiles.size) != 0);
  buffer_free(&member->tiles);
  member->tiles = tiles;
  if (changed || json_is_true(json_object_get(message, "urgent"))) hub->watch_is_stale = true;
  buffer_append(&hub->once, once.data, once.size);
  buffer_free(&keys);
  buffer_free(&once);
}

static void send_answer(void *argument) {
  struct request *request = argument;
  struct ticket *ticket = request->context;
  bool bulky = body_size(&request->body) > LARGEST_PROMPT_ANSWER;
  mail_send(ticket->hub->mail, bulky ? LANE_BULK : LANE_PROMPT,
            (struct letter){ticket->relay, "answer", ticket->number,
                            json_pack("{si si}", "status", request->status, "role", request->role),
                            request->body});
  request->body = (struct body){0};
  request_free(request);
  free(ticket);
}

/* The relay vouches for a caller's address and name, but never for its role. */
static void take_request(struct hub *hub, struct letter *letter) {
  const char *action, *name, *address, *token;
  json_int_t viewer;
  int only_check, accepted;
  if (json_unpack(letter->fields, "{ss sb sI ss ss ss sb}", "action", &action, "only_check",
                  &only_check, "viewer", &viewer, "name", &name, "address", &address, "token",
                  &token, "accepted", &accepted)) {
    return;
  }
  struct caller caller = {.viewer = (uint64_t)viewer, .token_was_accepted = accepted};
  snprintf(caller.name, sizeof caller.name, "%s", name);
  snprintf(caller.address, sizeof caller.address, "%s", address);
  snprintf(caller.token, sizeof caller.token, "%s", token);

  struct ticket *ticket = allocate(1, sizeof *ticket);
  *ticket = (struct ticket){hub, letter->peer, letter->number};
  struct request *request =
      request_create(action, &caller, hub->origin->site.tasks, send_answer, ticket);
  request->only_check = only_check;
  request->body = letter->body;
  letter->body = (struct body){0};
  json_object_set_new(hub->under_way, key_of(letter->peer, letter->number).text, json_true());
  hub->origin->authority.ask(&hub->origin->authority, request);
}

static void take_report(struct hub *hub, struct member *member, const struct letter *letter) {
  json_t *message = letter_json(letter);
  if (letter_is(letter, "watch")) take_watch(hub, member, message);
  if (letter_is(letter, "presence")) {
    room_report(hub->origin->room, member->site, message);
    hub->origin->state_is_stale = true;
  }
  json_decref(message);
}

static void on_letter(void *context, struct letter *letter) {
  struct hub *hub = context;
  if (letter->peer > UINT32_MAX) {
    if (hub->rival != letter->peer) {
      log_line("another origin is using this world's name on the broker: set --nats-world");
    }
    hub->rival = letter->peer;
    return;
  }
  if (!letter->peer) return;
  if (letter_is(letter, "search")) {
    hub->next_heartbeat = 0;
    return;
  }
  struct member *member = hear(hub, (uint32_t)letter->peer);
  if (letter_is(letter, "request")) {
    take_request(hub, letter);
  } else if (letter_is(letter, "goodbye")) {
    forget(hub, member);
  } else if (!letter_is(letter, "query")) {
    take_report(hub, member, letter);
  } else if (!json_object_get(hub->under_way, key_of(letter->peer, letter->number).text)) {
    mail_send(hub->mail, LANE_PROMPT,
              (struct letter){.peer = letter->peer, .kind = "lost", .number = letter->number});
  }
}

static void on_sent(void *context, const struct letter *letter, bool left) {
  (void)left;
  json_object_del(((struct hub *)context)->under_way, key_of(letter->peer, letter->number).text);
}

static void offer(void *context, struct snapshot *snapshot) {
  publisher_offer(((struct hub *)context)->publisher, snapshot);
}

static void send_notice(void *context, json_t *notice) {
  struct hub *hub = context;
  json_t *copy = json_copy(notice);
  if (notice == hub->origin->state) {
    struct authority *authority = &hub->origin->authority;
    json_object_set_new(copy, "healthy", json_boolean(authority->healthy(authority)));
    json_object_set_new(copy, "sequence",
                        json_integer((json_int_t)publisher_sequence(hub->publisher)));
    hub->next_heartbeat = clock_now() + CAST_HEARTBEAT;
  }
  mail_send_json(hub->mail, MAIL_EVERYONE, "notice", copy);
  json_decref(copy);
}

static int64_t service(void *context) {
  struct hub *hub = context;
  int64_t now = clock_now();
  for (size_t i = hub->member_count; i--;) {
    if (now - hub->members[i].heard_at > CAST_LEASE) forget(hub, &hub->members[i]);
  }
  if (now >= hub->next_heartbeat) send_notice(hub, hub->origin->state);
  if (hub->watch_is_stale || (hub->once.size && now >= hub->next_once)) watch_all(hub, now);
  return hub->once.size ? MIN(hub->next_heartbeat, hub->next_once) : hub->next_heartbeat;
}

static void metrics(void *context, struct buffer *out) {
  struct hub *hub = context;
  metric(out, "relays", "Relays of this world.", (double)hub->member_count);
  metric(out, "audience", "Viewers here and at every relay.",
         (double)room_viewers(hub->origin->room));
  publisher_metrics(hub->publisher, out);
  broker_metrics(hub->broker, out);
}

static void destroy(void *context) {
  struct hub *hub = context;
  hub->origin->relays.context = NULL;
  publisher_destroy(hub->publisher);
  mail_send(hub->mail, LANE_PROMPT, (struct letter){.peer = MAIL_EVERYONE, .kind = "goodbye"});
  mail_close(hub->mail);
  for (size_t i = 0; i < hub->member_count; i++) buffer_free(&hub->members[i].tiles);
  free(hub->members);
  json_decref(hub->under_way);
  buffer_free(&hub->once);
  free(hub);
}

bool hub_attach(struct origin *origin, const struct broker_options *options, struct error *error) {
  struct broker *broker = broker_connect(options, true, error);
  if (!broker) return false;
  /* Above every relay's, and new at each start, so that nothing meant for the last run arrives. */
  uint64_t address = random_number(48) | UINT64_C(1) << 48;
  struct hub *hub = allocate(1, sizeof *hub);
  hub->origin = origin;
  hub->broker = broker;
  hub->under_way = json_object();
  hub->publisher = publisher_create(broker, address);
  hub->mail =
      mail_open(broker, address, &(struct mail_hooks){hub, origin->site.tasks, on_letter, on_sent});
  origin->relays = (struct relays){hub, offer, send_notice, service, metrics, destroy};
  return true;
}
