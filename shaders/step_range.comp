// Steps a Larger than Life rule by one generation. An invocation walks down a column WORDS wide.
//
// One cell to the right, a neighbourhood gains its right outline and loses its left one. That
// difference, the slope, costs the same for a row of any length. Adding slopes up along the column,
// from the count just left of it, gives every cell's count. A square's counts carry over from the
// row above, with one row added and one removed; other shapes are counted afresh from all theirs.
//
// Numbers are bit-sliced, 32 to an array of words, in two's complement. Inner loops span whole
// arrays, which makes compilers unroll them. DEAD_EDGES and RAGGED are as in step.comp.

#pragma optionNV(unroll all)

layout(std430, binding = 3) readonly buffer SourceWords { uint source_words[]; };
layout(std430, binding = 1) writeonly buffer Target { uvec4 target_quads[]; };

#define BITS RULE_COUNT_BITS
// Slopes are added up for every two rows of a square, and once for the whole of another shape.
#ifdef RULE_SQUARE
#define SQUARE true
#define SLOPE_BITS 3
#define SUM_BITS (findMSB(RULE_RANGE) + 4)
#else
#define SQUARE false
#define SLOPE_BITS (findMSB(RULE_RANGE) + 3)
#define SUM_BITS BITS
#endif
// A span holds the words of a row that one outline crosses. If the range is short enough for that
// to compile quickly, it holds both outlines: the column, with HALO words on each side.
#define HALO (RULE_RANGE / 32 + 1)
#define NEAR (HALO <= 4 && HALO * PLANES <= 8)
#if NEAR
#define SPAN (WORDS + 2 * HALO)
#else
#define SPAN (WORDS + 1)
#endif

struct Number {
  uint bits[BITS];
};

int first_word, last_word, quad_column, strip_reciprocal;
Number slopes[WORDS], counts[WORDS];
int count_before;  // what the rows in `slopes` give to the cell just left of the column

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

// Adds to each number the one `distance` cells to its left within the word.
Number add_left(Number number, int distance) {
  Number left;
  for (int i = 0; i < BITS; i++) left.bits[i] = number.bits[i] << distance;
  return add(number, left, 0u, min(SLOPE_BITS + 1 + findMSB(distance), SUM_BITS));
}

// The live cells of a stored word, with word numbers running on round a torus.
uint load_word(int word, int row) {
  int wrapped = word + (word < 0 ? last_word + 1 : word > last_word ? -1 - last_word : 0);
  wrapped = clamp(wrapped, 0, last_word);
  // As column_address(), without its slow division. Strips are a multiple of 16 words wide.
  int strip = ((wrapped >> 4) * strip_reciprocal) >> 16;
  int address = strip * (strip_stride - strip_words) + wrapped + row;
  Cells cells;
  for (int p = 0; p < PLANES; p++) cells.plane[p] = source_words[address + p * strip_words];
  return DEAD_EDGES == 1 && wrapped != word ? 0u : rule_live(cells);
}

void load_column(int y, out Cells cells[WORDS]) {
  for (int p = 0; p < PLANES; p++) {
    uvec4 quads[WORDS / 4];
    for (int q = 0; q < WORDS / 4; q++) quads[q] = source_quads[quad_index(quad_column, y, p) + q];
    for (int w = 0; w < WORDS; w++) cells[w].plane[p] = quads[w / 4][w % 4];
  }
}

// Cells more than the range outside the world may be wrong, but no count depends on those.
void load_span(int word, int y, out uint span[SPAN]) {
  int row = row_offset(y);
  uint stored[SPAN];
  for (int i = 0; i < SPAN; i++) stored[i] = load_word(word + i, row);
  span = stored;
#if NEAR && !RAGGED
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
}

// What one row of the neighbourhoods gives to the column.
struct Slice {
  uint gained[WORDS], lost[WORDS];
  int count_before;
};

