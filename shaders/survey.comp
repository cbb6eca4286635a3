// Reports, for each block of a list, how many cells pass a test and the box around them.
// TEST is 0 for cells that are not dead, 1 for those not dead in either generation, and 2 for
// those that differ between the generations.

READABLE(1, Other, uvec4, other_quads);
layout(std430, binding = 3) writeonly buffer Findings { uvec4 findings[]; };

uvec4 passing(int column, int y) {
  uvec4 cells = uvec4(0u);
  for (int p = 0; p < PLANES; p++) {
    int at = quad_index(column, y, p);
#if TEST == 0
    cells |= READ_QUAD(source_quads, at);
#elif TEST == 1
    cells |= READ_QUAD(source_quads, at) | READ_QUAD(other_quads, at);
#else
    cells |= READ_QUAD(source_quads, at) ^ READ_QUAD(other_quads, at);
#endif
  }
  return cells;
}

void main() {
  if (invocation_index() >= invocations) return;
  Column block = columns[first_column + invocation_index()];
  int column = column_address(block.word);
  uvec4 seen[2] = uvec4[2](uvec4(0u), uvec4(0u));
  ivec4 counts = ivec4(0);
  int top = block.rows, end = 0;
  for (int row = 0; row < block.rows; row++) {
    uvec4 left = passing(column, block.top + row), right = passing(column + 4, block.top + row);
    seen[0] |= left;
    seen[1] |= right;
#if TEST == 0
    counts += bitCount(left) + bitCount(right);
#endif
    bool found = (left | right) != uvec4(0u);
    top = found ? min(top, row) : top;
    end = found ? row + 1 : end;
  }
  int from = 256, to = 0;
  for (int w = 0; w < 8; w++) {
    uint word = seen[w / 4][w % 4];
    from = word != 0u ? min(from, w * 32 + findLSB(word)) : from;
    to = word != 0u ? w * 32 + findMSB(word) + 1 : to;
  }
  findings[first_column + invocation_index()] =
      uvec4(counts.x + counts.y + counts.z + counts.w, from | (to << 16), top, end);
}
