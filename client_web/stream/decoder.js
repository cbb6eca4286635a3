// Turns frames into changes to the tiles. Its sink keeps the tiles that are shown, and predicts.
import { Layout, TILE } from "./layout.js";
import { Overview } from "./overview.js";
import { expandStrips } from "./records.js";

/** @import { Bytes, Frame, World } from "./records.js" */

/**
 * @typedef {object} Sink
 * @property {(world: World) => void} world
 * @property {(layout: Layout) => void} arrange Keeps the tiles that the last layout shares.
 * @property {(slot: number, tile: Uint32Array) => void} put
 * @property {(overview: Overview) => void} overview
 * @property {(from: number, generations: number) => void} predict
 * @property {(table: Uint32Array, depth: number) => void} strips
 * @property {(checksums: number[]) => void} check
 * @property {(number: number) => void} ask
 */

const GROUPED = 4;
const ROW_WORDS = TILE / 32;

/** @param {Bytes} data */
async function inflate(data) {
  const { readable, writable } = new DecompressionStream("deflate");
  const writer = writable.getWriter();
  // The reader reports any failure.
  writer.write(data).catch(() => {});
  writer.close().catch(() => {});
  const reader = readable.getReader();
  const chunks = [];
  for (let read; !(read = await reader.read()).done;) chunks.push(read.value);
  if (chunks.length === 1) return chunks[0];
  const whole = new Uint8Array(chunks.reduce((sum, chunk) => sum + chunk.length, 0));
  chunks.reduce((at, chunk) => (whole.set(chunk, at), at + chunk.length), 0);
  return whole;
}

/**
 * Inflates a frame's data in place. That is the only asynchronous part, so nothing can be drawn
 * while a frame is half applied.
 * @param {Frame} frame
 */
export async function inflateFrame(frame) {
  const packed = frame.records
    .filter((record) => "data" in record)
    .filter(({ data }) => data.length);
  await Promise.all(packed.map(async (record) => (record.data = await inflate(record.data))));
}

/**
 * Puts grouped bytes back in order: quiet ones came from the front, and busy ones from the back.
 * @param {Bytes} data
 * @param {Uint32Array} held
 * @param {Uint32Array} prior
 * @param {number} level
 */
function ungroup(data, held, prior, level) {
  const words = held.length;
  const tile = new Uint32Array(words);
  const input = new DataView(data.buffer, data.byteOffset, data.length);
  for (let i = 0, front = 0, back = data.length; i < words; i++) {
    let busy = held[i] ^ prior[i];
    if (level > 0) busy |= held[i] & 0xeeeeeeee;
    else {
      if (i >= ROW_WORDS) busy |= held[i - ROW_WORDS] ^ prior[i - ROW_WORDS];
      if (i + ROW_WORDS < words) busy |= held[i + ROW_WORDS] ^ prior[i + ROW_WORDS];
    }
    let word = 0;
    if (busy === 0) word = input.getInt32((front += 4) - 4, true);
    else {
      for (let shift = 0; shift < 32; shift += 8) {
        word |= data[(busy >>> shift) & 255 ? --back : front++] << shift;
      }
    }
    tile[i] = word;
  }
  return tile;
}

/** Serves one connection. */
export class Decoder {
  #sink;
  /** @type {Layout | undefined} */
  #layout;
  /**
   * The bases that a TILE record may name, by tile: as it is, and as it was.
   * @type {Map<number, (Uint32Array | undefined)[]>}
   */
  #bases = new Map();

  /** @param {Sink} sink */
  constructor(sink) {
    this.#sink = sink;
  }

  /** @param {Frame} frame Already inflated. */
  apply(frame) {
    const sink = this.#sink;
    for (const record of frame.records) {
      if (record.type === "world") this.#setWorld(record.world);
      const layout = this.#layout;
      if (!layout) throw new RangeError("the first frame has no world");
      switch (record.type) {
        case "view":
          this.#arrange(new Layout(layout.world, record.view));
          break;
        case "tile":
          sink.put(record.slot, this.#rebuild(layout, record));
          break;
        case "overview":
          sink.overview(new Overview(layout.world, record.level, record.data));
          break;
        case "predict":
          sink.predict(frame.generation - record.generations, record.generations);
          break;
        case "strips":
          sink.strips(
            expandStrips(record.lines, record.depth, layout.planes, layout.slots),
            record.depth,
          );
          break;
        case "check":
          sink.check(record.checksums);
          break;
        case "ask":
          sink.ask(record.number);
      }
    }
  }

  /** @param {World} world */
  #setWorld(world) {
    this.#sink.world(world);
    const empty = new Layout(world);
    if (!this.#layout || !empty.sharesTilesWith(new Layout(this.#layout.world)))
      this.#arrange(empty);
  }

  /** @param {Layout} layout */
  #arrange(layout) {
    const kept = this.#layout?.sharesTilesWith(layout) ? this.#bases : new Map();
    const tiles = Array.from({ length: layout.slots }, (_, slot) => layout.tileIn(slot));
    this.#bases = new Map(tiles.map((tile) => [tile, kept.get(tile) ?? []]));
    this.#layout = layout;
    this.#sink.arrange(layout);
  }

  /**
   * @param {Layout} layout
   * @param {{ slot: number, base: number, data: Bytes }} record
   */
  #rebuild(layout, { slot, base, data }) {
    const words = layout.rowWords * TILE;
    const bases = this.#bases.get(layout.tileIn(slot));
    if (!bases || slot >= layout.slots) throw new RangeError("a tile has no slot");
    if (data.length && data.length !== 4 * words) throw new RangeError("a tile has the wrong size");
    const [held, prior] = bases;
    let tile;
    if (data.length === 0) tile = new Uint32Array(words);
    else if (base & GROUPED && held && prior) tile = ungroup(data, held, prior, layout.level);
    else tile = new Uint32Array(data.buffer, data.byteOffset, words);
    const reference = bases[(base & ~GROUPED) - 1];
    if (reference) for (let i = 0; i < words; i++) tile[i] ^= reference[i];
    [bases[0], bases[1]] = [tile, held];
    return tile;
  }
}
