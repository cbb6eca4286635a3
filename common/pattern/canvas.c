#include "common/pattern/canvas.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"

#define SIDE CANVAS_CHUNK_SIDE
#define ROW_WORDS (SIDE / 32)
#define PLANE_WORDS ((size_t)ROW_WORDS * SIDE)
#define PLANE_BYTES (PLANE_WORDS * sizeof(uint32_t))
#define JOINED_CHUNKS 16
#define JOINED_WIDTH ((int64_t)JOINED_CHUNKS * SIDE)

struct canvas {
  struct pattern_chunk *chunks; /* room for half as many as there are slots */
  size_t count, recent;
  uint32_t *slots; /* a hash table of chunk indices, from 1 */
  size_t slot_count;
  uint64_t salt; /* so that no file can choose coordinates that collide */
  unsigned planes;
  size_t trusted_bytes, max_bytes;
  uint32_t *scratch; /* stands in for every chunk once the canvas only counts */
  struct error *error;
};

struct canvas *canvas_create(size_t trusted_bytes, size_t max_bytes, struct error *error) {
  struct canvas *canvas = allocate(1, sizeof *canvas);
  *canvas = (struct canvas){.salt = (uint64_t)clock_now(),
                            .planes = 1,
                            .trusted_bytes = trusted_bytes,
                            .max_bytes = max_bytes,
                            .error = error};
  return canvas;
}

void canvas_destroy(struct canvas *canvas) {
  pattern_free(&(struct pattern){.chunks = canvas->chunks, .chunk_count = canvas->count});
  free(canvas->slots);
  free(canvas->scratch);
  free(canvas);
}

bool canvas_only_counted(const struct canvas *canvas) { return canvas->scratch; }

static bool afford(struct canvas *canvas, uint64_t chunks, unsigned planes) {
  if (!canvas->scratch && chunks > canvas->trusted_bytes / (planes * PLANE_BYTES))
    canvas->scratch = allocate(MAX_PLANES, PLANE_BYTES);
  return chunks <= canvas->max_bytes / (planes * PLANE_BYTES) ||
         fail(canvas->error, "the pattern is too large: its cells need over the limit of %.4g MiB",
              mebibytes(canvas->max_bytes));
}

bool canvas_reserve(struct canvas *canvas, uint64_t chunks, unsigned planes) {
  canvas->trusted_bytes = canvas->max_bytes;
  return afford(canvas, chunks, planes);
}

static uint32_t *find_slot(const struct canvas *canvas, int64_t x, int64_t y) {
  uint64_t hash = ((uint64_t)x ^ canvas->salt) * 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 32 ^ (uint64_t)y) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 32) * 0x94d049bb133111eb;
  for (size_t i = hash >> 32;; i++) {
    uint32_t *slot = &canvas->slots[i & (canvas->slot_count - 1)];
    if (!*slot || (canvas->chunks[*slot - 1].x == x && canvas->chunks[*slot - 1].y == y))
      return slot;
  }
}

static void grow_table(struct canvas *canvas) {
  canvas->slot_count = MAX(16, 2 * canvas->slot_count);
  canvas->chunks = reallocate(canvas->chunks, canvas->slot_count / 2, sizeof *canvas->chunks);
  free(canvas->slots);
  canvas->slots = allocate(canvas->slot_count, sizeof *canvas->slots);
  for (size_t i = 0; i < canvas->count; i++)
    *find_slot(canvas, canvas->chunks[i].x, canvas->chunks[i].y) = (uint32_t)i + 1;
}

static bool visit_chunk(struct canvas *canvas, int64_t x, int64_t y) {
  if (2 * canvas->count == canvas->slot_count) grow_table(canvas);
  uint32_t *slot = find_slot(canvas, x, y);
  if (!*slot) {
    if (!afford(canvas, canvas->count + 1, canvas->planes)) return false;
    struct bitmap cells = {0};
    if (!canvas->scratch) cells = bitmap_create(SIDE, SIDE, canvas->planes);
    canvas->chunks[canvas->count++] = (struct pattern_chunk){x, y, cells};
    *slot = (uint32_t)canvas->count;
  }
  canvas->recent = *slot - 1;
  return true;
}

