/* The command line. One table drives both the parser and --help. */
#ifndef GLIDERCAST_OPTIONS_H
#define GLIDERCAST_OPTIONS_H

#include <jansson.h>

#include "server/net/net.h"

#define GLIDERCAST_VERSION "0.1.0"

enum action { ACTION_SERVE, ACTION_RUN, ACTION_RELAY, ACTION_DEVICES, ACTION_HELP, ACTION_VERSION };

/* Text points into argv, and is NULL if it was not given. */
struct options {
  enum action action;
  json_t *world; /* for command_from_options(), which checks the values */
  const char *pattern, *device;
  const char *state;
  uint64_t history_mebibytes;
  struct net_options net;
  uint64_t generations;
  const char *out;
  bool json;
};

/* Call options_free() even if it fails. */
bool options_parse(int argc, char **argv, struct options *options, struct error *error);
void options_free(struct options *options);
void options_print_help(void);

/* The world's first command, with its pattern file read. NULL, and why, on failure. */
struct command *options_start_command(const struct options *options, struct error *error);

#endif
