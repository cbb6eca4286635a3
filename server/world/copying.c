/* Copies cells out of the engine for slow work elsewhere, and exports RLE that way.
 *
 * A world that fits the staging limit is copied at once and runs on. A larger one has no room for a
 * copy, so it stands still while the worker keeps up. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/pattern/rle_writer.h"
#include "server/world/simulation.h"

#define STAGING_BYTES ((size_t)48 << 20)
#define STAGING_WAIT (4 * MILLISECOND)

struct band_job {
  band_fn *each;
  void *context;
  struct pattern_chunk band;
};

static void hand_over(void *argument) {
  struct band_job *job = argument;
  job->each(job->context, &job->band);
  bitmap_free(&job->band.cells);
  free(job);
}

const char *copy_out(struct world *world, enum task_kind kind, struct rect area,
                     struct tasks *worker, band_fn *each, void *context) {
  int64_t began = clock_now();
  const char *failure = NULL;
  task_begin(world, kind);
  for (int64_t y = area.y; !failure && !rect_is_empty(area) && y < area.y + area.height;) {
    task_report(world, (uint64_t)(y - area.y), (uint64_t)area.height);
    if (kind == TASK_EXPORT && world->stopping) failure = "the server is stopping";
    if (!tasks_wait(worker, STAGING_BYTES, STAGING_WAIT)) continue;
    struct band_job *job = allocate(1, sizeof *job);
    *job = (struct band_job){each, context, board_read_band(&world->board, area, y)};
    y += job->band.cells.height;
    tasks_post_weighed(worker, hand_over, job, bitmap_bytes(&job->band.cells));
  }
  task_end(world);
  simulation_spent(world, STAGE_COPY, began);
  return engine_lost(world->board.engine) ? "the GPU was reset meanwhile" : failure;
}

struct export {
  struct request *request;
  FILE *file;
  struct rle_writer *writer;
  const char *failure;
};

static void export_band(void *context, const struct pattern_chunk *band) {
  rle_writer_rows(((struct export *)context)->writer, &band->cells);
}

static void finish_export(void *argument) {
  struct export *export = argument;
  struct request *request = export->request;
  struct error error;
  bool good = rle_writer_finish(export->writer, &error) &&
              (!export->failure || fail(&error, "%s; try again", export->failure));
  int fd = good ? dup(fileno(export->file)) : -1;
  if (good && fd < 0) fail(&error, "cannot hand over the pattern: %m");
  off_t size = lseek(fileno(export->file), 0, SEEK_END);
  fclose(export->file);
  free(export);
  if (fd < 0) {
    reply_refuse(request, error.message);
    return;
  }
  lseek(fd, 0, SEEK_SET);
  request->exported(request->context, fd, (uint64_t)size, NULL);
  free(request);
}

static bool choose_area(struct world *world, const struct request *request, struct rect *area,
                        struct error *error) {
  struct grid grid = world->board.shape.grid;
  if (!request->has_area) {
    *area = engine_bounds(world->board.engine);
    return true;
  }
  struct rect asked = request->area;
  int64_t left = -(grid.width / 2), top = -(grid.height / 2);
  if (rect_is_empty(asked) || asked.x < left || asked.y < top ||
      asked.width > left + grid.width - asked.x || asked.height > top + grid.height - asked.y)
    return fail(error,
                "the rectangle must lie inside the world, which spans x %" PRId64 " to %" PRId64
                " and y %" PRId64 " to %" PRId64,
                left, left + grid.width - 1, top, top + grid.height - 1);
  *area = (struct rect){asked.x - left, asked.y - top, asked.width, asked.height};
  return true;
}

bool export_can_begin(struct world *world) {
  return (world->controls.paused || clock_now() >= world->next_export_at) &&
         tasks_wait(world->exporter, 0, 0);
}

void export_begin(struct world *world, struct request *request) {
  int64_t began = clock_now();
  struct error error;
  struct rect area = {0};
  FILE *file = NULL;
  if (choose_area(world, request, &area, &error) && !(file = tmpfile()))
    fail(&error, "cannot create a temporary file: %m");
  if (!file) {
    reply_refuse(request, error.message);
    return;
  }
  const struct shape *shape = &world->board.shape;
  struct export *export = allocate(1, sizeof *export);
  *export = (struct export){request, file,
                            rle_writer_begin(fileno(file), request->gzip, &shape->rule, shape->grid,
                                             area, world->position.generation),
                            NULL};
  export->failure = copy_out(world, TASK_EXPORT, area, world->exporter, export_band, export);
  tasks_post_weighed(world->exporter, finish_export, export, 1);
  /* Anyone may export, so the world gets as long again to itself before the next one. */
  world->next_export_at = 2 * clock_now() - began;
}
