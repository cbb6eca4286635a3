import { boundsOf, nearest } from "../base/geometry.js";
import { TILE } from "./layout.js";

/** @import { Grid, Point, Rect } from "../base/geometry.js" */

/** The whole world in at most 128 x 128 shades. */
export class Overview {
  /**
   * @param {Grid} world
   * @param {number} level
   * @param {Uint8Array} tile Empty if it is all zeros.
   */
  constructor(world, level, tile) {
    this.bounds = boundsOf(world);
    /** A sample's side in cells. */
    this.scale = 2 ** level;
    this.width = Math.ceil(world.width / this.scale);
    this.height = Math.ceil(world.height / this.scale);
    this.shades = new Uint8Array(this.width * this.height);
    for (let y = 0; y < this.height && tile.length > 0; y++) {
      for (let x = 0; x < this.width; x++) {
        this.shades[y * this.width + x] = (tile[(y * TILE + x) >> 1] >> (4 * (x & 1))) & 15;
      }
    }
  }

  /** @returns {Rect} Around everything that lives, or the whole world if nothing does. */
  liveBounds() {
    let [left, top, right, bottom] = [Infinity, Infinity, 0, 0];
    for (let y = 0; y < this.height; y++) {
      const row = this.shades.subarray(y * this.width, (y + 1) * this.width);
      const first = row.findIndex(Boolean);
      if (first < 0) continue;
      [left, top] = [Math.min(left, first), Math.min(top, y)];
      [right, bottom] = [Math.max(right, row.findLastIndex(Boolean) + 1), y + 1];
    }
    const { bounds, scale } = this;
    if (right === 0) return bounds;
    return {
      x: bounds.x + left * scale,
      y: bounds.y + top * scale,
      width: Math.min(right * scale, bounds.width) - left * scale,
      height: Math.min(bottom * scale, bounds.height) - top * scale,
    };
  }

  /**
   * Where the most is going on, preferring places near the camera.
   * @param {Overview | null} earlier
   * @param {Grid} world
   * @param {Point} camera
   * @param {number} reach About half the window, in cells.
   * @returns {Point | null} Null in an empty world.
   */
  busiestPlace(earlier, world, camera, reach) {
    const before = earlier?.shades.length === this.shades.length ? earlier.shades : this.shades;
    const block = Math.max(1, Math.round(reach / this.scale));
    /** @type {Map<number, Point & { weight: number }>} */
    const blocks = new Map();
    this.shades.forEach((shade, index) => {
      // Change counts most. Density tells turmoil from ash, and anything beats nothing.
      const weight = 4 * Math.abs(shade - before[index]) + Math.max(shade - 1, 0) + shade / 100;
      if (weight === 0) return;
      const [x, y] = [index % this.width, Math.floor(index / this.width)];
      const key = Math.floor(y / block) * this.width + Math.floor(x / block);
      const sum = blocks.get(key) ?? { x: 0, y: 0, weight: 0 };
      blocks.set(key, {
        x: sum.x + x * weight,
        y: sum.y + y * weight,
        weight: sum.weight + weight,
      });
    });

    let [best, bestScore] = [/** @type {Point | null} */ (null), 0];
    for (const sum of blocks.values()) {
      const x = this.bounds.x + (sum.x / sum.weight + 0.5) * this.scale;
      const y = this.bounds.y + (sum.y / sum.weight + 0.5) * this.scale;
      const place = nearest(world, { x, y }, camera);
      const score = sum.weight / (4 + Math.hypot(place.x - camera.x, place.y - camera.y) / reach);
      if (score > bestScore) [best, bestScore] = [place, score];
    }
    return best;
  }
}