// The row's cells from `reach` left of each cell to `reach` right of it.
Slice slice(int y, int reach, bool wanted) {
  // A column begins on a word, so both outlines are equally far into theirs, from opposite ends.
  int words = reach >> 5, right_shift = reach & 31, left_shift = 31 - right_shift;
  uint left[WORDS + 1], right[WORDS + 1];
  Slice result;
  result.count_before = 0;
#if NEAR
  uint span[SPAN];
  load_span(first_word - HALO, y, span);
  for (int out_by = 0; out_by < HALO; out_by++) {
    bool within = out_by == 0 || out_by <= words;
    for (int i = 0; i <= WORDS; i++) {
      left[i] = within ? span[HALO - 1 - out_by + i] : left[i];
      right[i] = within ? span[HALO + out_by + i] : right[i];
    }
    result.count_before += within ? bitCount(left[0]) : 0;
    result.count_before += out_by < words ? bitCount(right[0]) : 0;
  }
#else
  int left_word = first_word - 1 - words, right_word = first_word + words;
  for (int word = left_word;; word = min(word + SPAN, right_word)) {
    load_span(word, y, right);
    if (word == right_word) break;
    for (int i = 0; i < SPAN; i++) {
      left[i] = word == left_word ? right[i] : left[i];
      result.count_before += word + i < right_word ? bitCount(right[i]) : 0;
    }
  }
#endif
  result.count_before += bitCount(right[0] & ((1u << right_shift) - 1u));
  result.count_before -= bitCount(left[0] & ((1u << left_shift) - 1u));

  uint mask = wanted && (DEAD_EDGES == 0 || uint(y) < uint(world_height)) ? ~0u : 0u;
  result.count_before &= int(mask);
  for (int w = 0; w < WORDS; w++) {
    result.gained[w] = funnel(right[w], right[w + 1], right_shift) & mask;
    result.lost[w] = funnel(left[w], left[w + 1], left_shift) & mask;
  }
  return result;
}

// Adds `a` to the neighbourhoods, and adds or removes `b`.
void add_slices(Slice a, Slice b, bool removing) {
  count_before += a.count_before + (removing ? -b.count_before : b.count_before);
  for (int w = 0; w < WORDS; w++) {
    uint gained = removing ? b.lost[w] : b.gained[w], lost = removing ? b.gained[w] : b.lost[w];
    // Subtracting a bit is adding its complement less one, so this is four bits less two.
    Row sum = rule_sum(a.gained[w], gained, ~a.lost[w]);
    Number change;
    for (int i = 0; i < BITS; i++) change.bits[i] = i == 0 ? sum.sum0 : ~sum.sum1;
    slopes[w] = add(slopes[w], change, ~lost, SLOPE_BITS);
  }
}

// As rule_reach() in C.
int reach_at(int offset) {
#if defined(RULE_SQUARE)
  return RULE_RANGE;
#elif defined(RULE_DIAMOND)
  return RULE_RANGE - offset;
#else
  // A device's root is not exact, so integers have the last word.
  int square = RULE_RANGE * (RULE_RANGE + 1) - offset * offset;
  int root = int(sqrt(float(square)) + 0.5);
  return root * root > square ? root - 1 : root;
#endif
}

void clear(out Number numbers[WORDS]) {
  for (int w = 0; w < WORDS; w++)
    for (int i = 0; i < BITS; i++) numbers[w].bits[i] = 0u;
}

void add_slopes_to_counts() {
  Number before;
  for (int i = 0; i < BITS; i++) before.bits[i] = uint(count_before << (31 - i) >> 31);
  for (int w = 0; w < WORDS; w++) {
    Number rise = add_left(add_left(add_left(add_left(add_left(slopes[w], 1), 2), 4), 8), 16);
    Number sum = add(before, rise, 0u, SUM_BITS);
    for (int i = 0; i < BITS; i++) before.bits[i] = uint(int(sum.bits[i]) >> 31);
    counts[w] = add(counts[w], sum, 0u, BITS);
  }
}

void store_row(int y) {
  Cells cells[WORDS];
  load_column(y, cells);
  for (int w = 0; w < WORDS; w++)
    cells[w] = rule_age(cells[w], rule_counts_live(rule_live(cells[w]), counts[w].bits));
  for (int p = 0; p < PLANES; p++) {
    uvec4 quads[WORDS / 4];
    for (int w = 0; w < WORDS; w++)
      quads[w / 4][w % 4] = cells[w].plane[p] & cells_before((first_word + w) * 32, world_width);
    for (int q = 0; q < WORDS / 4; q++) target_quads[quad_index(quad_column, y, p) + q] = quads[q];
  }
}

void clear_slopes() {
  clear(slopes);
  count_before = 0;
}

void main() {
  if (invocation_index() >= invocations) return;
  Column column = columns[first_column + invocation_index()];
  first_word = column.word;
  last_word = (world_width - 1) >> 5;
  quad_column = column_address(first_word);
  strip_reciprocal = (1 << 16) / (strip_words >> 4) + 1;

  clear(counts);
  int y = column.top;
  do {
    bool sliding = SQUARE && y > column.top;
    int offset = sliding ? RULE_RANGE : 0;
    if (!SQUARE) clear_slopes();
    do {
      if (SQUARE) clear_slopes();
      int reach = reach_at(offset);
      add_slices(slice(y + offset, reach, true), slice(y - offset - int(sliding), reach, offset > 0),
                 sliding);
      if (SQUARE) add_slopes_to_counts();
    } while (++offset <= RULE_RANGE);
    if (!SQUARE) {
      clear(counts);
      add_slopes_to_counts();
    }
    store_row(y);
  } while (++y < column.top + column.rows);
}
