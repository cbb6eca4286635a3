#include "common/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

uint8_t *buffer_reserve(struct buffer *buffer, size_t more) {
  if (!buffer->data || more > buffer->capacity - buffer->size) {
    size_t needed = buffer->size + more, doubled = 2 * buffer->capacity;
    buffer->capacity = needed > doubled ? needed : doubled;
    buffer->data = reallocate(buffer->data, buffer->capacity, 1);
  }
  return buffer->data + buffer->size;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
  if (size) memcpy(buffer_reserve(buffer, size), bytes, size);
  buffer->size += size;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
  va_end(arguments);
  va_start(arguments, format);
  vsnprintf((char *)buffer_reserve(buffer, length + 1), length + 1, format, arguments);
  va_end(arguments);
  buffer->size += length;
}

void buffer_free(struct buffer *buffer) {
  free(buffer->data);
  *buffer = (struct buffer){0};
}
