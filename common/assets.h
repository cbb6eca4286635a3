/* The files of shaders/ and client_web/, which the build embeds. */
#ifndef GLIDERCAST_ASSETS_H
#define GLIDERCAST_ASSETS_H

#include <stddef.h>

struct asset {
  const char *path; /* from the repository's root: "shaders/rule.glsl" */
  const char *data; /* followed by a NUL */
  size_t size;
};

/* Ends with an entry whose path is NULL. */
extern const struct asset assets[];

/* NULL if there is no such file. */
const struct asset *asset_find(const char *path);

#endif
