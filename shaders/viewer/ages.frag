// Remembers each sample between frames. Green is its value. Red is how long it has had that value or,
// where it is empty, what is left of its trail.

uniform sampler2D ages;
uniform Layout view, before;
uniform float elapsed;  // generations, as far as they should show
out vec2 result;

const float UNKNOWN_AGE = 0.3, AGE_STEP = 3.0 / 255.0, TRAIL_KEPT = 0.965;

void main() {
  ivec2 slot = ivec2(gl_FragCoord.xy) >> 8, within = ivec2(gl_FragCoord.xy) & (TILE - 1);
  float value = float(sample_at(ivec2(gl_FragCoord.xy)));
  ivec2 old = slot_of(before, tile_in(view, slot));

  float age = value > 0.0 ? UNKNOWN_AGE : 0.0;
  if (holds(before, old)) {
    vec2 was = texelFetch(ages, old * TILE + within, 0).rg;
    bool same = abs(was.g * 255.0 - value) < 0.5;
    // Rounding to eight bits would leave a faint trail for ever, without the subtraction.
    float trail = was.r * pow(TRAIL_KEPT, elapsed) - elapsed * 0.6 / 255.0;
    if (value > 0.0) age = same ? was.r + elapsed * AGE_STEP : 0.0;
    else age = same ? trail : min(elapsed, 1.0);
  }
  result = vec2(age, value / 255.0);
}
