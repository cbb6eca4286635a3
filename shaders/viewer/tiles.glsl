// How the tiles of a view lie in a texture: in slots, side by side as on the screen. A texel is 128
// bits of one row of a tile. Cells take two texels for each plane in turn, and shades take eight.

const int TILE = 256;

struct Layout {
  ivec2 first;  // the tile in the top-left slot
  ivec2 held;   // slots across and down
  ivec2 total;  // tiles across and down the world
  ivec2 size;   // samples across and down the world
};

ivec2 slot_of(Layout view, ivec2 tile) {
  ivec2 slot = tile - view.first;
  return slot + ivec2(lessThan(slot, ivec2(0))) * view.total;
}

ivec2 tile_in(Layout view, ivec2 slot) {
  ivec2 tile = view.first + slot;
  return tile - ivec2(greaterThanEqual(tile, view.total)) * view.total;
}

bool holds(Layout view, ivec2 slot) {
  return all(lessThan(slot, view.held));
}

uint word_of(uvec4 texel, int index) {
  uvec2 pair = (index & 2) == 0 ? texel.xy : texel.zw;
  return (index & 1) == 0 ? pair.x : pair.y;
}

// The bits of a texel that are cells of the world, given its leftmost cell.
uvec4 inside_world(Layout view, ivec2 cell) {
  ivec4 count = clamp(view.size.x - cell.x - ivec4(0, 32, 64, 96), 0, cell.y < view.size.y ? 32 : 0);
  return ~((uvec4(~0u) << (count >> 1)) << (count - (count >> 1)));  // a shift by 32 is undefined
}
