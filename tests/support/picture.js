// The tiles that a viewer holds, rebuilt as docs/frames.md says and sharing no code with the
// product. It predicts only plain B/S rules, which it reads from their name.
import assert from "node:assert/strict";
import { inflateSync } from "node:zlib";

const SIDE = 256;
const PLANE_BYTES = 8192;
const NAMES = [null, "FRAME", "WORLD", "VIEW", "TILE", "ASK", "OVERVIEW", "PREDICT", "STRIPS", "CHECK"];

const wrap = (value, size) => ((value % size) + size) % size;
const words = (bytes) => new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);

/** A message as `[{ name, body }]`. */
export function splitRecords(message) {
  const records = [];
  for (let at = 0; at < message.length; ) {
    const end = at + 4 + message.readUIntLE(at + 1, 3);
    assert(end <= message.length, "a record overruns its message");
    records.push({ name: NAMES[message[at]], body: message.subarray(at + 4, end) });
    at = end;
  }
  return records;
}

export function readFrame(body) {
  const [generation, revision, population, due] = [8, 16, 24, 32].map((at) => Number(body.readBigUInt64LE(at)));
  return { sequence: body.readUInt32LE(0), viewers: body.readUInt32LE(4), generation, revision, population, due };
}

function checksum(bytes) {
  let hash = 0;
  for (const word of words(bytes)) {
    hash ^= word;
    hash = Math.imul((hash << 13) | (hash >>> 19), 0x9e3779b1);
  }
  return hash >>> 0;
}

function ungroup(data, { cells, prior }, level) {
  const differs = (at) => cells[at] !== prior[at];
  let [front, back] = [0, data.length];
  return data.map((_, at) => {
    const busy = differs(at) || (level ? cells[at] & 0xee : differs(at - 32) || differs(at + 32));
    return busy ? data[--back] : data[front++];
  });
}

/** One generation of the middle of `padded`: 258 rows of 10 words. */
function stepPadded(padded, births, survivals, out) {
  for (let y = 0; y < SIDE; y++) {
    for (let x = 0; x < 8; x++) {
      let [ones, twos, fours, eights] = [0, 0, 0, 0];
      for (let near = 0; near < 9; near++) {
        if (near === 4) continue;
        const at = (y + ((near / 3) | 0)) * 10 + x + 1;
        let bits = padded[at];
        if (near % 3 === 0) bits = (bits << 1) | (padded[at - 1] >>> 31);
        if (near % 3 === 2) bits = (bits >>> 1) | (padded[at + 1] << 31);
        eights |= fours & twos & ones & bits;
        fours ^= twos & ones & bits;
        twos ^= ones & bits;
        ones ^= bits;
      }
      const centre = padded[(y + 1) * 10 + x + 1];
      let next = 0;
      for (let n = 0; n <= 8; n++) {
        const allowed = ((births >> n) & 1 ? ~centre : 0) | ((survivals >> n) & 1 ? centre : 0);
        next |= allowed & (n & 1 ? ones : ~ones) & (n & 2 ? twos : ~twos) & (n & 4 ? fours : ~fours) & (n & 8 ? eights : ~eights);
      }
      out[y * 8 + x] = next;
    }
  }
}

export class Picture {
  /** The last FRAME, WORLD and VIEW, and `{ level, shades }` from the last OVERVIEW. */
  frame = null;
  world = null;
  range = null;
  overview = null;
  /** CHECK records that did not match. */
  mismatches = 0;
  /** By slot: `{ column, row, cells, prior, bases }`, where `bases` is the highest one allowed. */
  slots = [];

  apply({ name, body }) {
    this[name]?.(body);
  }

  /** Throws unless the frame that just ended left a whole picture. */
  endFrame() {
    assert(this.world && this.range, "a frame lacks its WORLD or VIEW");
    assert(this.slots.every((tile) => tile.cells), "a frame left a slot empty");
  }

  FRAME(body) {
    this.frame = readFrame(body);
  }

  WORLD(body) {
    const world = JSON.parse(body);
    if (["width", "height", "planes"].some((field) => world[field] !== this.world?.[field])) {
      [this.slots, this.range] = [[], null];
    }
    this.world = world;
  }

  VIEW(body) {
    const [level, column, row, columns, rows] = [0, 2, 4, 6, 8].map((at) => body.readUInt16LE(at));
    const across = (cells) => Math.ceil(cells / SIDE / 2 ** level);
    const slots = Array.from({ length: columns * rows }, (_, slot) => {
      const x = (column + (slot % columns)) % across(this.world.width);
      const y = (row + Math.floor(slot / columns)) % across(this.world.height);
      return (level === this.range?.level && this.tile(x, y)) || { column: x, row: y, bases: 0 };
    });
    [this.slots, this.range] = [slots, { level, column, row, columns, rows }];
  }

  TILE(body) {
    const tile = this.slots[body.readUInt16LE(0)];
    const [base, grouped] = [body[2] & ~4, body[2] & 4];
    assert((grouped ? 2 : base) <= tile.bases, `base ${body[2]} is not allowed here`);
    const size = this.range.level ? 4 * PLANE_BYTES : this.world.planes * PLANE_BYTES;
    let cells = new Uint8Array(body.length > 3 ? inflateSync(body.subarray(3)) : size);
    assert.equal(cells.length, size);
    if (grouped) cells = ungroup(cells, tile, this.range.level);
    if (base) {
      const [sum, other] = [words(cells), words(base === 1 ? tile.cells : tile.prior)];
      for (let at = 0; at < sum.length; at++) sum[at] ^= other[at];
    }
    Object.assign(tile, { cells, prior: tile.cells, bases: Math.min(tile.bases + 1, 2) });
  }

