// Green cells on black. paint.glsl says what a theme defines.

const vec3 LINE = vec3(0.45, 0.5, 0.62);

vec3 background(vec2 place) {
  return vec3(0.0);
}

vec4 live_colour(float age) {
  return vec4(0.16, 1.0, 0.31, 1.0);
}

vec4 dying_colour(float spent) {
  return vec4(mix(vec3(0.05, 0.55, 0.85), vec3(0.24, 0.1, 0.5), spent), 1.0);
}

vec4 crowd_colour(float crowd, float age) {
  return vec4(mix(vec3(0.03, 0.78, 0.3), vec3(0.3, 1.0, 0.36), crowd), 1.0) * crowd;
}
