/* What the program can be asked to do. Each returns false, and why, on failure. */
#ifndef GLIDERCAST_ACTIONS_H
#define GLIDERCAST_ACTIONS_H

#include "server/cli/options.h"

bool action_serve(const struct options *options, struct error *error);
bool action_relay(const struct options *options, struct error *error);
bool action_run(const struct options *options, struct error *error);

#endif
