/* A message that borrows its large parts, so that a crowd which is slow to read the same keys
 * holds them once. It is written first, and then read in pieces.
 *
 * Threads: a blob and the ropes that borrow it belong to one thread. */
#ifndef GLIDERCAST_STREAM_ROPE_H
#define GLIDERCAST_STREAM_ROPE_H

#include "common/buffer.h"

/* Immutable bytes with a count of references. */
struct blob {
  size_t references, size;
  uint8_t data[];
};

/* Copies `bytes`. The caller holds the one reference. */
struct blob *blob_create(const struct buffer *bytes);
struct blob *blob_retain(struct blob *blob);
/* Accepts NULL. */
void blob_release(struct blob *blob);

/* A zeroed struct is empty. */
struct rope {
  struct buffer own; /* for its writer to append to */
  struct buffer loans;
  size_t borrowed;                  /* bytes */
  size_t own_read, loan, loan_read; /* where reading has got to */
  size_t read;                      /* bytes in all */
};

/* Puts the blob after what has been written so far, and retains it. */
void rope_borrow(struct rope *rope, struct blob *blob);

/* The bytes that have not been read. */
static inline size_t rope_size(const struct rope *rope) {
  return rope->own.size + rope->borrowed - rope->read;
}

/* Moves up to `most` bytes to the end of `out`. With the last of them, the rope is freed. */
void rope_read(struct rope *rope, size_t most, struct buffer *out);
/* Leaves it empty. */
void rope_free(struct rope *rope);

#endif
