// Sprites in CSS pixels from the top-left, cut from the atlas and tinted.

layout(location = 0) in vec4 corner;  // the place on screen, then in the atlas
layout(location = 1) in vec3 colour;
uniform vec2 window;
out vec2 atlas_place;
out vec3 tint;

void main() {
  atlas_place = corner.zw;
  tint = colour;
  gl_Position = vec4((corner.xy / window * 2.0 - 1.0) * vec2(1.0, -1.0), 0.0, 1.0);
}