  OVERVIEW(body) {
    const shades = body.length > 1 ? inflateSync(body.subarray(1)) : Buffer.alloc(4 * PLANE_BYTES);
    this.overview = { level: body[0], shades };
  }

  PREDICT(body) {
    const lists = /^B([1-8]*)\/S([0-8]*)$/.exec(this.world.rule);
    assert(lists, `this client cannot predict ${this.world.rule}`);
    const [births, survivals] = [1, 2].map((list) => [...lists[list]].reduce((mask, n) => mask | (1 << n), 0));
    for (let step = 0; step < body[0]; step++) {
      const stepped = this.slots.map((tile) => {
        const cells = new Uint8Array(PLANE_BYTES);
        stepPadded(this.#padded(tile), births, survivals, words(cells));
        return this.#clipped(tile, cells);
      });
      this.slots.forEach((tile, slot) => Object.assign(tile, { cells: stepped[slot], bases: 0 }));
    }
  }

  STRIPS(body) {
    for (let at = 1; at < body.length; ) {
      const strip = body.readUInt16LE(at);
      const [tile, side] = [this.slots[strip >> 2], strip & 3];
      const extent = this.#extent(tile)[side < 2 ? 1 : 0];
      at += 2;
      for (let index = 0; index < body[0] * this.world.planes; index++) {
        const [plane, inward] = [Math.floor(index / body[0]), index % body[0]];
        const mask = body.readUInt32LE(at);
        at += 4;
        const line = Array.from({ length: 32 }, (_, byte) => ((mask >>> byte) & 1 ? body[at++] : 0));
        const position = side & 1 ? extent - 1 - inward : inward;
        for (let along = 0; along < SIDE && inward < extent; along++) {
          const bit = side < 2 ? position * SIDE + along : along * SIDE + position;
          const byte = plane * PLANE_BYTES + (bit >> 3);
          const value = (line[along >> 3] >> (along & 7)) & 1;
          tile.cells[byte] = (tile.cells[byte] & ~(1 << (bit & 7))) | (value << (bit & 7));
        }
      }
    }
  }

  CHECK(body) {
    assert.equal(body.length, 4 * this.slots.length);
    if (this.slots.some((tile, slot) => checksum(tile.cells) !== body.readUInt32LE(4 * slot))) this.mismatches++;
  }

  tile(column, row) {
    return this.slots.find((tile) => tile.column === column && tile.row === row);
  }

  /** The width and height of the part of a level-0 tile that is inside the world. */
  #extent({ column, row }) {
    return [Math.min(SIDE, this.world.width - column * SIDE), Math.min(SIDE, this.world.height - row * SIDE)];
  }

  #padded({ column, row }) {
    const padded = new Int32Array(258 * 10);
    for (let dy = -1; dy <= 1; dy++) {
      for (let dx = -1; dx <= 1; dx++) {
        const tile = this.tile(column + dx, row + dy);
        if (!tile) continue;
        const source = words(tile.cells);
        for (let y = dy < 0 ? 255 : 0; y < (dy > 0 ? 1 : SIDE); y++) {
          for (let x = dx < 0 ? 7 : 0; x < (dx > 0 ? 1 : 8); x++) {
            padded[(y + 1 + dy * SIDE) * 10 + x + 1 + dx * 8] = source[y * 8 + x];
          }
        }
      }
    }
    return padded;
  }

  #clipped(tile, cells) {
    const [width, height] = this.#extent(tile);
    cells.fill(0, height * 32);
    for (let y = 0; y < height && width < SIDE; y++) {
      cells[y * 32 + (width >> 3)] &= (1 << (width & 7)) - 1;
      cells.fill(0, y * 32 + (width >> 3) + 1, y * 32 + 32);
    }
    return cells;
  }

  /**
   * The cells of `area` (Golly's coordinates, wrapping; by default the whole world) as a world of
   * reference.js. When zoomed out, each cell has its sample's shade. Null if a tile is not held.
   */
  cells(area) {
    if (!this.range) return null;
    const { world, range } = this;
    const [left, top] = area ? [area.x + (world.width >> 1), area.y + (world.height >> 1)] : [0, 0];
    const { width, height } = area ?? world;
    const cells = new Uint8Array(width * height);
    let tile;
    for (let index = 0; index < cells.length; index++) {
      const x = wrap(left + (index % width), world.width) >> range.level;
      const y = wrap(top + Math.floor(index / width), world.height) >> range.level;
      if (tile?.column !== x >> 8 || tile.row !== y >> 8) tile = this.tile(x >> 8, y >> 8);
      if (!tile) return null;
      const sample = (y & 255) * SIDE + (x & 255);
      if (range.level) cells[index] = (tile.cells[sample >> 1] >> (4 * (sample & 1))) & 15;
      for (let plane = 0; plane < world.planes && !range.level; plane++) {
        cells[index] |= ((tile.cells[plane * PLANE_BYTES + (sample >> 3)] >> (sample & 7)) & 1) << plane;
      }
    }
    return { width, height, cells };
  }
}
