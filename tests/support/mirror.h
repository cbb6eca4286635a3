/* An engine beside a naive copy of its world, for cmocka tests that do the same to both. */
#ifndef GLIDERCAST_TEST_MIRROR_H
#define GLIDERCAST_TEST_MIRROR_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "server/gpu/engine_parts.h"
#include "tests/support/random.h"

/* Last, since its fail() would take the place of ours. */
#include <cmocka.h>

struct mirror {
  struct engine *engine;
  struct grid grid;
  struct rule rule;
  struct bitmap cells;
  uint64_t generation, random;
  size_t device_block_bytes;
};

/* For cmocka_run_group_tests(): one engine serves a whole group. It is on the best device, or on
 * the one that ENGINE_DEVICE names. */
int mirror_setup(void **state);
/* The same, but the engine takes even llvmpipe for a GPU, and uses the kernels meant for those. */
int mirror_setup_as_gpu(void **state);
int mirror_teardown(void **state);

/* Starts an empty world. With `band_rows` above 0, buffers hold only about that many rows. */
void mirror_start(struct mirror *mirror, struct grid grid, const char *rule, int64_t band_rows);
/* Changes size, edges or rule, keeping the cells. */
void mirror_configure(struct mirror *mirror, struct grid grid, const char *rule);
/* Makes `shape` the only deep kernel, and waits for it. */
void mirror_use_shape(struct mirror *mirror, struct shape shape);

void mirror_write(struct mirror *mirror, const struct bitmap *cells, int64_t x, int64_t y,
                  enum write_mode mode);
/* Writes random cells of every state over `area`. */
void mirror_scatter(struct mirror *mirror, struct rect area);
/* Writes a picture whose rows are separated by '$', with 'o' for live cells. */
void mirror_draw(struct mirror *mirror, const char *picture, int64_t x, int64_t y);
void mirror_step(struct mirror *mirror, uint64_t count);

/* Fails the test unless cells, population and bounds agree. */
void mirror_check(struct mirror *mirror);

#endif
