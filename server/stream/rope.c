#include "server/stream/rope.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"

struct loan {
  size_t place; /* in `own` */
  struct blob *blob;
};

struct blob *blob_create(const struct buffer *bytes) {
  struct blob *blob = reallocate(NULL, 1, sizeof *blob + bytes->size);
  *blob = (struct blob){.references = 1, .size = bytes->size};
  if (bytes->size) memcpy(blob->data, bytes->data, bytes->size);
  return blob;
}

struct blob *blob_retain(struct blob *blob) {
  blob->references++;
  return blob;
}

void blob_release(struct blob *blob) {
  if (blob && !--blob->references) free(blob);
}

void rope_borrow(struct rope *rope, struct blob *blob) {
  struct loan loan = {rope->own.size, blob_retain(blob)};
  buffer_append(&rope->loans, &loan, sizeof loan);
  rope->borrowed += blob->size;
}

/* The first that has not been read to its end, or NULL. */
static struct loan *next_loan(const struct rope *rope) {
  if (rope->loan == rope->loans.size / sizeof(struct loan)) return NULL;
  return (struct loan *)rope->loans.data + rope->loan;
}

static void end_loan(struct rope *rope) {
  blob_release(next_loan(rope)->blob);
  rope->loan++;
  rope->loan_read = 0;
}

void rope_read(struct rope *rope, size_t most, struct buffer *out) {
  for (size_t end = rope->read + MIN(most, rope_size(rope)), size; rope->read < end;
       rope->read += size) {
    const struct loan *loan = next_loan(rope);
    if (loan && loan->place == rope->own_read) {
      size = MIN(end - rope->read, loan->blob->size - rope->loan_read);
      buffer_append(out, loan->blob->data + rope->loan_read, size);
      rope->loan_read += size;
      if (rope->loan_read == loan->blob->size) end_loan(rope);
    } else {
      size = MIN(end - rope->read, (loan ? loan->place : rope->own.size) - rope->own_read);
      buffer_append(out, rope->own.data + rope->own_read, size);
      rope->own_read += size;
    }
  }
  if (!rope_size(rope)) rope_free(rope);
}

void rope_free(struct rope *rope) {
  while (next_loan(rope)) end_loan(rope);
  buffer_free(&rope->own);
  buffer_free(&rope->loans);
  *rope = (struct rope){0};
}
