/* A world's cells on the GPU, and everything that is done to them there.
 *
 * Coordinates are grid coordinates. Reads always see the last complete generation.
 * Threads: an engine belongs to the thread that created it. */
#ifndef GLIDERCAST_ENGINE_H
#define GLIDERCAST_ENGINE_H

#include "common/bitmap.h"
#include "common/reporter.h"
#include "common/rule/rule.h"
#include "common/soup.h"
#include "common/tile.h"
#include "server/gpu/device.h"

struct engine;

/* `device` is a number, "gpu", "software", or NULL for the best. It has no world until configured.
 */
struct engine *engine_create(const char *device, struct error *error);
/* Accepts NULL. */
void engine_destroy(struct engine *engine);
/* In place of that, just before the process ends. It does not wait for the compiler, which can take
 * seconds; engine_exit() must then follow. */
void engine_abandon(struct engine *engine);
/* exit(), unless the driver's handlers would pull the ground from under a compiler. */
_Noreturn void engine_exit(int status);
const struct device_info *engine_device(const struct engine *engine);

/* True once the context was reset or a GL call failed. Nothing read since the last false answer
 * can be trusted: destroy the engine, and rebuild the world in a new one. */
bool engine_lost(struct engine *engine);

/* Sets size, edges and rule. With `keep_cells`, the cells that still fit keep their Golly
 * coordinates and states that the rule lacks die; otherwise all are dead. A world that cannot fit
 * is refused before allocating, and on any failure the old world is intact. `reporter`
 * hears of the rows that are made and copied, and must not use the engine. */
bool engine_configure(struct engine *engine, struct grid grid, const struct rule *rule,
                      bool keep_cells, struct reporter reporter, struct error *error);

/* Whether engine_configure() would be spared compiling. Until it is, call this between slices of
 * stepping: each call does a little of that work, and the rest goes on in the background. */
bool engine_ready_for(struct engine *engine, struct grid grid, const struct rule *rule);

/* Changes. Each is clipped to the world; none wraps. */

void engine_seed(struct engine *engine, const struct soup *soup, struct rect area);
void engine_clear(struct engine *engine, struct rect area);

enum write_mode {
  WRITE_OVER, /* cells that are not dead replace the world's */
  WRITE_ERASE /* cells that are not dead kill the world's */
};
/* `cells` may have any number of planes, but no state that the rule lacks. */
void engine_write(struct engine *engine, const struct bitmap *cells, int64_t x, int64_t y,
                  enum write_mode mode);

/* Stepping. */

/* Steps from `generation` by at most `count`, for about `budget` nanoseconds at most, and returns
 * how many generations it completed. In a huge world that may be 0: the next call carries on. */
uint64_t engine_advance(struct engine *engine, uint64_t generation, uint64_t count, int64_t budget);

/* True while one generation is part done. A change is always safe, but throws that work away, so a
 * caller that holds changes back until this is false keeps moving under any stream of edits. */
bool engine_mid_generation(const struct engine *engine);

/* Announces a run of `count` generations. If it is long enough to gain from the fastest kernel,
 * waits for that to compile. Otherwise the engine compiles it in the background when needed. */
void engine_prepare(struct engine *engine, uint64_t count);

/* Reading. */

/* Works on the next two answers until about `deadline`, by clock_now(). True once they are at hand.
 */
bool engine_count(struct engine *engine, int64_t deadline);
/* Cells that are not dead. */
uint64_t engine_population(struct engine *engine);
/* The bounds of those cells; empty if there are none. */
struct rect engine_bounds(struct engine *engine);
/* Fills `cells`, which has the rule's planes, from (x, y). It must lie inside the world. */
void engine_read(struct engine *engine, struct bitmap *cells, int64_t x, int64_t y);

/* Starts copying tiles, which must exist, to staging memory. The world may be stepped or edited,
 * but not configured, before engine_fetch_tiles() writes them to `out`, tile_bytes() each, in
 * order. One request at a time. */
void engine_request_tiles(struct engine *engine, const struct tile_id *tiles, size_t count);
void engine_fetch_tiles(struct engine *engine, uint8_t *out);

#endif
