// Reads one sample from the packed tiles. PLANES is 0 when the tiles hold shades.

uniform usampler2D tiles;

// A cell's state, or a shade from 0 to 15. `held` counts samples from the first slot's corner.
uint sample_at(ivec2 held) {
#if PLANES == 0
  uvec4 texel = texelFetch(tiles, ivec2(held.x >> 5, held.y), 0);
  return (word_of(texel, held.x >> 3) >> ((held.x & 7) * 4)) & 15u;
#else
  int column = (held.x >> 8) * (2 * PLANES) + ((held.x >> 7) & 1);
  uint state = 0u;
  for (int p = 0; p < PLANES; p++) {
    uvec4 texel = texelFetch(tiles, ivec2(column + 2 * p, held.y), 0);
    state |= ((word_of(texel, held.x >> 5) >> (held.x & 31)) & 1u) << p;
  }
  return state;
#endif
}
