// Counts neighbourhoods of any shape for range.glsl.
//
// One cell to the right, a neighbourhood gains its right outline and loses its left one. That
// difference, the slope, costs the same for a row of any length. Adding slopes up along the column,
// from the count just left of it, gives every cell's count. A square's counts carry over from the
// row above, with one row added and one removed; other shapes are counted afresh from all theirs.

// A square adds up the slope of one row less another; other shapes that of all their rows.
#ifdef RULE_SQUARE
#define SLOPE_BITS 3
#define SUM_BITS (findMSB(RULE_RANGE) + 3)
#else
#define SLOPE_BITS (findMSB(RULE_RANGE) + 3)
#define SUM_BITS BITS
#endif

Number slopes[WORDS];
int count_before;  // what the rows in `slopes` give to the cell just left of the column

// Adds to each number the one `distance` cells to its left within the word.
Number add_left(Number number, int distance) {
  Number left;
  for (int i = 0; i < BITS; i++) left.bits[i] = number.bits[i] << distance;
  return add(number, left, 0u, min(SLOPE_BITS + 1 + findMSB(distance), SUM_BITS));
}

// What a row's cells from `reach` left of each cell to `reach` right of it give to the column.
struct Slice {
  uint gained[WORDS], lost[WORDS];
  int count_before;
};

// `left` and `right` start with the words that the outlines start in. `between` counts the cells
// from the start of one to the start of the other.
Slice cut(uint left[WORDS + 1], uint right[WORDS + 1], int between, int reach) {
  int right_shift = reach & 31, left_shift = 31 - right_shift;
  Slice slice;
  slice.count_before = between + bitCount(right[0] & ((1u << right_shift) - 1u)) -
                       bitCount(left[0] & ((1u << left_shift) - 1u));
  for (int w = 0; w < WORDS; w++) {
    slice.gained[w] = funnel(right[w], right[w + 1], right_shift);
    slice.lost[w] = funnel(left[w], left[w + 1], left_shift);
  }
  return slice;
}

#ifdef NEAR
Slice cut_span(uint span[SPAN], int reach) {
  uint left[WORDS + 1], right[WORDS + 1];
  int between = 0;
  for (int words = 0; words < HALO; words++) {
    bool reached = words == 0 || words <= reach >> 5;
    for (int i = 0; i <= WORDS; i++) {
      left[i] = reached ? span[HALO - 1 - words + i] : left[i];
      right[i] = reached ? span[HALO + words + i] : right[i];
    }
    between += (reached ? bitCount(left[0]) : 0) + (words < reach >> 5 ? bitCount(right[0]) : 0);
  }
  return cut(left, right, between, reach);
}

Slice load_slice(int y, int reach) {
  uint span[SPAN];
  load_span(first_word - HALO, y, span);
  return cut_span(span, reach);
}
#else
Slice load_slice(int y, int reach) {
  int left_word = first_word - 1 - (reach >> 5), right_word = first_word + (reach >> 5);
  uint left[SPAN], span[SPAN];
  int between = 0;
  for (int word = left_word;; word = min(word + SPAN, right_word)) {
    load_span(word, y, span);
    if (word == right_word) break;
    for (int i = 0; i < SPAN; i++) {
      left[i] = word == left_word ? span[i] : left[i];
      between += word + i < right_word ? bitCount(span[i]) : 0;
    }
  }
  return cut(left, span, between, reach);
}
#endif

Slice only_if(bool wanted, Slice slice) {
  slice.count_before = wanted ? slice.count_before : 0;
  for (int w = 0; w < WORDS; w++) slice.gained[w] = wanted ? slice.gained[w] : slice.lost[w];
  return slice;
}

Slice negated(Slice slice) { return Slice(slice.lost, slice.gained, -slice.count_before); }

void add_to_slopes(Slice a, Slice b) {
  count_before += a.count_before + b.count_before;
  for (int w = 0; w < WORDS; w++) {
    // Subtracting a bit is adding its complement less one, so this is four bits less two.
    Row sum = rule_sum(a.gained[w], b.gained[w], ~a.lost[w]);
    Number change;
    for (int i = 0; i < BITS; i++) change.bits[i] = i == 0 ? sum.sum0 : ~sum.sum1;
    slopes[w] = add(slopes[w], change, ~b.lost[w], SLOPE_BITS);
  }
}

void clear_slopes() {
  clear(slopes);
  count_before = 0;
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

#if defined(RULE_SQUARE) && SOFTWARE && RULE_RANGE <= 10
// On llvmpipe, moving all of the square's rows up by one costs less than loading one again.
void walk(int top, int end) {
  uint recent[2 * RULE_RANGE + 2][SPAN];
  for (int row = 0; row < recent.length(); row++)
    for (int i = 0; i < SPAN; i++) recent[row][i] = 0u;
  int y = top - 2 * RULE_RANGE;
  do {
    const int newest = recent.length() - 1;
    for (int row = 0; row < recent.length(); row++) recent[row] = recent[min(row + 1, newest)];
    load_span(first_word - HALO, y + RULE_RANGE, recent[newest]);
    clear_slopes();
    add_to_slopes(cut_span(recent[newest], RULE_RANGE), negated(cut_span(recent[0], RULE_RANGE)));
    add_slopes_to_counts();
    Cells cells[WORDS];
    for (int w = 0; w < WORDS; w++) cells[w].plane[0] = recent[RULE_RANGE + 1][HALO + w];
    if (PLANES > 1) load_column(max(y, top), cells);
    if (y >= top) store_next(cells, y);
  } while (++y < end);
}

#elif defined(RULE_SQUARE)
void walk(int top, int end) {
  int y = top - 2 * RULE_RANGE;
  do {
    Slice leaving = load_slice(max(y - 1, top) - RULE_RANGE, RULE_RANGE);
    clear_slopes();
    add_to_slopes(load_slice(y + RULE_RANGE, RULE_RANGE), only_if(y > top, negated(leaving)));
    add_slopes_to_counts();
    Cells cells[WORDS];
    load_column(max(y, top), cells);
    if (y >= top) store_next(cells, y);
  } while (++y < end);
}

#else
// As rule_reach() in C.
int reach_at(int offset) {
#ifdef RULE_DIAMOND
  return RULE_RANGE - offset;
#else
  // A device's root is not exact, so integers have the last word.
  int square = RULE_RANGE * (RULE_RANGE + 1) - offset * offset;
  int root = int(sqrt(float(square)) + 0.5);
  return root * root > square ? root - 1 : root;
#endif
}

void walk(int top, int end) {
  int y = top;
  do {
    clear_slopes();
    int offset = 0;
    do {
      int reach = reach_at(offset);
      Slice above = only_if(offset > 0, load_slice(y - offset, reach));
      add_to_slopes(above, load_slice(y + offset, reach));
    } while (++offset <= RULE_RANGE);
    clear(counts);
    add_slopes_to_counts();
    Cells cells[WORDS];
    load_column(y, cells);
    store_next(cells, y);
  } while (++y < end);
}
#endif
