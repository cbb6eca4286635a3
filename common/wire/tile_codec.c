/* Life has few repeats that zlib's matcher could find, so searching is wasted time: a busy tile
 * does best with Huffman codes alone, and a quiet one with runs. The count of bytes that are not
 * zero decides between them, and between bases. */
#include "common/wire/tile_codec.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

#include "common/bitmap.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/tile.h"
#include "common/wire/bytes.h"

#define MAX_TILE_BYTES (MAX_PLANES * TILE_PLANE_BYTES)
/* Runs win while fewer than one byte in this many is set. */
#define BUSY_SHARE 4
/* zlib's header, checksum and a small code table. */
#define DEFLATE_OVERHEAD 30

typedef uint8_t chunk __attribute__((vector_size(16), aligned(1), may_alias));

struct tile_codec {
  z_stream busy, quiet, inflater;
  uint8_t scratch[MAX_TILE_BYTES];
};

static const uint8_t zeros[MAX_TILE_BYTES];

struct tile_codec *tile_codec_create(void) {
  struct tile_codec *codec = allocate(1, sizeof *codec);
  if (deflateInit2(&codec->busy, 1, Z_DEFLATED, MAX_WBITS, 8, Z_HUFFMAN_ONLY) != Z_OK ||
      deflateInit2(&codec->quiet, 1, Z_DEFLATED, MAX_WBITS, 8, Z_RLE) != Z_OK ||
      inflateInit(&codec->inflater) != Z_OK) {
    log_line("Out of memory for zlib.");
    abort();
  }
  return codec;
}

void tile_codec_destroy(struct tile_codec *codec) {
  if (!codec) return;
  deflateEnd(&codec->busy);
  deflateEnd(&codec->quiet);
  inflateEnd(&codec->inflater);
  free(codec);
}

static size_t count_differing_bytes(const uint8_t *a, const uint8_t *b, size_t size) {
  const size_t block = 128 * sizeof(chunk); /* so that no lane's count overflows */
  size_t count = 0;
  for (size_t start = 0; start < size; start += block) {
    chunk lanes = {0};
    for (size_t i = start; i < start + block; i += sizeof(chunk))
      lanes -= (chunk)(*(const chunk *)(a + i) != *(const chunk *)(b + i));
    for (size_t lane = 0; lane < sizeof(chunk); lane++) count += lanes[lane];
  }
  return count;
}

static void exclusive_or(uint8_t *out, const uint8_t *a, const uint8_t *b, size_t size) {
  for (size_t i = 0; i < size; i += sizeof(chunk))
    *(chunk *)(out + i) = *(const chunk *)(a + i) ^ *(const chunk *)(b + i);
}

size_t tile_estimate(const uint8_t *cells, const uint8_t *base, size_t size) {
  size_t differing = count_differing_bytes(cells, base ? base : zeros, size);
  return differing ? DEFLATE_OVERHEAD + differing * 5 / 4 : 0;
}

enum tile_base tile_choose_base(const uint8_t *cells, const uint8_t *held, const uint8_t *prior,
                                size_t size) {
  if (!held && !prior) return BASE_ZERO;
  size_t key = tile_estimate(cells, NULL, size);
  size_t from_held = held ? tile_estimate(cells, held, size) : SIZE_MAX;
  size_t from_prior = prior ? tile_estimate(cells, prior, size) : SIZE_MAX;
  if (key <= MIN(from_held, from_prior)) return BASE_ZERO;
  return from_held <= from_prior ? BASE_HELD : BASE_PRIOR;
}

void tile_encode(struct tile_codec *codec, const uint8_t *cells, const uint8_t *base, size_t size,
                 struct buffer *out) {
  if (!base) base = zeros;
  size_t differing = count_differing_bytes(cells, base, size);
  if (!differing) return;
  exclusive_or(codec->scratch, cells, base, size);

  z_stream *zlib = differing * BUSY_SHARE > size ? &codec->busy : &codec->quiet;
  deflateReset(zlib);
  zlib->next_in = codec->scratch;
  zlib->avail_in = (uInt)size;
  zlib->avail_out = (uInt)deflateBound(zlib, size);
  zlib->next_out = buffer_reserve(out, zlib->avail_out);
  deflate(zlib, Z_FINISH);
  out->size += zlib->total_out;
}

bool tile_decode(struct tile_codec *codec, const uint8_t *data, size_t data_size, uint8_t *cells,
                 size_t size) {
  if (!data_size) return true;
  z_stream *zlib = &codec->inflater;
  inflateReset(zlib);
  zlib->next_in = data;
  zlib->avail_in = (uInt)data_size;
  zlib->next_out = codec->scratch;
  zlib->avail_out = (uInt)size;
  if (inflate(zlib, Z_FINISH) != Z_STREAM_END || zlib->avail_out || zlib->avail_in) return false;
  exclusive_or(cells, cells, codec->scratch, size);
  return true;
}

uint32_t tile_checksum(const uint8_t *cells, size_t size) {
  uint32_t hash = 0;
  for (size_t i = 0; i < size; i += 4) {
    hash ^= (uint32_t)get_number(cells + i, 4);
    hash = (hash << 13 | hash >> 19) * 0x9E3779B1U;
  }
  return hash;
}
