// The picture, as a client written from the protocol pages rebuilds it.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { join } from "../support/client.js";
import { assertSameCells, decodeRle, seededRandom, step } from "../support/reference.js";
import { serve } from "../support/server.js";

const EVERYTHING = { x: -2000, y: -2000, width: 4000, height: 4000 };

/** The cells of `area`, wrapping. */
function cut(world, { x, y, width, height }) {
  const wrap = (value, size) => (((value + (size >> 1)) % size) + size) % size;
  const cells = new Uint8Array(width * height).map(
    (_, at) => world.cells[wrap(y + Math.floor(at / width), world.height) * world.width + wrap(x + (at % width), world.width)],
  );
  return { width, height, cells };
}

/** Each cell's shade at `level`. */
function shaded({ width, height, cells }, level) {
  const block = (at) => (Math.floor(at / width) >> level) * width + ((at % width) >> level);
  const counts = new Uint32Array(cells.length);
  cells.forEach((state, at) => (counts[block(at)] += state ? 1 : 0));
  return { width, height, cells: cells.map((_, at) => Math.ceil((15 * counts[block(at)]) / 4 ** level)) };
}

/** Pauses the world, and resolves to its cells once every client has that frame. */
async function settle(server, clients) {
  const reply = await server.command({ op: "config", paused: true });
  for (const client of clients) {
    await client.reach(reply);
    await client.until(() => client.world.paused);
  }
  return decodeRle(await server.pattern());
}

async function watchFrames(client, count) {
  const enough = client.frames + count;
  await client.until(() => client.frames >= enough);
}

test("cells are exact through joins, pans, edits, resizes and reseeds", async (t) => {
  const server = await serve(t, ["--size", "1001x777", "--seed", 1]);
  const random = seededRandom(5);
  const between = (low, high) => low + Math.floor(random() * (high - low + 1));
  const changes = [
    { op: "paste", pattern: "bo$2bo$3o!", x: -246, y: -134 },
    { op: "reseed", seed: 7, density: 0.3 },
    { op: "config", width: 1283, height: 515, speed: 120 },
    { op: "fill", x: 500, y: 200, width: 300, height: 100 },
    { op: "config", rule: "B36/S23", speed: 1000 },
    { op: "config", width: 5, height: 3, speed: 60 },
    { op: "config", width: 600, height: 530, edges: "dead" },
    { op: "reseed", seed: 8 },
    { op: "clear" },
  ];
  const clients = [];
  for (const change of changes) {
    if (clients.length < 4) clients.push(await join(t, server));
    await server.command({ op: "config", paused: false });
    const { width, height } = { ...(await server.world()), ...change };
    const areas = clients.map((client, index) => {
      const area = { width: between(1, width >> 1), height: between(1, height >> 1) };
      Object.assign(area, { x: between(-(width >> 1), 0), y: between(-(height >> 1), 0) });
      if (width > 1000) Object.assign(area, { x: area.x + 400, y: area.y + 250 });
      client.view({ ...area, predict: index % 2 === 0 });
      return area;
    });
    await watchFrames(clients.at(-1), 4);
    await server.command(change);
    await watchFrames(clients[0], 6);
    const world = await settle(server, clients);
    for (const [index, client] of clients.entries()) {
      const context = `client ${index} after ${JSON.stringify(change)}`;
      assertSameCells(await client.cells(areas[index]), cut(world, areas[index]), context);
      assert.equal(client.picture.mismatches, 0, context);
    }
  }
  assert.ok(clients[0].records.PREDICT > 20 && clients[0].records.CHECK > 0);
  assert.equal(clients[1].records.PREDICT, undefined);
});

test("every frame shows exactly its generation", async (t) => {
  const server = await serve(t, ["--size", "300x40", "--seed", 2, "--paused"]);
  const worlds = [decodeRle(await server.pattern())];
  const seen = [];
  const clients = [];
  for (const predict of [false, true]) {
    const client = await join(t, server, { view: { ...EVERYTHING, predict } });
    client.on("frame", ({ generation }) => seen.push([generation, client.picture.cells()]));
    await client.cells();
    clients.push(client);
  }
  await server.command({ op: "config", paused: false });
  for (const client of clients) await watchFrames(client, 20);
  await settle(server, clients);
  for (const [generation, cells] of seen) {
    while (worlds.length <= generation) worlds.push(step(worlds.at(-1)));
    assertSameCells(cells, worlds[generation], `generation ${generation}`);
  }
});

test("states, shades and the overview are exact", async (t) => {
  const server = await serve(t, ["--size", "700x530", "--seed", 3, "--rule", "345/2/5"]);
  const levels = [0, 1, 3];
  const clients = [];
  for (const level of levels) clients.push(await join(t, server, { view: { ...EVERYTHING, level, overview: true } }));
  for (const client of clients) await watchFrames(client, 5);
  const world = await settle(server, clients);
  for (const [index, level] of levels.entries()) {
    assertSameCells(await clients[index].cells(undefined, level), level ? shaded(world, level) : world, `level ${level}`);
  }
  const { picture } = clients[2];
  await clients[2].until(() => picture.overview?.level === 3 && picture.overview.shades.equals(picture.slots[0].cells));
});

test("a slow world shows a joiner its picture without waiting for a generation", async (t) => {
  const server = await serve(t, ["--size", "600x600", "--speed", 0.1]);
  for (const level of [0, 2]) {
    const client = await join(t, server, { view: { ...EVERYTHING, level } });
    await client.cells(undefined, level);
    assert.equal(client.frame.generation, 0);
  }
});

test("a server that was held up catches up without new keys", async (t) => {
  const server = await serve(t, ["--size", "600x600", "--seed", 4]);
  const client = await join(t, server, { view: { predict: true }, decode: false });
  await watchFrames(client, 5);
  const { generation } = client.frame;
  const keys = client.records.TILE;
  process.kill(server.pid, "SIGSTOP");
  await sleep(800);
  process.kill(server.pid, "SIGCONT");
  await client.until(() => client.frame.generation > generation + 100);
  assert.equal(client.records.TILE, keys);
});

test("a bad view is refused, and the old one goes on", async (t) => {
  const server = await serve(t, ["--size", "8192x8192", "--density", 0]);
  const client = await join(t, server, { view: {}, decode: false });
  await watchFrames(client, 1);
  const reply = await client.tryCommand({ op: "view", x: 0, y: 0, width: 8192, height: 8192 });
  assert.match(reply.error, /1024 tiles, and the limit is 600/);
  await watchFrames(client, 3);
  assert.equal(client.range.columns, 8);
});
