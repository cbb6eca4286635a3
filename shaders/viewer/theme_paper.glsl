// Dark ink on white, for projectors. paint.glsl says what a theme defines.

const vec3 LINE = vec3(0.2, 0.25, 0.38);

vec3 background(vec2 place) {
  return vec3(0.985, 0.98, 0.965);
}

vec4 live_colour(float age) {
  return vec4(0.06, 0.09, 0.2, 1.0);
}

vec4 dying_colour(float spent) {
  return vec4(mix(vec3(0.9, 0.3, 0.22), vec3(1.0, 0.8, 0.5), spent), 1.0);
}

vec4 crowd_colour(float crowd, float age) {
  return vec4(mix(vec3(0.2, 0.38, 0.7), live_colour(age).rgb, crowd), 1.0) * crowd;
}
