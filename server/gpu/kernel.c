#include "server/gpu/kernel.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/log.h"
#include "common/memory.h"

struct kernel_job {
  pthread_t thread;
  atomic_bool done;
  struct display display;
  struct rule rule;
  struct grid grid;
  struct kernel kernel;
};

/* llvmpipe silently ends a shader's loops after 65,535 turns in all. A driver that leaves the inner
 * loops rolled would get there, and step only the top of each column. So try the tallest. */
static bool reaches_the_bottom(const struct kernel *kernel, const struct rule *rule) {
  const uint32_t unwritten = 0x5a5a5a5a;
  struct column column = {.rows = (int32_t)shape_tallest_column(rule)};
  struct band band = {.end = column.rows};
  struct field field = {.grid = {INT64_C(32) * WIDEST_COLUMN_WORDS, column.rows, EDGES_TORUS},
                        .planes = rule_planes(rule),
                        .strips = 1,
                        .strip_words = WIDEST_COLUMN_WORDS,
                        .apron = INT64_C(2) * MAX(MAX_DEPTH, rule->range),
                        .band_rows = column.rows,
                        .bands = &band};
  size_t row_words = (size_t)field.strip_words * field.planes;
  size_t last_row = (size_t)(field.apron + column.rows - 1) * row_words;
  size_t bytes = (last_row + (size_t)(field.apron + 1) * row_words) * sizeof(uint32_t);
  uint32_t *words = allocate(bytes, 1);
  struct scratch source = {0}, target = {0}, list = {0}, readback = {0};
  scratch_upload(&source, words, bytes);
  words[last_row] = unwritten;
  scratch_upload(&target, words, bytes);
  scratch_upload(&list, &column, sizeof column);
  band.generations[0] = source.id;
  band.generations[1] = target.id;
  field_walk(&field, kernel->program, &column, list.id, 0, 1, 0);
  readback_start(&readback, target.id, bytes);
  readback_finish(&readback, words, bytes);
  bool reached = words[last_row] != unwritten;
  free(words);
  scratch_free(&source);
  scratch_free(&target);
  scratch_free(&list);
  scratch_free(&readback);
  return reached;
}

struct kernel kernel_compile(struct shape shape, const struct rule *rule, struct grid grid,
                             struct error *error) {
  struct kernel kernel = {.shape = shape, .program = shape_compile(shape, rule, grid, error)};
  if (kernel.program.id && !reaches_the_bottom(&kernel, rule)) {
    fail(error, "the graphics driver cuts short the kernel for %s", rule->name);
    glDeleteProgram(kernel.program.id);
    kernel.program.id = 0;
  }
  return kernel;
}

void kernel_free(struct kernel *kernel, const struct gpu *gpu) {
  plan_free(&kernel->plan);
  if (kernel->context) eglDestroyContext(gpu->display.egl, kernel->context);
  glDeleteProgram(kernel->program.id);
  *kernel = (struct kernel){0};
}

static void switch_context(struct gpu *gpu, EGLContext context) {
  if (eglGetCurrentContext() == context) return;
  /* Errors are kept for each context, and so is the order of commands. */
  gpu_wait();
  if (!gpu_failed(gpu) && display_use(&gpu->display, context)) return;
  gpu->failed = true;
  display_use(&gpu->display, gpu->display.main);
}

void kernel_run(const struct kernel *kernel, struct gpu *gpu, const struct field *field,
                uint64_t generation, size_t first, size_t count) {
  switch_context(gpu, kernel->context ? kernel->context : gpu->display.main);
  if (gpu->failed) return;
  glUseProgram(kernel->program.id);
  program_set(kernel->program, "odd_generation", generation % 2 ? -1 : 0);
  field_walk(field, kernel->program, (const struct column *)kernel->plan.columns.data,
             kernel->plan.list.id, first, count, 0);
  /* A context that lies idle must not keep a world's buffers alive once they are deleted. */
  for (unsigned binding = 0; binding < 4; binding++) gpu_bind(binding, 0);
}

void kernel_leave(struct gpu *gpu) { switch_context(gpu, gpu->display.main); }

static void *compile_in_background(void *argument) {
  struct kernel_job *job = argument;
  struct error error = {"the graphics driver refused a second context"};
  EGLContext context = display_create_context(&job->display);
  if (context && display_use(&job->display, context))
    job->kernel = kernel_compile(job->kernel.shape, &job->rule, job->grid, &error);
  if (!job->kernel.program.id) log_line("%s; carrying on with a slower kernel", error.message);
  eglReleaseThread();
  if (job->kernel.program.id && job->display.info.software)
    job->kernel.context = context;
  else if (context)
    eglDestroyContext(job->display.egl, context);
  /* Compiling a deep kernel takes tens of megabytes, which the allocator would keep for good. */
  if (job->kernel.shape.depth > 1) malloc_trim(0);
  atomic_store(&job->done, true);
  return NULL;
}

struct kernel_job *kernel_job_start(const struct gpu *gpu, struct shape shape,
                                    const struct rule *rule, struct grid grid) {
  struct kernel_job *job = allocate(1, sizeof *job);
  job->display = gpu->display;
  job->rule = *rule;
  job->grid = grid;
  job->kernel.shape = shape;
  if (pthread_create(&job->thread, NULL, compile_in_background, job) == 0) return job;
  free(job);
  return NULL;
}

bool kernel_job_done(const struct kernel_job *job) { return atomic_load(&job->done); }

struct kernel kernel_job_finish(struct kernel_job *job) {
  pthread_join(job->thread, NULL);
  struct kernel kernel = job->kernel;
  free(job);
  return kernel;
}
