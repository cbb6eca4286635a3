#include "server/authority/origin.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/entropy.h"
#include "common/memory.h"
#include "common/metric.h"
#include "server/authority/allowance.h"
#include "server/authority/job.h"

#define ANNOUNCE_INTERVAL (50 * MILLISECOND)
#define WATCHER_NICENESS 10

static struct origin *origin_of(struct authority *authority) { return (struct origin *)authority; }

void origin_notify(struct origin *origin, json_t *notice) {
  origin->site.notice(origin->site.context, notice);
  if (origin->relays.context) origin->relays.notice(origin->relays.context, notice);
  json_decref(notice);
}

void origin_count_own(struct origin *origin, bool with_roster) {
  json_t *presence = origin->site.presence(origin->site.context, with_roster);
  room_report(origin->room, 0, presence);
  json_decref(presence);
}

void origin_announce(struct origin *origin) {
  origin->state_is_stale = false;
  origin->announced_at = clock_now();
  origin_count_own(origin, false);
  json_t *state = room_state(origin->room);
  json_object_update_new(
      state, json_pack("{ss ss sb sI}", "type", "state", "guests", role_name(origin->gate.guests),
                       "locked", origin->gate.tokens.locked, "epoch", (json_int_t)origin->epoch));
  bool changed = !json_equal(state, origin->state);
  json_decref(origin->state);
  origin->state = state;
  if (changed) origin_notify(origin, json_incref(state));
}

void origin_watch(struct origin *origin, enum watcher watcher, const struct tile_id *tiles,
                  size_t count, const struct tile_id *once, size_t once_count) {
  if (origin->stopping) return;
  origin->watched[watcher].size = 0;
  buffer_append(&origin->watched[watcher], tiles, count * sizeof *tiles);
  struct buffer all = {0};
  for (size_t i = 0; i < WATCHER_COUNT; i++) {
    buffer_append(&all, origin->watched[i].data, origin->watched[i].size);
  }
  world_watch(origin->world, (const struct tile_id *)all.data, all.size / sizeof *tiles, once,
              once_count);
  buffer_free(&all);
}

static void on_snapshot(void *context, struct snapshot *snapshot) {
  struct origin *origin = context;
  origin->world_cells = snapshot->status.grid.width * snapshot->status.grid.height;
  if (origin->relays.context) origin->relays.snapshot(origin->relays.context, snapshot);
  origin->site.snapshot(origin->site.context, snapshot);
}

struct warning {
  struct origin *origin;
  json_t *notice;
};

static void tell_warning(void *argument) {
  struct warning *warning = argument;
  origin_notify(warning->origin, warning->notice);
  free(warning);
}

static void on_warning(void *context, const char *text) {
  struct origin *origin = context;
  struct warning *warning = allocate(1, sizeof *warning);
  *warning =
      (struct warning){origin, json_pack("{ss so}", "type", "warning", "text", valid_text(text))};
  tasks_post(origin->site.tasks, tell_warning, warning);
}

static void ask(struct authority *authority, struct request *request) {
  job_start(origin_of(authority), request);
}

static void watch(struct authority *authority, const struct tile_id *tiles, size_t count,
                  const struct tile_id *once, size_t once_count) {
  origin_watch(origin_of(authority), WATCHER_SITE, tiles, count, once, once_count);
}

static void presence_changed(struct authority *authority) {
  origin_of(authority)->state_is_stale = true;
}

static int64_t service(struct authority *authority) {
  struct origin *origin = origin_of(authority);
  int64_t now = clock_now();
  if (now - origin->pruned_at > 5 * SECOND) {
    origin->pruned_at = now;
    ledger_prune(origin->gate.ledger);
  }
  int64_t again =
      origin->relays.context ? origin->relays.service(origin->relays.context) : INT64_MAX;
  if (origin->state_is_stale && now >= origin->announced_at + ANNOUNCE_INTERVAL) {
    origin_announce(origin);
  }
  return origin->state_is_stale ? MIN(again, origin->announced_at + ANNOUNCE_INTERVAL) : again;
}

static bool healthy(struct authority *authority) {
  struct origin *origin = origin_of(authority);
  return !origin->stopping && world_healthy(origin->world);
}

static void metrics(struct authority *authority, struct buffer *out) {
  struct origin *origin = origin_of(authority);
  if (!origin->stopping) world_metrics(origin->world, out);
  if (origin->relays.context) origin->relays.metrics(origin->relays.context, out);
  metric(out, "commands_total", "Commands carried out.", (double)origin->accepted);
  metric(out, "refusals_total", "Commands and API requests refused.", (double)origin->refused);
  metric(out, "wrong_tokens_total", "Wrong tokens presented.", (double)origin->gate.failed_tokens);
}

static void stop(struct authority *authority) {
  struct origin *origin = origin_of(authority);
  origin->stopping = true;
  world_listen(origin->world, NULL);
  for (enum role role = ROLE_NONE; role < ROLE_COUNT; role++) tasks_destroy(origin->parsers[role]);
  tasks_destroy(origin->upload_parser);
}

static void destroy(struct authority *authority) {
  struct origin *origin = origin_of(authority);
  if (origin->relays.context) origin->relays.destroy(origin->relays.context);
  tokens_close(&origin->gate.tokens);
  json_decref(origin->gate.ledger);
  json_decref(origin->state);
  room_destroy(origin->room);
  for (size_t i = 0; i < WATCHER_COUNT; i++) buffer_free(&origin->watched[i]);
  free(origin);
}

/* Anybody may keep a watcher's parser busy, so the world and the sockets come first. */
static void lower_own_priority(void *unused) {
  (void)unused;
  setpriority(PRIO_PROCESS, (id_t)gettid(), WATCHER_NICENESS);
}

struct origin *origin_create(struct world *world, const struct site *site, enum role guests,
                             const char *folder, const char *page_url, struct error *error) {
  struct origin *origin = allocate(1, sizeof *origin);
  origin->authority = (struct authority){.ask = ask,
                                         .watch = watch,
                                         .presence_changed = presence_changed,
                                         .service = service,
                                         .healthy = healthy,
                                         .metrics = metrics,
                                         .stop = stop,
                                         .destroy = destroy};
  origin->world = world;
  origin->site = *site;
  origin->gate.guests = guests;
  origin->gate.ledger = json_object();
  origin->room = room_create();
  origin->epoch = random_number(48);
  if (!tokens_open(&origin->gate.tokens, folder, page_url, error)) {
    destroy(&origin->authority);
    return NULL;
  }
  for (enum role role = ROLE_NONE; role < ROLE_COUNT; role++) {
    origin->parsers[role] = tasks_start("parser");
    if (role <= ROLE_WATCH) tasks_post(origin->parsers[role], lower_own_priority, NULL);
  }
  origin->upload_parser = tasks_start("upload parser");
  return origin;
}

void origin_start(struct origin *origin) {
  world_listen(origin->world, &(struct world_listener){origin, on_snapshot, on_warning});
  origin_watch(origin, WATCHER_SITE, NULL, 0, NULL, 0);
  origin_announce(origin);
}
