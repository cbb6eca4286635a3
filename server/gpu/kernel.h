/* A compiled stepping kernel, and a way to compile one without holding the world up. */
#ifndef GLIDERCAST_KERNEL_H
#define GLIDERCAST_KERNEL_H

#include "server/gpu/plan.h"

struct kernel {
  struct shape shape;
  struct program program;
  /* llvmpipe makes machine code for each context apart, on first use. So a kernel compiled in the
   * background keeps the context that it was first run in. EGL_NO_CONTEXT means the main one. */
  EGLContext context;
  struct plan plan;
  double rate; /* cell updates a nanosecond, lately; 0 before it has run */
};

/* In the current context. Check `program.id`. */
struct kernel kernel_compile(struct shape shape, const struct rule *rule, struct grid grid,
                             struct error *error);
/* Accepts a zeroed kernel. */
void kernel_free(struct kernel *kernel, const struct gpu *gpu);

/* Steps `count` columns of the kernel's plan from `generation`, into the spare generation. */
void kernel_run(const struct kernel *kernel, struct gpu *gpu, const struct field *field,
                uint64_t generation, size_t first, size_t count);
/* Call after kernel_run(), before any other use of the device. */
void kernel_leave(struct gpu *gpu);

struct kernel_job;

/* Compiles on a thread of its own. NULL if none could start. */
struct kernel_job *kernel_job_start(const struct gpu *gpu, struct shape shape,
                                    const struct rule *rule, struct grid grid);
bool kernel_job_done(const struct kernel_job *job);
/* Waits, and frees the job. If compiling failed, that was logged and `program.id` is 0. */
struct kernel kernel_job_finish(struct kernel_job *job);

#endif
