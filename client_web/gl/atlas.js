// One texture with everything that is drawn over the cells: glyphs, the arrow and name tags.
import { FORMATS, Texture } from "./gpu.js";

/** @import { Rect } from "../base/geometry.js" */

export const ATLAS_SIZE = 1024;
/** Atlas pixels for each CSS pixel of a sprite. */
export const SPRITE_SCALE = 2;
/** Printable ASCII, in rows of 32 from the top-left. */
export const GLYPH = { width: 32, height: 56, first: 32, count: 95 };
export const ARROW = { x: 0, y: 192, width: 44, height: 48 };
const TAG = { y: 256, width: 400, height: 44, pitch: 48, padding: 16 };

export class Atlas {
  #gl;
  #pen;
  /** @type {Map<string, Rect>} */
  #tags = new Map();

  /** @param {WebGL2RenderingContext} gl */
  constructor(gl) {
    this.#gl = gl;
    this.texture = new Texture(gl, FORMATS.colour, gl.LINEAR);
    this.texture.resize(ATLAS_SIZE, ATLAS_SIZE);
    const canvas = Object.assign(document.createElement("canvas"), {
      width: ATLAS_SIZE,
      height: ATLAS_SIZE,
    });
    const pen = (this.#pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d")));
    Object.assign(pen, { textAlign: "center", textBaseline: "middle", fillStyle: "#fff" });

    pen.font = '48px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace';
    for (let i = 0; i < GLYPH.count; i++) {
      const [x, y] = [((i & 31) + 0.5) * GLYPH.width, ((i >> 5) + 0.54) * GLYPH.height];
      pen.fillText(String.fromCharCode(GLYPH.first + i), x, y, GLYPH.width - 2);
    }
    const arrow = new Path2D(`M4 ${ARROW.y + 4}l32 15-14 5-6 15z`);
    Object.assign(pen, { lineWidth: 6, lineJoin: "round" });
    pen.stroke(arrow);
    pen.fill(arrow);
    this.#upload();
  }

  /**
   * @param {string[]} names At most 32.
   * @returns {Map<string, Rect>} Where each one's tag is.
   */
  tags(names) {
    if (names.every((name) => this.#tags.has(name))) return this.#tags;
    const pen = this.#pen;
    pen.clearRect(0, TAG.y, ATLAS_SIZE, ATLAS_SIZE);
    pen.font = `600 24px ${getComputedStyle(document.body).fontFamily}`;
    this.#tags.clear();
    names.forEach((name, index) => {
      const textWidth = Math.min(pen.measureText(name).width, TAG.width - 2 * TAG.padding);
      const tag = {
        x: (index & 1) * (ATLAS_SIZE / 2) + 2,
        y: TAG.y + (index >> 1) * TAG.pitch + 2,
        width: 2 * Math.ceil(textWidth / 2 + TAG.padding),
        height: TAG.height,
      };
      const shape = new Path2D();
      shape.roundRect(tag.x, tag.y, tag.width, tag.height, [6, 22, 22, 22]);
      pen.save();
      pen.clip(shape);
      pen.fill(shape);
      pen.fillStyle = "#111";
      pen.fillText(name, tag.x + tag.width / 2, tag.y + tag.height / 2 + 1, textWidth);
      pen.restore();
      this.#tags.set(name, tag);
    });
    this.#upload();
    return this.#tags;
  }

  #upload() {
    const gl = this.#gl;
    gl.bindTexture(gl.TEXTURE_2D, this.texture.handle);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);
    gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, gl.RGBA, gl.UNSIGNED_BYTE, this.#pen.canvas);
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, false);
  }
}
