// Reads one sample from the packed tiles. PLANES is 0 when the tiles hold shades.

uniform usampler2D tiles;

// A cell's state, or a shade from 0 to 15.
uint sample_at(ivec2 slot, ivec2 within) {
  int row = slot.y * TILE + within.y;
#if PLANES == 0
  uvec4 texel = texelFetch(tiles, ivec2(slot.x * 8 + (within.x >> 5), row), 0);
  return (word_of(texel, within.x >> 3) >> ((within.x & 7) * 4)) & 15u;
#else
  uint state = 0u;
  for (int p = 0; p < PLANES; p++) {
    uvec4 texel = texelFetch(tiles, ivec2((slot.x * PLANES + p) * 2 + (within.x >> 7), row), 0);
    state |= ((word_of(texel, within.x >> 5) >> (within.x & 31)) & 1u) << p;
  }
  return state;
#endif
}
