// For kernels that cover a rectangle of quads, each invocation taking a few rows of one quad.

layout(std430, binding = 0) buffer World { uvec4 world_quads[]; };  // source_quads, for writers

uniform int area_quad, area_quads;  // the first quad of each row, and how many
uniform int area_top, area_end;     // the rows, which lie in this band
uniform int area_rows;              // for each invocation

struct Share {
  int quad, column;  // counted from area_quad; its column_address()
  int top, end;
};

Share take_share() {
  int index = invocation_index(), group = index / area_quads, quad = index - group * area_quads;
  int top = area_top + group * area_rows;
  int end = index < invocations ? min(top + area_rows, area_end) : top;
  return Share(quad, column_address((area_quad + quad) * 4), top, end);
}

uvec4 occupied_cells(Share share, int y) {
  uvec4 cells = uvec4(0u);
  for (int p = 0; p < PLANES; p++) cells |= READ_QUAD(source_quads, quad_index(share.column, y, p));
  return cells;
}
