/* An append-only series of records, in numbered files.
 *
 * A record is written at once, and so outlives the process. Waiting for the disk is left to a
 * thread of the journal's own, which covers any number of records with one wait.
 * Threads: one caller; callbacks come from the journal's thread. */
#ifndef GLIDERCAST_JOURNAL_H
#define GLIDERCAST_JOURNAL_H

#include "server/store/codec.h"
#include "server/store/folder.h"

struct journal;

struct journal_place {
  uint64_t file, offset;
};

/* New records go to new files, numbered from `next_file`, of about `file_bytes` each. */
struct journal *journal_open(struct folder *folder, uint64_t next_file, uint64_t file_bytes);
/* Makes every callback first. */
void journal_close(struct journal *journal);

void journal_file_name(uint64_t file, char name[FILE_NAME_MAX]);

/* Lends each record's body to `each`, until that returns false to call it damaged. */
typedef bool journal_record_fn(void *context, struct journal_place place,
                               const struct buffer *body);
enum signature journal_scan(struct folder *folder, uint64_t file, journal_record_fn *each,
                            void *context);

bool journal_read(struct journal *journal, struct journal_place place, struct buffer *body);

/* Claims disk space, so that a full disk shows before a change is made rather than after. */
bool journal_reserve(struct journal *journal, size_t bytes, struct error *error);
/* Writes a record from file_record_begin() into reserved space. */
bool journal_append(struct journal *journal, struct buffer *record, struct journal_place *place,
                    struct error *error);

/* A failed write or sync may have left a gap that no replay can cross. So nothing counts as safe
 * until a checkpoint covers it: count the failures as that begins, and cover them once it is saved.
 */
uint64_t journal_failures(const struct journal *journal);
void journal_cover(struct journal *journal, uint64_t failures);
bool journal_is_sound(const struct journal *journal, struct error *error);

/* Notes that a file was given a name, which must be safe along with the next records. */
void journal_folder_changed(struct journal *journal);

/* Calls back once all records so far are safe on disk, with NULL, or with why they are not. */
typedef void journal_safe_fn(void *context, const char *failure);
void journal_when_safe(struct journal *journal, journal_safe_fn *done, void *context);

/* Removes any file of the folder, once the records that made it needless are safe. */
void journal_remove_when_safe(struct journal *journal, const char *name);

#endif
