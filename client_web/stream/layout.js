// Which tiles to ask for, and where the ones that came are kept.
import { boundsOf, confine, modulo } from "../base/geometry.js";

/** @import { Grid, Point, Rect } from "../base/geometry.js" */
/** @import { View } from "./records.js" */

export const TILE = 256;
const MAX_LEVEL = 14;
const MAX_TILES = 600;
/** Samples beyond the window, so that a pan has begun to load before it shows. */
const MARGIN = 64;

/** The slots of one VIEW. Its pairs are the fields of `Layout` in shaders/viewer/tiles.glsl. */
export class Layout {
  /**
   * @param {Grid & { planes: number }} world
   * @param {View} view
   */
  constructor(world, view = { level: 0, column: 0, row: 0, columns: 0, rows: 0 }) {
    this.world = world;
    this.level = view.level;
    this.first = [view.column, view.row];
    this.held = [view.columns, view.rows];
    this.size = [world.width, world.height].map((cells) => Math.ceil(cells / 2 ** view.level));
    this.total = this.size.map((samples) => Math.ceil(samples / TILE));
    this.slots = view.columns * view.rows;
    /** 0 for shades. */
    this.planes = view.level === 0 ? world.planes : 0;
    /** Words in one row of a tile, all planes together. */
    this.rowWords = 8 * (this.planes || 4);
  }

  /** @param {Layout} other Whether its tiles mean the same as ours. */
  sharesTilesWith({ level, world }) {
    const { width, height, planes } = this.world;
    const sameWorld = world.width === width && world.height === height && world.planes === planes;
    return sameWorld && level === this.level;
  }

  /** @param {number} slot */
  tileIn(slot) {
    const column = (this.first[0] + (slot % this.held[0])) % this.total[0];
    const row = (this.first[1] + Math.floor(slot / this.held[0])) % this.total[1];
    return row * this.total[0] + column;
  }

  /**
   * @param {Uint32Array[]} tiles By slot.
   * @param {Point} cell Inside the world.
   * @returns {number | undefined} Its state, if these tiles tell.
   */
  stateAt(tiles, cell) {
    const bounds = boundsOf(this.world);
    const [x, y] = [cell.x - bounds.x, cell.y - bounds.y];
    const [i, j] = [x, y].map((at, axis) =>
      modulo(Math.floor(at / TILE) - this.first[axis], this.total[axis]),
    );
    if (this.level > 0 || i >= this.held[0] || j >= this.held[1]) return undefined;
    let state = 0;
    for (let plane = 0; plane < this.planes; plane++) {
      const word = tiles[j * this.held[0] + i][(plane * TILE + (y % TILE)) * 8 + ((x % TILE) >> 5)];
      state |= ((word >>> (x & 31)) & 1) << plane;
    }
    return state;
  }
}

/**
 * The whole tiles around what a camera shows, so that small moves ask for nothing new.
 * @param {Grid} world
 * @param {Rect} visible In cells.
 * @param {number} zoom
 * @param {number} maxSide The most tiles that a texture holds in a line.
 * @returns {Rect & { level: number }}
 */
export function planView(world, visible, zoom, maxSide) {
  const bounds = boundsOf(world);
  // Cells cost less than shades while they can be predicted, so they last to half a pixel each.
  let level = zoom >= 0.5 ? 0 : Math.min(Math.ceil(-Math.log2(zoom)), MAX_LEVEL);
  for (; ; level++) {
    const margin = MARGIN * 2 ** level;
    const wanted = confine(world, {
      x: Math.floor(visible.x) - margin,
      y: Math.floor(visible.y) - margin,
      width: Math.ceil(visible.width) + 2 * margin,
      height: Math.ceil(visible.height) + 2 * margin,
    });
    if (!wanted) return { ...bounds, width: 1, height: 1, level };
    const across = cover(wanted.x - bounds.x, wanted.width, world.width, TILE * 2 ** level);
    const down = cover(wanted.y - bounds.y, wanted.height, world.height, TILE * 2 ** level);
    const fits =
      across.tiles * down.tiles <= MAX_TILES && Math.max(across.tiles, down.tiles) <= maxSide;
    if (fits || level === MAX_LEVEL) {
      const [x, y] = [bounds.x + across.start, bounds.y + down.start];
      return { x, y, width: across.length, height: down.length, level };
    }
  }
}

/**
 * Widens a span to tile boundaries, along an axis of `size` cells that it may wrap around.
 * @param {number} from
 * @param {number} length
 * @param {number} size
 * @param {number} tile
 */
function cover(from, length, size, tile) {
  const start = from - (from % tile);
  const before = Math.min(Math.ceil((from + length) / tile) * tile, size) - start;
  const after = Math.ceil(Math.max(from + length - size, 0) / tile) * tile;
  if (before + after >= size) return { start: 0, length: size, tiles: Math.ceil(size / tile) };
  return { start, length: before + after, tiles: Math.ceil(before / tile) + after / tile };
}
