/* Puts a site together: the sockets, the stream, and an authority, here or behind a broker. */
#include "server/net/net.h"

#include <stdlib.h>

#include "common/memory.h"
#include "server/authority/origin.h"
#include "server/net/banner.h"
#include "server/net/crowd.h"
#include "server/net/guard.h"
#include "server/net/loop.h"
#include "server/net/page.h"
#include "server/relay/hub.h"
#include "server/relay/relay.h"

#define DEFAULT_LISTEN "127.0.0.1:8080"

static void wake(void *context) { tasks_wake(((struct net *)context)->tasks); }

static void frames_ready(void *context, void *session) {
  (void)context;
  session_mark(session, DUE_FRAMES);
}

static void watch(void *context, const struct tile_id *tiles, size_t count,
                  const struct tile_id *once, size_t once_count) {
  struct authority *authority = ((struct net *)context)->authority;
  authority->watch(authority, tiles, count, once, once_count);
}

static void take_snapshot(void *context, struct snapshot *snapshot) {
  stream_offer(((struct net *)context)->stream, snapshot);
}

static void take_notice(void *context, json_t *notice) {
  crowd_notice(((struct net *)context)->crowd, notice);
}

static json_t *give_presence(void *context, bool with_roster) {
  return crowd_presence(((struct net *)context)->crowd, with_roster);
}

static struct site site_of(struct net *net) {
  return (struct site){net, net->tasks, take_snapshot, take_notice, give_presence};
}

static struct broker_options broker_options_of(const struct net_options *options) {
  return (struct broker_options){options->nats_url, options->nats_world, options->nats_credentials,
                                 options->nats_ca,  options->nats_cert,  options->nats_key};
}

static bool check_options(struct net *net, struct error *error) {
  const struct net_options *options = &net->options;
  if (!role_parse(options->guests ? options->guests : "watch", &net->guests)) {
    return fail(error, "--guests takes none, watch, draw or control, not \"%s\"", options->guests);
  }
  if (!options->cert != !options->key) return fail(error, "--cert and --key go together");
  struct broker_options broker = broker_options_of(options);
  return (!options->cert || certificate_check(options->cert, options->key, error)) &&
         broker_check_options(&broker, error) && guard_configure(net, error);
}

struct net *net_create(const struct net_options *options, struct error *error) {
  struct net *net = allocate(1, sizeof *net);
  net->options = *options;
  net->tasks = tasks_create();
  net->address_counts = json_object();
  net->page = page_create();
  net->crowd = crowd_create(net);
  net->stream =
      stream_create(&(struct stream_hooks){net, wake, frames_ready, watch, NULL},
                    options->viewer_budget ? options->viewer_budget : STREAM_DEFAULT_BUDGET);
  if (check_options(net, error) &&
      listener_open(options->listen ? options->listen : DEFAULT_LISTEN, &net->listener, error) &&
      loop_open(net, error)) {
    banner_choose_url(net);
    return net;
  }
  net_destroy(net);
  return NULL;
}

unsigned net_port(const struct net *net) { return net->listener.port; }

bool net_serve_world(struct net *net, struct world *world, const char *state_folder,
                     struct error *error) {
  struct site site = site_of(net);
  struct origin *origin = origin_create(world, &site, net->guests, state_folder,
                                        (const char *)net->page_url.data, error);
  if (!origin) return false;
  struct broker_options broker = broker_options_of(&net->options);
  if (broker.url && !hub_attach(origin, &broker, error)) {
    origin->authority.stop(&origin->authority);
    origin->authority.destroy(&origin->authority);
    return false;
  }
  net->authority = &origin->authority;
  net->tokens = &origin->gate.tokens;
  origin_start(origin);
  return true;
}

bool net_serve_relay(struct net *net, struct error *error) {
  struct broker_options broker = broker_options_of(&net->options);
  if (!broker.url) return fail(error, "a relay needs --nats URL");
  struct site site = site_of(net);
  net->guests = ROLE_NONE; /* until the origin says */
  net->authority = relay_create(&site, &broker, error);
  return net->authority != NULL;
}

void net_run(struct net *net) {
  loop_run(net);
  net->authority->stop(net->authority);
}

void net_destroy(struct net *net) {
  if (!net) return;
  loop_close(net);
  if (net->authority) net->authority->destroy(net->authority);
  tasks_destroy(net->tasks);
  stream_destroy(net->stream);
  crowd_destroy(net->crowd);
  page_destroy(net->page);
  json_decref(net->address_counts);
  buffer_free(&net->page_url);
  buffer_free(&net->public_host);
  buffer_free(&net->proxies);
  buffer_free(&net->scratch);
  free(net);
}
