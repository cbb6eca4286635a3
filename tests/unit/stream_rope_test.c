/* Ropes, against a plain buffer. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include "common/memory.h"
#include "server/stream/rope.h"
#include "tests/support/random.h"

/* Last, since its fail() would take the place of ours. */
#include <cmocka.h>

static void append_noise(struct buffer *out, int64_t size, uint64_t *random) {
  for (int64_t i = 0; i < size; i++)
    buffer_append(out, &(uint8_t){(uint8_t)random_next(random)}, 1);
}

static void pieces_add_up_and_blobs_are_given_back(void **state) {
  (void)state;
  for (uint64_t seed = 1; seed <= 500; seed++) {
    uint64_t random = seed;
    struct blob *blobs[3]; /* the first is empty */
    for (size_t i = 0; i < COUNT_OF(blobs); i++) {
      struct buffer bytes = {0};
      append_noise(&bytes, 7 * (int64_t)i, &random);
      blobs[i] = blob_create(&bytes);
      buffer_free(&bytes);
    }
    struct rope rope = {0};
    struct buffer written = {0}, read = {0};
    for (int64_t parts = random_between(&random, 1, 8); parts > 0; parts--) {
      size_t start = written.size;
      append_noise(&written, random_between(&random, 0, 2), &random);
      if (written.size > start)
        buffer_append(&rope.own, written.data + start, written.size - start);
      if (random_next(&random) % 4 == 0) continue;
      struct blob *blob = blobs[random_next(&random) % COUNT_OF(blobs)];
      rope_borrow(&rope, blob);
      buffer_append(&written, blob->data, blob->size);
    }

    bool abandoned = seed % 4 == 0;
    do {
      assert_int_equal(rope_size(&rope), written.size - read.size);
      size_t most = (size_t)random_between(&random, 1, 20), before = read.size;
      rope_read(&rope, most, &read);
      assert_int_equal(read.size, before + most < written.size ? before + most : written.size);
    } while (rope_size(&rope) && !abandoned);
    if (abandoned) rope_free(&rope);
    if (read.size) assert_memory_equal(read.data, written.data, read.size);
    for (size_t i = 0; i < COUNT_OF(blobs); i++) {
      assert_int_equal(blobs[i]->references, 1);
      blob_release(blobs[i]);
    }
    buffer_free(&written);
    buffer_free(&read);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(pieces_add_up_and_blobs_are_given_back)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
