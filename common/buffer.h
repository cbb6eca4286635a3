/* Growable bytes. A zeroed struct is empty. */
#ifndef GLIDERCAST_BUFFER_H
#define GLIDERCAST_BUFFER_H

#include <stddef.h>
#include <stdint.h>

struct buffer {
  uint8_t *data;
  size_t size, capacity;
};

/* Makes room for `more` bytes and returns where they go; `size` is unchanged. */
uint8_t *buffer_reserve(struct buffer *buffer, size_t more);
void buffer_append(struct buffer *buffer, const void *bytes, size_t size);
/* Leaves a NUL after the text, outside `size`, so `data` is a C string. */
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void buffer_free(struct buffer *buffer);

#endif
