// Draws one picture: the fullscreen quad, then the sprites.
import { boundsOf, clamp, modulo } from "../base/geometry.js";
import { Ages } from "./ages.js";
import { ATLAS_SIZE, Atlas, GLYPH } from "./atlas.js";
import { FORMATS, Texture } from "./gpu.js";
import { Sprites } from "./sprites.js";
import { Tiles } from "./tiles.js";

/** @import { Cursor } from "../net/connection.js" */
/** @import { Overview } from "../stream/overview.js" */
/** @import { Frame, World } from "../stream/records.js" */
/** @import { Camera } from "../view/camera.js" */
/** @import { Gpu } from "./gpu.js" */

/**
 * @typedef {object} Look
 * @property {string} theme
 * @property {boolean} grid
 * @property {number} seconds Drives the Ember theme.
 * @property {string} caption
 * @property {Cursor[]} cursors In CSS pixels.
 */

const GRID_ZOOM = 8;
/** From this many pixels a sample, uneven widths no longer show and sharp edges look better. */
const SHARP_PIXELS = 6;

export class Scene {
  #gpu;
  #ages;
  #overview;
  #caption;
  /** @type {Overview | null} */
  #overviewShown = null;
  /** @type {Atlas | undefined} */
  #atlas;
  /** @type {Sprites | undefined} */
  #sprites;

  /** @param {Gpu} gpu */
  constructor(gpu) {
    const { gl } = gpu;
    this.#gpu = gpu;
    this.tiles = new Tiles(gpu);
    this.#ages = new Ages(gpu);
    this.#overview = new Texture(gl, FORMATS.grey, gl.LINEAR);
    this.#caption = new Texture(gl, FORMATS.numbers);
  }

  /**
   * @param {{ world: World, frame: Frame, overview: Overview | null }} picture
   * @param {Camera} camera
   * @param {Look} look
   */
  draw({ world, frame, overview }, camera, look) {
    const { gl } = this.#gpu;
    const { layout, texture } = this.tiles;
    if (look.theme === "aurora") this.#ages.update(this.tiles, frame.generation);
    else this.#ages.forget();
    if (overview && overview !== this.#overviewShown) {
      this.#overview.resize(overview.width, overview.height);
      this.#overview.write(overview.shades);
      this.#overviewShown = overview;
    }

    const canvas = [gl.drawingBufferWidth, gl.drawingBufferHeight];
    const samplePixels = camera.zoom * camera.pixelRatio * 2 ** layout.level;
    const program = this.#gpu.program(look.theme, {
      PLANES: layout.planes,
      BLEND: layout.level > 0 || (samplePixels < SHARP_PIXELS && !Number.isInteger(samplePixels)),
      GRID: look.grid && camera.zoom >= GRID_ZOOM,
      CAPTION: look.caption !== "",
    });
    const density = frame.population / (world.width * world.height);
    const values = {
      ...placement(world, camera),
      ...(look.caption && this.#writeCaption(look.caption, canvas)),
      canvas,
      view: layout,
      tiles: texture,
      ages: this.#ages.texture,
      overview: this.#overview,
      overview_cells: overview
        ? [overview.width, overview.height].map((n) => n * overview.scale)
        : [1, 1],
      sample_cells: 2 ** layout.level,
      states: world.states,
      // Ash everywhere should be a dim ground, but a lone glider should shine.
      faintest: clamp(0.9 - 5 * Math.sqrt(density), 0.2, 0.85),
      seconds: look.seconds,
    };
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, canvas[0], canvas[1]);
    program.draw(values);

    if (look.cursors.length === 0) return;
    this.#sprites ??= new Sprites(this.#gpu, (this.#atlas ??= new Atlas(gl)));
    this.#sprites.draw(look.cursors, [camera.width, camera.height]);
  }

  /**
   * @param {string} text ASCII.
   * @param {number[]} canvas
   */
  #writeCaption(text, [width, height]) {
    this.#atlas ??= new Atlas(this.#gpu.gl);
    this.#caption.resize(text.length, 1);
    this.#caption.write(Uint8Array.from(text, (letter) => letter.charCodeAt(0) - GLYPH.first));
    const scale = Math.min(height / 36 / GLYPH.height, width / (text.length + 6) / GLYPH.width);
    const size = [GLYPH.width * scale, GLYPH.height * scale];
    return {
      atlas: this.#atlas.texture,
      caption: this.#caption,
      caption_corner: [(width - text.length * size[0]) / 2, height - 2.6 * size[1]],
      glyph_size: size,
      atlas_glyph: [GLYPH.width / ATLAS_SIZE, GLYPH.height / ATLAS_SIZE],
    };
  }
}

/**
 * The uniforms that say where the world is on the canvas.
 * @param {World} world
 * @param {Camera} camera
 */
function placement(world, camera) {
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
