#include "server/gpu/software.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>

#include "server/gpu/cache.h"

#define MARK "gpu-starting"

void software_prepare_process(void) {
#ifdef __x86_64__
  /* Mesa stops at 256 bits unless told otherwise. */
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl"))
    setenv("LP_NATIVE_VECTOR_WIDTH", "512", 0);
#endif
  /* Its shader cache ignores the width, and would hand back code made for another. */
  const char *width = getenv("LP_NATIVE_VECTOR_WIDTH");
  char name[32], path[PATH_MAX];
  snprintf(name, sizeof name, "shaders-%.8s", width ? width : "default");
  if (cache_path(name, path))
    setenv("MESA_SHADER_CACHE_DIR", path, 0);
  else
    setenv("MESA_SHADER_CACHE_DISABLE", "true", 0);
}

bool software_is_renderer(const char *name) {
  return strstr(name, "llvmpipe") || strstr(name, "softpipe") || strstr(name, "SwiftShader");
}

static cpu_set_t allowed_cores(void) {
  cpu_set_t cores;
  CPU_ZERO(&cores);
  sched_getaffinity(0, sizeof cores, &cores);
  return cores;
}

unsigned software_cores(void) {
  cpu_set_t cores = allowed_cores();
  return (unsigned)MAX(CPU_COUNT(&cores), 1);
}

/* Copies what follows `prefix` on the first line that starts with it. */
static bool read_field(const char *path, const char *prefix, char value[static 256]) {
  FILE *file = fopen(path, "re");
  if (!file) return false;
  char line[256];
  bool found = false;
  while (!found && fgets(line, sizeof line, file))
    found = strncmp(line, prefix, strlen(prefix)) == 0;
  fclose(file);
  if (found)
    snprintf(value, 256, "%.*s", (int)strcspn(line + strlen(prefix), "\n"), line + strlen(prefix));
  return found;
}

/* A new thread inherits its creator's name. */
struct thread_marker software_mark_new_threads(void) {
  struct thread_marker marker = {{0}};
  prctl(PR_GET_NAME, marker.own_name);
  prctl(PR_SET_NAME, MARK);
  return marker;
}

void software_settle_threads(struct thread_marker marker, bool pin) {
  prctl(PR_SET_NAME, marker.own_name);
  cpu_set_t allowed = allowed_cores();
  /* With a thread count of their own, users are sharing the machine out themselves. */
  if (!pin || getenv("LP_NUM_THREADS") || !CPU_COUNT(&allowed)) return;
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks) return;
  /* The compute workers start one after another, so they get different cores whatever other
   * marked threads come before or after them. */
  int core = -1;
  for (struct dirent *task; (task = readdir(tasks));) {
    char path[PATH_MAX], rest[256];
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
    if (!read_field(path, MARK, rest)) continue;
    do core = (core + 1) % CPU_SETSIZE;
    while (!CPU_ISSET(core, &allowed));
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    sched_setaffinity((pid_t)strtol(task->d_name, NULL, 10), sizeof one, &one);
  }
  closedir(tasks);
}

/* UINT64_MAX if there is none, as in a limit of "max". */
static uint64_t read_number(const char *folder, const char *name, const char *prefix) {
  char path[PATH_MAX], text[256], *end = text;
  snprintf(path, sizeof path, "%s/%s", folder, name);
  uint64_t number = read_field(path, prefix, text) ? strtoull(text, &end, 10) : 0;
  return end == text ? UINT64_MAX : number;
}

uint64_t software_free_memory(void) {
  uint64_t available = MIN(read_number("/proc", "meminfo", "MemAvailable:"), UINT64_MAX >> 10)
                       << 10;
  char group[256], folder[512];
  if (!read_field("/proc/self/cgroup", "0::", group)) return available;
  snprintf(folder, sizeof folder, "/sys/fs/cgroup%s", group);
  uint64_t limit = read_number(folder, "memory.max", "");
  uint64_t used = read_number(folder, "memory.stat", "anon ");
  return used == UINT64_MAX ? available : MIN(available, limit - MIN(limit, used));
}
