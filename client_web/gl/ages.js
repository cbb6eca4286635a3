import { clamp } from "../base/geometry.js";
import { Layout, TILE } from "../stream/layout.js";
import { FORMATS, PingPong } from "./gpu.js";

/** @import { Gpu } from "./gpu.js" */
/** @import { Tiles } from "./tiles.js" */

/** At speed, a picture ages by no more than this, or trails would be gone before they were seen. */
const MAX_ELAPSED = 4;

/** Each sample's age or trail, as far as this viewer has watched it. */
export class Ages {
  #gpu;
  #textures;
  /** @type {{ layout: Layout, version: number, generation: number } | null} */
  #seen = null;

  /** @param {Gpu} gpu */
  constructor(gpu) {
    this.#gpu = gpu;
    this.#textures = new PingPong(gpu.gl, FORMATS.pair);
  }

  get texture() {
    return this.#textures.front;
  }

  forget() {
    this.#seen = null;
  }

  /**
   * @param {Tiles} tiles
   * @param {number} generation
   */
  update({ layout, texture, version }, generation) {
    const seen = this.#seen;
    if (seen?.version === version && seen.generation === generation) return;
    const continues = seen && generation >= seen.generation && seen.layout.sharesTilesWith(layout);
    this.#textures.pass(
      this.#gpu.program("ages", { PLANES: layout.planes }),
      {
        tiles: texture,
        ages: this.texture,
        view: layout,
        before: continues ? seen.layout : new Layout(layout.world),
        elapsed: clamp(generation - (seen?.generation ?? 0), 0, MAX_ELAPSED),
      },
      layout.held[0] * TILE,
      layout.held[1] * TILE,
    );
    this.#seen = { layout, version, generation };
  }
}
