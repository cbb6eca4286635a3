#include "server/gpu/cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool cache_path(const char *name, char path[static PATH_MAX]) {
  const char *base = getenv("XDG_CACHE_HOME"), *below = "";
  if (!base || *base != '/') {
    base = getenv("HOME");
    below = "/.cache";
  }
  if (!base || snprintf(path, PATH_MAX, "%s%s/glidercast/%s", base, below, name) >= PATH_MAX)
    return false;
  bool writable = false;
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, 0700);
    writable = access(path, W_OK) == 0;
    *slash = '/';
  }
  return writable;
}
