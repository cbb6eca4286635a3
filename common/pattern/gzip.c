#include "common/pattern/gzip.h"

#define ZLIB_CONST
#include <stdlib.h>
#include <zlib.h>

#include "common/memory.h"
#include "common/pattern/pattern.h"

#define GZIP_WINDOW (MAX_WBITS + 16)
#define STEP_BYTES ((size_t)256 << 10)
#define PROBE_BYTES ((size_t)16 << 10)
/* Text that unzips to more than this many times its size is measured before it is kept. */
#define TRUSTED_RATIO 16

static void require(bool zlib_has_memory) {
  if (!zlib_has_memory) abort();
}

/* Stores the first `keep` bytes or so, and counts all in `total`. */
static bool unpack(z_stream *stream, size_t keep, size_t max_bytes, struct buffer *text,
                   size_t *total, struct error *error) {
  for (*total = 0;;) {
    stream->next_out = buffer_reserve(text, STEP_BYTES);
    stream->avail_out = STEP_BYTES;
    int status = inflate(stream, Z_NO_FLUSH);
    *total += STEP_BYTES - stream->avail_out;
    if (*total <= keep) text->size = *total;
    if (*total > max_bytes)
      return fail(error, "the file is too large: it unzips to over the limit of %.4g MiB",
                  mebibytes(max_bytes));
    if (status == Z_STREAM_END) {
      /* Members may follow one another. Like gzip, ignore padding after the last. */
      if (!stream->avail_in || *stream->next_in != GZIP_FIRST_BYTE) return true;
      inflateReset(stream);
    } else if (status == Z_BUF_ERROR) {
      return fail(error, "the gzip file is truncated: it stops before its end");
    } else if (status != Z_OK) {
      return fail(error, "the gzip file is damaged: %s",
                  stream->msg ? stream->msg : zError(status));
    }
  }
}

bool gzip_unpack(const uint8_t *bytes, size_t size, size_t max_bytes, struct buffer *text,
                 struct error *error) {
  for (size_t keep = TRUSTED_RATIO * size + STEP_BYTES, total;; keep = total) {
    z_stream stream = {.next_in = bytes, .avail_in = (uInt)size};
    require(inflateInit2(&stream, GZIP_WINDOW) == Z_OK);
    text->size = 0;
    bool ok = unpack(&stream, keep, max_bytes, text, &total, error);
    inflateEnd(&stream);
    if (!ok || total <= keep) return ok;
  }
}

struct gzip_packer {
  z_stream stream;
};

struct gzip_packer *gzip_packer_create(void) {
  struct gzip_packer *packer = allocate(1, sizeof *packer);
  require(deflateInit2(&packer->stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MAX_MEM_LEVEL,
                       Z_DEFAULT_STRATEGY) == Z_OK);
  return packer;
}

void gzip_packer_destroy(struct gzip_packer *packer) {
  if (packer) deflateEnd(&packer->stream);
  free(packer);
}

/* Returns how many bytes it added. Each call ends a block, so the next may change strategy. */
static size_t pack(z_stream *stream, const uint8_t *text, size_t size, int strategy, int flush,
                   struct buffer *packed) {
  size_t before = packed->size;
  stream->next_out = buffer_reserve(packed, STEP_BYTES);
  stream->avail_out = STEP_BYTES;
  deflateParams(stream, Z_BEST_SPEED, strategy);
  stream->next_in = text;
  stream->avail_in = (uInt)size;
  for (;;) {
    deflate(stream, flush);
    packed->size += STEP_BYTES - stream->avail_out;
    if (stream->avail_out) return packed->size - before;
    stream->next_out = buffer_reserve(packed, STEP_BYTES);
    stream->avail_out = STEP_BYTES;
  }
}

/* Searching a soup for repeats is slow and makes it larger; built patterns are all repeats. So each
 * piece starts with a sample of both ways. */
void gzip_pack(struct gzip_packer *packer, const uint8_t *text, size_t size, bool last,
               struct buffer *packed) {
  z_stream *stream = &packer->stream;
  int strategy = Z_DEFAULT_STRATEGY;
  if (size > 16 * PROBE_BYTES) {
    size_t matched = pack(stream, text, PROBE_BYTES, Z_DEFAULT_STRATEGY, Z_BLOCK, packed);
    size_t coded = pack(stream, text + PROBE_BYTES, PROBE_BYTES, Z_HUFFMAN_ONLY, Z_BLOCK, packed);
    if (coded < matched + matched / 4) strategy = Z_HUFFMAN_ONLY;
    text += 2 * PROBE_BYTES;
    size -= 2 * PROBE_BYTES;
  }
  pack(stream, text, size, strategy, last ? Z_FINISH : Z_BLOCK, packed);
}
