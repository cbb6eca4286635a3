// Cells are born white and cool with age, and leave trails. paint.glsl says what a theme defines.

#define AGES

const vec3 LINE = vec3(0.45, 0.48, 0.75);

vec3 background(vec2 place) {
  return vec3(0.016, 0.02, 0.055);
}

vec4 live_colour(float age) {
  vec3 colour = mix(vec3(0.88, 1.0, 0.94), vec3(0.25, 1.0, 0.72), smoothstep(0.0, 0.03, age));
  colour = mix(colour, vec3(0.2, 0.62, 1.0), smoothstep(0.03, 0.35, age));
  return vec4(mix(colour, vec3(0.58, 0.42, 1.0), smoothstep(0.35, 1.0, age)), 1.0);
}

vec4 dying_colour(float spent) {
  return vec4(mix(vec3(1.0, 0.45, 0.7), vec3(0.45, 0.2, 0.75), spent), 1.0);
}

vec4 crowd_colour(float crowd, float age) {
  return live_colour(0.015 + age) * crowd;
}

vec4 trail_colour(float left) {
  vec3 colour = mix(vec3(0.42, 0.12, 0.85), vec3(0.1, 0.3, 0.95), smoothstep(0.1, 0.55, left));
  colour = mix(colour, vec3(0.0, 0.72, 0.78), smoothstep(0.55, 1.0, left));
  return vec4(colour, 1.0) * (0.52 * pow(left, 0.4));
}
