// One line of text from the glyph atlas, on a rounded plate.

uniform sampler2D atlas;
uniform usampler2D caption;  // a glyph number for each character
uniform vec2 caption_corner;
uniform vec2 glyph_size;     // in pixels
uniform vec2 atlas_glyph;    // the same, as a share of the atlas

vec3 with_caption(vec3 colour, vec2 pixel, vec3 plate, vec3 ink) {
  vec2 line = vec2(textureSize(caption, 0));
  vec2 reach = 0.5 * line * glyph_size;
  vec2 from_middle = abs(pixel - caption_corner - reach);
  float outside = length(vec2(max(from_middle.x - reach.x, 0.0), from_middle.y)) - 0.9 * glyph_size.y;
  colour = mix(colour, plate, 0.97 * clamp(0.5 - outside, 0.0, 1.0));

  vec2 at = (pixel - caption_corner) / glyph_size;
  if (all(lessThan(from_middle, reach))) {
    uint glyph = texelFetch(caption, ivec2(at), 0).r;
    vec2 place = (vec2(glyph & 31u, glyph >> 5) + fract(at)) * atlas_glyph;
    colour = mix(colour, ink, textureLod(atlas, place, 0.0).a);
  }
  return colour;
}
