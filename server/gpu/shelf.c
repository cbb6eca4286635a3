#include "server/gpu/shelf.h"

#include <stdio.h>
#include <string.h>

static struct shelved label(const char *rule, struct grid grid) {
  struct shelved shelved = {.grid = grid};
  snprintf(shelved.rule, sizeof shelved.rule, "%s", rule);
  return shelved;
}

static struct shelved *find(struct shelf *shelf, const struct rule *rule, struct grid grid) {
  for (struct shelved *place = shelf->places; place < shelf->places + SHELF_SIZE; place++)
    if (strcmp(place->rule, rule->name) == 0 &&
        shape_grid_class(place->grid) == shape_grid_class(grid))
      return place;
  return NULL;
}

void shelf_put(struct shelf *shelf, const struct gpu *gpu, struct kernel kernel, const char *rule,
               struct grid grid) {
  struct shelved *place = &shelf->places[shelf->oldest];
  shelf->oldest = (shelf->oldest + 1) % SHELF_SIZE;
  kernel_free(&place->kernel, gpu);
  *place = label(rule, grid);
  place->kernel = kernel;
}

static void collect_job(struct shelf *shelf, const struct gpu *gpu) {
  shelf_put(shelf, gpu, kernel_job_finish(shelf->job), shelf->coming.rule, shelf->coming.grid);
  shelf->job = NULL;
}

bool shelf_request(struct shelf *shelf, const struct gpu *gpu, const struct rule *rule,
                   struct grid grid) {
  if (shelf->job && kernel_job_done(shelf->job)) collect_job(shelf, gpu);
  if (find(shelf, rule, grid)) return true;
  if (shelf->job) return false;
  shelf->coming = label(rule->name, grid);
  shelf->job = kernel_job_start(gpu, shape_single(gpu, rule), rule, grid);
  return !shelf->job;
}

struct kernel shelf_take(struct shelf *shelf, const struct gpu *gpu, const struct rule *rule,
                         struct grid grid, struct error *error) {
  struct shelved *place = find(shelf, rule, grid);
  struct kernel kernel = place ? place->kernel : (struct kernel){0};
  if (place) *place = (struct shelved){0};
  return kernel.program.id ? kernel : kernel_compile(shape_single(gpu, rule), rule, grid, error);
}

void shelf_free(struct shelf *shelf, const struct gpu *gpu) {
  if (shelf->job) collect_job(shelf, gpu);
  for (size_t i = 0; i < SHELF_SIZE; i++) kernel_free(&shelf->places[i].kernel, gpu);
}
