// Counts large diamonds for range.glsl, without visiting their whole outline for every row.
//
// One row down, a diamond gains two diagonal lines of cells and loses two. Lines of one direction
// make up a "diagonal": the gained cells less the lost. That is the same as for the cell one step
// up the line, but for the ends, so it moves one cell sideways with each row. A diagonal has a spare
// word on the side that it comes from, and is summed afresh whenever that is used up.

#define DIAGONAL_WORDS (WORDS + 1)
#define DIAGONAL_BITS (findMSB(RULE_RANGE) + 3)

Number rightward[DIAGONAL_WORDS];  // from the word before the column
Number leftward[DIAGONAL_WORDS];   // to the word after it
int first_row;                     // those above it count as empty

// The live cells of row y from `x` cells right of the column's start on.
void load_run(int x, int y, bool wanted, out uint run[DIAGONAL_WORDS]) {
  uint span[SPAN];
  load_span(first_word + (x >> 5), max(y, first_row), span);
  for (int w = 0; w < DIAGONAL_WORDS; w++)
    run[w] = wanted && y >= first_row ? funnel(span[w], span[w + 1], x & 31) : 0u;
}

// Adds the cells that lie `along` both lines, counting from their lower ends. The place just past
// their upper ends belonged to them a row ago, and is taken away instead. `start` is where the
// diagonal's first word lies, in cells from the column's.
void add_cells(inout Number diagonal[DIAGONAL_WORDS], int start, int direction, int y, int along,
               bool wanted) {
  // Both directions' lines meet at the tips, which only the rightward ones include.
  int lost_along = direction > 0 ? along : along - 1;
  uint gained[DIAGONAL_WORDS], lost[DIAGONAL_WORDS];
  load_run(start - direction * along, y + RULE_RANGE - along, wanted, gained);
  load_run(start + direction * (RULE_RANGE - lost_along), y - 1 - lost_along, wanted, lost);
  bool past = along > RULE_RANGE;
  for (int w = 0; w < DIAGONAL_WORDS; w++) {
    Number borrow;  // -1 where a cell is taken away
    for (int i = 0; i < BITS; i++) borrow.bits[i] = past ? gained[w] : lost[w];
    diagonal[w] = add(diagonal[w], borrow, past ? lost[w] : gained[w], DIAGONAL_BITS);
  }
}

void move_diagonals(bool keep) {
  for (int i = 0; i < BITS; i++) {
    uint before = 0u;
    for (int w = 0; w < DIAGONAL_WORDS; w++) {
      uint here = rightward[w].bits[i], after = leftward[min(w + 1, WORDS)].bits[i];
      rightward[w].bits[i] = keep ? funnel(before, here, 31) : 0u;
      leftward[w].bits[i] = keep ? funnel(leftward[w].bits[i], after, 1) : 0u;
      before = here;
    }
  }
}

void walk(int top, int end) {
  first_row = top - RULE_RANGE;
  int start = first_row - RULE_RANGE, y = start;
  do {
    bool afresh = ((y - start) & 31) == 0;
    move_diagonals(!afresh);
    int along = 0;
    do {
      add_cells(rightward, -32, 1, y, along, true);
      add_cells(leftward, 0, -1, y, min(along, RULE_RANGE) + 1, along != RULE_RANGE);
      along += afresh ? 1 : RULE_RANGE + 1;
    } while (along <= RULE_RANGE + int(!afresh));
    for (int w = 0; w < WORDS; w++)
      counts[w] = add(counts[w], add(rightward[w + 1], leftward[w], 0u, DIAGONAL_BITS), 0u, BITS);
    Cells cells[WORDS];
    load_column(max(y, top), cells);
    if (y >= top) store_next(cells, y);
  } while (++y < end);
}
