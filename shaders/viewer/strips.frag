// Overwrites the edges of tiles with the server's strips.

uniform usampler2D tiles;
// A row for each slot: one texel that says which sides came, then two texels for each line, by side,
// plane and depth.
uniform usampler2D strips;
uniform Layout view;
uniform int planes, depth;
out uvec4 result;

const int TOP = 0, BOTTOM = 1, LEFT = 2, RIGHT = 3;

int row, plane;

uvec4 half_line(int side, int inward, int which) {
  return texelFetch(strips, ivec2(1 + ((side * planes + plane) * depth + inward) * 2 + which, row), 0);
}

// Sets the cell `x` places into this texel from row `y` of an upright line.
void put_cell(int side, int inward, int x, int y) {
  if (x < 0 || x >= 128) return;
  uint bit = (word_of(half_line(side, inward, y >> 7), y >> 5) >> (y & 31)) & 1u;
  uvec4 mask = uvec4(equal(ivec4(x >> 5), ivec4(0, 1, 2, 3))) << (x & 31);
  result = (result & ~mask) | (mask * bit);
}

void main() {
  ivec2 texel = ivec2(gl_FragCoord.xy);
  ivec2 slot = ivec2(texel.x / (2 * planes), texel.y >> 8);
  row = slot.y * view.held.x + slot.x;
  plane = (texel.x >> 1) - slot.x * planes;
  int which = texel.x & 1;
  ivec2 corner = tile_in(view, slot) * TILE;
  ivec2 at = ivec2(which * 128, texel.y & (TILE - 1));
  ivec2 to_last = min(view.size - corner, TILE) - 1 - at;

  bvec4 came = bvec4(texelFetch(strips, ivec2(0, row), 0));
  result = texelFetch(tiles, texel, 0);
  if (came[TOP] && at.y < depth) result = half_line(TOP, at.y, which);
  if (came[BOTTOM] && to_last.y >= 0 && to_last.y < depth) {
    result = half_line(BOTTOM, to_last.y, which);
  }
  for (int d = 0; came[LEFT] && d < depth; d++) put_cell(LEFT, d, d - at.x, at.y);
  for (int d = 0; came[RIGHT] && d < depth; d++) put_cell(RIGHT, d, to_last.x - d, at.y);
  result &= inside_world(view, corner + at);
}
