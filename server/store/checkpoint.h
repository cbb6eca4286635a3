/* A file that holds all the cells of one generation, written and read a band at a time.
 *
 * Threads: a writer may move between threads, used by one at a time. */
#ifndef GLIDERCAST_CHECKPOINT_H
#define GLIDERCAST_CHECKPOINT_H

#include "server/store/change.h"
#include "server/store/folder.h"
#include "server/store/stamp.h"

/* What a checkpoint is called until it is whole. */
#define CHECKPOINT_UNFINISHED "unfinished-checkpoint"

struct checkpoint_header {
  uint64_t generation;
  int64_t saved; /* seconds since 1970 */
  struct shape shape;
  struct controls controls;
};

struct checkpoint_writer;

/* One at a time in a folder. Failures are reported by checkpoint_finish(). */
struct checkpoint_writer *checkpoint_begin(struct folder *folder,
                                           const struct checkpoint_header *header);
void checkpoint_write(struct checkpoint_writer *writer, const struct pattern_chunk *band);
/* Each frees the writer. Only a whole file that is safe on disk ever has its name. */
bool checkpoint_finish(struct checkpoint_writer *writer, const char *file, uint64_t *size,
                       struct error *error);
void checkpoint_abandon(struct checkpoint_writer *writer);

enum signature checkpoint_read_header(struct folder *folder, const char *file,
                                      struct checkpoint_header *header);

/* Lends the bands that are not blank to `each`; with NULL it only verifies the checksums.
 * False if the file is missing or damaged. */
bool checkpoint_read(struct folder *folder, const char *file, struct checkpoint_header *header,
                     stamp_chunk_fn *each, void *context);

#endif
