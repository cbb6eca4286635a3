/* Moves cells between host memory and a field, through bounded staging. */
#ifndef GLIDERCAST_TRANSFER_H
#define GLIDERCAST_TRANSFER_H

#include "server/gpu/engine.h"
#include "server/gpu/field.h"

/* Zeroed but for `gpu`, it is ready. */
struct transfer {
  struct gpu *gpu;
  struct buffer host;
  struct scratch staging, counts, tile_readback;
  size_t tile_bytes; /* requested and not yet fetched */
};

/* The values of MODE in shaders/transfer.comp. */
enum direction { TRANSFER_READ, TRANSFER_WRITE, TRANSFER_ERASE };

/* Each transfer does this when needed. */
struct program transfer_compile(struct gpu *gpu, unsigned planes, enum direction direction);

void transfer_free(struct transfer *transfer);

/* As engine.h describes them. */
void transfer_read(struct transfer *transfer, const struct field *field, struct bitmap *cells,
                   int64_t x, int64_t y);
void transfer_write(struct transfer *transfer, const struct field *field,
                    const struct bitmap *cells, int64_t x, int64_t y, enum write_mode mode);
void transfer_request_tiles(struct transfer *transfer, const struct field *field,
                            const struct tile_id *tiles, size_t count);
void transfer_fetch_tiles(struct transfer *transfer, uint8_t *out);

/* Copies `area` of one field to (x, y) of another, which is dead there. States of `states` and
 * above are left out. It reports in rows. */
void transfer_between(struct transfer *transfer, const struct field *from, struct rect area,
                      const struct field *to, int64_t x, int64_t y, unsigned states,
                      struct reporter reporter);

#endif
