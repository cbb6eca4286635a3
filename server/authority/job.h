/* One request's way through the origin: checked, parsed on another thread if it is a command,
 * carried out, and answered. */
#ifndef GLIDERCAST_JOB_H
#define GLIDERCAST_JOB_H

#include "server/authority/origin.h"

/* On the network thread. Takes the request. */
void job_start(struct origin *origin, struct request *request);

#endif
