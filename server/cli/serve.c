#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/cli/actions.h"

#define HISTORY_MEBIBYTES_ON_DISK 1024
#define HISTORY_MEBIBYTES_IN_MEMORY 128
#define MOST_HISTORY_MEBIBYTES (UINT64_C(1) << 40)

static bool asks_for_any_port(const struct options *options) {
  const char *colon = options->net.listen ? strrchr(options->net.listen, ':') : NULL;
  return colon && strtoul(colon + 1, NULL, 10) == 0;
}

/* Leaves `path` empty for no folder. A port that the system chose would never be met again, or
 * only by a stranger, so it gets none. */
static bool choose_state_folder(const struct options *options, unsigned port, struct buffer *path,
                                struct error *error) {
  const char *states = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
  if (options->state ? strcmp(options->state, "none") == 0 : asks_for_any_port(options))
    return true;
  if (options->state)
    buffer_printf(path, "%s", options->state);
  else if (states && states[0] == '/')
    buffer_printf(path, "%s/glidercast/%u", states, port);
  else if (home && home[0])
    buffer_printf(path, "%s/.local/state/glidercast/%u", home, port);
  return path->data || fail(error, "HOME is not set, so give --state DIR, or --state none");
}

static bool is_interrupted(void) {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM);
}

static void print_banner(const struct world_start *start, const char *folder) {
  const struct world_status *status = &start->status;
  printf("glidercast " GLIDERCAST_VERSION "\nDevice:  %s\n", start->device.name);
  if (start->device.software) puts("         This is software rendering on the CPU, not a GPU.");
  printf("World:   %" PRId64 "x%" PRId64 ", %s, %s, ", status->grid.width, status->grid.height,
         status->grid.edges == EDGES_TORUS ? "torus" : "dead edges", status->rule.name);
  if (status->paused)
    puts("paused");
  else if (status->speed == SPEED_MAX)
    puts("at full speed");
  else
    printf("%g generations/s\n", status->speed);
  if (start->resumed)
    printf("         Resumed at generation %" PRIu64 ", revision %" PRIu64 ".\n",
           status->generation, status->revision);
  else if (start->from_soup)
    printf("         A new world, from seed %" PRIu64 ".\n", start->seed);
  else
    puts("         A new world, from the pattern.");
  if (start->kept_as[0])
    printf("         The old one is kept as the checkpoint \"%s\".\n", start->kept_as);
  printf("State:   %s\n", folder ? folder : "none, so nothing is saved (--state DIR would)");
}

static struct world *start_world(const struct options *options, const struct command *command,
                                 const char *folder, struct world_start *start,
                                 struct error *error) {
  uint64_t mebibytes = MIN(options->history_mebibytes, MOST_HISTORY_MEBIBYTES);
  if (!mebibytes) mebibytes = folder ? HISTORY_MEBIBYTES_ON_DISK : HISTORY_MEBIBYTES_IN_MEMORY;
  struct world_options settings = {.device = options->device,
                                   .state_folder = folder,
                                   .history_bytes = mebibytes << 20,
                                   .start = command,
                                   .interrupted = is_interrupted,
                                   .ends_process = true};
  return world_start(&settings, start, error);
}

bool action_serve(const struct options *options, struct error *error) {
  struct command *command = options_start_command(options, error);
  struct net *net = command ? net_create(&options->net, error) : NULL;
  struct buffer path = {0};
  struct world *world = NULL;
  struct world_start start;
  if (net && choose_state_folder(options, net_port(net), &path, error))
    world = start_world(options, command, (char *)path.data, &start, error);
  command_free(command);
  bool good = world && net_serve_world(net, world, (char *)path.data, error);
  if (good) {
    print_banner(&start, (char *)path.data);
    net_print_links(net);
    net_run(net);
  }
  if (world && !world_stop(world) && good)
    good = fail(error, "the world did not end cleanly; the lines above say why");
  net_destroy(net);
  buffer_free(&path);
  return good;
}

bool action_relay(const struct options *options, struct error *error) {
  struct net *net = net_create(&options->net, error);
  bool good = net && net_serve_relay(net, error);
  if (good) {
    puts("glidercast " GLIDERCAST_VERSION ", a relay");
    net_print_links(net);
    net_run(net);
  }
  net_destroy(net);
  return good;
}
