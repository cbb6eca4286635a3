// The tiles of the current view, packed in a texture as shaders/viewer/tiles.glsl describes.
import { Layout, TILE } from "../stream/layout.js";
import { FORMATS, PingPong, Texture } from "./gpu.js";

/** @import { Point } from "../base/geometry.js" */
/** @import { Gpu, Program } from "./gpu.js" */

const TEXEL_WORDS = 4;

export class Tiles {
  layout = new Layout({ width: 1, height: 1, edges: "dead", planes: 1 });
  /** Rises whenever the tiles change. */
  version = 0;
  #gpu;
  #textures;
  #strips;
  #rule = "";
  /** @type {Program | undefined} */
  #predictor;

  /** @param {Gpu} gpu */
  constructor(gpu) {
    const { gl } = gpu;
    this.#gpu = gpu;
    this.#textures = new PingPong(gl, FORMATS.bits);
    this.#strips = new Texture(gl, FORMATS.bits);
    this.maxSide = gl.getParameter(gl.MAX_TEXTURE_SIZE) / TILE;
  }

  get texture() {
    return this.#textures.front;
  }

  /** @param {Layout} layout */
  arrange(layout) {
    const before = layout.sharesTilesWith(this.layout) ? this.layout : new Layout(layout.world);
    const stride = layout.rowWords / TEXEL_WORDS;
    const [width, height] = [layout.held[0] * stride, layout.held[1] * TILE];
    this.layout = layout;
    this.version++;
    if (before.slots === 0) {
      // Nothing to carry over, and the frame fills every slot.
      this.texture.resize(width, height);
      return;
    }
    const values = { tiles: this.texture, view: layout, before, stride };
    this.#textures.pass(this.#gpu.program("move"), values, width, height);
  }

  /**
   * @param {number} slot
   * @param {Uint32Array} tile
   */
  put(slot, tile) {
    for (const { x, y, words, start } of this.#partsOf(this.layout, slot)) {
      const part = tile.subarray(start, start + words * TILE);
      this.texture.write(part, x / TEXEL_WORDS, y, words / TEXEL_WORDS, TILE);
    }
    this.version++;
  }

  /** @param {string} glsl The server's rule functions. */
  setRule(glsl) {
    if (glsl === this.#rule) return;
    this.#rule = glsl;
    this.#predictor?.delete();
    this.#predictor = undefined;
  }

  #compiledRule() {
    return (this.#predictor ??= this.#gpu.compile("predict", this.#rule));
  }

  /** Drivers finish compiling at a program's first draw. This makes one that changes no tile. */
  rehearse() {
    if (this.#predictor || !this.#rule) return;
    const values = { tiles: this.texture, strips: this.texture };
    this.#strips.resize(1, 1);
    this.#strips.target();
    for (const program of [this.#compiledRule(), this.#gpu.program("strips")]) program.draw(values);
    this.#gpu.gl.flush();
  }

  /**
   * @param {number} from The generation that the tiles hold.
   * @param {number} generations
   */
  predict(from, generations) {
    for (let generation = from; generation < from + generations; generation++) {
      const values = {
        tiles: this.texture,
        view: this.layout,
        odd: generation % 2 ? 0xffffffff : 0,
      };
      this.#textures.pass(this.#compiledRule(), values);
    }
    this.version++;
  }

  /**
   * @param {Uint32Array} table From expandStrips().
   * @param {number} depth
   */
  overwriteEdges(table, depth) {
    const { planes, slots } = this.layout;
    this.#strips.resize(table.length / slots / TEXEL_WORDS, slots);
    this.#strips.write(table);
    const values = { tiles: this.texture, strips: this.#strips, view: this.layout, planes, depth };
    this.#textures.pass(this.#gpu.program("strips"), values);
    this.version++;
  }

  finished() {
    return this.#gpu.finished();
  }

  /** The tiles as they are now, by slot, without stalling. Null if the context is lost meanwhile. */
  async read() {
    const { gl } = this.#gpu;
    const { layout, texture } = this;
    const words = new Uint32Array(texture.width * texture.height * TEXEL_WORDS);
    const buffer = gl.createBuffer();
    texture.target();
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, buffer);
    gl.bufferData(gl.PIXEL_PACK_BUFFER, words.byteLength, gl.STREAM_READ);
    gl.readPixels(0, 0, texture.width, texture.height, gl.RGBA_INTEGER, gl.UNSIGNED_INT, 0);
    gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
    await this.finished();
    if (gl.isContextLost()) return null;
    gl.bindBuffer(gl.COPY_READ_BUFFER, buffer);
    gl.getBufferSubData(gl.COPY_READ_BUFFER, 0, words);
    gl.deleteBuffer(buffer);
    return this.#split(layout, words);
  }

  /** @returns {(cell: Point) => number | undefined} The state of each cell that is held now. */
  snapshot() {
    const { gl } = this.#gpu;
    const { layout, texture } = this;
    const words = new Uint32Array(texture.width * texture.height * TEXEL_WORDS);
    texture.target();
    gl.readPixels(0, 0, texture.width, texture.height, gl.RGBA_INTEGER, gl.UNSIGNED_INT, words);
    const tiles = this.#split(layout, words);
    return (cell) => layout.stateAt(tiles, cell);
  }

  /**
   * Where each plane of a tile lies in the texture and starts in the tile, in words.
   * @param {Layout} layout
   * @param {number} slot
   */
  #partsOf({ held, planes, rowWords }, slot) {
    const words = rowWords / (planes || 1);
    return Array.from({ length: planes || 1 }, (_, plane) => ({
      x: (slot % held[0]) * rowWords + plane * words,
      y: Math.floor(slot / held[0]) * TILE,
      words,
      start: plane * words * TILE,
    }));
  }

  /**
   * @param {Layout} layout
   * @param {Uint32Array} texture
   */
  #split(layout, texture) {
    const pitch = layout.held[0] * layout.rowWords;
    return Array.from({ length: layout.slots }, (_, slot) => {
      const tile = new Uint32Array(layout.rowWords * TILE);
      for (const { x, y, words, start } of this.#partsOf(layout, slot)) {
        for (let row = 0, to = start; row < TILE; row++) {
          const from = (y + row) * pitch + x;
          for (let word = 0; word < words; word++) tile[to++] = texture[from + word];
        }
      }
      return tile;
    });
  }
}
