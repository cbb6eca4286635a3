/* Life has few repeats that zlib's matcher could find, so searching is wasted time: a busy tile
 * does best with Huffman codes alone, and a quiet one with runs. The count of bytes that are not
 * zero decides between them, and between bases. Life also happens where it just happened, so the
 * tile's past can sort its bytes into a quiet group and a busy one, each with codes that suit it.
 */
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
#define BUSY_SHARE 5
/* zlib's header, ending and a small code table. */
#define DEFLATE_OVERHEAD 36
/* Estimated bytes below which a second code table costs more than it saves. */
#define WORTH_GROUPING 400
#define ROW_BYTES (TILE_SIDE / 8)
/* Few enough that no lane's count overflows. */
#define COUNTING_BLOCK 512

typedef uint8_t chunk __attribute__((vector_size(16), aligned(1), may_alias));

struct tile_codec {
  z_stream deflater, inflater;
  uint8_t difference[MAX_TILE_BYTES], grouped[MAX_TILE_BYTES];
};

static const uint8_t zeros[MAX_TILE_BYTES];

struct tile_codec *tile_codec_create(void) {
  struct tile_codec *codec = allocate(1, sizeof *codec);
  if (deflateInit(&codec->deflater, 1) != Z_OK || inflateInit(&codec->inflater) != Z_OK) {
    log_line("Out of memory for zlib.");
    abort();
  }
  return codec;
}

void tile_codec_destroy(struct tile_codec *codec) {
  if (!codec) return;
  deflateEnd(&codec->deflater);
  inflateEnd(&codec->inflater);
  free(codec);
}

static size_t count_differing_bytes(const uint8_t *a, const uint8_t *b, size_t size) {
  size_t count = 0;
  for (size_t start = 0; start < size; start += COUNTING_BLOCK) {
    chunk lanes = {0};
    for (size_t i = start; i < start + COUNTING_BLOCK; i += sizeof(chunk))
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

struct tile_method tile_choose_method(const uint8_t *cells, struct tile_past past, size_t size) {
  if (!past.held) return (struct tile_method){BASE_ZERO, false};
  size_t from_held = tile_estimate(cells, past.held, size);
  size_t from_prior = past.prior ? tile_estimate(cells, past.prior, size) : SIZE_MAX;
  size_t best = MIN(from_held, from_prior);
  if (tile_estimate(cells, NULL, size) <= best) return (struct tile_method){BASE_ZERO, false};
  return (struct tile_method){from_held <= from_prior ? BASE_HELD : BASE_PRIOR,
                              past.prior && best > WORTH_GROUPING};
}

static const uint8_t *base_cells(struct tile_method method, struct tile_past past) {
  return method.base == BASE_HELD ? past.held : method.base == BASE_PRIOR ? past.prior : zeros;
}

static chunk moved_at(struct tile_past past, size_t i) {
  return *(const chunk *)(past.held + i) ^ *(const chunk *)(past.prior + i);
}

/* 1 for each byte from `i` on that belongs to the busy group. */
static chunk busy_at(struct tile_past past, size_t i, size_t size) {
  chunk signs = moved_at(past, i);
  if (past.level) {
    signs |= *(const chunk *)(past.held + i) & 0xEE;
  } else {
    if (i >= ROW_BYTES) signs |= moved_at(past, i - ROW_BYTES);
    if (i + ROW_BYTES < size) signs |= moved_at(past, i + ROW_BYTES);
  }
  return (chunk)(signs != 0) & 1;
}

/* Quiet bytes fill `out` from the front, and busy ones from the back. Returns where they meet. */
static size_t group(const uint8_t *in, struct tile_past past, size_t size, uint8_t *out) {
  size_t front = 0, last = size - 1;
  for (size_t i = 0; i < size; i += sizeof(chunk)) {
    chunk busy = busy_at(past, i, size);
#pragma GCC unroll 16
    for (size_t lane = 0; lane < sizeof(chunk); lane++) {
      /* Writing both ends avoids a branch; the wrong one is overwritten later. */
      out[front] = out[last] = in[i + lane];
      last -= busy[lane];
      front += 1U - busy[lane];
    }
  }
  return front;
}

static void ungroup(const uint8_t *in, struct tile_past past, size_t size, uint8_t *out) {
  size_t front = 0, back = size;
  for (size_t i = 0; i < size; i += sizeof(chunk)) {
    chunk busy = busy_at(past, i, size);
    for (size_t lane = 0; lane < sizeof(chunk); lane++)
      out[i + lane] = busy[lane] ? in[--back] : in[front++];
  }
}

/* Each part gets a block, and so Huffman codes, of its own. */
static void deflate_part(z_stream *zlib, const uint8_t *bytes, size_t size, int flush) {
  size_t sampled = size - size % COUNTING_BLOCK;
  bool busy = !sampled || count_differing_bytes(bytes, zeros, sampled) * BUSY_SHARE > sampled;
  deflateParams(zlib, 1, busy ? Z_HUFFMAN_ONLY : Z_RLE);
  zlib->next_in = bytes;
  zlib->avail_in = (uInt)size;
  deflate(zlib, flush);
}

void tile_encode(struct tile_codec *codec, struct tile_method method, struct tile_past past,
                 const uint8_t *cells, size_t size, struct buffer *out) {
  const uint8_t *base = base_cells(method, past), *bytes = codec->difference;
  if (memcmp(cells, base, size) == 0) return;
  exclusive_or(codec->difference, cells, base, size);
  size_t quiet = 0;
  if (method.grouped) {
    quiet = group(codec->difference, past, size, codec->grouped);
    bytes = codec->grouped;
  }
  z_stream *zlib = &codec->deflater;
  deflateReset(zlib);
  zlib->avail_out = (uInt)(2 * size);
  zlib->next_out = buffer_reserve(out, zlib->avail_out);
  if (quiet) deflate_part(zlib, bytes, quiet, Z_BLOCK);
  deflate_part(zlib, bytes + quiet, size - quiet, Z_SYNC_FLUSH);
  deflate(zlib, Z_FINISH); /* The last block is empty, so that a viewer can join tiles up. */
  out->size += zlib->total_out;
}

bool tile_decode(struct tile_codec *codec, struct tile_method method, struct tile_past past,
                 const uint8_t *data, size_t data_size, uint8_t *cells, size_t size) {
  const uint8_t *difference = data_size ? codec->difference : zeros;
  if (data_size) {
    z_stream *zlib = &codec->inflater;
    inflateReset(zlib);
    zlib->next_in = data;
    zlib->avail_in = (uInt)data_size;
    zlib->next_out = method.grouped ? codec->grouped : codec->difference;
    zlib->avail_out = (uInt)size;
    if (inflate(zlib, Z_FINISH) != Z_STREAM_END || zlib->avail_out || zlib->avail_in) return false;
    if (method.grouped) ungroup(codec->grouped, past, size, codec->difference);
  }
  exclusive_or(cells, base_cells(method, past), difference, size);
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