static bool deepen(struct canvas *canvas, unsigned planes) {
  if (!afford(canvas, canvas->count, planes)) return false;
  for (size_t i = 0; i < canvas->count && !canvas->scratch; i++) {
    struct bitmap *cells = &canvas->chunks[i].cells;
    cells->words = reallocate(cells->words, planes, PLANE_BYTES);
    memset(bitmap_row(cells, cells->planes, 0), 0, (planes - cells->planes) * PLANE_BYTES);
    cells->planes = planes;
  }
  canvas->planes = planes;
  return true;
}

/* The first plane's word for a cell, in a chunk with at least `planes`. NULL past the limit. */
static inline uint32_t *word_at(struct canvas *canvas, int64_t x, int64_t y, unsigned planes) {
  if (planes > canvas->planes && !deepen(canvas, planes)) return NULL;
  int64_t left = x & -SIDE, top = y & -SIDE;
  bool same = canvas->count && canvas->chunks[canvas->recent].x == left &&
              canvas->chunks[canvas->recent].y == top;
  if (!same && !visit_chunk(canvas, left, top)) return NULL;
  if (canvas->scratch) return canvas->scratch;
  return canvas->chunks[canvas->recent].cells.words + (y - top) * ROW_WORDS + (x - left) / 32;
}

static unsigned planes_for(unsigned state) { return 32 - (unsigned)__builtin_clz(state); }

bool canvas_add_run(struct canvas *canvas, int64_t x, int64_t y, int64_t length, unsigned state) {
  if (!state) return true;
  unsigned planes = planes_for(state);
  for (int64_t end = x + length, count; x < end; x += count) {
    uint32_t *word = word_at(canvas, x, y, planes);
    if (!word) return false;
    count = MIN(end - x, 32 - (x & 31));
    uint32_t mask = UINT32_MAX >> (32 - count) << (x & 31);
    for (unsigned plane = 0; plane < planes; plane++)
      if (state >> plane & 1) word[plane * PLANE_WORDS] |= mask;
  }
  return true;
}

static inline uint64_t load_eight(const uint8_t *states) {
  uint64_t eight;
  memcpy(&eight, states, sizeof eight);
  return le64toh(eight);
}

/* One plane of 32 cells. The multiplication moves a bit of each byte into the top byte. */
static inline uint32_t gather_word(const uint8_t *states, unsigned plane) {
  uint32_t word = 0;
#pragma GCC unroll 4
  for (unsigned i = 0; i < 32; i += 8)
    word |=
        (uint32_t)((load_eight(states + i) >> plane & 0x0101010101010101) * 0x0102040810204080 >>
                   56)
        << i;
  return word;
}

/* A chunk's width at a time, since in ash a test for each empty word cannot be predicted. */
bool canvas_add_row(struct canvas *canvas, int64_t x, int64_t y, const uint8_t *states,
                    size_t count) {
  for (size_t part; count; count -= part, states += part, x += (int64_t)part) {
    part = MIN(count, (size_t)(SIDE - (x & (SIDE - 1))));
    uint8_t any[32] = {0}, all = 0;
    for (size_t i = 0; i < part; i += 32)
      for (size_t lane = 0; lane < 32; lane++) any[lane] |= states[i + lane];
    for (size_t lane = 0; lane < 32; lane++) all |= any[lane];
    if (!all) continue;
    unsigned planes = planes_for(all);
    uint32_t *words = word_at(canvas, x, y, planes);
    if (!words) return false;
    for (unsigned plane = 0; plane < planes; plane++, words += PLANE_WORDS)
      for (size_t i = 0; i < part / 32; i++) words[i] |= gather_word(states + 32 * i, plane);
  }
  return true;
}

bool canvas_add_block(struct canvas *canvas, int64_t x, int64_t y, const uint64_t *planes,
                      unsigned plane_count) {
  uint32_t *word = word_at(canvas, x, y, plane_count);
  if (!word) return false;
  for (unsigned plane = 0; plane < plane_count; plane++, word += PLANE_WORDS)
    for (size_t row = 0; row < 8; row++)
      word[row * ROW_WORDS] |= (uint32_t)(planes[plane] >> 8 * row & 0xff) << (x & 31);
  return true;
}

/* The highest state among the `live` cells of one word. */
static unsigned highest_state(const uint32_t *word, unsigned planes, uint32_t live) {
  unsigned state = 0;
  for (unsigned plane = planes; plane-- > 0;) {
    uint32_t leaders = live & word[plane * PLANE_WORDS];
    live = leaders ? leaders : live;
    state = state << 1 | (leaders != 0);
  }
  return state;
}

