#include "server/world/batch.h"

#include "common/clock.h"
#include "common/pattern/rle_writer.h"
#include "common/progress.h"
#include "server/world/resolve.h"

#define BATCH_SLICE (200 * MILLISECOND)

static void show_rows(void *progress, uint64_t done, uint64_t total) {
  progress_show(progress, done, total);
}

bool batch_open(struct batch *batch, const char *device, const struct command *start,
                struct error *error) {
  *batch = (struct batch){0};
  struct shape shape = default_shape();
  struct controls controls = default_controls();
  struct change change = change_after(OP_START, (struct position){0}, &shape, &controls);
  if (!resolve(start, &change, NULL, error)) return false;
  batch->generation = change.start.generation;
  batch->board.engine = engine_create(device, error);
  struct progress progress = progress_begin("Preparing", NULL);
  bool good = batch->board.engine &&
              board_apply(&batch->board, &change, (struct reporter){show_rows, &progress}, error);
  progress_end(&progress);
  return good;
}

/* A compile is seen through, or a script of short runs would begin it anew in each. */
void batch_close(struct batch *batch) {
  struct ticker *ticker = ticker_start("Compiling a faster kernel for later runs");
  engine_destroy(batch->board.engine);
  ticker_stop(ticker);
}

static bool is_sound(struct batch *batch, struct error *error) {
  return !engine_lost(batch->board.engine) || fail(error, "the GPU was reset during the run");
}

bool batch_step(struct batch *batch, uint64_t count, struct error *error) {
  struct progress progress = progress_begin("Stepping", "generations");
  for (uint64_t done = 0; done < count && is_sound(batch, error);) {
    done +=
        engine_advance(batch->board.engine, batch->generation + done, count - done, BATCH_SLICE);
    progress_show(&progress, done, count);
  }
  progress_end(&progress);
  batch->generation += count;
  return is_sound(batch, error);
}

bool batch_write(struct batch *batch, int fd, bool gzip, struct error *error) {
  const struct shape *shape = &batch->board.shape;
  struct rect area = engine_bounds(batch->board.engine);
  struct rle_writer *writer =
      rle_writer_begin(fd, gzip, &shape->rule, shape->grid, area, batch->generation);
  struct progress progress = progress_begin("Writing", "rows");
  for (int64_t rows = 0; !rect_is_empty(area) && rows < area.height;) {
    struct pattern_chunk band = board_read_band(&batch->board, area, area.y + rows);
    rle_writer_rows(writer, &band.cells);
    rows += band.cells.height;
    bitmap_free(&band.cells);
    progress_show(&progress, (uint64_t)rows, (uint64_t)area.height);
  }
  progress_end(&progress);
  return rle_writer_finish(writer, error) && is_sound(batch, error);
}
