/* Allocation for sizes that the program bounds itself: running out ends the
 * process. Memory whose size an input decides is checked against a limit first. */
#ifndef GLIDERCAST_MEMORY_H
#define GLIDERCAST_MEMORY_H

#include <stddef.h>

/* Zeroed. Release with free(). */
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *reallocate(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#endif
