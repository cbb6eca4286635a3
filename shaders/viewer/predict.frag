// Steps the held tiles by one generation with the server's rule functions, 128 cells at a time.

uniform usampler2D tiles;
uniform Layout view;
uniform uint odd;
out uvec4 result;

struct Block {
  uvec4 plane[RULE_PLANES];
};

// `at` counts blocks across the world and rows down it. What is not held is dead.
Block block_at(ivec2 at) {
  ivec2 tile = at >> ivec2(1, 8);
  ivec2 slot = slot_of(view, tile);
  bool held = all(lessThan(uvec2(tile), uvec2(view.total))) && holds(view, slot);
  ivec2 texel = ivec2(slot.x * 2 * RULE_PLANES + (at.x & 1), slot.y * TILE + (at.y & (TILE - 1)));
  Block block;
  for (int p = 0; p < RULE_PLANES; p++) {
    block.plane[p] = held ? texelFetch(tiles, texel + ivec2(2 * p, 0), 0) : uvec4(0);
  }
  return block;
}

Cells cells_in(Block block, int word) {
  Cells cells;
  for (int p = 0; p < RULE_PLANES; p++) cells.plane[p] = word_of(block.plane[p], word);
  return cells;
}

// Which cells are live in a block's four words, and in the words to the left and right of each.
struct Line {
  uvec4 left, centre, right;
};

Line line_at(ivec2 at, Block block) {
  uvec4 live = uvec4(rule_live(cells_in(block, 0)), rule_live(cells_in(block, 1)),
                     rule_live(cells_in(block, 2)), rule_live(cells_in(block, 3)));
  uint west = rule_live(cells_in(block_at(at - ivec2(1, 0)), 3));
  uint east = rule_live(cells_in(block_at(at + ivec2(1, 0)), 0));
  return Line(uvec4(west, live.xyz), live, uvec4(live.yzw, east));
}

Row row_in(Line line, int word) {
  return rule_row(word_of(line.left, word), word_of(line.centre, word), word_of(line.right, word));
}

uint next_word(Block block, Line above, Line here, Line below, int word, int plane) {
  Cells next = rule_next(cells_in(block, word), row_in(above, word), row_in(here, word),
                         row_in(below, word), odd);
  uint bits = next.plane[0];
  for (int p = 1; p < RULE_PLANES; p++) bits = p == plane ? next.plane[p] : bits;
  return bits;
}

void main() {
  ivec2 texel = ivec2(gl_FragCoord.xy);
  ivec2 slot = ivec2(texel.x / (2 * RULE_PLANES), texel.y >> 8);
  int plane = (texel.x >> 1) - slot.x * RULE_PLANES;
  ivec2 at = tile_in(view, slot) * ivec2(2, TILE) + (texel & ivec2(1, TILE - 1));

  const ivec2 DOWN = ivec2(0, 1);
  Block block = block_at(at);
  Line above = line_at(at - DOWN, block_at(at - DOWN));
  Line here = line_at(at, block);
  Line below = line_at(at + DOWN, block_at(at + DOWN));
  result = inside_world(view, at * ivec2(128, 1)) &
           uvec4(next_word(block, above, here, below, 0, plane),
                 next_word(block, above, here, below, 1, plane),
                 next_word(block, above, here, below, 2, plane),
                 next_word(block, above, here, below, 3, plane));
}
