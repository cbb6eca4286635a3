/* One sample of Prometheus text, named glidercast_NAME. A name that ends in _total is a counter. */
#ifndef GLIDERCAST_METRIC_H
#define GLIDERCAST_METRIC_H

#include "common/buffer.h"

void metric(struct buffer *out, const char *name, const char *help, double value);

#endif
