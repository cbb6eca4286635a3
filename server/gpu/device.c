#include "server/gpu/device.h"

#include <GLES3/gl31.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/gpu/display.h"
#include "server/gpu/software.h"

/* After EGL/egl.h, which it needs. */
#include <EGL/eglext.h>

#define GPU_MEMORY_INFO_CURRENT_AVAILABLE_VIDMEM_NVX 0x9049
#define DRIVER_ADVICE \
  "install your GPU's EGL driver, or Mesa's (libegl-mesa0 and libgl1-mesa-dri on Debian)"

void device_prepare_process(void) {
  software_prepare_process();
  /* Mesa warns about every device node that it cannot open; our own message says what matters. */
  setenv("EGL_LOG_LEVEL", "fatal", 0);
}

static bool has_extension(const char *list, const char *name) { return list && strstr(list, name); }

EGLContext display_create_context(const struct display *display) {
  const EGLint attributes[] = {
      EGL_CONTEXT_MAJOR_VERSION,
      3,
      EGL_CONTEXT_MINOR_VERSION,
      1,
      display->reports_resets ? EGL_CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY_EXT : EGL_NONE,
      EGL_LOSE_CONTEXT_ON_RESET_EXT,
      EGL_NONE};
  return eglCreateContext(display->egl, EGL_NO_CONFIG_KHR, display->main, attributes);
}

bool display_use(const struct display *display, EGLContext context) {
  return eglGetCurrentContext() == context ||
         eglMakeCurrent(display->egl, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

/* Drivers tell this only to desktop OpenGL. A GPU that does not say mostly shares the machine's. */
uint64_t display_free_memory(const struct display *display) {
  GLint kibibytes = -1;
  if (!display->info.software && eglBindAPI(EGL_OPENGL_API)) {
    EGLContext desktop = eglCreateContext(display->egl, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    if (desktop && display_use(display, desktop))
      glGetIntegerv(GPU_MEMORY_INFO_CURRENT_AVAILABLE_VIDMEM_NVX, &kibibytes);
    eglBindAPI(EGL_OPENGL_ES_API);
    display_use(display, display->main);
    if (desktop) eglDestroyContext(display->egl, desktop);
  }
  return kibibytes < 0 ? software_free_memory() : (uint64_t)kibibytes << 10;
}

/* The display stays initialised: EGL gives every user of a device the same one, and does not
 * count them. */
void display_close(struct display *display) {
  if (display->main) {
    display_use(display, EGL_NO_CONTEXT);
    eglDestroyContext(display->egl, display->main);
  }
  *display = (struct display){0};
}

static bool open_device(struct display *display, EGLDeviceEXT device) {
  *display = (struct display){.egl = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, NULL)};
  struct thread_marker marker = software_mark_new_threads();
  if (eglInitialize(display->egl, NULL, NULL)) {
    display->reports_resets = has_extension(eglQueryString(display->egl, EGL_EXTENSIONS),
                                            "EGL_EXT_create_context_robustness");
    display->main = display_create_context(display);
  }
  bool usable = display->main && display_use(display, display->main);
  if (usable) {
    const char *name = (const char *)glGetString(GL_RENDERER);
    snprintf(display->info.name, sizeof display->info.name, "%s", name);
    display->info.software = software_is_renderer(name);
  }
  software_settle_threads(marker, display->info.software);
  if (!usable) display_close(display);
  return usable;
}

/* GPUs first. A device's number is its place here, whether or not it turns out to be usable. */
static size_t enumerate(EGLDeviceEXT ordered[MAX_DEVICES]) {
  PFNEGLQUERYDEVICESEXTPROC query =
      (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
  PFNEGLQUERYDEVICESTRINGEXTPROC describe =
      (PFNEGLQUERYDEVICESTRINGEXTPROC)eglGetProcAddress("eglQueryDeviceStringEXT");
  EGLDeviceEXT found[MAX_DEVICES];
  EGLint count = 0;
  if (!query || !describe || !query(MAX_DEVICES, found, &count)) return 0;
  size_t placed = 0;
  for (int software = 0; software < 2; software++)
    for (EGLint i = 0; i < count; i++)
      if (has_extension(describe(found[i], EGL_EXTENSIONS), "EGL_MESA_device_software") == software)
        ordered[placed++] = found[i];
  return placed;
}

static bool fail_without_devices(struct error *error) {
  return fail(error, "EGL offers no device that runs OpenGL ES 3.1: " DRIVER_ADVICE);
}

size_t device_list(struct device_info devices[MAX_DEVICES], struct error *error) {
  EGLDeviceEXT found[MAX_DEVICES];
  size_t count = enumerate(found), usable = 0;
  for (unsigned number = 0; number < count; number++) {
    struct display display;
    if (!open_device(&display, found[number])) continue;
    display.info.number = number;
    devices[usable++] = display.info;
    display_close(&display);
  }
  if (!usable) fail_without_devices(error);
  return usable;
}

bool display_open(struct display *display, const char *choice, struct error *error) {
  bool gpu = choice && strcmp(choice, "gpu") == 0;
  bool software = choice && strcmp(choice, "software") == 0;
  bool numbered = choice && *choice && !choice[strspn(choice, "0123456789")];
  if (choice && !gpu && !software && !numbered)
    return fail(error,
                "unknown device '%s': give a number from 'glidercast devices', gpu or software",
                choice);

  EGLDeviceEXT found[MAX_DEVICES];
  size_t count = enumerate(found);
  for (unsigned number = 0; number < count; number++) {
    if (numbered && strtoull(choice, NULL, 10) != number) continue;
    if (!open_device(display, found[number])) continue;
    display->info.number = number;
    if (display->info.software ? !gpu : !software) return true;
    display_close(display);
  }
  if (count && numbered)
    return fail(error, "there is no device %s: 'glidercast devices' lists them", choice);
  if (count && gpu)
    return fail(error,
                "EGL offers no GPU: install its EGL driver, and check that this user or "
                "container may open it");
  if (count && software)
    return fail(error, "EGL offers no software device: install Mesa's llvmpipe");
  return fail_without_devices(error);
}
