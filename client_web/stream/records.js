// Parses the binary messages that docs/frames.md describes.

/**
 * @typedef {object} World
 * @property {number} width
 * @property {number} height
 * @property {"torus" | "dead"} edges
 * @property {string} rule
 * @property {number} states
 * @property {number} planes
 * @property {number | "max"} speed
 * @property {boolean} paused
 * @property {boolean} auto_reseed
 * @property {string} task
 * @property {number} steps_left
 * @property {number} steps_total
 * @property {string} [glsl]
 *
 * @typedef {{ level: number, column: number, row: number, columns: number, rows: number }} View
 * @typedef {Uint8Array<ArrayBuffer>} Bytes
 *
 * @typedef {{ type: "world", world: World }
 *   | { type: "view", view: View }
 *   | { type: "tile", slot: number, base: number, data: Bytes }
 *   | { type: "ask", number: number }
 *   | { type: "overview", level: number, data: Bytes }
 *   | { type: "predict", generations: number }
 *   | { type: "strips", depth: number, lines: Bytes }
 *   | { type: "check", checksums: number[] }} FrameRecord
 *
 * @typedef {object} Frame
 * @property {number} sequence
 * @property {number} viewers
 * @property {number} generation
 * @property {number} revision
 * @property {number} population
 * @property {number} due In milliseconds since 1970.
 * @property {FrameRecord[]} records
 */

const FRAME = 1;
const HEADER_BYTES = 4;
const LINE_BYTES = 32;
const text = new TextDecoder();

/** @type {(body: DataView<ArrayBuffer>, from: number) => Bytes} */
const rest = (body, from) =>
  new Uint8Array(body.buffer, body.byteOffset + from, body.byteLength - from);

/** @type {Record<number, ((body: DataView<ArrayBuffer>) => FrameRecord) | undefined>} */
const PARSERS = {
  2: (body) => ({ type: "world", world: JSON.parse(text.decode(body)) }),
  3: (body) => {
    const [level, column, row, columns, rows] = [0, 2, 4, 6, 8].map((at) =>
      body.getUint16(at, true),
    );
    return { type: "view", view: { level, column, row, columns, rows } };
  },
  4: (body) => ({
    type: "tile",
    slot: body.getUint16(0, true),
    base: body.getUint8(2),
    data: rest(body, 3),
  }),
  5: (body) => ({ type: "ask", number: body.getUint32(0, true) }),
  6: (body) => ({ type: "overview", level: body.getUint8(0), data: rest(body, 1) }),
  7: (body) => ({ type: "predict", generations: body.getUint8(0) }),
  8: (body) => ({ type: "strips", depth: body.getUint8(0), lines: rest(body, 1) }),
  9: (body) => ({
    type: "check",
    checksums: Array.from({ length: body.byteLength / 4 }, (_, i) => body.getUint32(4 * i, true)),
  }),
};

/**
 * @param {ArrayBuffer} message
 * @returns {Frame[]} Their data are views into `message`.
 * @throws {RangeError} If a record is cut short or belongs to no frame.
 */
export function parseMessage(message) {
  const whole = new DataView(message);
  /** @type {Frame[]} */
  const frames = [];
  for (let at = 0; at < message.byteLength;) {
    const header = whole.getUint32(at, true);
    const body = new DataView(message, at + HEADER_BYTES, header >>> 8);
    at += HEADER_BYTES + body.byteLength;

    if ((header & 255) === FRAME) {
      const long = (/** @type {number} */ from) => Number(body.getBigUint64(from, true));
      frames.push({
        sequence: body.getUint32(0, true),
        viewers: body.getUint32(4, true),
        generation: long(8),
        revision: long(16),
        population: long(24),
        due: long(32) / 1000,
        records: [],
      });
      continue;
    }
    const record = PARSERS[header & 255]?.(body);
    if (!record) continue;
    if (frames.length === 0) throw new RangeError("a record came before its frame");
    frames[frames.length - 1].records.push(record);
  }
  return frames;
}

/**
 * Unpacks a STRIPS record into the table that shaders/viewer/strips.frag describes.
 * @param {Bytes} lines
 * @param {number} depth
 * @param {number} planes
 * @param {number} slots
 */
export function expandStrips(lines, depth, planes, slots) {
  const sideBytes = planes * depth * LINE_BYTES;
  const rowBytes = 16 + 4 * sideBytes;
  const table = new Uint8Array(slots * rowBytes);
  const input = new DataView(lines.buffer, lines.byteOffset, lines.length);
  for (let at = 0; at < lines.length;) {
    const name = input.getUint16(at, true);
    at += 2;
    const row = (name >> 2) * rowBytes;
    const side = name & 3;
    table[row + 4 * side] = 1;
    for (let line = 0; line < sideBytes; line += LINE_BYTES) {
      let present = input.getInt32(at, true);
      at += 4;
      for (; present !== 0; present &= present - 1) {
        const byte = 31 - Math.clz32(present & -present);
        table[row + 16 + side * sideBytes + line + byte] = input.getUint8(at++);
      }
    }
  }
  return new Uint32Array(table.buffer);
}

/** @param {Uint32Array} tile */
export function checksum(tile) {
  let hash = 0;
  for (let i = 0; i < tile.length; i++) {
    hash ^= tile[i];
    hash = Math.imul((hash << 13) | (hash >>> 19), 0x9e3779b1);
  }
  return hash >>> 0;
}
