// Moves cells between the world and staging memory. MODE is 0 to read, 1 to write the cells that
// are not dead, and 2 to kill the world's cells under those.

layout(std430, binding = 1) buffer Staging { uvec4 staged[]; };

// In quads. Rows are cut into pairs of quads, `pair_stride` apart, so that tiles can be laid out.
uniform int staging_start, staging_top, pair_stride, row_stride, plane_stride;

void main() {
  Share share = take_share();
  int column = staging_start + (share.quad >> 1) * pair_stride + (share.quad & 1);
  for (int y = share.top; y < share.end; y++) {
    int at = column + (y - staging_top) * row_stride;
#if MODE == 0
    for (int p = 0; p < PLANES; p++)
      staged[at + p * plane_stride] = READ_QUAD(source_quads, quad_index(share.column, y, p));
#else
    uvec4 cells[PLANES], occupied = uvec4(0u);
    for (int p = 0; p < PLANES; p++) {
      cells[p] = staged[at + p * plane_stride];
      occupied |= cells[p];
    }
    for (int p = 0; p < PLANES; p++) {
      int index = quad_index(share.column, y, p);
      world_quads[index] = (world_quads[index] & ~occupied) | (MODE == 1 ? cells[p] : uvec4(0u));
    }
#endif
  }
}
