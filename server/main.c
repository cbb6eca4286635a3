#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/log.h"
#include "server/cli/actions.h"
#include "server/gpu/engine.h"

#define EXIT_USAGE 2

static bool list_devices(struct error *error) {
  struct device_info devices[MAX_DEVICES];
  size_t count = device_list(devices, error);
  for (size_t i = 0; i < count; i++)
    printf("%u  %s  %s\n", devices[i].number, devices[i].software ? "software" : "gpu     ",
           devices[i].name);
  return count > 0;
}

static bool act(const struct options *options, struct error *error) {
  switch (options->action) {
    case ACTION_SERVE:
      return action_serve(options, error);
    case ACTION_RUN:
      return action_run(options, error);
    case ACTION_RELAY:
      return action_relay(options, error);
    case ACTION_DEVICES:
      return list_devices(error);
    case ACTION_HELP:
      options_print_help();
      break;
    case ACTION_VERSION:
      puts("glidercast " GLIDERCAST_VERSION);
      break;
  }
  return true;
}

int main(int argc, char **argv) {
  device_prepare_process();
  signal(SIGXFSZ, SIG_IGN); /* a limit on file size is reported as a full disk is */
  struct options options;
  struct error error;
  int status = EXIT_SUCCESS;
  if (!options_parse(argc, argv, &options, &error)) {
    log_line("%s (see glidercast --help)", error.message);
    status = EXIT_USAGE;
  } else if (!act(&options, &error)) {
    log_line("%s", error.message);
    status = EXIT_FAILURE;
  }
  options_free(&options);
  engine_exit(status);
}
