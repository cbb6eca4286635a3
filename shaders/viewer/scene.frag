// The fullscreen quad: puts the held samples in their places, with the grid and the world's edges.
//
// Software renderers run both sides of every branch, so the costly choices are #defines:
//   BARE     The window shows only held samples: no grid, no edge and no tile that is yet to come.
//   BLEND    Pixels straddle samples. Those then come ready painted by ink.frag, so that the texture
//            unit can mix four of them in one read.
//   CAPTION  There is one.

uniform Layout view;
uniform vec2 canvas;          // in pixels
uniform vec2 world;           // in cells
uniform vec2 corner, offset;  // the top-left pixel's place in the world: whole cells and the rest
uniform float pixel_cells;    // a pixel's side in cells
uniform float cell_samples;   // a cell's side in samples
uniform float wraps;          // 1 on a torus
uniform vec4 lit;             // the pixels that show the world once: left, top, right, bottom
uniform float line_pixels;
uniform float grid;           // 1 to rule lines between cells
uniform sampler2D overview, inked;
uniform vec2 overview_cells;  // what the overview covers
out vec4 result;

// Premultiplied. The overview stands in where no tile has arrived yet.
vec4 ink_at(vec2 cell, vec2 within) {
  vec2 place = cell * cell_samples, last = vec2(view.size - 1);
  vec2 nearest = clamp(floor(place), vec2(0.0), last);
  vec2 held = nearest - vec2(view.first * TILE), extent = vec2(view.held * TILE);
#if !BARE
  held += vec2(lessThan(held, vec2(0.0))) * vec2(view.total * TILE);
  if (any(greaterThanEqual(held, extent))) {
    float shade = textureLod(overview, (cell + within) / overview_cells, 0.0).r * 255.0;
    return 0.5 * crowd_colour(crowding(shade), 0.5);
  }
#endif
#if BLEND
  // A neighbour counts for as much of the pixel as it covers, and not at all across the world's edge.
  vec2 off_middle = fract(place) + within * cell_samples - 0.5;
  float pixel = min(pixel_cells * cell_samples, 1.0);
  vec2 lean = sign(off_middle) * max((abs(off_middle) - 0.5) / pixel + 0.5, 0.0);
  return textureLod(inked, (held + 0.5 + clamp(lean, -nearest, last - nearest)) / extent, 0.0);
#else
  return paint(ivec2(held));
#endif
}

// Trims `ink` to the grid and to the world, and returns how strongly a line shows under it.
float rule_lines(vec2 pixel, vec2 cell, vec2 within, inout vec4 ink) {
  float line = line_pixels * pixel_cells;
  // As in Golly, every tenth line is stronger.
  vec2 on_line = vec2(lessThan(within, vec2(line)));
  vec2 tenth = vec2(lessThan(mod(cell - floor(0.5 * world) + 0.5, 10.0), vec2(1.0)));
  vec2 strength = on_line * (0.13 + 0.13 * tenth);
  float ruled = grid * max(strength.x, strength.y);
  const float ROUNDING = 0.16;
  vec2 beyond = abs(within - 0.5 - 0.5 * line) - (0.5 - 0.5 * line - ROUNDING);
  ink *= clamp(0.5 - (length(max(beyond, 0.0)) - ROUNDING) / pixel_cells, 1.0 - grid, 1.0);

  // A torus has a seam, and repeats dimly. Dead edges have a frame, with nothing beyond it.
  bool shown = all(greaterThanEqual(pixel, lit.xy)) && all(lessThan(pixel, lit.zw));
  bool near = all(greaterThanEqual(pixel, lit.xy - line_pixels)) &&
              all(lessThan(pixel, lit.zw + line_pixels));
  if (!shown) {
    ink *= 0.22 * wraps;
    ruled = near && wraps == 0.0 ? 0.8 : 0.07 * (1.0 - wraps);
  }
  return wraps == 1.0 && any(lessThan(cell + within, vec2(line))) ? 0.45 : ruled;
}

void main() {
  vec2 pixel = vec2(gl_FragCoord.x, canvas.y - gl_FragCoord.y);
  vec2 local = offset + pixel * pixel_cells;
  vec2 cell = corner + floor(local), within = fract(local);
  vec3 ground = background((pixel - 0.5 * canvas) / max(canvas.x, canvas.y) * 1.6);
#if BARE
  vec4 ink = ink_at(cell, within);
  vec3 under = ground;
#else
  cell -= wraps * world * floor((cell + 0.5) / world);
  vec4 ink = ink_at(cell, within);
  vec3 under = mix(ground, LINE, rule_lines(pixel, cell, within, ink));
#endif
  vec3 colour = under * (1.0 - ink.a) + ink.rgb;
#if CAPTION
  bool light = ground.b > 0.5;
  colour = with_caption(colour, pixel, light ? vec3(1.0) : vec3(0.03, 0.04, 0.06),
                        light ? vec3(0.08) : vec3(0.94));
#endif
  result = vec4(colour, 1.0);
}
