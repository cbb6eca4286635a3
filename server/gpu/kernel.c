#include "server/gpu/kernel.h"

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

struct kernel kernel_compile(struct shape shape, const struct rule *rule, struct grid grid,
                             struct error *error) {
  return (struct kernel){.shape = shape, .program = shape_compile(shape, rule, grid, error)};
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
