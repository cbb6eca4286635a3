// Orange clouds drift over dark blue behind pale cells. paint.glsl says what a theme defines.

uniform float seconds;

const vec3 LINE = vec3(0.75, 0.62, 0.6);

// What one corner of a simplex adds: a random slope that fades with distance.
float corner_noise(vec2 corner, vec2 offset) {
  uvec2 mixed = uvec2(ivec2(corner)) * uvec2(0x9E3779B1u, 0x85EBCA77u);
  uint hash = mixed.x ^ mixed.y;
  hash = (hash ^ (hash >> 15)) * 0xC2B2AE3Du;
  vec2 slope = vec2(hash >> 24, (hash >> 16) & 255u) / 127.5 - 1.0;
  float weight = max(0.5 - dot(offset, offset), 0.0);
  weight *= weight;
  return weight * weight * dot(slope, offset);
}

// Simplex noise, from about -1 to 1.
float simplex(vec2 point) {
  const float SKEW = 0.36602540, UNSKEW = 0.21132487;
  vec2 corner = floor(point + (point.x + point.y) * SKEW);
  vec2 offset = point - corner + (corner.x + corner.y) * UNSKEW;
  vec2 middle = offset.x > offset.y ? vec2(1.0, 0.0) : vec2(0.0, 1.0);
  return 80.0 * (corner_noise(corner, offset) +
                 corner_noise(corner + middle, offset - middle + UNSKEW) +
                 corner_noise(corner + 1.0, offset - 1.0 + 2.0 * UNSKEW));
}

vec3 background(vec2 place) {
  float broad = simplex(place * 1.1 + seconds * vec2(0.022, 0.008));
  float middle = simplex(place * 2.9 + broad * 0.5 + seconds * vec2(-0.015, 0.03));
  float fine = simplex(place * 7.5 + middle * 0.55 + seconds * vec2(0.05, 0.04));
  float cloud = 0.55 * broad + 0.3 * middle + 0.15 * fine;
  vec3 colour = mix(vec3(0.012, 0.025, 0.1), vec3(0.06, 0.07, 0.22), smoothstep(-0.7, 0.0, cloud));
  colour = mix(colour, vec3(0.38, 0.11, 0.08), smoothstep(-0.15, 0.45, cloud));
  return mix(colour, vec3(0.86, 0.38, 0.06), smoothstep(0.1, 1.0, cloud));
}

vec4 live_colour(float age) {
  return vec4(1.0, 0.95, 0.8, 1.0);
}

vec4 dying_colour(float spent) {
  return vec4(mix(vec3(1.0, 0.7, 0.2), vec3(0.95, 0.25, 0.2), spent), 1.0) * (0.95 - 0.5 * spent);
}

vec4 crowd_colour(float crowd, float age) {
  return live_colour(age) * crowd * (0.55 + 0.45 * crowd);
}
