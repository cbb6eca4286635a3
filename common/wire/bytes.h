/* Little-endian numbers at any alignment. put_number() returns the byte after the number. */
#ifndef GLIDERCAST_WIRE_BYTES_H
#define GLIDERCAST_WIRE_BYTES_H

#include <endian.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint8_t *put_number(uint8_t *out, uint64_t value, size_t bytes) {
  value = htole64(value);
  memcpy(out, &value, bytes);
  return out + bytes;
}

static inline uint64_t get_number(const uint8_t *in, size_t bytes) {
  uint64_t value = 0;
  memcpy(&value, in, bytes);
  return le64toh(value);
}

#endif
