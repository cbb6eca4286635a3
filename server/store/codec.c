#include "server/store/codec.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "files hold words as memory does");

int64_t codec_number(struct codec *codec, int64_t value, int64_t low, int64_t high) {
  if (codec->out) {
    uint64_t bits = (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0);
    do {
      uint8_t byte = (uint8_t)((bits & 127) | (bits > 127 ? 128 : 0));
      buffer_append(codec->out, &byte, 1);
    } while (bits >>= 7);
    return value;
  }
  uint64_t bits = 0;
  for (unsigned shift = 0; shift < 64 && codec->at < codec->end; shift += 7) {
    uint8_t byte = *codec->at++;
    bits |= (uint64_t)(byte & 127) << shift;
    if (byte & 128) continue;
    value = (int64_t)(bits >> 1 ^ (bits & 1 ? UINT64_MAX : 0));
    if (value >= low && value <= high) return value;
    break;
  }
  codec->bad = true;
  return low;
}

void codec_text(struct codec *codec, char *text, size_t capacity) {
  size_t length =
      (size_t)codec_number(codec, codec->out ? (int64_t)strlen(text) : 0, 0, (int64_t)capacity - 1);
  if (codec->out) {
    buffer_append(codec->out, text, length);
    return;
  }
  if (length > (size_t)(codec->end - codec->at)) {
    codec->bad = true;
    length = 0;
  }
  memcpy(text, codec->at, length);
  text[length] = '\0';
  codec->at += length;
}

struct codec file_record_begin(struct buffer *record) {
  record->size = 0;
  buffer_reserve(record, RECORD_HEADER_BYTES);
  record->size = RECORD_HEADER_BYTES;
  return (struct codec){.out = record};
}

bool file_record_write(int fd, uint64_t *offset, struct buffer *record) {
  size_t size = record->size - RECORD_HEADER_BYTES;
  uint32_t header[2] = {(uint32_t)size,
                        (uint32_t)crc32_z(0, record->data + RECORD_HEADER_BYTES, size)};
  memcpy(record->data, header, sizeof header);
  for (size_t done = 0; done < record->size;) {
    ssize_t wrote = pwrite(fd, record->data + done, record->size - done, (off_t)(*offset + done));
    if (wrote < 0 && errno != EINTR) return false;
    if (wrote > 0) done += (size_t)wrote;
  }
  *offset += record->size;
  return true;
}

bool file_record_read(int fd, uint64_t *offset, struct buffer *body) {
  uint32_t header[2];
  struct stat file;
  if (pread(fd, header, sizeof header, (off_t)*offset) != sizeof header || !header[0]) return false;
  uint64_t start = *offset + sizeof header, size = header[0];
  if (fstat(fd, &file) || start + size > (uint64_t)file.st_size) return false;
  body->size = 0;
  if (pread(fd, buffer_reserve(body, size), size, (off_t)start) != (ssize_t)size) return false;
  if (crc32_z(0, body->data, size) != header[1]) return false;
  body->size = size;
  *offset = start + size;
  return true;
}

#define KIND_MAX 32

bool signature_write(int fd, uint64_t *offset, const char *kind) {
  struct buffer record = {0};
  struct codec codec = file_record_begin(&record);
  char text[KIND_MAX];
  snprintf(text, sizeof text, "%s", kind);
  codec_text(&codec, text, sizeof text);
  codec_number(&codec, STATE_VERSION, 0, 0);
  bool written = file_record_write(fd, offset, &record);
  buffer_free(&record);
  return written;
}

enum signature signature_read(int fd, uint64_t *offset, const char *kind) {
  struct buffer body = {0};
  enum signature result = SIGNATURE_DAMAGED;
  if (file_record_read(fd, offset, &body)) {
    struct codec codec = codec_reader(&body);
    char text[KIND_MAX];
    codec_text(&codec, text, sizeof text);
    int64_t version = codec_number(&codec, 0, 1, INT64_MAX);
    if (!codec.bad && strcmp(text, kind) == 0)
      result = version > STATE_VERSION ? SIGNATURE_NEWER : SIGNATURE_GOOD;
  }
  buffer_free(&body);
  return result;
}
