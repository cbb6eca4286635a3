#include "common/pattern/rle_writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/pattern/gzip.h"
#include "common/pattern/runs.h"

#define LINE_BYTES 70
#define FLUSH_BYTES ((size_t)1 << 20)
#define TABLED_COUNTS 1000

/* Copied whole, then the pen moves on by `size`: quicker than any test of its length. */
struct piece {
  char text[3];
  uint8_t size;
};

/* Apart from the writer, so that the compiler keeps it in registers. */
struct pen {
  uint8_t *at, *line_end;
};

struct rle_writer {
  int fd, failure; /* the first errno */
  struct gzip_packer *packer;
  struct buffer text, packed;
  ptrdiff_t line_room;
  int64_t rows_owed;
  struct piece counts[TABLED_COUNTS], states[1 << MAX_PLANES];
};

static void fill_tables(struct rle_writer *writer, bool two_states) {
  for (unsigned count = 2; count < TABLED_COUNTS; count++) {
    char digits[4] = {0};
    writer->counts[count].size = (uint8_t)snprintf(digits, sizeof digits, "%u", count);
    memcpy(writer->counts[count].text, digits, sizeof writer->counts[count].text);
  }
  for (unsigned i = 0; i + 1 < COUNT_OF(writer->states); i++) {
    char prefix = (char)('o' + i / RUNS_LETTERS), letter = (char)('A' + i % RUNS_LETTERS);
    writer->states[i + 1] =
        i < RUNS_LETTERS ? (struct piece){{letter}, 1} : (struct piece){{prefix, letter}, 2};
  }
  writer->states[0] = (struct piece){{two_states ? 'b' : '.'}, 1};
  if (two_states) writer->states[1] = (struct piece){{'o'}, 1};
}

struct rle_writer *rle_writer_begin(int fd, bool gzip, const struct rule *rule, struct grid grid,
                                    struct rect area, uint64_t generation) {
  struct rle_writer *writer = allocate(1, sizeof *writer);
  writer->fd = fd;
  writer->packer = gzip ? gzip_packer_create() : NULL;
  writer->line_room = LINE_BYTES;
  fill_tables(writer, rule->states == 2);
  if (rect_is_empty(area)) area = (struct rect){grid.width / 2, grid.height / 2, 0, 0};
  buffer_printf(&writer->text,
                "#CXRLE Pos=%" PRId64 ",%" PRId64 " Gen=%" PRIu64
                "\n"
                "x = %" PRId64 ", y = %" PRId64 ", rule = %s:%c%" PRId64 ",%" PRId64 "\n",
                area.x - grid.width / 2, area.y - grid.height / 2, generation, area.width,
                area.height, rule->name, grid.edges == EDGES_TORUS ? 'T' : 'P', grid.width,
                grid.height);
  return writer;
}

static void flush(struct rle_writer *writer, bool last) {
  struct buffer *out = &writer->text;
  if (writer->packer && !writer->failure) {
    gzip_pack(writer->packer, writer->text.data, writer->text.size, last, &writer->packed);
    out = &writer->packed;
  }
  for (size_t done = 0; done < out->size && !writer->failure;) {
    ssize_t written = write(writer->fd, out->data + done, out->size - done);
    if (written >= 0)
      done += (size_t)written;
    else if (errno != EINTR)
      writer->failure = errno;
  }
  writer->text.size = writer->packed.size = 0;
}

/* With room for the runs of `cells` cells: two letters each at worst, and the line breaks. */
static struct pen take_pen(struct rle_writer *writer, int64_t cells) {
  uint8_t *at = buffer_reserve(&writer->text, 3 * (size_t)cells + 2 * (size_t)LINE_BYTES);
  return (struct pen){at, at + writer->line_room};
}

static void return_pen(struct rle_writer *writer, struct pen pen) {
  writer->text.size = (size_t)(pen.at - writer->text.data);
  writer->line_room = pen.line_end - pen.at;
}

static inline struct pen make_room(struct pen pen, size_t size) {
  if (pen.at + size <= pen.line_end) return pen;
  *pen.at = '\n';
  return (struct pen){pen.at + 1, pen.at + 1 + LINE_BYTES};
}

static inline uint8_t *put_piece(uint8_t *at, const struct piece *piece) {
  size_t size = piece->size;
  memcpy(at, piece, sizeof *piece);
  return at + size;
}

