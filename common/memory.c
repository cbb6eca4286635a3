#include "common/memory.h"

#include <stdlib.h>

#include "common/log.h"

static void *or_abort(void *memory) {
  if (memory) return memory;
  log_line("out of memory");
  abort();
}

void *allocate(size_t count, size_t size) { return or_abort(calloc(count ? count : 1, size)); }

void *reallocate(void *items, size_t count, size_t size) {
  return or_abort(reallocarray(items, count ? count : 1, size));
}
