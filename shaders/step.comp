// Steps a rule of range 1 by DEPTH generations in one pass over memory.
//
// An invocation owns a column WORDS wide and walks down it, ROWS rows at a time. Each generation
// is a stage of a pipeline that remembers only its last two rows, and lags the stage before it by
// one. All of that stays in registers: every inner loop spans a whole array, which makes compilers
// unroll it. There is no shared memory, and no invocation reads what another writes.
//
// A row is a ring: the column's words, then the halo, which holds 16 cells to the right followed
// by 16 to the left. Errors spread from where those two meet, one cell a generation, and reach
// the column only after the pass is over.
//
// Cells are added up vertically first, so the rule is given transposed. Deep passes interleave the
// words (cell c goes to word c % WORDS), so that neighbours lie in the next word, with no shifts.
//
// SOFTWARE, DEAD_EDGES and RAGGED (a torus whose width is no multiple of the column's) are 0 or 1.

#pragma optionNV(unroll all)

#define RING (WORDS + 1)
#define INTERLEAVED (DEPTH > 1)

READABLE(3, SourceWords, uint, source_words);
layout(std430, binding = 1) writeonly buffer Target { uvec4 target_quads[]; };
uniform int odd_generation;  // 0 or -1

int first_word;
int quad_column, left_column, right_column, wrap_column;
uint kept[RING];  // which cells of the column and its right halo lie within the world's width
uint ring[RING];  // what the functions below work on: one plane of one row

#if INTERLEAVED
// Exchanges one bit of the cells' word number (`apart`) with one bit of their bit number (`shift`).
void exchange(int apart, int shift, uint low) {
  uint before[RING] = ring;
  for (int w = 0; w < RING; w++) {
    uint other = before[(w ^ apart) % WORDS];
    uint mixed = (w & apart) == 0 ? (before[w] & low) | ((other << shift) & ~low)
                                  : (before[w] & ~low) | ((other >> shift) & low);
    ring[w] = w < WORDS ? mixed : before[w];
  }
}

// Interleaving rotates the bits of a cell's number by log2(WORDS). Each bit position takes part
// in one exchange, with the word bit that holds what belongs there; the order runs from high to low.
#define WORD_BITS (WORDS == 4 ? 2 : WORDS == 8 ? 3 : 4)
#define EXCHANGE(bit, low) exchange(WORDS >> (1 + (4 - bit) % WORD_BITS), 1 << bit, low)

void interleave() {
  EXCHANGE(4, 0x0000ffffu);
  EXCHANGE(3, 0x00ff00ffu);
  EXCHANGE(2, 0x0f0f0f0fu);
  EXCHANGE(1, 0x33333333u);
  EXCHANGE(0, 0x55555555u);
}

void deinterleave() {
  EXCHANGE(0, 0x55555555u);
  EXCHANGE(1, 0x33333333u);
  EXCHANGE(2, 0x0f0f0f0fu);
  EXCHANGE(3, 0x00ff00ffu);
  EXCHANGE(4, 0x0000ffffu);
}

// The exchanges leave the bits of the word number rotated: this is the word that holds cell c.
int word_of_cell(int c) {
  if (c >= WORDS) return c;
  int turn = 5 % WORD_BITS;
  return ((c >> turn) | (c << (WORD_BITS - turn))) & (WORDS - 1);
}
#else
// A rule change waits for this kernel, and compilers take long to find that code is dead.
#define interleave()
#define deinterleave()
#define word_of_cell(c) (c)
#endif

void set_halo(uint left, uint right) {
  ring[WORDS] = (right & 0xffffu) | (left & 0xffff0000u);
}

#if SOFTWARE
int beside_strip;
uint all_ones;  // which the compiler cannot know

// The processor does not foresee reads from the neighbouring strips, and would wait out each miss in
// turn. Here the lanes ask for the next eight rows of both at once. What they read does not matter.
void prefetch(int y) {
  int row = world_width > strip_words * 32 ? (y & ~7) + 8 + int(gl_LocalInvocationIndex >> 1) : y;
  all_ones = uint(-sign(world_width)) | READ_WORD(source_words, beside_strip + row_offset(row));
}

// Stops llvmpipe from moving logic into a store, where it would run once for each lane.
uint settled(uint cells) { return min(cells, all_ones); }
#else
void prefetch(int y) {}
uint settled(uint cells) { return cells; }
#endif

void load_ring(int offset) {
  uvec4 quads[WORDS / 4];
  for (int q = 0; q < WORDS / 4; q++)
    quads[q] = READ_QUAD(source_quads, ((quad_column + offset) >> 2) + q);
  uint left = READ_WORD(source_words, left_column + offset);
  uint right = READ_WORD(source_words, right_column + offset);
  for (int w = 0; w < RING; w++) ring[w] = w < WORDS ? quads[w % WORDS / 4][w % 4] : right;
#if RAGGED
  // The row's first cells follow its last, wherever in the column or its right halo that is.
  int spare = world_width & 31;
  uint extra = READ_WORD(source_words, wrap_column + offset);
  uint start = first_word == 0 ? ring[0] : extra;
  left = first_word == 0 && spare != 0 ? funnel(extra, left, spare) : left;
  // Turned so that it lines up in both the words that it spans; beyond those it does no harm.
  start = funnel(start, start, (32 - spare) & 31);
  for (int w = 0; w < RING; w++) ring[w] = (ring[w] & kept[w]) | (start & ~kept[w]);
#endif
  set_halo(left, ring[WORDS]);
  interleave();
}

