// What the Larger than Life kernels share. They step one generation: an invocation walks down a
// column WORDS wide, keeping for each cell the count of live cells in its neighbourhood.
//
// Numbers are bit-sliced, 32 to an array of words, in two's complement. Inner loops span whole
// arrays, which makes compilers unroll them. SOFTWARE, DEAD_EDGES and RAGGED are as in step.comp.
// DIAGONALS is 1 if step_diamond.comp follows this file, and 0 if step_range.comp does.

#pragma optionNV(unroll all)

READABLE(3, SourceWords, uint, source_words);
layout(std430, binding = 1) writeonly buffer Target { uvec4 target_quads[]; };

#define BITS RULE_COUNT_BITS
// A span holds the words of a row that one outline crosses. If the range is short enough for that
// to compile quickly, it holds both outlines: the column, with HALO words on each side.
#define HALO (RULE_RANGE / 32 + 1)
#if DIAGONALS
#define SPAN (WORDS + 2)
#elif HALO <= 4 && HALO * PLANES <= 8
#define NEAR
#define SPAN (WORDS + 2 * HALO)
#else
#define SPAN (WORDS + 1)
#endif

struct Number {
  uint bits[BITS];
};

int first_word, last_word, quad_column, strip_reciprocal;
int row_zero, height;  // copied from uniforms, which llvmpipe reads slowly inside a loop
Number counts[WORDS];  // of the row being stepped

int row_at(int y) { return row_zero + y * PLANES * strip_words; }
int quad_at(int y, int plane) { return (quad_column + row_at(y) + plane * strip_words) >> 2; }

// For a sum that fits in `width` bits.
Number add(Number a, Number b, uint carry, int width) {
  uint digit = 0u;
  for (int i = 0; i < BITS; i++) {
    if (i < width) {
      digit = a.bits[i] ^ b.bits[i] ^ carry;
      carry = (a.bits[i] & b.bits[i]) | ((a.bits[i] | b.bits[i]) & carry);
    }
    a.bits[i] = digit;
  }
  return a;
}

void clear(out Number numbers[WORDS]) {
  for (int w = 0; w < WORDS; w++)
    for (int i = 0; i < BITS; i++) numbers[w].bits[i] = 0u;
}

// The live cells of a stored word, with word numbers running on round a torus.
uint load_word(int word, int row) {
  int wrapped = word + (word < 0 ? last_word + 1 : word > last_word ? -1 - last_word : 0);
  wrapped = clamp(wrapped, 0, last_word);
  // As column_address(), without its slow division. Strips are a multiple of 16 words wide.
  int strip = ((wrapped >> 4) * strip_reciprocal) >> 16;
  int address = strip * (strip_stride - strip_words) + wrapped + row;
  Cells cells;
  for (int p = 0; p < PLANES; p++) cells.plane[p] = READ_WORD(source_words, address + p * strip_words);
  return DEAD_EDGES == 1 && wrapped != word ? 0u : rule_live(cells);
}

void load_column(int y, out Cells cells[WORDS]) {
  for (int p = 0; p < PLANES; p++) {
    uvec4 quads[WORDS / 4];
    for (int q = 0; q < WORDS / 4; q++) quads[q] = READ_QUAD(source_quads, quad_at(y, p) + q);
    for (int w = 0; w < WORDS; w++) cells[w].plane[p] = quads[w / 4][w % 4];
  }
}

// Cells more than the range outside the world may be wrong, but no count depends on those.
void load_span(int word, int y, out uint span[SPAN]) {
  int row = row_at(y);
  uint stored[SPAN];
  for (int i = 0; i < SPAN; i++) stored[i] = load_word(word + i, row);
  span = stored;
#if defined(NEAR) && !RAGGED
  // Quads load faster, and the compiler drops the loads that they replace.
  Cells cells[WORDS];
  load_column(y, cells);
  for (int w = 0; w < WORDS; w++) span[HALO + w] = rule_live(cells[w]);
#elif RAGGED
  // Closes the gap that the last word's unused bits leave in the ring.
  int gap = -world_width & 31;
  uint before = load_word(word - 1, row), beyond = load_word(word + SPAN, row);
  for (int i = 0; i < SPAN; i++) {
    uint after = i + 1 < SPAN ? stored[(i + 1) % SPAN] : beyond;
    uint from_left = (stored[i] << gap) | (before >> 1 >> (31 - gap));
    uint from_right = (stored[i] >> (word + i > last_word ? gap : 0)) | (after << 1 << (31 - gap));
    span[i] = word + i < 0 ? from_left : word + i < last_word ? stored[i] : from_right;
    before = stored[i];
  }
#endif
  if (DEAD_EDGES == 1)
    for (int i = 0; i < SPAN; i++) span[i] &= uint(y) < uint(height) ? ~0u : 0u;
}

void store_next(Cells cells[WORDS], int y) {
  for (int w = 0; w < WORDS; w++)
    cells[w] = rule_age(cells[w], rule_counts_live(rule_live(cells[w]), counts[w].bits));
  for (int p = 0; p < PLANES; p++) {
    uvec4 quads[WORDS / 4];
    for (int w = 0; w < WORDS; w++)
      quads[w / 4][w % 4] = cells[w].plane[p] & cells_before((first_word + w) * 32, world_width);
    for (int q = 0; q < WORDS / 4; q++) target_quads[quad_at(y, p) + q] = quads[q];
  }
}

// Steps the column's rows from `top` up to `end`. The counts begin as zero.
void walk(int top, int end);

void main() {
  if (invocation_index() >= invocations) return;
  Column column = columns[first_column + invocation_index()];
  first_word = column.word;
  last_word = (world_width - 1) >> 5;
  quad_column = column_address(first_word);
  strip_reciprocal = (1 << 16) / (strip_words >> 4) + 1;
  row_zero = row_offset(0);
  height = world_height;
  clear(counts);
  walk(column.top, column.top + column.rows);
}
