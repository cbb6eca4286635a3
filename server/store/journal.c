#include "server/store/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/tasks.h"

#define KIND "glidercast journal"
#define RESERVE_STEP 32768

/* A file that is being written. The syncing thread frees it. */
struct open_file {
  struct journal *journal;
  int fd;
  uint64_t number, reserved;
  _Atomic uint64_t written;
  atomic_bool folder_changed;
  atomic_bool failed; /* so its content is in doubt */
  uint64_t synced;    /* the syncing thread's own */
};

struct journal {
  struct folder *folder;
  struct tasks *syncer;
  uint64_t next_file, file_bytes;
  struct open_file *file; /* NULL before the first record */
  _Atomic uint64_t failures;
  atomic_int cause; /* the errno of the latest */
  uint64_t covered; /* how many of them a checkpoint has made good */
};

struct waiter {
  struct journal *journal;
  struct open_file *file;
  uint64_t offset, covered;
  journal_safe_fn *done;
  void *context;
};

void journal_file_name(uint64_t file, char name[FILE_NAME_MAX]) {
  snprintf(name, FILE_NAME_MAX, "journal-%" PRIu64, file);
}

static int read_file(struct folder *folder, uint64_t file) {
  char name[FILE_NAME_MAX];
  journal_file_name(file, name);
  return folder_read(folder, name);
}

/* Space that was reserved and never used reads as zeros. */
static bool is_unused_from(int fd, uint64_t offset) {
  static const uint8_t zeros[4096];
  uint8_t bytes[sizeof zeros];
  for (;; offset += sizeof bytes) {
    ssize_t size = pread(fd, bytes, sizeof bytes, (off_t)offset);
    if (size <= 0 || memcmp(bytes, zeros, (size_t)size) != 0) return size == 0;
  }
}

enum signature journal_scan(struct folder *folder, uint64_t file, journal_record_fn *each,
                            void *context) {
  int fd = read_file(folder, file);
  if (fd < 0) return SIGNATURE_DAMAGED;
  fdatasync(fd); /* what a killed server left in the cache is about to be built on */
  struct journal_place place = {file, 0};
  enum signature result = signature_read(fd, &place.offset, KIND);
  if (result == SIGNATURE_GOOD) {
    struct buffer body = {0};
    uint64_t next = place.offset;
    while (file_record_read(fd, &next, &body) && each(context, place, &body)) place.offset = next;
    buffer_free(&body);
    if (!is_unused_from(fd, place.offset)) result = SIGNATURE_DAMAGED;
  }
  close(fd);
  return result;
}

bool journal_read(struct journal *journal, struct journal_place place, struct buffer *body) {
  int fd = read_file(journal->folder, place.file);
  if (fd < 0) return false;
  bool good = file_record_read(fd, &place.offset, body);
  close(fd);
  return good;
}

static void note_failure(struct open_file *file) {
  file->journal->cause = errno;
  file->journal->failures++;
  file->failed = true;
}

static void sync_file(struct open_file *file, uint64_t offset) {
  if (file->failed) return;
  if (atomic_exchange(&file->folder_changed, false) && !folder_sync(file->journal->folder))
    note_failure(file);
  if (file->synced >= offset) return;
  file->synced = file->written;
  if (fdatasync(file->fd)) note_failure(file);
}

static void close_file(void *job) {
  struct open_file *file = job;
  if (ftruncate(file->fd, (off_t)file->written)) note_failure(file);
  sync_file(file, file->written);
  close(file->fd);
  free(file);
}

struct journal *journal_open(struct folder *folder, uint64_t next_file, uint64_t file_bytes) {
  struct journal *journal = allocate(1, sizeof *journal);
  *journal = (struct journal){.folder = folder,
                              .syncer = tasks_start("journal"),
                              .next_file = next_file,
                              .file_bytes = file_bytes};
  return journal;
}

void journal_close(struct journal *journal) {
  if (journal->file) tasks_post(journal->syncer, close_file, journal->file);
  tasks_destroy(journal->syncer);
  free(journal);
}

