#include "server/cli/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool output_is_standard(const char *path) { return path && strcmp(path, "-") == 0; }

static bool cannot_write(const char *path, struct error *error) {
  return fail(error, "cannot write to %s: %m", path);
}

/* Leaves in `real` the regular file that `path` leads to. False if there is none. */
static bool find_old_file(const char *path, char real[PATH_MAX], struct stat *file) {
  return realpath(path, real) && !stat(real, file) && S_ISREG(file->st_mode);
}

bool output_check(const char *path, struct error *error) {
  if (output_is_standard(path)) return true;
  char real[PATH_MAX];
  struct stat file;
  if (stat(path, &file)) {
    snprintf(real, sizeof real, "%s", path);
    return (errno == ENOENT && !access(dirname(real), W_OK)) || cannot_write(path, error);
  }
  errno = EISDIR;
  if (S_ISDIR(file.st_mode) || access(path, W_OK)) return cannot_write(path, error);
  return !find_old_file(path, real, &file) || !access(dirname(real), W_OK) ||
         fail(error, "cannot replace %s in its folder: %m", path);
}

/* Closes `fd`, which may be the -1 of a failed open. */
static bool write_to(int fd, const char *path, bool sync, struct batch *batch,
                     struct error *error) {
  if (fd < 0) return cannot_write(path, error);
  const char *suffix = strrchr(path, '.');
  bool good = batch_write(batch, fd, suffix && strcmp(suffix, ".gz") == 0, error) ||
              fail(error, "%s: %s", path, error->message);
  if (good && sync && fdatasync(fd)) good = cannot_write(path, error);
  if (close(fd) && good) good = cannot_write(path, error);
  return good;
}

static mode_t new_file_mode(void) {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

/* RLE that stops early is still RLE, so a file gets its name only once it is whole. If it
 * replaces an `old` one, it reaches the disk first. */
static bool write_whole(const char *path, const char *real, const struct stat *old,
                        struct batch *batch, struct error *error) {
  char beside[PATH_MAX + sizeof ".XXXXXX"];
  snprintf(beside, sizeof beside, "%s.XXXXXX", real);
  int fd = mkstemp(beside);
  if (fd < 0) return cannot_write(path, error);
  fchmod(fd, old ? old->st_mode & ACCESSPERMS : new_file_mode());
  bool good = write_to(fd, path, old != NULL, batch, error) &&
              (rename(beside, real) == 0 || cannot_write(path, error));
  if (!good) unlink(beside);
  return good;
}

bool output_write(const char *path, struct batch *batch, struct error *error) {
  if (output_is_standard(path)) return write_to(dup(STDOUT_FILENO), path, false, batch, error);
  char real[PATH_MAX];
  struct stat old;
  if (lstat(path, &old)) return write_whole(path, path, NULL, batch, error);
  if (find_old_file(path, real, &old)) return write_whole(path, real, &old, batch, error);
  return write_to(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666), path, false, batch, error);
}
