// Draws one picture: the fullscreen quad, then the sprites.
import { clamp } from "../base/geometry.js";
import { Layout, TILE } from "../stream/layout.js";
import { Ages } from "./ages.js";
import { ATLAS_SIZE, Atlas, GLYPH } from "./atlas.js";
import { FORMATS, Texture } from "./gpu.js";
import { mustBlend, placement, showsOnlyHeldSamples } from "./placement.js";
import { Sprites } from "./sprites.js";
import { Tiles } from "./tiles.js";

/** @import { Cursor } from "../net/connection.js" */
/** @import { Overview } from "../stream/overview.js" */
/** @import { Frame, World } from "../stream/records.js" */
/** @import { Camera } from "../view/camera.js" */
/** @import { Gpu } from "./gpu.js" */

/**
 * @typedef {object} Style
 * @property {string} theme
 * @property {boolean} grid
 * @property {number} seconds Drives the Ember theme.
 * @property {string} caption
 * @property {Cursor[]} cursors In CSS pixels.
 */

/** @typedef {{ planes: number, blend: boolean, bare: boolean }} Variant As scene.frag has them. */

const GRID_ZOOM = 8;

/** Uniforms for two pixels: one in a tile that is held, and one in a tile that is not. */
const REHEARSAL_UNIFORMS = {
  view: new Layout(
    { width: 2 * TILE, height: 1, edges: "dead", planes: 1 },
    { level: 0, column: 0, row: 0, columns: 1, rows: 1 },
  ),
  canvas: [2, 1],
  corner: [0, 0],
  wraps: 0,
  world: [2 * TILE, 1],
  pixel_cells: TILE,
  cell_samples: 1,
};

export class Scene {
  /** In the last picture. */
  mayShowOverview = false;
  #gpu;
  #ages;
  #inked;
  /** What `#inked` was painted from. */
  #inkedFrom = "";
  #scrap;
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
    this.#inked = new Texture(gl, FORMATS.colour, gl.LINEAR);
    this.#scrap = new Texture(gl, FORMATS.colour);
    this.#overview = new Texture(gl, FORMATS.grey, gl.LINEAR);
    this.#caption = new Texture(gl, FORMATS.numbers);
  }

  /**
   * @param {{ world: World, frame: Frame, overview: Overview | null }} picture
   * @param {Camera} camera
   * @param {Style} look
   */
  draw({ world, frame, overview }, camera, look) {
    const { gl } = this.#gpu;
    const { layout, version } = this.tiles;
    if (look.theme === "aurora") this.#ages.update(this.tiles, frame.generation);
    else this.#ages.forget();
    if (overview && overview !== this.#overviewShown) {
      this.#overview.resize(overview.width, overview.height);
      this.#overview.write(overview.shades);
      this.#overviewShown = overview;
    }

    const canvas = [gl.drawingBufferWidth, gl.drawingBufferHeight];
    const density = frame.population / (world.width * world.height);
    const values = {
      ...this.#textures(),
      ...placement(world, camera),
      ...(look.caption && this.#writeCaption(look.caption, canvas)),
      canvas,
      view: layout,
      overview_cells: overview
        ? [overview.width, overview.height].map((n) => n * overview.scale)
        : [1, 1],
      cell_samples: 2 ** -layout.level,
      states: world.states,
      // Ash everywhere should be a dim ground, but a lone glider should shine.
      faintest: clamp(0.9 - 5 * Math.sqrt(density), 0.2, 0.85),
      grid: +(look.grid && camera.zoom >= GRID_ZOOM),
      seconds: look.seconds,
    };
    const variant = {
      planes: layout.planes,
      blend: mustBlend(camera, layout.level),
      bare: !values.grid && showsOnlyHeldSamples(values),
    };
    this.mayShowOverview = !variant.bare;
    const inkedFrom = String([version, frame.generation, look.theme, world.states, values.faintest]);
    if (!variant.blend) {
      this.#inked.resize(1, 1); // it can take 150 MB
    } else if (inkedFrom !== this.#inkedFrom) {
      this.#inked.resize(layout.held[0] * TILE, layout.held[1] * TILE);
      this.#ink(this.#inked, look, layout.planes, values);
    }
    this.#inkedFrom = variant.blend ? inkedFrom : "";
    this.#cover(look, variant, values);

    if (look.cursors.length === 0) return;
    this.#sprites ??= new Sprites(this.#gpu, (this.#atlas ??= new Atlas(gl)));
    this.#sprites.draw(look.cursors, [camera.width, camera.height]);
  }

  /**
   * Drivers finish compiling at a program's first draw. This makes that draw, a tiny one, for a
   * view that may come. A picture on the canvas has to be drawn again afterwards.
   * @param {Style} look
   * @param {Variant} variant
   */
  rehearse(look, variant) {
    const values = { ...this.#textures(), ...REHEARSAL_UNIFORMS };
    if (variant.blend) this.#ink(this.#scrap, look, variant.planes, values);
    this.#cover(look, variant, values);
    this.#gpu.gl.flush();
  }

  #textures() {
    return {
      tiles: this.tiles.texture,
      ages: this.#ages.texture,
      inked: this.#inked,
      overview: this.#overview,
      caption: this.#caption,
      atlas: this.#atlas?.texture ?? this.#overview,
    };
  }

  /**
   * @param {Texture} texture
   * @param {Style} look
   * @param {number} planes
   * @param {Record<string, unknown>} values
   */
  #ink(texture, { theme }, planes, values) {
    texture.target();
    this.#gpu.program(`${theme}-ink`, { PLANES: planes }).draw(values);
  }

  /**
   * @param {Style} look
   * @param {Variant} variant
   * @param {{ canvas: number[] }} values
   */
  #cover({ theme, caption }, { planes, blend, bare }, values) {
    const { gl } = this.#gpu;
    gl.bindFramebuffer(gl.FRAMEBUFFER, null);
    gl.viewport(0, 0, values.canvas[0], values.canvas[1]);
    const choices = { PLANES: blend ? 0 : planes, BLEND: blend, BARE: bare, CAPTION: caption !== "" };
    this.#gpu.program(theme, choices).draw(values);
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
      caption_corner: [(width - text.length * size[0]) / 2, height - 2.6 * size[1]],
      glyph_size: size,
      atlas_glyph: [GLYPH.width / ATLAS_SIZE, GLYPH.height / ATLAS_SIZE],
    };
  }
}
