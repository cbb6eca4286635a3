/** @import { Point, Rect } from "../base/geometry.js" */
/** @typedef {{ width: number, height: number, rule: string | null, runs: number[] }} Shape From `parse`. */

/** A pattern in the hand, with the flip and turns that `paste` will apply to it. */
export class Stamp {
  flip = false;
  turns = 0;

  /**
   * @param {string} name
   * @param {string} pattern In any format that the server reads.
   * @param {Shape} shape
   */
  constructor(name, pattern, shape) {
    this.name = name;
    this.pattern = pattern;
    this.shape = shape;
  }

  /** @param {number} quarters Clockwise. */
  turn(quarters) {
    this.turns = (this.turns + quarters + 4) % 4;
  }

  /** @param {"x" | "y"} axis The coordinate that is reversed, as the stamp now lies. */
  mirror(axis) {
    // A mirror reverses the turns made so far, and top to bottom is left to right plus a half turn.
    this.flip = !this.flip;
    this.turns = (4 - this.turns + (axis === "y" ? 2 : 0)) % 4;
  }

  /**
   * @param {Point} cell
   * @returns {Rect} The stamp's box, centred there.
   */
  boxAt(cell) {
    const { shape } = this;
    const [width, height] =
      this.turns % 2 ? [shape.height, shape.width] : [shape.width, shape.height];
    return { x: cell.x - Math.floor(width / 2), y: cell.y - Math.floor(height / 2), width, height };
  }
}
