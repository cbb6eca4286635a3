#include "server/relay/relay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/entropy.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/metric.h"
#include "server/authority/tokens.h"
#include "server/relay/cast.h"
#include "server/relay/mirror.h"

#define PRESENCE_INTERVAL (50 * MILLISECOND)
#define ROSTER_INTERVAL (4 * SECOND) /* at which an unchanged one is repeated */
#define QUERY_AFTER SECOND
/* An origin that has missed two heartbeats gives way to another of the same world. */
#define SUCCESSION_TIME (5 * CAST_HEARTBEAT / 2)

#define NOT_SENT "the relay cannot reach the origin just now"
#define NOT_ANSWERED "the origin's answer was lost, so this may or may not have taken effect"

struct pending {
  struct request *request;
  uint64_t number;
  int64_t query_at; /* 0 until it has left */
  bool may_repeat;
  bool vets; /* it asks a new origin whether a viewer from before may still watch */
  TAILQ_ENTRY(pending) link;
};

struct relay {
  struct authority authority;
  struct site site;
  struct broker *broker;
  struct mail *mail;
  struct mirror *mirror;
  bool stopped;

  uint64_t origin; /* its address; 0 while there is none */
  int64_t heard_at;
  bool origin_healthy;
  uint64_t origin_sequence;

  TAILQ_HEAD(, pending) pending;
  uint64_t asked;
  size_t vetting; /* how many of those vet; the picture waits for them */
  bool presence_is_stale;
  json_t *roster; /* as last sent */
  int64_t presence_at, roster_at, next_heartbeat;
};

static struct relay *relay_of(struct authority *authority) { return (struct relay *)authority; }

static void refuse(struct request *request, const char *cause) {
  const struct buffer *bytes = &request->body.bytes;
  bool needs_id = strcmp(request->action, ACTION_COMMAND) == 0;
  json_t *message = needs_id ? json_loadb((const char *)bytes->data, bytes->size, 0, NULL) : NULL;
  request_reply(request, STATUS_UNAVAILABLE, refusal(cause, message));
  json_decref(message);
}

static struct pending *find(struct relay *relay, uint64_t number) {
  struct pending *pending = TAILQ_FIRST(&relay->pending);
  while (pending && pending->number != number) pending = TAILQ_NEXT(pending, link);
  return pending;
}

static struct request *take(struct relay *relay, struct pending *pending) {
  struct request *request = pending->request;
  if (pending->vets && !--relay->vetting) relay->next_heartbeat = 0;
  TAILQ_REMOVE(&relay->pending, pending, link);
  free(pending);
  return request;
}

static void change_origin(struct relay *relay, uint64_t origin) {
  for (struct pending *pending = TAILQ_FIRST(&relay->pending), *next; pending; pending = next) {
    next = TAILQ_NEXT(pending, link);
    refuse(take(relay, pending), NOT_ANSWERED);
  }
  relay->origin = origin;
  relay->roster_at = relay->next_heartbeat = 0;
}

static void send_presence(struct relay *relay, bool with_roster) {
  json_t *presence = relay->site.presence(relay->site.context, with_roster);
  json_t *roster = json_object_get(presence, "roster");
  relay->presence_at = clock_now();
  relay->presence_is_stale = false;
  if (json_equal(roster, relay->roster) &&
      relay->presence_at - relay->roster_at < ROSTER_INTERVAL) {
    json_object_del(presence, "roster");
  } else if (roster) {
    json_decref(relay->roster);
    relay->roster = json_incref(roster);
    relay->roster_at = relay->presence_at;
  }
  mail_send_json(relay->mail, relay->origin, "presence", presence);
  json_decref(presence);
}

static bool does(const struct request *request, const char *action) {
  return !request->only_check && strcmp(request->action, action) == 0;
}