static struct pen put_long_run(struct pen pen, int64_t count, const struct piece *tag) {
  char digits[24], *end = digits + sizeof digits, *first = end;
  for (; count; count /= 10) *--first = (char)('0' + count % 10);
  size_t size = (size_t)(end - first);
  pen = make_room(pen, size + tag->size);
  pen.at = put_piece(mempcpy(pen.at, first, size), tag);
  return pen;
}

static inline struct pen put_run(const struct rle_writer *writer, struct pen pen, int64_t count,
                                 const struct piece *tag) {
  if (count >= TABLED_COUNTS) return put_long_run(pen, count, tag);
  const struct piece *digits = &writer->counts[count];
  pen = make_room(pen, (size_t)digits->size + tag->size);
  pen.at = put_piece(put_piece(pen.at, digits), tag);
  return pen;
}

/* Runs start wherever a cell differs from its left neighbour in any plane. Inlined for each number
 * of planes, so that the loops over them unroll. */
__attribute__((always_inline)) static inline struct pen put_row(const struct rle_writer *writer,
                                                                struct pen pen,
                                                                const struct bitmap *rows,
                                                                int64_t y, unsigned planes) {
  const uint32_t *row = bitmap_row(rows, 0, y);
  size_t stride = rows->stride, plane_words = stride * (size_t)rows->height;
  int64_t start = 0;
  unsigned state = 0;
  for (size_t i = 0; i < stride; i += 2) {
    uint64_t words[MAX_PLANES] = {0}, changes = 0;
#pragma GCC unroll 8
    for (unsigned plane = 0; plane < planes; plane++) {
      const uint32_t *word = row + plane * plane_words + i;
      words[plane] = word[0] | (i + 1 < stride ? (uint64_t)word[1] << 32 : 0);
      if (i == 0) state |= (word[0] & 1) << plane;
      changes |= words[plane] ^ (words[plane] << 1 | (state >> plane & 1));
    }
    for (; changes; changes &= changes - 1) {
      int bit = __builtin_ctzll(changes);
      int64_t x = 32 * (int64_t)i + bit;
      pen = put_run(writer, pen, x - start, &writer->states[state]);
      start = x;
      state = 0;
#pragma GCC unroll 8
      for (unsigned plane = 0; plane < planes; plane++)
        state |= (unsigned)(words[plane] >> bit & 1) << plane;
    }
  }
  return state ? put_run(writer, pen, rows->width - start, &writer->states[state]) : pen;
}

static struct pen put_any_row(const struct rle_writer *writer, struct pen pen,
                              const struct bitmap *rows, int64_t y) {
  if (rows->planes == 1) return put_row(writer, pen, rows, y, 1);
  if (rows->planes == 2) return put_row(writer, pen, rows, y, 2);
  if (rows->planes == MAX_PLANES) return put_row(writer, pen, rows, y, MAX_PLANES);
  return put_row(writer, pen, rows, y, rows->planes);
}

static bool is_dead_row(const struct bitmap *rows, int64_t y) {
  for (unsigned plane = 0; plane < rows->planes; plane++) {
    const uint32_t *row = bitmap_row(rows, plane, y);
    for (size_t i = 0; i < rows->stride; i++)
      if (row[i]) return false;
  }
  return true;
}

void rle_writer_rows(struct rle_writer *writer, const struct bitmap *rows) {
  static const struct piece next_row = {{'$'}, 1};
  for (int64_t y = 0; y < rows->height && !writer->failure; y++, writer->rows_owed++) {
    if (is_dead_row(rows, y)) continue;
    struct pen pen = take_pen(writer, rows->width);
    if (writer->rows_owed) pen = put_run(writer, pen, writer->rows_owed, &next_row);
    writer->rows_owed = 0;
    return_pen(writer, put_any_row(writer, pen, rows, y));
    if (writer->text.size >= FLUSH_BYTES) flush(writer, false);
  }
}

bool rle_writer_finish(struct rle_writer *writer, struct error *error) {
  buffer_printf(&writer->text, "%s!\n", writer->line_room ? "" : "\n");
  flush(writer, true);
  int failure = writer->failure;
  gzip_packer_destroy(writer->packer);
  buffer_free(&writer->text);
  buffer_free(&writer->packed);
  free(writer);
  return !failure || fail(error, "cannot write the pattern: %s", strerror(failure));
}
