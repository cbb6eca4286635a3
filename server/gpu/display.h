/* An opened EGL device, and the contexts on it, all of which share their objects. */
#ifndef GLIDERCAST_DISPLAY_H
#define GLIDERCAST_DISPLAY_H

#include <EGL/egl.h>

#include "server/gpu/device.h"

struct display {
  struct device_info info;
  EGLDisplay egl;
  EGLContext main;
  bool reports_resets;
};

/* `choice` is as for engine_create(). Leaves the main context current on this thread. */
bool display_open(struct display *display, const char *choice, struct error *error);
void display_close(struct display *display);

/* Bytes that the device's buffers can still take. Leaves the main context current. */
uint64_t display_free_memory(const struct display *display);

/* Any thread. EGL_NO_CONTEXT on failure. */
EGLContext display_create_context(const struct display *display);

/* Makes `context` current on this thread; EGL_NO_CONTEXT lets go of the one that is. */
bool display_use(const struct display *display, EGLContext context);

#endif
