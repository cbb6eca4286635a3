/* The few OpenGL ES operations that the engine is made of. They act on the current context.
 * Failures surface in gpu_failed(), so callers need not check each step. */
#ifndef GLIDERCAST_GL_H
#define GLIDERCAST_GL_H

#include <GLES3/gl32.h>
#include <stddef.h>
#include <stdint.h>

#include "common/buffer.h"
#include "server/gpu/display.h"

/* llvmpipe runs a group on one core, at most 16 invocations at a time. GPUs get larger groups. */
#define SOFTWARE_GROUP_SIZE 16

/* llvmpipe compiles a kernel again for a texture whose size is a power of two, and again for one
 * whose size has a second byte of zero, which it mistakes for a mipmap level. Setting these bits in
 * every buffer's size rules out both. */
#define ODD_SIZE_BITS 0x110

struct program {
  GLuint id; /* 0 if it did not compile */
  unsigned group_size;
};

/* A buffer that grows on demand, losing its contents. Zeroed, it is empty. */
struct scratch {
  GLuint id;
  size_t capacity;
};

struct gpu {
  struct display display;
  unsigned group_size;    /* that suits the device */
  unsigned lanes;         /* invocations that it takes to keep the device busy */
  size_t max_block_bytes; /* of one storage buffer */
  bool failed;
  struct scratch zeros, readback;
  struct buffer programs; /* those of gpu_program() */
};

bool gpu_open(struct gpu *gpu, const char *choice, struct error *error);
/* Part of gpu_open(): chooses `group_size` and `lanes` by the kind of device. */
void gpu_suit_device(struct gpu *gpu);
void gpu_close(struct gpu *gpu);
/* Whether any call has failed, or the device was reset. Once true, it stays so. */
bool gpu_failed(struct gpu *gpu);

/* Compiles `prelude`, field.glsl, and then `common` and `kernel`, two files of shaders/.
 * Any thread with a context. */
struct program program_compile(unsigned planes, unsigned group_size, const char *prelude,
                               const char *common, const char *kernel, struct error *error);

/* Makes a program current, compiling it the first time. The prelude is a printf format. */
struct program gpu_program(struct gpu *gpu, unsigned planes, const char *common, const char *kernel,
                           const char *prelude, ...) __attribute__((format(printf, 5, 6)));

/* Sets an int uniform of the current program, if it has one by that name. */
void program_set(struct program program, const char *name, int64_t value);
/* Runs the current program on a band's two generations, of which `current` goes to binding 0.
 * Whatever follows sees what it wrote. */
void program_run(struct program program, size_t invocations, GLuint current, GLuint other);

void gpu_bind(unsigned binding, GLuint buffer);
void gpu_copy(GLuint from, size_t from_offset, GLuint to, size_t to_offset, size_t bytes);
void gpu_zero(struct gpu *gpu, GLuint buffer, size_t bytes);
/* Sleeps until the device has done all that this context asked of it. */
void gpu_wait(void);

void scratch_reserve(struct scratch *scratch, size_t bytes);
void scratch_upload(struct scratch *scratch, const void *data, size_t bytes);
void scratch_free(struct scratch *scratch);

/* Results come back in two steps, so that the device need not be waited for in between: a copy
 * into memory that the host can read quickly, then a copy out of it. */
void readback_start(struct scratch *readback, GLuint from, size_t bytes);
/* In place of that, for a caller that makes the copies itself. */
void readback_reserve(struct scratch *readback, size_t bytes);
void readback_finish(const struct scratch *readback, void *out, size_t bytes);
/* Both steps at once. */
void gpu_download(struct gpu *gpu, GLuint from, void *out, size_t bytes);

#endif
