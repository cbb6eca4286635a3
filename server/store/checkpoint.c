#include "server/store/checkpoint.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

#define KIND "glidercast checkpoint"

/* Each record after the header starts with its number, counted from 1; the last has 0 instead,
 * followed by the count. So no band can go missing unnoticed. */
#define LAST_RECORD 0

struct checkpoint_writer {
  struct folder *folder;
  int fd;
  int failure; /* the first errno */
  uint64_t offset;
  int64_t bands;
  struct buffer record;
};

static void header_code(struct codec *codec, struct checkpoint_header *header) {
  CODEC_FIELD(codec, header->generation, 0, MAX_INTEGER);
  CODEC_FIELD(codec, header->saved, 0, MAX_INTEGER);
  shape_code(codec, &header->shape);
  controls_code(codec, &header->controls);
}

static void write_record(struct checkpoint_writer *writer) {
  if (!writer->failure && !file_record_write(writer->fd, &writer->offset, &writer->record))
    writer->failure = errno;
}

struct checkpoint_writer *checkpoint_begin(struct folder *folder,
                                           const struct checkpoint_header *header) {
  struct checkpoint_writer *writer = allocate(1, sizeof *writer);
  writer->folder = folder;
  writer->fd = folder_create(folder, CHECKPOINT_UNFINISHED);
  if (writer->fd < 0 || !signature_write(writer->fd, &writer->offset, KIND))
    writer->failure = errno;
  struct checkpoint_header copy = *header;
  struct codec codec = file_record_begin(&writer->record);
  header_code(&codec, &copy);
  write_record(writer);
  return writer;
}

static bool is_blank(const struct bitmap *cells) {
  return !cells->words[0] &&
         memcmp(cells->words, cells->words + 1, bitmap_bytes(cells) - sizeof *cells->words) == 0;
}

void checkpoint_write(struct checkpoint_writer *writer, const struct pattern_chunk *band) {
  if (writer->failure || is_blank(&band->cells)) return;
  struct codec codec = file_record_begin(&writer->record);
  codec_number(&codec, ++writer->bands, 0, 0);
  stamp_pack(band, 1, &writer->record);
  write_record(writer);
}

void checkpoint_abandon(struct checkpoint_writer *writer) {
  if (writer->fd >= 0) close(writer->fd);
  folder_remove(writer->folder, CHECKPOINT_UNFINISHED);
  buffer_free(&writer->record);
  free(writer);
}

bool checkpoint_finish(struct checkpoint_writer *writer, const char *file, uint64_t *size,
                       struct error *error) {
  struct codec codec = file_record_begin(&writer->record);
  codec_number(&codec, LAST_RECORD, 0, 0);
  codec_number(&codec, writer->bands, 0, 0);
  write_record(writer);
  errno = writer->failure;
  bool saved = !writer->failure && fsync(writer->fd) == 0 &&
               folder_rename(writer->folder, CHECKPOINT_UNFINISHED, file) &&
               folder_sync(writer->folder);
  if (!saved) fail(error, "cannot save a checkpoint in %s: %m", folder_name(writer->folder));
  *size = writer->offset;
  checkpoint_abandon(writer);
  return saved;
}

static enum signature read_header(int fd, uint64_t *offset, struct checkpoint_header *header) {
  *header = (struct checkpoint_header){0};
  enum signature signature = signature_read(fd, offset, KIND);
  if (signature != SIGNATURE_GOOD) return signature;
  struct buffer body = {0};
  struct codec codec = {.bad = true};
  if (file_record_read(fd, offset, &body)) {
    codec = codec_reader(&body);
    header_code(&codec, header);
  }
  buffer_free(&body);
  return codec.bad ? SIGNATURE_DAMAGED : SIGNATURE_GOOD;
}

enum signature checkpoint_read_header(struct folder *folder, const char *file,
                                      struct checkpoint_header *header) {
  int fd = folder_read(folder, file);
  if (fd < 0) return SIGNATURE_DAMAGED;
  uint64_t offset = 0;
  enum signature signature = read_header(fd, &offset, header);
  close(fd);
  return signature;
}

static bool read_bands(int fd, uint64_t offset, stamp_chunk_fn *each, void *context) {
  struct buffer body = {0};
  bool whole = false;
  for (int64_t bands = 0; file_record_read(fd, &offset, &body); bands++) {
    struct codec codec = codec_reader(&body);
    int64_t number = codec_number(&codec, 0, 0, INT64_MAX);
    if (number == LAST_RECORD) whole = codec_number(&codec, 0, 0, INT64_MAX) == bands && !codec.bad;
    if (number != bands + 1) break;
    if (each && !stamp_unpack(codec.at, (size_t)(codec.end - codec.at), each, context)) break;
  }
  buffer_free(&body);
  return whole;
}

bool checkpoint_read(struct folder *folder, const char *file, struct checkpoint_header *header,
                     stamp_chunk_fn *each, void *context) {
  int fd = folder_read(folder, file);
  if (fd < 0) return false;
  uint64_t offset = 0;
  bool whole =
      read_header(fd, &offset, header) == SIGNATURE_GOOD && read_bands(fd, offset, each, context);
  close(fd);
  return whole;
}
