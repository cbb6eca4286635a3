// Carries the tiles that two views share into their new slots.

uniform usampler2D tiles;
uniform Layout view, before;
uniform int stride;  // texels across a slot
out uvec4 result;

void main() {
  ivec2 texel = ivec2(gl_FragCoord.xy), slot_size = ivec2(stride, TILE);
  ivec2 slot = texel / slot_size;
  ivec2 old = slot_of(before, tile_in(view, slot));
  result = holds(before, old) ? texelFetch(tiles, texel + (old - slot) * slot_size, 0) : uvec4(0);
}
