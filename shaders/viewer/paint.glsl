// Gives a held sample its colour.
//
// A theme defines LINE, background(), and premultiplied colours for a live cell, a dying one and a
// crowd of them seen from afar. If it defines AGES, it also has trail_colour() and gets real ages.

uniform float states;
uniform float faintest;  // how bright the lowest shade is
uniform sampler2D ages;

// Shades are linear in density, and settled ash reaches only 1 or 2 of 15.
float crowding(float shade) {
  return min(shade, 1.0) * (1.0 - (1.0 - faintest) * exp2(0.62 * (1.0 - max(shade, 1.0))));
}

// `held` counts samples from the first slot's corner. Premultiplied.
vec4 paint(ivec2 held) {
  uint value = sample_at(held);
#ifdef AGES
  float age = texelFetch(ages, held, 0).r;
  if (value == 0u) return trail_colour(age) * (PLANES == 0 ? 0.5 : 1.0);
#else
  const float age = 0.0;
#endif
#if PLANES == 0
  return crowd_colour(crowding(float(value)), age);
#else
#if PLANES > 1
  if (value > 1u) return dying_colour(float(value - 2u) / max(states - 3.0, 1.0));
#endif
  return live_colour(age) * float(value);
#endif
}
