/* The folder for what can be worked out again: compiled shaders and the fastest kernel shapes. */
#ifndef GLIDERCAST_CACHE_H
#define GLIDERCAST_CACHE_H

#include <limits.h>
#include <stdbool.h>

/* The path of `name` in that folder, which it creates. False if there is nowhere to write. */
bool cache_path(const char *name, char path[static PATH_MAX]);

#endif
