// Turns frames into changes to the tiles. Its sink keeps the tiles that are shown, and predicts.
import { Layout, TILE } from "./layout.js";
import { Overview } from "./overview.js";
import { expandStrips } from "./records.js";

/** @import { Bytes, Frame, World } from "./records.js" */

/**
 * @typedef {object} Sink
 * @property {(world: World) => void} world
 * @property {(layout: Layout) => void} arrange Keeps the tiles that the last layout shares.
 * @property {(slot: number, tile: Uint32Array) => void} put The tile is only lent.
 * @property {(overview: Overview) => void} overview
 * @property {(from: number, generations: number) => void} predict
 * @property {(table: Uint32Array, depth: number) => void} strips
 * @property {(checksums: number[]) => void} check
 * @property {(number: number) => void} ask
 */

const ZLIB_HEADER_BYTES = 2;
const LAST_BLOCK = Uint8Array.of(3, 0);
const ZLIB_ENDING_BYTES = LAST_BLOCK.length + 4;
const OVERVIEW_BYTES = (TILE * TILE) / 2;
const GROUPED = 4;
const ROW_WORDS = TILE / 32;

/** @param {Bytes[]} parts */
function concatenate(parts) {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/**
 * Inflates all of a frame's data as one stream, which costs a third of what one for each tile does.
 * That is the only asynchronous part, so nothing can be drawn while a frame is half applied.
 * @param {Frame} frame
 * @returns {Promise<Bytes[]>} In chunks of any size.
 */
export async function inflateFrame(frame) {
  const blocks = frame.records
    .filter((record) => "data" in record)
    .filter(({ data }) => data.length)
    .map(({ data }) => data.subarray(ZLIB_HEADER_BYTES, -ZLIB_ENDING_BYTES));
  if (blocks.length === 0) return [];

  const { readable, writable } = new DecompressionStream("deflate-raw");
  const writer = writable.getWriter();
  // The reader reports any failure.
  writer.write(concatenate([...blocks, LAST_BLOCK])).catch(() => {});
  writer.close().catch(() => {});
  const reader = readable.getReader();
  const chunks = [];
  for (let read; !(read = await reader.read()).done;) chunks.push(read.value);
  return chunks;
}

/**
 * Removes bytes from the front of `chunks`, and copies them only if they span several.
 * @param {Bytes[]} chunks
 * @param {number} size
 */
function take(chunks, size) {
  const parts = [];
  for (let left = size; left > 0; left -= parts[parts.length - 1].length) {
    const chunk = chunks.shift();
    if (!chunk) throw new RangeError("a tile has the wrong size");
    parts.push(chunk.subarray(0, left));
    if (chunk.length > left) chunks.unshift(chunk.subarray(left));
  }
  return parts.length === 1 ? parts[0] : concatenate(parts);
}

/**
 * Puts grouped bytes back in order: quiet ones came from the front, and busy ones from the back.
 * @param {Bytes} data
 * @param {Int32Array} held
 * @param {Int32Array} prior
 * @param {number} level
 * @param {Int32Array} tile Takes the result.
 */
function ungroup(data, held, prior, level, tile) {
  const words = held.length;
  for (let i = 0, front = 0, back = data.length - 1; i < words; i++) {
    let signs = held[i] ^ prior[i];
    if (level > 0) signs |= held[i] & 0xeeeeeeee;
    else {
      if (i >= ROW_WORDS) signs |= held[i - ROW_WORDS] ^ prior[i - ROW_WORDS];
      if (i + ROW_WORDS < words) signs |= held[i + ROW_WORDS] ^ prior[i + ROW_WORDS];
    }
    let word = 0;
    for (let shift = 0; shift < 32; shift += 8) {
      // All ones for a busy byte. A branch here would be mispredicted half the time.
      const busy = (0 - ((signs >>> shift) & 255)) >> 31;
      word |= data[(back & busy) | (front & ~busy)] << shift;
      back += busy;
      front += 1 + busy;
    }
    tile[i] = word;
  }
}

/** Serves one connection. */
export class Decoder {
  #sink;
  /** @type {Layout | undefined} */
  #layout;
  /**
   * The bases that a TILE record may name, by tile: as it is, and as it was.
   * @type {Map<number, (Int32Array | undefined)[]>}
   */
  #bases = new Map();
  /** @type {Int32Array | undefined} The last base to be dropped, which the next tile reuses. */
  #spare;

  /** @param {Sink} sink */
  constructor(sink) {
    this.#sink = sink;
  }

  /**
   * @param {Frame} frame
   * @param {Bytes[]} inflated From inflateFrame(). It is used up.
   */
  apply(frame, inflated) {
    const sink = this.#sink;
    /** @type {(record: { data: Bytes }, size: number) => Bytes} */
    const dataOf = ({ data }, size) => (data.length ? take(inflated, size) : data);
    for (const record of frame.records) {
      if (record.type === "world") this.#setWorld(record.world);
      const layout = this.#layout;
      if (!layout) throw new RangeError("the first frame has no world");
      switch (record.type) {
        case "view":
          this.#arrange(new Layout(layout.world, record.view));
          break;
        case "tile": {
          const tile = this.#rebuild(layout, record, dataOf(record, 4 * layout.rowWords * TILE));
          sink.put(record.slot, new Uint32Array(tile.buffer));
          break;
        }
        case "overview":
          sink.overview(new Overview(layout.world, record.level, dataOf(record, OVERVIEW_BYTES)));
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
   * @param {{ slot: number, base: number }} record
   * @param {Bytes} data
   */
  #rebuild(layout, { slot, base }, data) {
    const words = layout.rowWords * TILE;
    const bases = this.#bases.get(layout.tileIn(slot));
    if (!bases || slot >= layout.slots) throw new RangeError("a tile has no slot");
    const [held, prior] = bases;
    const tile = this.#spare?.length === words ? this.#spare : new Int32Array(words);
    if (data.length === 0) tile.fill(0);
    else if (base & GROUPED && held && prior) ungroup(data, held, prior, layout.level, tile);
    else new Uint8Array(tile.buffer).set(data);
    const reference = bases[(base & ~GROUPED) - 1];
    if (reference) for (let i = 0; i < words; i++) tile[i] ^= reference[i];
    [bases[0], bases[1], this.#spare] = [tile, held, prior];
    return tile;
  }
}
