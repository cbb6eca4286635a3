// Every pattern in the viewer's library does what its entry says.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { serve } from "../support/server.js";

const library = JSON.parse(readFileSync(new URL("../../client_web/library.json", import.meta.url)));

/** Wide enough that nothing which leaves a pattern comes round the torus again. */
const SIDE = 3072;

async function advance(server, generations) {
  if (generations) await server.command({ op: "step", generations });
}

async function look(server) {
  const [, x, y, cells] = /Pos=(\S+),(\S+) Gen=\d+\n(.+)/s.exec(await server.pattern());
  return { x: Number(x), y: Number(y), cells };
}

/** The population after each of these numbers of further generations. */
async function populations(server, steps) {
  const counts = [];
  for (const generations of steps) {
    await advance(server, generations);
    counts.push((await server.world()).population);
  }
  return counts;
}

const differences = (values) => values.slice(1).map((value, i) => value - values[i]);

async function checkRepeats(server, { kind, period, moves }) {
  assert.equal(kind, moves.some(Boolean) ? "spaceship" : period > 1 ? "oscillator" : "still life");
  const start = await look(server);
  let [generation, now] = [0];
  do {
    await advance(server, 1);
    [generation, now] = [generation + 1, await look(server)];
  } while (now.cells !== start.cells && generation <= period);
  assert.deepEqual([generation, now.x - start.x, now.y - start.y], [period, ...moves]);
}

/** From generation `settles`, each period adds `growth` cells, or `acceleration` more than the last. */
async function checkGrows(server, { period, settles = 0, growth, acceleration }) {
  const gains = differences(await populations(server, [settles, period, period, period, period]));
  assert.deepEqual(new Set(growth ? gains : differences(gains)), new Set([growth ?? acceleration]));
}

async function checkSettles(server, { lifespan, finalPopulation }) {
  const [before, ...after] = await populations(server, [lifespan - 1, 1, 1, 1, 100]);
  assert.notEqual(before, finalPopulation);
  assert.deepEqual(new Set(after), new Set([finalPopulation]));
}

test("the pattern library", async (t) => {
  assert.ok(library.length >= 30);
  assert.equal(new Set(library.map(({ name }) => name)).size, library.length);
  const server = await serve(t, ["--paused", "--size", "64x64"]);
  for (const entry of library) {
    await t.test(entry.name, async () => {
      const side = entry.moves ? 128 : SIDE;
      const reply = await server.putPattern(`x = 0, y = 0, rule = ${entry.rule}:T${side}\n#CXRLE Pos=-40,-40\n${entry.rle}`);
      assert.ok(reply.ok, reply.error);
      await (entry.moves ? checkRepeats : entry.lifespan ? checkSettles : checkGrows)(server, entry);
    });
  }
});
