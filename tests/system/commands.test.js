// Every command of the world, through HTTP, against a naive model.
import assert from "node:assert/strict";
import { after, before, beforeEach, test } from "node:test";
import { join } from "../support/client.js";
import { applyEdit, between, randomEdit, serverCells } from "../support/edits.js";
import { assertSameCells, decodeRle, emptyWorld, population, seededRandom, step } from "../support/reference.js";
import { serve, startServer, until } from "../support/server.js";

const SIZE = { width: 45, height: 38 };
const GLIDER = "bo$2bo$3o!";
const ENORMOUS = 2 ** 50;
let server;

before(async () => (server = await startServer(["--size", "45x38", "--paused"])));
after(() => server.stop());
beforeEach(async () => {
  await server.command({ op: "config", ...SIZE, rule: "Life", edges: "torus", paused: true });
  await server.command({ op: "reseed", density: 0 });
});

async function liveCells() {
  const { width, height, cells } = await serverCells(server);
  const live = [...cells.keys()].filter((i) => cells[i]);
  return live.map((i) => `${(i % width) - (width >> 1)},${Math.floor(i / width) - (height >> 1)}`).join(" ");
}

test("random edits and steps give the model's cells, generation and population", async () => {
  const random = seededRandom(1);
  let model = emptyWorld(SIZE.width, SIZE.height);
  let { generation, revision } = await server.world();
  for (let round = 0; round < 60; round++) {
    const generations = round % 3 ? 0 : between(random, 1, 40);
    const command = generations ? { op: "step", generations } : randomEdit(random, SIZE);
    model = step(applyEdit(model, command), { generations });
    generation += generations;
    assert.deepEqual(await server.command(command), { ok: true, generation, revision: ++revision });
    assertSameCells(await serverCells(server), model, `after ${command.op}`);
    assert.equal((await server.world()).population, population(model));
  }
});

test("a reseed restarts at generation 0, and its seed repeats it", async () => {
  await server.command({ op: "step", generations: 5 });
  const { generation, seed } = await server.command({ op: "reseed" });
  assert.equal(generation, 0);
  const first = await server.pattern();
  await server.command({ op: "reseed" });
  assert.notEqual(await server.pattern(), first);
  await server.command({ op: "reseed", seed, density: 0.5 });
  assert.equal(await server.pattern(), first);
});

test("reseed styles and mirrors reach the cells", async () => {
  const soups = new Set();
  for (const style of ["uniform", "clouds", "patch"]) {
    await server.command({ op: "reseed", seed: 3, style, mirror: "xy" });
    const { cells } = await serverCells(server);
    assert.ok(cells.includes(1), style);
    assert.deepEqual(cells.slice().reverse(), cells, style);
    soups.add(cells.join(""));
  }
  assert.equal(soups.size, 3);
});

test("a fill covers its rectangle alone, across the edges too", async () => {
  await server.command({ op: "fill", x: 22, y: 18, width: 2, height: 2, density: 1 });
  assert.equal(await liveCells(), "-22,-19 22,-19 -22,18 22,18");
  await server.command({ op: "clear" });
  assert.equal(await liveCells(), "");
});

test("a paste is centred without a place, and can be flipped and turned", async () => {
  await server.command({ op: "paste", pattern: GLIDER });
  assert.equal(await liveCells(), "0,-1 1,0 -1,1 0,1 1,1");
  await server.command({ op: "clear" });
  await server.command({ op: "paste", pattern: "3o$o!", x: 0, y: 0, flip: true, turns: 1 });
  assert.equal(await liveCells(), "1,0 1,1 0,2 1,2");
});

test("a config keeps the cells that still fit, and a field beats the rule's suffix", async () => {
  await server.command({ op: "draw", cells: [-2, -1, 1, 1, 2, 0, 20, 0] });
  await server.command({ op: "config", rule: "highlife:P4,9", height: 3, speed: 12.5 });
  const { width, height, rule, edges, speed } = await server.world();
  assert.deepEqual([width, height, rule, edges, speed], [4, 3, "B36/S23", "dead", 12.5]);
  assert.equal(await liveCells(), "-2,-1 1,1");
});

test("a draw can set any state that the rule has", async () => {
  await server.command({ op: "config", rule: "345/2/4" });
  await server.command({ op: "draw", cells: [0, 0], state: 3 });
  assert.deepEqual([...decodeRle(await server.pattern()).cells].filter(Boolean), [3]);
});

