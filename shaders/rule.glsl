// The fixed half of every rule, shared by the server's kernels and the viewer's predictor.
// RULE_STATES and RULE_PLANES come before it, and the generated rule_lives() after it.

// 32 cells side by side, lowest bit leftmost. plane[p] holds bit p of each cell's state.
struct Cells {
  uint plane[RULE_PLANES];
};

// Runs `body` with p as each plane in turn. A browser's software renderer unrolls no loop, and is
// several times slower with one, even of a single turn.
#if RULE_PLANES == 1
#define RULE_EACH_PLANE(body) { const int p = 0; body }
#else
#define RULE_IF_PLANE(n, body) if (n < RULE_PLANES) { const int p = (n) % RULE_PLANES; body }
#define RULE_IF_PAIR(n, body) RULE_IF_PLANE(n, body) RULE_IF_PLANE(n + 1, body)
#define RULE_EACH_PLANE(body) RULE_IF_PAIR(0, body) RULE_IF_PAIR(2, body) RULE_IF_PAIR(4, body) RULE_IF_PAIR(6, body)
#endif

// What one row gives to the rows around it. Compilers drop the fields that a rule never reads.
struct Row {
  uint west, centre, east;  // whether each cell's west neighbour, itself, its east one is live
  uint sum0, sum1;          // those three added up
};

// Which cells are in state 1, the only state that counts as a neighbour.
uint rule_live(Cells cells) {
  uint live = cells.plane[0];
  RULE_EACH_PLANE(if (p > 0) live &= ~cells.plane[p];)
  return live;
}

Row rule_sum(uint west, uint centre, uint east) {
  return Row(west, centre, east, west ^ east ^ centre, (west & east) | ((west | east) & centre));
}

// Takes rule_live() of three words that lie side by side.
Row rule_row(uint left, uint centre, uint right) {
  return rule_sum((centre << 1) | (left >> 31), centre, (centre >> 1) | (right << 31));
}

// The next states, given which cells the neighbourhood would have live.
Cells rule_age(Cells cells, uint lives) {
#if RULE_STATES == 2
  cells.plane[0] = lives;
#else
  uint occupied = 0u, oldest = ~0u;
  RULE_EACH_PLANE(
    occupied |= cells.plane[p];
    if ((((RULE_STATES - 1) >> p) & 1) == 1) oldest &= cells.plane[p];
  )
  // Births and everything that fails to survive move up by one state; the oldest wraps to 0.
  uint carry = (lives & ~occupied) | (occupied & ~(lives & rule_live(cells)));
  RULE_EACH_PLANE(
    uint bit = cells.plane[p];
    cells.plane[p] = (bit ^ carry) & ~oldest;
    carry &= bit;
  )
#endif
  return cells;
}

#ifdef RULE_LARGER_THAN_LIFE
// RULE_RANGE, RULE_COUNT_BITS and one of RULE_SQUARE, RULE_DIAMOND and RULE_CIRCLE are defined too.
// count[b] holds bit b of the number of live cells in each neighbourhood, the centre included.
uint rule_counts_live(uint live, uint count[RULE_COUNT_BITS]);
#else
// The same row with live and dead exchanged, where `mask` is set.
Row rule_inverted(Row row, uint mask) {
  return Row(row.west ^ mask, row.centre ^ mask, row.east ^ mask, row.sum0 ^ mask, row.sum1 ^ mask);
}

// `odd` is all ones when leaving an odd generation and zero otherwise. Only B0 rules read it.
uint rule_lives(Row above, Row here, Row below, uint odd);

Cells rule_next(Cells cells, Row above, Row here, Row below, uint odd) {
  return rule_age(cells, rule_lives(above, here, below, odd));
}
#endif
