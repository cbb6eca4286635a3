/* Gzip for pattern files, in and out. */
#ifndef GLIDERCAST_PATTERN_GZIP_H
#define GLIDERCAST_PATTERN_GZIP_H

#include "common/buffer.h"
#include "common/error.h"

#define GZIP_FIRST_BYTE 0x1f

static inline bool is_gzip(const uint8_t *bytes, size_t size) {
  return size >= 2 && bytes[0] == GZIP_FIRST_BYTE && bytes[1] == 0x8b;
}

/* Fills the empty `text`, which the caller frees either way. `size` is under 4 GiB. */
bool gzip_unpack(const uint8_t *bytes, size_t size, size_t max_bytes, struct buffer *text,
                 struct error *error);

struct gzip_packer;

struct gzip_packer *gzip_packer_create(void);
/* Accepts NULL. */
void gzip_packer_destroy(struct gzip_packer *packer);

/* Appends to `packed`. Pieces of about a megabyte suit it. */
void gzip_pack(struct gzip_packer *packer, const uint8_t *text, size_t size, bool last,
               struct buffer *packed);

#endif
