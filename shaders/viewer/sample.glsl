// Reads one sample from the packed tiles. PLANES is 0 when the tiles hold shades.

uniform usampler2D tiles;

uint bit_at(int column, ivec2 held) {
  return (word_of(texelFetch(tiles, ivec2(column, held.y), 0), held.x >> 5) >> (held.x & 31)) & 1u;
}

// A cell's state, or a shade from 0 to 15. `held` counts samples from the first slot's corner.
uint sample_at(ivec2 held) {
#if PLANES == 0
  uvec4 texel = texelFetch(tiles, ivec2(held.x >> 5, held.y), 0);
  return (word_of(texel, held.x >> 3) >> ((held.x & 7) * 4)) & 15u;
#else
  int column = (held.x >> 8) * (2 * PLANES) + ((held.x >> 7) & 1);
  uint state = bit_at(column, held);
#if PLANES > 1  // software renderers pay for a loop even if it never turns
  for (int p = 1; p < PLANES; p++) state |= bit_at(column + 2 * p, held) << p;
#endif
  return state;
#endif
}
