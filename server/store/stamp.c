#include "server/store/stamp.h"

#include <stdlib.h>
#include <zstd.h>

#define WINDOW_BITS 17
#define BEST_RATIO (ZSTD_BLOCKSIZE_MAX / 4) /* a block of one repeated byte */

struct chunk_header {
  int64_t x, y, width, height, planes;
};

static void feed(ZSTD_CCtx *stream, const void *bytes, size_t size, ZSTD_EndDirective end,
                 struct buffer *out) {
  ZSTD_inBuffer input = {bytes, size, 0};
  size_t unflushed;
  do {
    ZSTD_outBuffer output = {buffer_reserve(out, ZSTD_compressBound(size)),
                             ZSTD_compressBound(size), 0};
    unflushed = ZSTD_compressStream2(stream, &output, &input, end);
    if (ZSTD_isError(unflushed)) abort();
    out->size += output.pos;
  } while (input.pos < size || (end == ZSTD_e_end && unflushed));
}

void stamp_pack(const struct pattern_chunk *chunks, size_t count, struct buffer *out) {
  uint64_t total = count, bytes = sizeof total + count * sizeof(struct chunk_header);
  for (size_t i = 0; i < count; i++) bytes += bitmap_bytes(&chunks[i].cells);
  ZSTD_CCtx *stream = ZSTD_createCCtx();
  if (!stream) abort();
  /* Cells have runs but few other repeats, so a search for those is slower and packs no better. */
  ZSTD_CCtx_setParameter(stream, ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(stream, ZSTD_c_minMatch, 7);
  ZSTD_CCtx_setParameter(stream, ZSTD_c_hashLog, 8);
  ZSTD_CCtx_setParameter(stream, ZSTD_c_windowLog, WINDOW_BITS);
  ZSTD_CCtx_setPledgedSrcSize(stream, bytes);
  feed(stream, &total, sizeof total, ZSTD_e_continue, out);
  for (size_t i = 0; i < count; i++) {
    const struct bitmap *cells = &chunks[i].cells;
    struct chunk_header header = {chunks[i].x, chunks[i].y, cells->width, cells->height,
                                  cells->planes};
    feed(stream, &header, sizeof header, ZSTD_e_continue, out);
    feed(stream, cells->words, bitmap_bytes(cells), ZSTD_e_continue, out);
  }
  feed(stream, NULL, 0, ZSTD_e_end, out);
  ZSTD_freeCCtx(stream);
}

static bool take(ZSTD_DCtx *stream, ZSTD_inBuffer *input, void *bytes, size_t size) {
  ZSTD_outBuffer output = {bytes, size, 0};
  return !ZSTD_isError(ZSTD_decompressStream(stream, &output, input)) && output.pos == size;
}

static bool within(int64_t value, int64_t low, int64_t high) {
  return value >= low && value <= high;
}

static bool is_plausible(struct chunk_header header, size_t packed_size) {
  const int64_t far = INT64_C(1) << 60;
  if (!within(header.x, -far, far) || !within(header.y, -far, far) ||
      !within(header.width, 1, GRID_MAX_SIDE) || !within(header.height, 1, GRID_MAX_SIDE) ||
      !within(header.planes, 1, MAX_PLANES))
    return false;
  int64_t bytes = divide_up(header.width, 32) * 4 * header.height * header.planes;
  return bytes <= MIN((int64_t)packed_size * BEST_RATIO, INT32_MAX);
}

bool stamp_unpack(const uint8_t *bytes, size_t size, stamp_chunk_fn *each, void *context) {
  ZSTD_inBuffer input = {bytes, size, 0};
  ZSTD_DCtx *stream = ZSTD_createDCtx();
  if (!stream) abort();
  ZSTD_DCtx_setParameter(stream, ZSTD_d_windowLogMax, WINDOW_BITS);
  uint64_t count = 0;
  bool good = take(stream, &input, &count, sizeof count);
  for (; good && count; count--) {
    struct chunk_header header;
    good = take(stream, &input, &header, sizeof header) && is_plausible(header, size);
    if (!good) break;
    struct pattern_chunk chunk = {
        header.x, header.y, bitmap_create(header.width, header.height, (unsigned)header.planes)};
    good = take(stream, &input, chunk.cells.words, bitmap_bytes(&chunk.cells));
    if (good) each(context, &chunk);
    bitmap_free(&chunk.cells);
  }
  ZSTD_freeDCtx(stream);
  return good;
}
