/* The bytes of state files: numbers, and checksummed records. docs/state.md has the format.
 *
 * One function describes a structure for both directions, so reader and writer cannot differ. */
#ifndef GLIDERCAST_CODEC_H
#define GLIDERCAST_CODEC_H

#include "common/buffer.h"
#include "common/error.h"

#define STATE_VERSION 1
#define RECORD_HEADER_BYTES 8

/* Writes to `out` if that is set; otherwise reads from `at` to `end`. */
struct codec {
  struct buffer *out;
  const uint8_t *at, *end;
  bool bad; /* something read was cut short or out of range */
};

static inline struct codec codec_reader(const struct buffer *bytes) {
  return (struct codec){.at = bytes->data, .end = bytes->data + bytes->size};
}

/* Writes `value` and returns it, or reads a number, which is `low` if it is bad. */
int64_t codec_number(struct codec *codec, int64_t value, int64_t low, int64_t high);
#define CODEC_FIELD(codec, field, low, high) \
  ((field) = (__typeof__(field))codec_number(codec, (int64_t)(field), low, high))

void codec_text(struct codec *codec, char *text, size_t capacity);

/* Empties `record` and returns a writer of its body. */
struct codec file_record_begin(struct buffer *record);
/* Writes the record at `*offset`, and moves that past it. False, with errno, on failure. */
bool file_record_write(int fd, uint64_t *offset, struct buffer *record);
/* Reads the body at `*offset`, and moves that past it. False if it is missing or damaged. */
bool file_record_read(int fd, uint64_t *offset, struct buffer *body);

/* Every file starts with a record that names its kind and version. */
bool signature_write(int fd, uint64_t *offset, const char *kind);
enum signature { SIGNATURE_GOOD, SIGNATURE_DAMAGED, SIGNATURE_NEWER };
enum signature signature_read(int fd, uint64_t *offset, const char *kind);

#endif
