// Other people's cursors and name tags, in one draw call.
import { ARROW, ATLAS_SIZE, SPRITE_SCALE } from "./atlas.js";

/** @import { Rect } from "../base/geometry.js" */
/** @import { Cursor } from "../net/connection.js" */
/** @import { Atlas } from "./atlas.js" */
/** @import { Gpu } from "./gpu.js" */

const VERTEX_FLOATS = 7;
const TINTS = [
  [1, 0.55, 0.6],
  [1, 0.76, 0.3],
  [0.45, 0.78, 1],
  [0.8, 0.65, 1],
  [1, 0.6, 0.88],
  [0.4, 0.9, 0.88],
  [1, 0.64, 0.42],
  [0.93, 0.9, 0.45],
];

/**
 * One triangle strip. Each quad repeats its first and last vertex, so the triangles that join it to
 * its neighbours have no area.
 * @param {{ x: number, y: number, source: Rect, tint: number[] }[]} sprites
 */
function spriteStrip(sprites) {
  const corners = [
    [0, 0],
    [0, 0],
    [1, 0],
    [0, 1],
    [1, 1],
    [1, 1],
  ];
  return new Float32Array(
    sprites.flatMap(({ x, y, source, tint }) =>
      corners.flatMap(([right, down]) => [
        x + (right * source.width) / SPRITE_SCALE,
        y + (down * source.height) / SPRITE_SCALE,
        (source.x + right * source.width) / ATLAS_SIZE,
        (source.y + down * source.height) / ATLAS_SIZE,
        ...tint,
      ]),
    ),
  );
}

export class Sprites {
  #gpu;
  #atlas;
  #buffer;
  #vertices;

  /**
   * @param {Gpu} gpu
   * @param {Atlas} atlas
   */
  constructor(gpu, atlas) {
    const { gl } = gpu;
    this.#gpu = gpu;
    this.#atlas = atlas;
    gl.bindVertexArray((this.#vertices = gl.createVertexArray()));
    gl.bindBuffer(gl.ARRAY_BUFFER, (this.#buffer = gl.createBuffer()));
    [4, 3].forEach((floats, location) => {
      gl.enableVertexAttribArray(location);
      gl.vertexAttribPointer(location, floats, gl.FLOAT, false, 4 * VERTEX_FLOATS, 16 * location);
    });
    gl.bindVertexArray(null);
  }

  /**
   * @param {Cursor[]} cursors In CSS pixels.
   * @param {number[]} window Its width and height.
   */
  draw(cursors, window) {
    const { gl } = this.#gpu;
    const tags = this.#atlas.tags(cursors.map(({ name }) => name));
    const strip = spriteStrip(
      cursors.flatMap((cursor) => {
        const [x, y] = [Math.round(cursor.x), Math.round(cursor.y)];
        const tint = TINTS[cursor.viewer % TINTS.length];
        return [
          { x: x - 2, y: y - 2, source: ARROW, tint },
          { x: x + 14, y: y + 16, source: /** @type {Rect} */ (tags.get(cursor.name)), tint },
        ];
      }),
    );
    gl.bindVertexArray(this.#vertices);
    gl.bindBuffer(gl.ARRAY_BUFFER, this.#buffer);
    gl.bufferData(gl.ARRAY_BUFFER, strip, gl.STREAM_DRAW);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
    this.#gpu
      .program("sprites")
      .draw({ atlas: this.#atlas.texture, window }, strip.length / VERTEX_FLOATS);
    gl.disable(gl.BLEND);
    gl.bindVertexArray(null);
  }
}