test("a bad command names its cause and changes nothing", async () => {
  await server.command({ op: "config", edges: "dead" });
  await server.command({ op: "reseed", seed: 1 });
  const state = async () => [await server.world(), await server.pattern()];
  const start = await state();
  for (const [command, cause] of [
    [{ op: "explode" }, /unknown op "explode"/],
    [{ op: "start" }, /unknown op "start"/],
    [{ op: "reseed", sead: 1 }, /unknown field "sead"/],
    [{ op: "reseed", width: 1 }, /unknown field "width"/],
    [{ op: "reseed", seed: -1 }, /"seed" must be a whole number/],
    [{ op: "reseed", seed: 2 ** 53 }, /"seed" must be a whole number/],
    [{ op: "reseed", density: 1.01 }, /"density" must be a number from 0 to 1/],
    [{ op: "reseed", style: "plaid" }, /uniform, clouds or patch/],
    [{ op: "config", speed: 30, width: 0 }, /"width" must be/],
    [{ op: "config", width: 1.5 }, /"width" must be/],
    [{ op: "config", speed: 30, width: 2 ** 21, height: 2 ** 21 }, /memory/],
    [{ op: "config", speed: 0.09 }, /"speed" must be/],
    [{ op: "config", speed: "fast" }, /"speed" must be/],
    [{ op: "config", paused: 1 }, /true or false/],
    [{ op: "config", edges: "klein" }, /torus or dead/],
    [{ op: "config", rule: "B9/S" }, /B9/],
    [{ op: "config", rule: 3 }, /"rule" must be text/],
    [{ op: "step", generations: 0 }, /"generations" must be/],
    [{ op: "clear", x: 0, y: 0, width: 3 }, /clear needs "height"/],
    [{ op: "paste" }, /paste needs "pattern"/],
    [{ op: "paste", pattern: GLIDER, x: 0 }, /paste needs "y"/],
    [{ op: "paste", pattern: "46o!" }, /needs 46x1/],
    [{ op: "paste", pattern: GLIDER, x: 21, y: 0 }, /outside the world/],
    [{ op: "paste", pattern: "x = 1, y = 1\nB!" }, /state/],
    [{ op: "draw", cells: [1, 2, 3] }, /in pairs/],
    [{ op: "draw", cells: [0, 0, 23, 0] }, /outside the world/],
    [{ op: "draw", cells: [0, 0], state: 2 }, /no state 2/],
    [{ op: "fill", x: 20, y: 0, width: 9, height: 1 }, /outside the world/],
    [{ op: "rewind" }, /rewind needs/],
    [{ op: "rewind", generation: 1e9 }, /not in the retained history/],
    [{ op: "rewind", revision: 1e9 }, /not in the retained history/],
    [{ op: "save", name: "" }, /"name" must be/],
    [{ op: "save", name: "a" }, /no state folder/],
    [{ op: "restore", name: "a" }, /no checkpoint named "a"/],
    [{ op: "delete", name: "a" }, /no checkpoint named "a"/],
  ]) {
    assert.match((await server.tryCommand(command)).error ?? "accepted", cause, JSON.stringify(command));
  }
  assert.match((await server.putPattern("46o!")).error, /46/);
  assert.equal((await server.fetch("api/pattern?x=22&y=0&width=2&height=1")).ok, false);
  assert.deepEqual(await state(), start);
});

test("a file grows a world whose size nobody chose", async (t) => {
  const own = await serve(t, ["--paused", "--density", "0"]);
  assert.ok((await own.putPattern("#CXRLE Gen=7\nx = 5000, y = 1, rule = B36/S23\n5000o!")).ok);
  const world = await own.world();
  assert.deepEqual([world.population, world.generation, world.rule], [5000, 7, "B36/S23"]);
});

test("commands sent together take effect in their order", async (t) => {
  const client = await join(t, server, { token: server.token });
  const commands = [{ op: "paste", pattern: GLIDER }, { op: "step", generations: 40 }, { op: "step" }, { op: "clear" }];
  const replies = await Promise.all(commands.map((command) => client.command(command)));
  assert.deepEqual(replies.map((reply) => reply.generation), [0, 40, 41, 41]);
});

for (const stopper of [{ op: "cancel" }, { op: "config", paused: true }]) {
  test(`an enormous step shows progress, lets edits through, and ends at ${stopper.op}`, async (t) => {
    await server.command({ op: "paste", pattern: GLIDER });
    const client = await join(t, server, { view: {} });
    const stepping = server.command({ op: "step", generations: ENORMOUS });
    await client.until(() => client.world?.steps_total === ENORMOUS);
    assert.equal(client.world.task, "step");
    await server.command({ op: "draw", cells: [0, 0], state: 0 });
    await server.command(stopper);
    const reply = await stepping;
    assert.ok(reply.cancelled && reply.generation > 0);
    assert.equal((await server.world()).generation, reply.generation);
    await client.until(() => client.world.steps_left === 0);
  });
}

test("whoever asks during a resize is told the population before it or after it", async (t) => {
  const large = await serve(t, ["--size", "16384x16384", "--density", 0.25, "--paused"]);
  let resized = false;
  const resizing = large.command({ op: "config", width: 16500 }).finally(() => (resized = true));
  const populations = new Set();
  while (!resized) populations.add((await large.world()).population);
  await resizing;
  assert.deepEqual([...populations], [(await large.world()).population]);
});

test("a stale world is reseeded like the last one, though a glider still circles", async () => {
  await server.command({ op: "config", width: 64, height: 64 });
  await server.command({ op: "reseed", density: 0.25, mirror: "x" });
  await server.command({ op: "clear" });
  await server.command({ op: "paste", pattern: GLIDER });
  const { revision } = await server.command({ op: "config", auto_reseed: true, speed: 5000, paused: false });
  await until(async () => (await server.world()).revision > revision);
  await server.command({ op: "config", auto_reseed: false, paused: true });
  await server.command({ op: "rewind", revision: revision + 1, generation: 0 });
  const { cells } = await serverCells(server);
  assert.ok(Math.abs(population({ cells }) - 1024) < 250);
  assert.deepEqual(cells.slice(0, 64).reverse(), cells.slice(0, 64));
});
