/* What it takes to get the most from Mesa's llvmpipe, which runs shaders on the CPU. */
#ifndef GLIDERCAST_SOFTWARE_H
#define GLIDERCAST_SOFTWARE_H

#include <stdbool.h>
#include <stdint.h>

/* Chooses the vector width and a shader cache to match. Before any thread starts. */
void software_prepare_process(void);

bool software_is_renderer(const char *name);

struct thread_marker {
  char own_name[16];
};

/* Between these two calls, the driver may start its workers. With `pin`, each then gets a core of
 * its own: Linux otherwise often wakes them all on one, which halves the speed of short passes. */
struct thread_marker software_mark_new_threads(void);
void software_settle_threads(struct thread_marker marker, bool pin);

/* How many cores this process may use. */
unsigned software_cores(void);

/* Bytes that this process can still take, within its control group's limit. */
uint64_t software_free_memory(void);

#endif
