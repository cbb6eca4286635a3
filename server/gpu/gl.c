#include "server/gpu/gl.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/assets.h"
#include "common/grid.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/gpu/software.h"

/* After GLES3/gl32.h, which it needs. */
#include <GLES2/gl2ext.h>

#define MAX_GROUPS_ACROSS 65535
#define ZEROS_BYTES ((size_t)1 << 20)

struct cached_program {
  char key[96];
  struct program program;
};

void gpu_suit_device(struct gpu *gpu) {
  bool software = gpu->display.info.software;
  gpu->group_size = software ? SOFTWARE_GROUP_SIZE : 64;
  gpu->lanes = software ? SOFTWARE_GROUP_SIZE * software_cores() : 32768;
}

bool gpu_open(struct gpu *gpu, const char *choice, struct error *error) {
  *gpu = (struct gpu){0};
  if (!display_open(&gpu->display, choice, error)) return false;
  gpu_suit_device(gpu);
  GLint64 limit = 0;
  glGetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &limit);
  /* Shaders compute byte offsets in signed 32 bits. */
  limit = MIN(limit, INT64_C(1) << 30);
  GLint64 texels = limit;
  if (gpu->display.info.software) glGetInteger64v(GL_MAX_TEXTURE_BUFFER_SIZE, &texels);
  gpu->max_block_bytes = (size_t)MIN(limit, texels * (GLint64)sizeof(uint32_t)) - ODD_SIZE_BITS;
  void *zeros = allocate(ZEROS_BYTES, 1);
  scratch_upload(&gpu->zeros, zeros, ZEROS_BYTES);
  free(zeros);
  return true;
}

static struct cached_program *cached_programs(const struct gpu *gpu, size_t *count) {
  *count = gpu->programs.size / sizeof(struct cached_program);
  return (struct cached_program *)gpu->programs.data;
}

void gpu_close(struct gpu *gpu) {
  size_t count;
  struct cached_program *programs = cached_programs(gpu, &count);
  for (size_t i = 0; i < count; i++) glDeleteProgram(programs[i].program.id);
  buffer_free(&gpu->programs);
  scratch_free(&gpu->zeros);
  scratch_free(&gpu->readback);
  display_close(&gpu->display);
}

bool gpu_failed(struct gpu *gpu) {
  if (gpu->failed) return true;
  GLenum code = glGetError();
  if (!code && gpu->display.reports_resets)
    code = ((PFNGLGETGRAPHICSRESETSTATUSEXTPROC)eglGetProcAddress("glGetGraphicsResetStatusEXT"))();
  if (code) log_line("the graphics driver reported error 0x%x", code);
  return gpu->failed = code || eglGetCurrentContext() == EGL_NO_CONTEXT;
}

static const char *shader_file(const char *name) {
  char path[64];
  snprintf(path, sizeof path, "shaders/%s", name);
  return asset_find(path)->data;
}

/* The textures last for one dispatch, so that they keep no deleted world's memory alive. */
static void dispatch(struct program program, int64_t groups, GLuint current, GLuint other) {
  const struct {
    GLenum unit, format;
    GLuint buffer;
  } views[] = {{GL_TEXTURE0, GL_RGBA32UI, current},
               {GL_TEXTURE1, GL_RGBA32UI, other},
               {GL_TEXTURE3, GL_R32UI, current}};
  GLuint textures[COUNT_OF(views)];
  GLsizei count = program.group_size == SOFTWARE_GROUP_SIZE ? COUNT_OF(views) : 0;
  glGenTextures(count, textures);
  for (GLsizei i = 0; i < count; i++) {
    glActiveTexture(views[i].unit);
    glBindTexture(GL_TEXTURE_BUFFER, textures[i]);
    glTexBuffer(GL_TEXTURE_BUFFER, views[i].format, views[i].buffer);
  }
  gpu_bind(0, current);
  int64_t down = divide_up(groups, MAX_GROUPS_ACROSS);
  glDispatchCompute((GLuint)divide_up(groups, down), (GLuint)down, 1);
  glMemoryBarrier(GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT |
                  GL_TEXTURE_FETCH_BARRIER_BIT);
  glDeleteTextures(count, textures);
}

/* Drivers finish compiling on first use. With `invocations` still 0, a kernel touches no memory. */
static struct program warmed_up(struct program program) {
  struct scratch blank = {0};
  scratch_reserve(&blank, 64);
  for (unsigned binding = 0; binding < 4; binding++) gpu_bind(binding, blank.id);
  glUseProgram(program.id);
  dispatch(program, 1, blank.id, blank.id);
  gpu_wait();
  scratch_free(&blank);
  return program;
}

struct program program_compile(unsigned planes, unsigned group_size, const char *prelude,
                               const char *common, const char *kernel, struct error *error) {
  struct buffer source = {0};
  buffer_printf(&source,
                "#version 310 es\n#define PLANES %u\n#define GROUP_SIZE %u\n#define SOFTWARE "
                "%d\n%s\n%s\n%s\n%s",
                planes, group_size, group_size == SOFTWARE_GROUP_SIZE, shader_file("field.glsl"),
                prelude, shader_file(common), shader_file(kernel));
  const char *text = (const char *)source.data;
  GLuint id = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &text);
  buffer_free(&source);
  GLint linked = 0;
  glGetProgramiv(id, GL_LINK_STATUS, &linked);
  if (linked) return warmed_up((struct program){id, group_size});
  char reason[400] = "";
  glGetProgramInfoLog(id, sizeof reason, NULL, reason);
  glDeleteProgram(id);
  fail(error, "the graphics driver cannot compile %s: %s", kernel, reason);
  return (struct program){0, group_size};
}

