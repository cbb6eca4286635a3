// A naive model of a world for system tests: slow, and plain enough to trust.
// A world is { width, height, cells }, with one state per byte of `cells`, row by row.
import assert from "node:assert/strict";

export function emptyWorld(width, height) {
  return { width, height, cells: new Uint8Array(width * height) };
}

export function population(world) {
  return world.cells.reduce((sum, state) => sum + (state ? 1 : 0), 0);
}

/** Returns a function that gives repeatable numbers in [0, 1). */
export function seededRandom(seed) {
  let state = seed >>> 0;
  return () => {
    state = (state + 0x9e3779b9) >>> 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
}

/** A cell is live with probability `density`; of the rest, some are in older states. */
export function randomWorld(width, height, random, { density = 0.5, states = 2 } = {}) {
  const world = emptyWorld(width, height);
  const ageing = () => (states > 2 && random() < 0.2 ? 2 + Math.floor(random() * (states - 2)) : 0);
  world.cells = world.cells.map(() => (random() < density ? 1 : ageing()));
  return world;
}

/** The world `generations` later, under a plain B/S rule without B0. */
export function step(world, { rule = "B3/S23", edges = "torus", generations = 1 } = {}) {
  const lists = /^B([1-8]*)\/S([0-8]*)$/.exec(rule);
  assert(lists, `the reference cannot run ${rule}`);
  const { width, height } = world;
  let { cells } = world;
  const at = (x, y) => {
    if (edges === "dead" && (x < 0 || y < 0 || x >= width || y >= height)) return 0;
    return cells[((y + height) % height) * width + ((x + width) % width)];
  };
  const next = (state, index) => {
    const x = index % width;
    const y = Math.floor(index / width);
    let count = -state;
    for (let dy = -1; dy <= 1; dy++) for (let dx = -1; dx <= 1; dx++) count += at(x + dx, y + dy);
    return lists[1 + state].includes(String(count)) ? 1 : 0;
  };
  for (let done = 0; done < generations; done++) cells = cells.map(next);
  return { width, height, cells };
}

/** The smallest world that holds every cell that is not dead. */
export function trim({ width, height, cells }) {
  let [left, top, right, bottom] = [width, height, 0, 0];
  cells.forEach((state, index) => {
    if (!state) return;
    const [x, y] = [index % width, Math.floor(index / width)];
    [left, right] = [Math.min(left, x), Math.max(right, x + 1)];
    [top, bottom] = [Math.min(top, y), y + 1];
  });
  const trimmed = emptyWorld(Math.max(right - left, 0), Math.max(bottom - top, 0));
  for (let y = top; y < bottom; y++) {
    trimmed.cells.set(
      cells.subarray(y * width + left, y * width + right),
      (y - top) * trimmed.width,
    );
  }
  return trimmed;
}

function stateLetters(state, multiState) {
  if (!multiState) return "bo"[state];
  if (!state) return ".";
  const prefix = state > 24 ? String.fromCharCode(111 + Math.floor((state - 1) / 24)) : "";
  return prefix + String.fromCharCode(65 + ((state - 1) % 24));
}

/** RLE of the whole world, with its grid in the rule, which Golly and glidercast place alike. */
export function encodeRle({ width, height, cells }, { rule = "B3/S23", edges = "torus" } = {}) {
  const multiState = cells.some((state) => state > 1);
  const rows = Array.from({ length: height }, (_, y) =>
    Array.from(cells.subarray(y * width, (y + 1) * width), (state) =>
      stateLetters(state, multiState),
    ).join(""),
  );
  const grid = `${edges === "torus" ? "T" : "P"}${width},${height}`;
  return `x = ${width}, y = ${height}, rule = ${rule}:${grid}\n${rows.join("$\n")}!\n`;
}

/**
 * Reads RLE as glidercast or Golly writes it, to a world with `rule`, `edges` and `generation`.
 * With a position and a grid suffix the world is that whole grid; otherwise it is the header's box.
 */
export function decodeRle(text) {
  const header = /^x = (\d+), y = (\d+), rule = ([^:\n]+)(?::([TP])(\d+),(\d+))?\n/m.exec(text);
  assert(header, `no RLE header in: ${text.slice(0, 200)}`);
  const [line, boxWidth, boxHeight, rule, kind, gridWidth, gridHeight] = header;
  const position = kind && /^#CXRLE Pos=(-?\d+),(-?\d+)/m.exec(text);
  const world = position ? emptyWorld(+gridWidth, +gridHeight) : emptyWorld(+boxWidth, +boxHeight);
  const left = position ? +position[1] + (world.width >> 1) : 0;
  let [x, y] = [left, position ? +position[2] + (world.height >> 1) : 0];
  const body = text
    .slice(header.index + line.length)
    .split("!")[0]
    .replace(/\s/g, "");
  for (const [, digits, prefix, letter] of body.matchAll(/(\d*)([p-y]?)(\D)/g)) {
    const count = Number(digits || 1);
    if (letter === "$") {
      [x, y] = [left, y + count];
      continue;
    }
    const high = prefix ? 24 * (prefix.charCodeAt(0) - 111) : 0;
    const state = { b: 0, ".": 0, o: 1 }[letter] ?? high + letter.charCodeAt(0) - 64;
    assert(
      !state || (x >= 0 && y >= 0 && x + count <= world.width && y < world.height),
      "cell outside the RLE's box",
    );
    world.cells.fill(state, y * world.width + x, y * world.width + x + count);
    x += count;
  }
  const generation = Number(/^#CXRLE.* Gen=(\d+)/m.exec(text)?.[1] ?? 0);
  return { ...world, rule, edges: { T: "torus", P: "dead" }[kind], generation };
}

/** Fails with the first cell that differs, rather than a dump of both worlds. */
export function assertSameCells(actual, expected, context = "worlds") {
  const size = (world) => `${world.width}x${world.height}`;
  assert.equal(
    size(actual),
    size(expected),
    `${context}: ${size(actual)} should be ${size(expected)}`,
  );
  const index = actual.cells.findIndex((state, at) => state !== expected.cells[at]);
  const place = `column ${index % actual.width}, row ${Math.floor(index / actual.width)}`;
  assert(index < 0, `${context}: ${place} is ${actual.cells[index]}, not ${expected.cells[index]}`);
}
