// Where a world's cells lie in a band's buffer; server/gpu/field.h describes the layout.
// The server defines PLANES, GROUP_SIZE and SOFTWARE, and puts this in front of every compute shader.
// A "quad" is four words side by side: 128 cells.

#if SOFTWARE
// llvmpipe reads a storage buffer in a loop over its lanes, and a texture in straight code. So it is
// also given textures over the world's buffers, numbered as their bindings are.
#extension GL_EXT_texture_buffer : require
#define READABLE(at, Block, type, name) layout(binding = at) uniform highp usamplerBuffer name
#define READ_QUAD(name, index) texelFetch(name, index)
#define READ_WORD(name, index) texelFetch(name, index).x
#else
#define READABLE(at, Block, type, name) layout(std430, binding = at) readonly buffer Block { type name[]; }
#define READ_QUAD(name, index) name[index]
#define READ_WORD(name, index) name[index]
#endif

precision highp int;
layout(local_size_x = GROUP_SIZE) in;

READABLE(0, SourceQuads, uvec4, source_quads);  // the current generation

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