static void send_request(struct relay *relay, struct pending *pending) {
  struct request *request = pending->request;
  const struct caller *caller = &request->caller;
  pending->number = ++relay->asked;
  pending->query_at = 0;
  struct letter letter = {.peer = relay->origin, .kind = "request", .number = pending->number};
  letter.fields = json_pack("{ss sb sI ss ss so sb}", "action", request->action, "only_check",
                            request->only_check, "viewer", (json_int_t)caller->viewer, "name",
                            caller->name, "address", caller->address, "token",
                            valid_text(caller->token), "accepted", caller->token_was_accepted);
  if (does(request, ACTION_UPLOAD)) {
    letter.body = request->body;
    request->body = (struct body){0};
    mail_send(relay->mail, LANE_BULK, letter);
  } else {
    /* The original stays, for a repeat or for the id that a refusal needs. */
    buffer_append(&letter.body.bytes, request->body.bytes.data, request->body.bytes.size);
    mail_send(relay->mail, does(request, ACTION_COMMAND) ? LANE_COMMANDS : LANE_PROMPT, letter);
  }
}

static void ask(struct authority *authority, struct request *request) {
  struct relay *relay = relay_of(authority);
  if (!relay->origin) {
    refuse(request, NOT_SENT);
    return;
  }
  if (relay->presence_is_stale && does(request, ACTION_WORLD)) send_presence(relay, false);
  struct pending *pending = allocate(1, sizeof *pending);
  pending->request = request;
  pending->may_repeat = !does(request, ACTION_COMMAND) && !does(request, ACTION_UPLOAD);
  TAILQ_INSERT_TAIL(&relay->pending, pending, link);
  send_request(relay, pending);
}

static void on_sent(void *context, const struct letter *letter, bool left) {
  struct relay *relay = context;
  struct pending *pending = letter_is(letter, "request") ? find(relay, letter->number) : NULL;
  if (pending && left) pending->query_at = clock_now() + QUERY_AFTER;
  if (pending && !left) refuse(take(relay, pending), NOT_SENT);
}

static void take_answer(struct relay *relay, struct letter *letter) {
  struct pending *pending = find(relay, letter->number);
  if (!pending) return;
  if (letter_is(letter, "lost") && pending->may_repeat) {
    pending->may_repeat = false;
    send_request(relay, pending);
    return;
  }
  struct request *request = take(relay, pending);
  int status, role;
  if (json_unpack(letter->fields, "{si si}", "status", &status, "role", &role) || role < 0 ||
      role >= ROLE_COUNT) {
    refuse(request, NOT_ANSWERED);
    return;
  }
  request->role = (enum role)role;
  request_answer(request, (enum status)status, letter->body);
  letter->body = (struct body){0};
}

static void take_notice(struct relay *relay, const struct letter *letter) {
  json_t *notice = letter_json(letter), *sequence = json_object_get(notice, "sequence");
  bool vacant = !relay->origin || clock_now() - relay->heard_at > SUCCESSION_TIME;
  /* Only a state starts it, so the site knows who may watch before there is anything to see. */
  bool succeeds = sequence && letter->peer != relay->origin && vacant;
  if (succeeds) {
    log_line("following the origin");
    change_origin(relay, letter->peer);
  }
  if (letter->peer == relay->origin) {
    relay->heard_at = clock_now();
    if (sequence) {
      relay->origin_sequence = (uint64_t)json_integer_value(sequence);
      relay->origin_healthy = json_is_true(json_object_get(notice, "healthy"));
    }
    relay->site.notice(relay->site.context, notice);
  }
  for (struct pending *pending = TAILQ_FIRST(&relay->pending); succeeds && pending;
       pending = TAILQ_NEXT(pending, link)) {
    pending->vets = true;
    relay->vetting++;
  }
  json_decref(notice);
}

static void lose_origin(struct relay *relay) {
  log_line("lost the origin: waiting for it");
  change_origin(relay, 0);
}

