/* Compresses one tile, alone or as its XOR with an earlier one. Tiles share no zlib history, so one
 * result serves every viewer, including one who joined a moment ago. Sizes are tile_bytes().
 *
 * Threads: a codec holds scratch state; give each thread its own. */
#ifndef GLIDERCAST_TILE_CODEC_H
#define GLIDERCAST_TILE_CODEC_H

#include <stdbool.h>

#include "common/buffer.h"

/* What a tile's data is XORed with. */
enum tile_base { BASE_ZERO, BASE_HELD, BASE_PRIOR, BASE_COUNT };

/* How a TILE record's data was made. */
struct tile_method {
  enum tile_base base;
  bool grouped; /* the bytes are in two groups, by where the tile was busy before */
};

/* What the receiver has of a tile. Either may be NULL; `prior` only comes with `held`. */
struct tile_past {
  const uint8_t *held, *prior;
  unsigned level;
};

struct tile_codec;

struct tile_codec *tile_codec_create(void);
/* Accepts NULL. */
void tile_codec_destroy(struct tile_codec *codec);

/* Roughly what tile_encode() would append, at a fiftieth of the cost; 0 only for nothing. */
size_t tile_estimate(const uint8_t *cells, const uint8_t *base, size_t size);

/* The method that promises the fewest bytes. */
struct tile_method tile_choose_method(const uint8_t *cells, struct tile_past past, size_t size);

/* Appends `cells` XOR the method's base, which `past` must have, as zlib data; or nothing if they
 * are equal. */
void tile_encode(struct tile_codec *codec, struct tile_method method, struct tile_past past,
                 const uint8_t *cells, size_t size, struct buffer *out);
/* Overwrites `cells`. False unless `data` is empty or inflates to exactly `size` bytes. */
bool tile_decode(struct tile_codec *codec, struct tile_method method, struct tile_past past,
                 const uint8_t *data, size_t data_size, uint8_t *cells, size_t size);

/* The checksum of a CHECK record. */
uint32_t tile_checksum(const uint8_t *cells, size_t size);

#endif
