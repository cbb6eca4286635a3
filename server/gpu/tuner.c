#include "server/gpu/tuner.h"

#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "common/assets.h"
#include "common/clock.h"
#include "server/gpu/cache.h"

#define TIMED_PASSES 8
/* Compiling takes seconds, so it waits until a world has stepped this long: for the first deep
 * kernel, and for the others. */
#define FIRST_PATIENCE (150 * MILLISECOND)
#define PATIENCE SECOND

static uLong checksum(uLong sum, const void *bytes, size_t size) {
  return crc32(sum, bytes, (uInt)size);
}

static uLong checksum_text(uLong sum, const char *text) {
  return text ? checksum(sum, text, strlen(text)) : sum;
}

/* One file of each kind for each device, driver, kernel source, set of candidates and `sum`. */
static FILE *open_note(const struct tuner *tuner, const struct gpu *gpu, const char *kind,
                       uLong sum, const char *mode) {
  sum = checksum_text(sum, gpu->display.info.name);
  sum = checksum_text(sum, (const char *)glGetString(GL_VERSION));
  sum = checksum_text(sum, asset_find("shaders/step.comp")->data);
  for (size_t i = 0; i < tuner->count; i++)
    sum = checksum(sum, &tuner->candidates[i].kernel.shape, sizeof(struct shape));
  char name[32], path[PATH_MAX];
  snprintf(name, sizeof name, "%s-%08lx", kind, sum);
  return cache_path(name, path) ? fopen(path, mode) : NULL;
}

static FILE *open_verdict(const struct tuner *tuner, const struct gpu *gpu, const char *mode) {
  return open_note(tuner, gpu, "shape", rule_planes(&tuner->rule), mode);
}

/* An empty file says that the first kernel has been compiled, so the driver's cache will have it in
 * a few milliseconds. Returns whether there is one now. */
static bool touch_receipt(const struct tuner *tuner, const struct gpu *gpu, const char *mode) {
  uLong sum = checksum_text(shape_grid_class(tuner->grid), tuner->rule.name);
  FILE *file = open_note(tuner, gpu, "compiled", sum, mode);
  return file && fclose(file) == 0;
}

static void recall_winner(struct tuner *tuner, const struct gpu *gpu) {
  FILE *file = open_verdict(tuner, gpu, "re");
  if (!file) return;
  size_t winner = (size_t)(fgetc(file) - '0');
  fclose(file);
  if (winner >= tuner->count) return;
  tuner->winner = winner;
  tuner->decided = true;
}

static void free_candidates(struct tuner *tuner, const struct gpu *gpu) {
  for (size_t i = 0; i < tuner->count; i++) kernel_free(&tuner->candidates[i].kernel, gpu);
  *tuner = (struct tuner){.job = tuner->job};
}

void tuner_reset(struct tuner *tuner, const struct gpu *gpu, const struct rule *rule,
                 struct grid grid) {
  free_candidates(tuner, gpu);
  tuner->rule = *rule;
  tuner->grid = grid;
  struct shape shapes[MAX_CANDIDATES];
  tuner->count = shape_candidates(gpu->display.info.software, rule, grid, shapes);
  for (size_t i = 0; i < tuner->count; i++) tuner->candidates[i].kernel.shape = shapes[i];
  tuner->decided = tuner->count <= 1;
  if (!tuner->decided) recall_winner(tuner, gpu);
  tuner->first_is_cached = tuner->count && touch_receipt(tuner, gpu, "re");
}

static void collect_job(struct tuner *tuner, const struct gpu *gpu, bool wait) {
  if (!tuner->job || !(wait || kernel_job_done(tuner->job))) return;
  struct kernel kernel = kernel_job_finish(tuner->job);
  tuner->job = NULL;
  if (tuner->job_owner == tuner->candidates && kernel.program.id) touch_receipt(tuner, gpu, "we");
  if (tuner->job_owner)
    tuner->job_owner->kernel = kernel;
  else
    kernel_free(&kernel, gpu);
}

