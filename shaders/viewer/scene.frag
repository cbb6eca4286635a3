// The fullscreen quad: reads packed cells or shades and paints them in a theme.
//
// A theme defines LINE, background(), and premultiplied colours for a live cell, a dying one and a
// crowd of them seen from afar. If it defines AGES, it also has trail_colour() and gets real ages.
// Software renderers run both sides of every branch, so the costly choices are #defines:
// BLEND where pixels straddle samples, GRID when close, and CAPTION.

uniform Layout view;
uniform vec2 canvas;          // in pixels
uniform vec2 world;           // in cells
uniform vec2 corner, offset;  // the top-left pixel's place in the world: whole cells and the rest
uniform float pixel_cells;    // a pixel's side in cells
uniform float sample_cells;   // a sample's side in cells
uniform float wraps;          // 1 on a torus
uniform vec4 lit;             // the pixels that show the world once: left, top, right, bottom
uniform float line_pixels;
uniform float states;
uniform float faintest;       // how bright the lowest shade is
uniform sampler2D overview, ages;
uniform vec2 overview_cells;  // what the overview covers
out vec4 result;

// Shades are linear in density, and settled ash reaches only 1 or 2 of 15.
float crowding(float shade) {
  return min(shade, 1.0) * (1.0 - (1.0 - faintest) * exp2(0.62 * (1.0 - max(shade, 1.0))));
}

// Premultiplied. `missing` is 1 where no tile has arrived yet.
vec4 paint(vec2 place, out float missing) {
  ivec2 at = clamp(ivec2(place), ivec2(0), view.size - 1);
  ivec2 slot = slot_of(view, at >> 8), within = at & (TILE - 1);
  missing = float(!holds(view, slot));
  if (!holds(view, slot)) return vec4(0.0);

  uint value = sample_at(slot, within);
#ifdef AGES
  float age = texelFetch(ages, slot * TILE + within, 0).r;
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

void main() {
  vec2 pixel = vec2(gl_FragCoord.x, canvas.y - gl_FragCoord.y);
  vec2 local = offset + pixel * pixel_cells;
  vec2 cell = corner + floor(local), within = fract(local);
  cell -= wraps * world * floor((cell + 0.5) / world);

#if BLEND
  vec2 place = (cell + within) / sample_cells - 0.5;
  vec2 first = floor(place);
  vec2 share = clamp((place - first - 0.5) / min(pixel_cells / sample_cells, 1.0) + 0.5, 0.0, 1.0);
  vec4 weights = mix(1.0 - share.xxxx, share.xxxx, vec4(0, 1, 0, 1)) *
                 mix(1.0 - share.yyyy, share.yyyy, vec4(0, 0, 1, 1));
  vec4 gaps;
  vec4 ink = mat4(paint(first, gaps.x), paint(first + vec2(1.0, 0.0), gaps.y),
                  paint(first + vec2(0.0, 1.0), gaps.z), paint(first + 1.0, gaps.w)) * weights;
  float missing = dot(gaps, weights);
#else
  float missing;
  vec4 ink = paint(cell / sample_cells, missing);
#endif
  float shade = textureLod(overview, (cell + within) / overview_cells, 0.0).r * 255.0;
  ink += crowd_colour(crowding(shade), 0.5) * (0.5 * missing);

  vec3 ground = background((pixel - 0.5 * canvas) / max(canvas.x, canvas.y) * 1.6);
  float line = line_pixels * pixel_cells;
  float ruled = 0.0;
#if GRID
  // As in Golly, every tenth line is stronger.
  vec2 on_line = vec2(lessThan(within, vec2(line)));
  vec2 tenth = vec2(lessThan(mod(cell - floor(0.5 * world) + 0.5, 10.0), vec2(1.0)));
  vec2 strength = on_line * (0.13 + 0.13 * tenth);
  ruled = max(strength.x, strength.y);
  const float ROUNDING = 0.16;
  vec2 beyond = abs(within - 0.5 - 0.5 * line) - (0.5 - 0.5 * line - ROUNDING);
  ink *= clamp(0.5 - (length(max(beyond, 0.0)) - ROUNDING) / pixel_cells, 0.0, 1.0);
#endif

  // A torus has a seam, and repeats dimly. Dead edges have a frame, with nothing beyond it.
  bool shown = all(greaterThanEqual(pixel, lit.xy)) && all(lessThan(pixel, lit.zw));
  bool near = all(greaterThanEqual(pixel, lit.xy - line_pixels)) &&
              all(lessThan(pixel, lit.zw + line_pixels));
  if (!shown) {
    ink *= 0.22 * wraps;
    ruled = near && wraps == 0.0 ? 0.8 : 0.07 * (1.0 - wraps);
  }
  if (wraps == 1.0 && any(lessThan(cell + within, vec2(line)))) ruled = 0.45;

  vec3 colour = mix(ground, LINE, ruled) * (1.0 - ink.a) + ink.rgb;
#if CAPTION
  bool light = ground.b > 0.5;
  colour = with_caption(colour, pixel, light ? vec3(1.0) : vec3(0.03, 0.04, 0.06),
                        light ? vec3(0.08) : vec3(0.94));
#endif
  result = vec4(colour, 1.0);
}
