// Where the world lies on the canvas, and so which variant of the scene's shader can draw it.
import { boundsOf, modulo } from "../base/geometry.js";
import { TILE } from "../stream/layout.js";

/** @import { Grid } from "../base/geometry.js" */
/** @import { Layout } from "../stream/layout.js" */
/** @import { Camera } from "../view/camera.js" */

/** From this many pixels a cell, uneven widths no longer show and sharp edges look better. */
const SHARP_PIXELS = 6;

/**
 * The uniforms that say where the world is on the canvas.
 * @param {Grid} world
 * @param {Camera} camera
 */
export function placement(world, camera) {
  const bounds = boundsOf(world);
  const torus = world.edges === "torus";
  const size = [world.width, world.height];
  const pixels = camera.zoom * camera.pixelRatio;
  const { x, y, width, height } = camera.visible;
  const start = [x - bounds.x, y - bounds.y];
  // On a torus, the bright copy is the one around the middle of the window.
  const lit = torus
    ? [(width - size[0]) / 2, (height - size[1]) / 2]
    : start.map((cells) => -cells);
  return {
    world: size,
    wraps: +torus,
    corner: start.map((cells, axis) =>
      torus ? modulo(Math.floor(cells), size[axis]) : Math.floor(cells),
    ),
    offset: start.map((cells) => cells - Math.floor(cells)),
    pixel_cells: 1 / pixels,
    line_pixels: Math.max(1, Math.floor(camera.pixelRatio)),
    lit: [lit[0], lit[1], lit[0] + size[0], lit[1] + size[1]].map((cells) => cells * pixels),
  };
}

/**
 * @param {Camera} camera
 * @param {number} level
 */
export function mustBlend({ zoom, pixelRatio }, level) {
  const pixels = zoom * pixelRatio;
  return level > 0 || (pixels < SHARP_PIXELS && !Number.isInteger(pixels));
}

/**
 * Whether the window lies within the held tiles, past the seam's line and short of the far edge. It
 * begins up to one cell after `corner`.
 * @param {ReturnType<typeof placement> & { canvas: number[], view: Layout }} uniforms
 */
export function showsOnlyHeldSamples({ world, corner, pixel_cells, line_pixels, canvas, view }) {
  const tileCells = TILE * 2 ** view.level;
  return [0, 1].every((axis) => {
    const seam = line_pixels * pixel_cells;
    const first = Math.max(view.first[axis] * tileCells, seam);
    const end = Math.min((view.first[axis] + view.held[axis]) * tileCells, world[axis]);
    return corner[axis] >= first && corner[axis] + 1 + canvas[axis] * pixel_cells <= end;
  });
}
