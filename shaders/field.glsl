// Where a world's cells lie in a band's buffer; server/gpu/field.h describes the layout.
// The server defines PLANES and GROUP_SIZE, and puts this file in front of every compute shader.
// A "quad" is four words side by side: 128 cells.

precision highp int;
layout(local_size_x = GROUP_SIZE) in;

uniform int world_width, world_height;
uniform int band_top;  // the first row that this buffer owns
uniform int strip_words, strip_stride, apron;

// A word of cells is at column_address() + row_offset() + plane * strip_words.
int column_address(int word) {
  int strip = word / strip_words;
  return strip * strip_stride + (word - strip * strip_words);
}

int row_offset(int y) { return (y - band_top + apron) * PLANES * strip_words; }

int quad_index(int column, int y, int plane) {
  return (column + row_offset(y) + plane * strip_words) >> 2;
}

// Of the 32 cells from x on, those left of `end`.
uint cells_before(int x, int end) {
  int count = clamp(end - x, 0, 32);
  return count == 32 ? ~0u : (1u << (count & 31)) - 1u;
}

// The 32 cells that start `shift` (0 to 31) cells into `low` and run on into `high`.
uint funnel(uint low, uint high, int shift) { return (low >> shift) | ((high << 1) << (31 - shift)); }

// Dispatches are two-dimensional only because one dimension may hold just 65,535 groups.
uniform int invocations;
int invocation_index() {
  return int(gl_GlobalInvocationID.y * gl_NumWorkGroups.x * uint(GROUP_SIZE) +
             gl_GlobalInvocationID.x);
}
