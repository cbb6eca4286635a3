/* The network thread's loop: libwebsockets' events in, and whatever is due after each round. */
#ifndef GLIDERCAST_LOOP_H
#define GLIDERCAST_LOOP_H

#include "server/net/parts.h"

/* Takes the listener, and blocks the signals that end the loop. Close even on failure. */
bool loop_open(struct net *net, struct error *error);
/* Until a signal. */
void loop_run(struct net *net);
/* Sends what is left to send, briefly, then closes every socket. */
void loop_close(struct net *net);

#endif