void store_ring(int offset, bool wanted) {
  deinterleave();
  uvec4 quads[WORDS / 4];
  for (int w = 0; w < RING; w++) {
    if (w < WORDS) quads[w % WORDS / 4][w % 4] = settled(RAGGED == 1 ? ring[w] & kept[w] : ring[w]);
  }
  if (wanted)
    for (int q = 0; q < WORDS / 4; q++) target_quads[((quad_column + offset) >> 2) + q] = quads[q];
}

// `cells` moved one bit along, with the gap filled from the word beside it.
Row shifted(Row low, Row high, int shift) {
  return Row(funnel(low.west, high.west, shift), funnel(low.centre, high.centre, shift),
             funnel(low.east, high.east, shift), funnel(low.sum0, high.sum0, shift),
             funnel(low.sum1, high.sum1, shift));
}

uint row_inside(int y) { return DEAD_EDGES == 1 && uint(y) >= uint(world_height) ? 0u : ~0u; }

// These are indexed by position along the ring, not by word.
uint inside[RING];
Cells row[RING];  // on its way through a stage
Row sums[RING];

struct Stage {
  uint older[RING];  // rule_live() of the row before `newer`
  Cells newer[RING];
};

// Takes in position c of `row`, and leaves there the cells above it, which the sums centre on.
void add_up(inout Stage stage, int c) {
  Cells incoming = row[c];
  uint middle = rule_live(stage.newer[c]);
  sums[c] = rule_sum(stage.older[c], middle, rule_live(incoming));
  row[c] = stage.newer[c];
  stage.older[c] = middle;
  stage.newer[c] = incoming;
}

// Replaces `row` with the next generation of row y, the one above it.
void step_row(inout Stage stage, int y, uint odd) {
  add_up(stage, WORDS - 1);
  add_up(stage, WORDS);
  add_up(stage, 0);
  for (int c = 0; c < RING; c++) {
    int before = (c + RING - 1) % RING, after = (c + 1) % RING;
    if (c + 2 < WORDS) add_up(stage, after);
    // The interleaved words act as one long word, whose ends are its first and last positions.
    bool in_group = INTERLEAVED && c < WORDS;
    int first = in_group ? 0 : c, last = in_group ? WORDS - 1 : c;
    Row west = c == first ? shifted(sums[before], sums[last], 31) : sums[before];
    Row east = c == last ? shifted(sums[first], sums[after], 1) : sums[after];
    row[c] = rule_next(row[c], west, sums[c], east, odd);
    for (int p = 0; p < PLANES; p++) row[c].plane[p] &= inside[c] & row_inside(y);
  }
}

void locate(Column column) {
  int last_word = (world_width - 1) >> 5;
  first_word = column.word;
  quad_column = column_address(first_word);
  left_column = column_address(first_word == 0 ? last_word : first_word - 1);
  right_column = column_address(first_word + WORDS > last_word ? 0 : first_word + WORDS);
  wrap_column = column_address(first_word == 0 ? max(last_word - 1, 0) : 0);
#if SOFTWARE
  int beside = first_word / strip_words * strip_words + ((gl_LocalInvocationIndex & 1u) == 0u ? -1 : strip_words);
  beside_strip = column_address(beside < 0 ? last_word : beside > last_word ? 0 : beside);
#endif

  for (int w = 0; w < RING; w++) kept[w] = cells_before((first_word + w) * 32, world_width);
  ring = kept;
  set_halo(first_word == 0 ? 0u : ~0u, ring[WORDS]);
  interleave();
  for (int c = 0; c < RING; c++) inside[c] = DEAD_EDGES == 1 ? ring[word_of_cell(c)] : ~0u;
}

void main() {
  if (invocation_index() >= invocations) return;
  Column column = columns[first_column + invocation_index()];
  locate(column);

  Stage stages[DEPTH];
  for (int g = 0; g < DEPTH; g++)
    for (int c = 0; c < RING; c++) {
      stages[g].older[c] = 0u;
      for (int p = 0; p < PLANES; p++) stages[g].newer[c].plane[p] = 0u;
    }

  int y = column.top - DEPTH, end = column.top + column.rows;
  do {
    prefetch(y);
    Cells rows[ROWS][RING];
    for (int r = 0; r < ROWS; r++)
      for (int p = 0; p < PLANES; p++) {
        load_ring(row_offset(y + r) + p * strip_words);
        for (int c = 0; c < RING; c++)
          rows[r][c].plane[p] = ring[word_of_cell(c)] & inside[c] & row_inside(y + r);
      }
    for (int g = 0; g < DEPTH; g++) {
      Stage stage = stages[g];
      for (int r = 0; r < ROWS; r++) {
        row = rows[r];
        step_row(stage, y + r - g - 1, uint(odd_generation ^ -(g & 1)));
        rows[r] = row;
      }
      stages[g] = stage;
    }
    for (int r = 0; r < ROWS; r++)
      for (int p = 0; p < PLANES; p++) {
        int finished = y + r - DEPTH;
        for (int c = 0; c < RING; c++) ring[word_of_cell(c)] = rows[r][c].plane[p];
        store_ring(row_offset(finished) + p * strip_words, finished >= column.top && finished < end);
      }
    y += ROWS;
  } while (y < end + DEPTH);
}