struct program gpu_program(struct gpu *gpu, unsigned planes, const char *common, const char *kernel,
                           const char *prelude, ...) {
  struct cached_program wanted;
  int name_length = snprintf(wanted.key, sizeof wanted.key, "%s %u ", kernel, planes);
  va_list arguments;
  va_start(arguments, prelude);
  vsnprintf(wanted.key + name_length, sizeof wanted.key - (size_t)name_length, prelude, arguments);
  va_end(arguments);

  size_t count, at = 0;
  const struct cached_program *programs = cached_programs(gpu, &count);
  while (at < count && strcmp(programs[at].key, wanted.key) != 0) at++;
  if (at < count) {
    wanted.program = programs[at].program;
  } else {
    struct error error;
    wanted.program =
        program_compile(planes, gpu->group_size, wanted.key + name_length, common, kernel, &error);
    buffer_append(&gpu->programs, &wanted, sizeof wanted);
    if (!wanted.program.id) log_line("%s", error.message);
  }
  gpu->failed |= !wanted.program.id;
  glUseProgram(wanted.program.id);
  return wanted.program;
}

void program_set(struct program program, const char *name, int64_t value) {
  glUniform1i(glGetUniformLocation(program.id, name), (GLint)value);
}

void program_run(struct program program, size_t invocations, GLuint current, GLuint other) {
  if (!invocations) return;
  program_set(program, "invocations", (int64_t)invocations);
  dispatch(program, divide_up((int64_t)invocations, program.group_size), current, other);
}

void gpu_bind(unsigned binding, GLuint buffer) {
  glBindBufferBase(GL_SHADER_STORAGE_BUFFER, binding, buffer);
}

void gpu_copy(GLuint from, size_t from_offset, GLuint to, size_t to_offset, size_t bytes) {
  glBindBuffer(GL_COPY_READ_BUFFER, from);
  glBindBuffer(GL_COPY_WRITE_BUFFER, to);
  glCopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, (GLintptr)from_offset,
                      (GLintptr)to_offset, (GLsizeiptr)bytes);
}

void gpu_zero(struct gpu *gpu, GLuint buffer, size_t bytes) {
  for (size_t at = 0; at < bytes; at += ZEROS_BYTES)
    gpu_copy(gpu->zeros.id, 0, buffer, at, MIN(ZEROS_BYTES, bytes - at));
}

/* Polls, because NVIDIA's own waits spin a core. */
void gpu_wait(void) {
  GLsync fence = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
  while (glClientWaitSync(fence, GL_SYNC_FLUSH_COMMANDS_BIT, 0) == GL_TIMEOUT_EXPIRED) usleep(20);
  glDeleteSync(fence);
}

static void reserve(struct scratch *scratch, size_t bytes, GLenum usage) {
  if (!scratch->id) glGenBuffers(1, &scratch->id);
  glBindBuffer(GL_COPY_WRITE_BUFFER, scratch->id);
  if (bytes <= scratch->capacity) return;
  scratch->capacity = (bytes + bytes / 4) | ODD_SIZE_BITS;
  glBufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)scratch->capacity, NULL, usage);
}

void scratch_reserve(struct scratch *scratch, size_t bytes) {
  reserve(scratch, bytes, GL_DYNAMIC_COPY);
}

void scratch_upload(struct scratch *scratch, const void *data, size_t bytes) {
  reserve(scratch, bytes, GL_DYNAMIC_DRAW);
  if (bytes) glBufferSubData(GL_COPY_WRITE_BUFFER, 0, (GLsizeiptr)bytes, data);
}

void scratch_free(struct scratch *scratch) {
  glDeleteBuffers(1, &scratch->id);
  *scratch = (struct scratch){0};
}

void readback_reserve(struct scratch *readback, size_t bytes) {
  reserve(readback, bytes, GL_STREAM_READ);
}

void readback_start(struct scratch *readback, GLuint from, size_t bytes) {
  if (!bytes) return;
  readback_reserve(readback, bytes);
  gpu_copy(from, 0, readback->id, 0, bytes);
  glFlush();
}

void readback_finish(const struct scratch *readback, void *out, size_t bytes) {
  if (!bytes) return;
  gpu_wait();
  glBindBuffer(GL_COPY_READ_BUFFER, readback->id);
  const void *mapped = glMapBufferRange(GL_COPY_READ_BUFFER, 0, (GLsizeiptr)bytes, GL_MAP_READ_BIT);
  if (!mapped) {
    memset(out, 0, bytes);
    return;
  }
  memcpy(out, mapped, bytes);
  glUnmapBuffer(GL_COPY_READ_BUFFER);
}

void gpu_download(struct gpu *gpu, GLuint from, void *out, size_t bytes) {
  readback_start(&gpu->readback, from, bytes);
  readback_finish(&gpu->readback, out, bytes);
}
