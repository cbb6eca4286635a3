// Steps the held tiles by one generation with the server's rule functions, 128 cells at a time.

uniform usampler2D tiles;
uniform Layout view;
uniform uint odd;
out uvec4 result;

// Four words side by side.
struct Block {
  Cells a, b, c, d;
};

// The texture's column and row for `at`, which counts blocks across the world and rows down it.
// Each is negative if it is not held.
ivec2 texel_of(ivec2 at) {
  ivec2 tile = at >> ivec2(1, 8), slot = slot_of(view, tile);
  ivec2 held = ivec2(lessThan(uvec2(tile), uvec2(view.total))) & ivec2(lessThan(slot, view.held));
  return (slot * ivec2(2 * RULE_PLANES, TILE) + (at & ivec2(1, TILE - 1))) | (held - 1);
}

// What is not held is dead.
Block block_at(int x, int y) {
  uint held = ~uint((x | y) >> 31);
  Block block;
  RULE_EACH_PLANE(
    uvec4 words = texelFetch(tiles, max(ivec2(x + 2 * p, y), 0), 0) & held;
    block.a.plane[p] = words.x;
    block.b.plane[p] = words.y;
    block.c.plane[p] = words.z;
    block.d.plane[p] = words.w;
  )
  return block;
}

// What a block gives to the rows around it.
struct Line {
  Row a, b, c, d;
};

Line line_of(Block block, int west, int east, int y) {
  uint a = rule_live(block.a), b = rule_live(block.b), c = rule_live(block.c), d = rule_live(block.d);
  return Line(rule_row(rule_live(block_at(west, y).d), a, b), rule_row(a, b, c), rule_row(b, c, d),
              rule_row(c, d, rule_live(block_at(east, y).a)));
}

void main() {
  ivec2 texel = ivec2(gl_FragCoord.xy);
  ivec2 slot = ivec2(texel.x / (2 * RULE_PLANES), texel.y >> 8);
  int plane = (texel.x >> 1) - slot.x * RULE_PLANES;
  ivec2 at = tile_in(view, slot) * ivec2(2, TILE) + (texel & ivec2(1, TILE - 1));
  ivec2 before = texel_of(at - 1), own = texel - ivec2(2 * plane, 0), after = texel_of(at + 1);

  Block block = block_at(own.x, own.y);
  Line above = line_of(block_at(own.x, before.y), before.x, after.x, before.y);
  Line here = line_of(block, before.x, after.x, own.y);
  Line below = line_of(block_at(own.x, after.y), before.x, after.x, after.y);
  Block next = Block(rule_next(block.a, above.a, here.a, below.a, odd),
                     rule_next(block.b, above.b, here.b, below.b, odd),
                     rule_next(block.c, above.c, here.c, below.c, odd),
                     rule_next(block.d, above.d, here.d, below.d, odd));
  uvec4 words = uvec4(0);
  RULE_EACH_PLANE(
    if (p == plane) words = uvec4(next.a.plane[p], next.b.plane[p], next.c.plane[p], next.d.plane[p]);
  )
  result = words & inside_world(view, at * ivec2(128, 1));
}
