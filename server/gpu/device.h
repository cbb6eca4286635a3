/* The devices that EGL offers, with no display or window. */
#ifndef GLIDERCAST_DEVICE_H
#define GLIDERCAST_DEVICE_H

#include <stddef.h>

#include "common/error.h"

#define MAX_DEVICES 32

struct device_info {
  unsigned number;
  char name[128];
  bool software;
};

/* Sets the drivers' environment variables. Call it first in main(), before any thread starts. */
void device_prepare_process(void);

/* Those that can run OpenGL ES 3.1, GPUs first. Returns 0, and why, if there is none. */
size_t device_list(struct device_info devices[MAX_DEVICES], struct error *error);

#endif