static bool begin_file(struct journal *journal) {
  char name[FILE_NAME_MAX];
  journal_file_name(journal->next_file, name);
  int fd = folder_create(journal->folder, name);
  if (fd < 0) return false;
  uint64_t offset = 0;
  if (!signature_write(fd, &offset, KIND)) {
    int cause = errno;
    close(fd);
    folder_remove(journal->folder, name);
    errno = cause;
    return false;
  }
  if (journal->file) tasks_post(journal->syncer, close_file, journal->file);
  journal->file = allocate(1, sizeof *journal->file);
  *journal->file = (struct open_file){.journal = journal,
                                      .fd = fd,
                                      .number = journal->next_file++,
                                      .reserved = offset,
                                      .written = offset,
                                      .folder_changed = true};
  return true;
}

static bool cannot_write(struct folder *folder, int cause, struct error *error) {
  errno = cause;
  return fail(error, "cannot write to the journal in %s: %m", folder_name(folder));
}

bool journal_reserve(struct journal *journal, size_t bytes, struct error *error) {
  struct open_file *file = journal->file;
  bool usable = file && !file->failed;
  if (usable && file->written + bytes <= file->reserved) return true;
  if ((!usable || file->written >= journal->file_bytes) && !begin_file(journal))
    return cannot_write(journal->folder, errno, error);
  file = journal->file;
  uint64_t end = file->written + bytes + RESERVE_STEP;
  int cause = posix_fallocate(file->fd, (off_t)file->reserved, (off_t)(end - file->reserved));
  if (!cause) {
    file->reserved = end;
    return true;
  }
  /* A failed claim may still have taken all the space there was. */
  if (ftruncate(file->fd, (off_t)file->reserved)) note_failure(file);
  return cannot_write(journal->folder, cause, error);
}

bool journal_append(struct journal *journal, struct buffer *record, struct journal_place *place,
                    struct error *error) {
  struct open_file *file = journal->file;
  *place = (struct journal_place){file->number, file->written};
  uint64_t offset = place->offset;
  if (!file_record_write(file->fd, &offset, record)) {
    note_failure(file);
    return cannot_write(journal->folder, errno, error);
  }
  file->written = offset;
  return true;
}

void journal_folder_changed(struct journal *journal) { journal->file->folder_changed = true; }

uint64_t journal_failures(const struct journal *journal) { return journal->failures; }

void journal_cover(struct journal *journal, uint64_t failures) {
  journal->covered = MAX(journal->covered, failures);
}

static bool is_covered(const struct journal *journal, uint64_t covered, struct error *error) {
  return journal->failures == covered || cannot_write(journal->folder, journal->cause, error);
}

bool journal_is_sound(const struct journal *journal, struct error *error) {
  return is_covered(journal, journal->covered, error);
}

static void serve_waiter(void *job) {
  struct waiter *waiter = job;
  struct error error;
  if (waiter->file) sync_file(waiter->file, waiter->offset);
  bool safe = is_covered(waiter->journal, waiter->covered, &error);
  waiter->done(waiter->context, safe ? NULL : error.message);
  free(waiter);
}

void journal_when_safe(struct journal *journal, journal_safe_fn *done, void *context) {
  struct waiter *waiter = allocate(1, sizeof *waiter);
  *waiter =
      (struct waiter){journal,          journal->file, journal->file ? journal->file->written : 0,
                      journal->covered, done,          context};
  tasks_post(journal->syncer, serve_waiter, waiter);
}

struct removal {
  struct folder *folder;
  char name[FILE_NAME_MAX];
};

static void remove_file(void *context, const char *failure) {
  struct removal *removal = context;
  if (!failure) folder_remove(removal->folder, removal->name);
  free(removal);
}

void journal_remove_when_safe(struct journal *journal, const char *name) {
  struct removal *removal = allocate(1, sizeof *removal);
  removal->folder = journal->folder;
  snprintf(removal->name, sizeof removal->name, "%s", name);
  journal_when_safe(journal, remove_file, removal);
}
