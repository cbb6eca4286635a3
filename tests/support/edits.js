// Random edits, and what they should do to a reference world (a torus).
import { decodeRle, encodeRle, randomWorld } from "./reference.js";

export const between = (random, low, high) => low + Math.floor(random() * (high - low + 1));

/** A draw, paste or clear that fits a torus of this size, often across its edges. */
export function randomEdit(random, { width, height }) {
  const place = () => [between(random, -width, width), between(random, -height, height)];
  const [x, y] = place();
  const size = { width: between(random, 1, width), height: between(random, 1, height) };
  switch (between(random, 0, 3)) {
    case 0:
      return { op: "draw", cells: Array.from({ length: 12 }, place).flat(), state: between(random, 0, 1) };
    case 1:
      return { op: "clear", x, y, width: Math.min(size.width, 20), height: Math.min(size.height, 20) };
    default: {
      const pattern = encodeRle(randomWorld(size.width, size.height, random, { density: 0.3 }));
      return { op: "paste", pattern, x, y, mode: random() < 0.5 ? "or" : "copy" };
    }
  }
}

/** The world after one of randomEdit()'s commands. Other commands leave it as it is. */
export function applyEdit(world, command) {
  const { width, height } = world;
  const cells = world.cells.slice();
  const wrap = (value, size) => (((value + (size >> 1)) % size) + size) % size;
  const set = (x, y, state) => (cells[wrap(y, height) * width + wrap(x, width)] = state);
  if (command.op === "draw") {
    for (let i = 0; i < command.cells.length; i += 2) set(command.cells[i], command.cells[i + 1], command.state);
  } else if (command.op === "clear" || command.op === "paste") {
    const box = command.op === "paste" ? decodeRle(command.pattern) : command;
    for (let i = 0; i < box.width * box.height; i++) {
      const state = box.cells?.[i] ?? 0;
      if (state || command.mode !== "or") set(command.x + (i % box.width), command.y + Math.floor(i / box.width), state);
    }
  }
  return { width, height, cells };
}

/** All of a server's cells, with their `generation`. */
export async function serverCells(server) {
  return decodeRle(await server.pattern());
}