void tuner_free(struct tuner *tuner, const struct gpu *gpu) {
  collect_job(tuner, gpu, true);
  free_candidates(tuner, gpu);
}

static void request(struct tuner *tuner, const struct gpu *gpu, struct candidate *candidate,
                    bool wait) {
  collect_job(tuner, gpu, wait);
  if (candidate->tried || tuner->job) return;
  candidate->tried = true;
  tuner->job_owner = candidate;
  tuner->job = kernel_job_start(gpu, candidate->kernel.shape, &tuner->rule, tuner->grid);
  collect_job(tuner, gpu, wait);
}

static bool is_usable(const struct candidate *candidate, uint64_t count) {
  return candidate->kernel.program.id && candidate->kernel.shape.depth <= count;
}

/* Timing waits until the compiler has stopped competing for the cores. */
bool tuner_is_timing(const struct tuner *tuner) {
  return !tuner->decided && !tuner->job && tuner->candidates[tuner->count - 1].tried;
}

/* The candidates take turns, so that a slow spell on the machine falls on all alike. */
static struct candidate *least_timed(struct tuner *tuner) {
  struct candidate *least = &tuner->candidates[0];
  for (size_t i = 1; i < tuner->count; i++) {
    struct candidate *next = &tuner->candidates[i];
    if (next->kernel.program.id && (!least->kernel.program.id || next->passes < least->passes))
      least = next;
  }
  return least;
}

struct kernel *tuner_choose(struct tuner *tuner, const struct gpu *gpu, uint64_t count, bool busy,
                            bool wait) {
  if (!tuner->count) return NULL;
  struct candidate *first = &tuner->candidates[0];
  bool is_due = tuner->shallow_time >= FIRST_PATIENCE;
  if (!wait && !first->tried && !is_due && !tuner->first_is_cached) return NULL;
  struct candidate *wanted = busy ? &tuner->candidates[tuner->winner] : first;
  if (busy && tuner_is_timing(tuner)) wanted = least_timed(tuner);
  /* Even a world that goes a generation at a time will want it, to rewind, jump or resume. */
  if (is_due || count >= first->kernel.shape.depth) request(tuner, gpu, first, wait);
  if (count >= wanted->kernel.shape.depth) request(tuner, gpu, wanted, wait);
  if (!tuner->decided && tuner->busy_time > PATIENCE)
    for (size_t i = 0; i < tuner->count; i++) request(tuner, gpu, &tuner->candidates[i], false);
  if (is_usable(wanted, count)) return &wanted->kernel;
  return is_usable(first, count) ? &first->kernel : NULL;
}

static void decide(struct tuner *tuner, const struct gpu *gpu) {
  int64_t best = INT64_MAX;
  for (size_t i = 0; i < tuner->count; i++) {
    const struct candidate *candidate = &tuner->candidates[i];
    if (!candidate->passes || candidate->shortest >= best) continue;
    best = candidate->shortest;
    tuner->winner = i;
  }
  tuner->decided = true;
  FILE *file = open_verdict(tuner, gpu, "we");
  if (!file) return;
  struct shape shape = tuner->candidates[tuner->winner].kernel.shape;
  fprintf(file, "%zu: %u words, %u generations, %u rows, groups of %u, on %s\n", tuner->winner,
          shape.words, shape.depth, shape.rows, shape.group_size, gpu->display.info.name);
  fclose(file);
}

void tuner_record(struct tuner *tuner, const struct gpu *gpu, const struct kernel *kernel,
                  bool busy, int64_t time) {
  if (kernel->shape.depth == 1) {
    tuner->shallow_time += time;
    return;
  }
  if (!busy) return;
  tuner->busy_time += time;
  if (!tuner_is_timing(tuner)) return;
  struct candidate *candidate = least_timed(tuner);
  if (&candidate->kernel != kernel) return;
  time /= kernel->shape.depth;
  candidate->shortest = candidate->passes++ ? MIN(candidate->shortest, time) : time;
  if (least_timed(tuner)->passes >= TIMED_PASSES) decide(tuner, gpu);
}
