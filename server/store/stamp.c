#include "server/store/stamp.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#define OUTPUT_STEP 65536
#define DEFLATE_BEST_RATIO 1040

struct chunk_header {
  int64_t x, y, width, height, planes;
};

static void feed(z_stream *stream, const void *bytes, size_t size, int flush, struct buffer *out) {
  stream->next_in = bytes;
  stream->avail_in = (uInt)size;
  do {
    stream->next_out = buffer_reserve(out, OUTPUT_STEP);
    stream->avail_out = OUTPUT_STEP;
    deflate(stream, flush);
    out->size += OUTPUT_STEP - stream->avail_out;
  } while (!stream->avail_out);
}

void stamp_pack(const struct pattern_chunk *chunks, size_t count, struct buffer *out) {
  z_stream stream = {0};
  /* Cells have runs but few longer repeats, so looking for those is slow and gains nothing. */
  if (deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, 8, Z_RLE) != Z_OK) abort();
  uint64_t total = count;
  feed(&stream, &total, sizeof total, Z_NO_FLUSH, out);
  for (size_t i = 0; i < count; i++) {
    const struct bitmap *cells = &chunks[i].cells;
    struct chunk_header header = {chunks[i].x, chunks[i].y, cells->width, cells->height,
                                  cells->planes};
    feed(&stream, &header, sizeof header, Z_NO_FLUSH, out);
    feed(&stream, cells->words, bitmap_bytes(cells), Z_NO_FLUSH, out);
  }
  feed(&stream, NULL, 0, Z_FINISH, out);
  deflateEnd(&stream);
}

static bool take(z_stream *stream, void *bytes, size_t size) {
  stream->next_out = bytes;
  stream->avail_out = (uInt)size;
  return inflate(stream, Z_SYNC_FLUSH) >= Z_OK && !stream->avail_out;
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
  return bytes <= MIN((int64_t)packed_size * DEFLATE_BEST_RATIO, INT32_MAX);
}

bool stamp_unpack(const uint8_t *bytes, size_t size, stamp_chunk_fn *each, void *context) {
  z_stream stream = {.next_in = bytes, .avail_in = (uInt)size};
  if (inflateInit2(&stream, -MAX_WBITS) != Z_OK) abort();
  uint64_t count = 0;
  bool good = take(&stream, &count, sizeof count);
  for (; good && count; count--) {
    struct chunk_header header;
    good = take(&stream, &header, sizeof header) && is_plausible(header, size);
    if (!good) break;
    struct pattern_chunk chunk = {
        header.x, header.y, bitmap_create(header.width, header.height, (unsigned)header.planes)};
    good = take(&stream, chunk.cells.words, bitmap_bytes(&chunk.cells));
    if (good) each(context, &chunk);
    bitmap_free(&chunk.cells);
  }
  inflateEnd(&stream);
  return good;
}