static void on_letter(void *context, struct letter *letter) {
  struct relay *relay = context;
  if (relay->stopped) return;
  if (letter_is(letter, "notice")) take_notice(relay, letter);
  if (!relay->origin || letter->peer != relay->origin) return;
  if (letter_is(letter, "goodbye")) lose_origin(relay);
  if (letter_is(letter, "answer") || letter_is(letter, "lost")) take_answer(relay, letter);
}

/* A command is never sent twice. A long one and a lost one look alike, so the origin is asked. */
static void heartbeat(struct relay *relay, int64_t now) {
  relay->next_heartbeat = now + CAST_HEARTBEAT;
  mirror_follow(relay->mirror, relay->vetting ? 0 : relay->origin, relay->origin_sequence);
  if (!relay->origin) {
    mail_send(relay->mail, LANE_PROMPT, (struct letter){.peer = MAIL_EVERYONE, .kind = "search"});
    return;
  }
  send_presence(relay, true);
  struct pending *pending;
  TAILQ_FOREACH(pending, &relay->pending, link) {
    if (!pending->query_at || now < pending->query_at) continue;
    pending->query_at = now + QUERY_AFTER;
    mail_send(relay->mail, LANE_PROMPT,
              (struct letter){.peer = relay->origin, .kind = "query", .number = pending->number});
  }
}

static int64_t service(struct authority *authority) {
  struct relay *relay = relay_of(authority);
  int64_t now = clock_now();
  if (relay->origin && now - relay->heard_at > CAST_LEASE) lose_origin(relay);
  if (now >= relay->next_heartbeat) heartbeat(relay, now);
  if (!relay->origin) return relay->next_heartbeat;
  int64_t presence_due = relay->presence_at + PRESENCE_INTERVAL;
  if (relay->presence_is_stale && now >= presence_due) send_presence(relay, false);
  return relay->presence_is_stale ? MIN(presence_due, relay->next_heartbeat)
                                  : relay->next_heartbeat;
}

static void watch(struct authority *authority, const struct tile_id *tiles, size_t count,
                  const struct tile_id *once, size_t once_count) {
  struct relay *relay = relay_of(authority);
  if (!relay->stopped) mirror_watch(relay->mirror, tiles, count, once, once_count);
}

static void presence_changed(struct authority *authority) {
  relay_of(authority)->presence_is_stale = true;
}

static bool healthy(struct authority *authority) {
  return relay_of(authority)->origin && relay_of(authority)->origin_healthy;
}

static void metrics(struct authority *authority, struct buffer *out) {
  struct relay *relay = relay_of(authority);
  metric(out, "relay_has_origin", "Whether the origin is being heard.", relay->origin != 0);
  mirror_metrics(relay->mirror, out);
  broker_metrics(relay->broker, out);
}

static void stop(struct authority *authority) {
  struct relay *relay = relay_of(authority);
  relay->stopped = true;
  mirror_stop(relay->mirror);
  if (relay->origin) {
    mail_send(relay->mail, LANE_PROMPT, (struct letter){.peer = relay->origin, .kind = "goodbye"});
  }
  change_origin(relay, 0);
}

static void destroy(struct authority *authority) {
  struct relay *relay = relay_of(authority);
  mail_close(relay->mail);
  mirror_destroy(relay->mirror);
  json_decref(relay->roster);
  free(relay);
}

struct authority *relay_create(const struct site *site, const struct broker_options *options,
                               struct error *error) {
  struct broker *broker = broker_connect(options, false, error);
  if (!broker) return NULL;
  uint32_t number = 0;
  while (!number) number = (uint32_t)random_number(53 - VIEWER_SITE_SHIFT);

  struct relay *relay = allocate(1, sizeof *relay);
  relay->authority = (struct authority){number,  ask,     watch, presence_changed, service,
                                        healthy, metrics, stop,  destroy};
  relay->site = *site;
  relay->broker = broker;
  TAILQ_INIT(&relay->pending);
  relay->mail =
      mail_open(broker, number, &(struct mail_hooks){relay, site->tasks, on_letter, on_sent});
  relay->mirror = mirror_create(broker, relay->mail, site);
  return &relay->authority;
}
