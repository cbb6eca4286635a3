// Fills an area with a soup (common/soup.h). STYLE and MIRROR are its enums' values.
//
// Journals store soups rather than their cells, so what this computes is part of the stored format.
// It uses integers only, which every device computes alike.

#define CLOUDS 1
#define PATCH 2

uniform int seed_low, seed_high, density;  // density is out of 65,536
uniform int area_left, area_right;

uint scramble(uint x) {
  x = (x ^ (x >> 16)) * 0x85ebca6bu;
  x = (x ^ (x >> 13)) * 0xc2b2ae35u;
  return x ^ (x >> 16);
}

// Two keys that depend on the whole seed, so that no two seeds give shifted copies of one soup.
uvec2 keys;

uint random_bits(int x, int y, int draw) {
  uint place = scramble(uint(x) * 0x9e3779b1u + uint(y) * 0x7feb352du + keys.x);
  return scramble((place ^ keys.y) + uint(y) + uint(draw) * 0x632be5abu);
}

#if STYLE == CLOUDS
// What one corner of a simplex adds at offset `d`. Lengths are in 1/1024ths.
int corner(ivec2 lattice, ivec2 d, int octave) {
  uint bits = random_bits(lattice.x, lattice.y, 16 + octave);
  ivec2 gradient = ivec2(bits & 255u, (bits >> 8) & 255u) - 128;
  int falloff = max(0, (1 << 19) - d.x * d.x - d.y * d.y) >> 10;
  falloff = (falloff * falloff) >> 8;
  return (((falloff * falloff) >> 10) * (gradient.x * d.x + gradient.y * d.y)) >> 14;
}

// Simplex noise of about -1024 to 1024, whose features are 1024 >> `octave` cells across.
int simplex(ivec2 cell, int octave) {
  const int skew = 375, unskew = 216;
  ivec2 p = cell << octave;
  int sum = p.x + p.y;
  ivec2 skewed = p + ((sum >> 10) * skew + (((sum & 1023) * skew) >> 10));
  ivec2 lattice = skewed >> 10, within = skewed & 1023;
  ivec2 d = within - (((within.x + within.y) * unskew) >> 10);
  ivec2 middle = within.x > within.y ? ivec2(1, 0) : ivec2(0, 1);
  return corner(lattice, d, octave) + corner(lattice + middle, d - middle * 1024 + unskew, octave) +
         corner(lattice + 1, d - 1024 + 2 * unskew, octave);
}

int density_at(ivec2 cell) {
  int cover = clamp(simplex(cell, 1) + (simplex(cell, 3) >> 1) + 64, 0, 512);
  return (density * cover) >> 9;
}
#endif

// The cells from Golly's (32 * word, y) on. Each draw halves or complements-and-halves the chance,
// following the density's bits from the lowest, so 50% takes one draw for 32 cells.
uint random_word(int word, int y) {
  uint cells = 0u;
#if STYLE == CLOUDS
  ivec4 densities;
  for (int part = 0; part < 4; part++) densities[part] = density_at(ivec2(word * 32 + part * 8, y));
  densities = min(densities, 65535);
  for (int bit = 8; bit < 16; bit++) {
    uvec4 parts = uvec4((densities >> bit) & 1) * uvec4(0xffu, 0xff00u, 0xff0000u, 0xff000000u);
    uint raise = parts.x | parts.y | parts.z | parts.w, bits = random_bits(word, y, bit);
    cells = (cells & bits) | (raise & (cells | bits));
  }
#else
  for (int bit = findLSB(density | 0x8000); bit < 16; bit++) {
    uint bits = random_bits(word, y, bit);
    cells = ((density >> bit) & 1) == 1 ? cells | bits : cells & bits;
  }
  if (density == 65536) cells = ~0u;
#endif
  return cells;
}

// 128 cells from Golly's (x, y) on.
uvec4 random_quad(int x, int y) {
  uint words[5];
  for (int w = 0; w < 5; w++) words[w] = random_word((x >> 5) + w, y);
  uvec4 cells;
  for (int w = 0; w < 4; w++) cells[w] = funnel(words[w], words[w + 1], x & 31);
  return cells;
}

uvec4 quad_between(int x, int left, int right) {
  uvec4 cells;
  for (int w = 0; w < 4; w++)
    cells[w] = cells_before(x + w * 32, right) & ~cells_before(x + w * 32, left);
  return cells;
}

// 128 cells from (x, y) of the grid.
uvec4 soup_quad(int x, int y) {
  ivec2 size = ivec2(world_width, world_height), middle = size >> 1;
  if ((MIRROR & 2) != 0 && y < middle.y) y = size.y - 1 - y;
  uvec4 cells = random_quad(x - middle.x, y - middle.y);
#if (MIRROR & 1) != 0
  uvec4 mirrored = bitfieldReverse(random_quad(size.x - 128 - x - middle.x, y - middle.y)).wzyx;
  uvec4 left_half = quad_between(x, 0, middle.x);
  cells = (cells & ~left_half) | (mirrored & left_half);
#endif
#if STYLE == PATCH
  // A square a quarter as wide as the world's shorter side, but at least 16 cells.
  ivec2 margin = (size - max(min(size.x, size.y) >> 2, 16)) >> 1;
  cells &= quad_between(x, margin.x, size.x - margin.x);
  if (y < margin.y || y >= size.y - margin.y) cells = uvec4(0u);
#endif
  return cells;
}

void main() {
  keys.x = scramble(uint(seed_low) ^ scramble(uint(seed_high) + 0x9e3779b9u));
  keys.y = scramble(uint(seed_high) ^ scramble(keys.x + 0x7f4a7c15u));
  Share share = take_share();
  int x = (area_quad + share.quad) * 128;
  uvec4 inside = quad_between(x, area_left, area_right);
  for (int y = share.top; y < share.end; y++) {
    uvec4 cells = soup_quad(x, y) & inside;
    for (int p = 0; p < PLANES; p++) {
      int index = quad_index(share.column, y, p);
      world_quads[index] = (world_quads[index] & ~inside) | (p == 0 ? cells : uvec4(0u));
    }
  }
}