/* Adds a chunk's cells to the pattern's totals, and returns their bounds within the chunk. */
static struct rect survey(const struct bitmap *cells, struct pattern *pattern) {
  uint32_t columns[ROW_WORDS] = {0};
  int64_t top = SIDE, bottom = 0, left = SIDE, right = 0;
  unsigned ceiling = (1u << cells->planes) - 1;
  for (int64_t y = 0; y < SIDE; y++) {
    const uint32_t *row = bitmap_row(cells, 0, y);
    uint32_t live[ROW_WORDS] = {0}, any = 0;
    for (unsigned plane = 0; plane < cells->planes; plane++)
      for (size_t i = 0; i < ROW_WORDS; i++) live[i] |= row[plane * PLANE_WORDS + i];
    for (size_t i = 0; i < ROW_WORDS; i++) any |= live[i];
    if (!any) continue;
    for (size_t i = 0; i < ROW_WORDS; i++) columns[i] |= live[i];
    for (size_t i = 0; i < ROW_WORDS; i += 2)
      pattern->population += (unsigned)__builtin_popcountll(live[i] | (uint64_t)live[i + 1] << 32);
    for (size_t i = 0; i < ROW_WORDS && pattern->highest_state < ceiling; i++) {
      unsigned state = highest_state(row + i, cells->planes, live[i]);
      pattern->highest_state = MAX(pattern->highest_state, state);
    }
    top = MIN(top, y);
    bottom = y;
  }
  for (int64_t i = 0; i < ROW_WORDS; i++) {
    if (!columns[i]) continue;
    left = MIN(left, 32 * i + __builtin_ctz(columns[i]));
    right = 32 * i + 32 - __builtin_clz(columns[i]);
  }
  return (struct rect){left, top, right - left, bottom + 1 - top};
}

static struct pattern_chunk *find_chunk(const struct canvas *canvas, int64_t x, int64_t y) {
  uint32_t slot = *find_slot(canvas, x, y);
  return slot ? &canvas->chunks[slot - 1] : NULL;
}

/* The part `used` of chunks that lie side by side; everything outside it is dead. */
static struct bitmap join(struct pattern_chunk *const *chunks, size_t count, struct rect used) {
  struct bitmap joined = bitmap_create(used.width, used.height, chunks[0]->cells.planes);
  uint32_t row[JOINED_CHUNKS * ROW_WORDS + 1] = {0};
  for (unsigned plane = 0; plane < joined.planes; plane++)
    for (int64_t y = 0; y < used.height; y++) {
      for (size_t i = 0; i < count; i++)
        memcpy(row + i * ROW_WORDS, bitmap_row(&chunks[i]->cells, plane, used.y + y), SIDE / 8);
      const uint32_t *from = row + used.x / 32;
      uint32_t *to = bitmap_row(&joined, plane, y);
      for (size_t i = 0; i < joined.stride; i++)
        to[i] = (uint32_t)(((uint64_t)from[i + 1] << 32 | from[i]) >> used.x % 32);
    }
  return joined;
}

/* Moves the chunks from `first` rightwards into one of the pattern's, since each of those costs the
 * GPU a dispatch. */
static void hand_over(struct canvas *canvas, struct pattern_chunk *first, struct pattern *pattern) {
  int64_t x = first->x, y = first->y;
  struct pattern_chunk *chunks[JOINED_CHUNKS] = {first};
  struct rect used = survey(&chunks[0]->cells, pattern);
  size_t count = 1;
  for (int64_t next = x + SIDE;
       next % JOINED_WIDTH && (chunks[count] = find_chunk(canvas, next, y)); next += SIDE) {
    struct rect part = survey(&chunks[count++]->cells, pattern);
    part.x += next - x;
    used = rect_union(used, part);
  }
  struct rect place = {x + used.x, y + used.y, used.width, used.height};
  pattern->chunks[pattern->chunk_count++] =
      (struct pattern_chunk){place.x, place.y, join(chunks, count, used)};
  pattern->live = rect_union(pattern->live, place);
  while (count) bitmap_free(&chunks[--count]->cells);
}

void canvas_finish(struct canvas *canvas, struct pattern *pattern) {
  pattern->chunks = allocate(canvas->count, sizeof *pattern->chunks);
  for (size_t i = 0; i < canvas->count; i++) {
    int64_t x = canvas->chunks[i].x, y = canvas->chunks[i].y;
    if (x % JOINED_WIDTH == 0 || !find_chunk(canvas, x - SIDE, y))
      hand_over(canvas, &canvas->chunks[i], pattern);
  }
}
