// Reduces cells to the 4-bit shades of zoomed-out tiles, which lie side by side in staging memory.
//
// Up to level 4 an invocation sees whole words of samples, and STAGE is the level. Coarser samples
// can span buffers, so stage 5 adds their cells up in `counts`, and stage 6 turns that into shades.

layout(std430, binding = 1) writeonly buffer Staging { uint staged[]; };
#if STAGE > 4
layout(std430, binding = 2) buffer Counts { uint counts[]; };
#endif

uniform int staging_start, tile_top, level;

// Rounds up, so that one live cell shows. At level 14 the sum only just fits.
uint shade(uint count, int of_level) {
  return (15u * count + ((1u << (2 * of_level)) - 1u)) >> (2 * of_level);
}

#if STAGE <= 4
#define SIDE (1 << STAGE)
#define FIELD (2 * SIDE)  // bits that hold one sample's count

// How many cells live in each run of SIDE, in that run's own bits.
uvec4 count_runs(uvec4 cells) {
  cells -= (cells >> 1) & 0x55555555u;
  if (STAGE > 1) cells = (cells & 0x33333333u) + ((cells >> 2) & 0x33333333u);
  if (STAGE > 2) cells = (cells + (cells >> 4)) & 0x0f0f0f0fu;
  if (STAGE > 3) cells = (cells + (cells >> 8)) & 0x00ff00ffu;
  return cells;
}

void main() {
  Share share = take_share();
  const uint even_runs = 0xffffffffu / ((1u << SIDE) + 1u);
  for (int top = share.top; top < share.end; top += SIDE) {
    uvec4 even = uvec4(0u), odd = uvec4(0u);
    for (int y = top; y < min(top + SIDE, share.end); y++) {
      uvec4 runs = count_runs(occupied_cells(share, y));
      even += runs & even_runs;
      odd += (runs >> SIDE) & even_runs;
    }
    uint words[16 / SIDE];
    for (int w = 0; w < 16 / SIDE; w++) {
      uint shades[8];  // an array, so that the loop is unrolled
      words[w] = 0u;
      for (int s = 0; s < 8; s++) {
        int x = (w * 8 + s) * SIDE;
        uint fields = (s & 1) == 0 ? even[x / 32] : odd[x / 32];
        shades[s] = shade((fields >> (x % 32 / FIELD * FIELD)) & (~0u >> (32 - FIELD)), STAGE);
        words[w] |= shades[s] << (4 * s);
      }
      int across = share.quad * (16 / SIDE) + w;
      staged[staging_start + (across >> 5) * 8192 + ((top - tile_top) >> STAGE) * 32 +
             (across & 31)] = words[w];
    }
  }
}

#elif STAGE == 5
void main() {
  Share share = take_share();
  ivec4 sums = ivec4(0);
  for (int y = share.top; y < share.end; y++) sums += bitCount(occupied_cells(share, y));
  int row = ((share.top - tile_top) >> level) * 256;
  for (int w = 0; w < 4; w++)
    if (sums[w] != 0) atomicAdd(counts[row + ((share.quad * 128 + w * 32) >> level)], uint(sums[w]));
}

#else
void main() {
  int index = invocation_index();
  if (index >= invocations) return;
  uint word = 0u;
  for (int s = 0; s < 8; s++) word |= shade(counts[index * 8 + s], level) << (4 * s);
  staged[staging_start + index] = word;
}
#endif
