// The atlas is premultiplied, and white wherever a sprite takes its tint.

uniform sampler2D atlas;
in vec2 atlas_place;
in vec3 tint;
out vec4 result;

void main() {
  result = texture(atlas, atlas_place) * vec4(tint, 1.0);
}
