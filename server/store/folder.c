#include "server/store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/memory.h"

struct memory_file {
  LIST_ENTRY(memory_file) link;
  char name[FILE_NAME_MAX];
  int fd;
};

struct folder {
  char *path; /* NULL in memory */
  int fd;
  pthread_mutex_t lock; /* guards `files` */
  LIST_HEAD(, memory_file) files;
};

bool folder_sync_path(const char *path) {
  int fd = open(path, O_DIRECTORY | O_CLOEXEC);
  if (fd < 0) return false;
  bool synced = fsync(fd) == 0;
  close(fd);
  return synced;
}

/* A power cut must not take a new folder away with all that was synced inside it. */
static bool make_folder(const char *path) {
  if (mkdir(path, 0700)) return errno == EEXIST;
  char parent[PATH_MAX];
  snprintf(parent, sizeof parent, "%s/..", path);
  folder_sync_path(parent); /* a parent may allow writing but not reading */
  return true;
}

static bool make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    make_folder(path); /* a failure that matters shows in the last one */
    *slash = '/';
  }
  return make_folder(path);
}

static bool open_on_disk(struct folder *folder, struct error *error) {
  if (!folder->path[0]) return fail(error, "the state folder's name is empty");
  if (make_folders(folder->path)) folder->fd = open(folder->path, O_DIRECTORY | O_CLOEXEC);
  if (folder->fd < 0 || faccessat(folder->fd, ".", W_OK, AT_EACCESS))
    return fail(error,
                "cannot write to the state folder %s: %m. Choose another with --state, or keep "
                "nothing with --state none",
                folder->path);
  if (flock(folder->fd, LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) return fail(error, "cannot lock the state folder %s: %m", folder->path);
  return fail(error, "the state folder %s is in use by another server", folder->path);
}

struct folder *folder_open(const char *path, struct error *error) {
  struct folder *folder = allocate(1, sizeof *folder);
  pthread_mutex_init(&folder->lock, NULL);
  folder->fd = -1;
  if (!path) return folder;
  folder->path = memcpy(allocate(strlen(path) + 1, 1), path, strlen(path));
  if (open_on_disk(folder, error)) return folder;
  folder_close(folder);
  return NULL;
}

void folder_close(struct folder *folder) {
  for (struct memory_file *file = LIST_FIRST(&folder->files), *next; file; file = next) {
    next = LIST_NEXT(file, link);
    close(file->fd);
    free(file);
  }
  if (folder->fd >= 0) close(folder->fd);
  free(folder->path);
  free(folder);
}

const char *folder_name(const struct folder *folder) {
  return folder->path ? folder->path : "memory";
}

bool folder_is_durable(const struct folder *folder) { return folder->path; }

/* Unlists a file in memory, and hands it to the caller. */
static struct memory_file *take(struct folder *folder, const char *name) {
  struct memory_file *file;
  pthread_mutex_lock(&folder->lock);
  LIST_FOREACH(file, &folder->files, link) {
    if (strcmp(file->name, name) == 0) break;
  }
  if (file) LIST_REMOVE(file, link);
  pthread_mutex_unlock(&folder->lock);
  if (!file) errno = ENOENT;
  return file;
}

static void put(struct folder *folder, struct memory_file *file, const char *name) {
  snprintf(file->name, sizeof file->name, "%s", name);
  pthread_mutex_lock(&folder->lock);
  LIST_INSERT_HEAD(&folder->files, file, link);
  pthread_mutex_unlock(&folder->lock);
}

int folder_create(struct folder *folder, const char *name) {
  folder_remove(folder, name); /* never truncate: a file may have a second name */
  if (folder->path) return openat(folder->fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  int fd = memfd_create("glidercast", MFD_CLOEXEC);
  if (fd < 0) return -1;
  struct memory_file *file = allocate(1, sizeof *file);
  file->fd = fd;
  put(folder, file, name);
  return folder_read(folder, name);
}

int folder_read(struct folder *folder, const char *name) {
  if (folder->path) return openat(folder->fd, name, O_RDONLY | O_CLOEXEC);
  struct memory_file *file = take(folder, name);
  if (!file) return -1;
  int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
  put(folder, file, name);
  return fd;
}

bool folder_rename(struct folder *folder, const char *from, const char *to) {
  if (folder->path) return renameat(folder->fd, from, folder->fd, to) == 0;
  folder_remove(folder, to);
  struct memory_file *file = take(folder, from);
  if (file) put(folder, file, to);
  return file;
}

bool folder_remove(struct folder *folder, const char *name) {
  if (folder->path) return unlinkat(folder->fd, name, 0) == 0;
  struct memory_file *file = take(folder, name);
  if (!file) return false;
  close(file->fd);
  free(file);
  return true;
}

bool folder_link(struct folder *folder, const char *from, const char *to) {
  return linkat(folder->fd, from, folder->fd, to, 0) == 0;
}

bool folder_sync(struct folder *folder) { return !folder->path || fsync(folder->fd) == 0; }

uint64_t folder_room(struct folder *folder) {
  struct statvfs disk;
  return fstatvfs(folder->fd, &disk) || !disk.f_blocks ? UINT64_MAX : disk.f_bavail * disk.f_frsize;
}

void folder_list(struct folder *folder,
                 void (*each)(void *context, const char *name, uint64_t size), void *context) {
  struct dirent **entries = NULL;
  int count = folder->path ? scandirat(folder->fd, ".", &entries, NULL, versionsort) : 0;
  for (int i = 0; i < count; i++) {
    struct stat file;
    if (fstatat(folder->fd, entries[i]->d_name, &file, 0) == 0 && S_ISREG(file.st_mode))
      each(context, entries[i]->d_name, (uint64_t)file.st_size);
    free(entries[i]);
  }
  free(entries);
}
