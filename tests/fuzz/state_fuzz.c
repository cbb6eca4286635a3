/* Any bytes, as a journal and as a checkpoint, open without harm, and whatever the history then
 * calls reachable has a plan. Checksums are repaired first, or no mutation would get past them. */
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "server/store/store.h"
#include "server/world/board.h"

#define FOLDER "build/fuzz/state-folder"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void repair_checksums(struct buffer *file) {
  for (size_t at = 0; at + RECORD_HEADER_BYTES <= file->size;) {
    uint32_t header[2];
    memcpy(header, file->data + at, sizeof header);
    if (header[0] > file->size - at - sizeof header) return;
    header[1] = (uint32_t)crc32_z(0, file->data + at + sizeof header, header[0]);
    memcpy(file->data + at, header, sizeof header);
    at += sizeof header + header[0];
  }
}

static void write_files(const struct buffer *file) {
  static const char *const names[] = {"journal-1", "checkpoint-3-0", "named-61"};
  struct error error;
  struct folder *folder = folder_open(FOLDER, &error);
  assert(folder);
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    int fd = folder_create(folder, names[i]);
    ssize_t written = write(fd, file->data, file->size);
    assert(written == (ssize_t)file->size);
    close(fd);
  }
  folder_close(folder);
}

static void check_chunk(void *context, const struct pattern_chunk *chunk) {
  (void)context;
  assert(bitmap_get(&chunk->cells, chunk->cells.width - 1, chunk->cells.height - 1) < 256);
}

static void read_change(struct store *store, uint64_t revision) {
  struct change change = {0};
  struct buffer body = {0};
  bool readable = store_read_change(store, revision, &change, &body);
  assert(readable);
  struct rect rects[MAX_CHANGE_RECTS];
  change_rects(&change, rects);
  stamp_unpack(change.stamp, change.stamp_size, check_chunk, NULL);
  buffer_free(&body);
}

static void check_store(struct store *store) {
  const struct timeline *timeline = &store->timeline;
  struct position position;
  struct plan plan;
  struct error error;
  for (size_t i = 0; i < timeline->count; i++) {
    const struct revision *revision = &timeline->revisions[i];
    if (revision->recorded) read_change(store, revision->number);
    if (!timeline_locate(timeline, NULL, &revision->last, &position, &error)) continue;
    bool planned = timeline_plan(timeline, position, NULL, 0, &plan);
    assert(planned && !position_compare(plan.legs[plan.leg_count - 1], position));
    free(plan.legs);
  }
  if (store_newest_intact(store, &position)) assert(timeline_find(timeline, position.revision));
  struct checkpoint_header header;
  checkpoint_read(store->folder, "named-61", &header, check_chunk, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  /* Nearly every input earns a warning. libFuzzer took its own copy of the stream before this. */
  static FILE *nowhere;
  if (!nowhere) stderr = nowhere = fopen("/dev/null", "w");
  struct buffer file = {0};
  buffer_append(&file, bytes, size);
  repair_checksums(&file);
  write_files(&file);
  buffer_free(&file);
  struct error error;
  struct store *store = store_open(FOLDER, 1 << 20, &error);
  if (store) check_store(store);
  store_close(store);
  return 0;
}
