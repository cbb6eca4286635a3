// Rewinding, and named checkpoints.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { between, randomEdit, serverCells } from "../support/edits.js";
import { assertSameCells, encodeRle, randomWorld, seededRandom, step } from "../support/reference.js";
import { serve, startServer, temporaryFolder, until } from "../support/server.js";

const WORLD = ["--size", "40x33", "--seed", "5", "--paused"];

function randomCommand(random, size) {
  const commands = [
    randomEdit(random, size),
    randomEdit(random, size),
    { op: "step", generations: between(random, 1, 50) },
    { op: "step", generations: between(random, 1, 50) },
    { op: "reseed" },
    { op: "fill", x: 3, y: -9, width: 20, height: 20 },
    { op: "clear" },
    { op: "config", width: between(random, 20, 70), height: between(random, 20, 70) },
    { op: "config", rule: random() < 0.5 ? "B36/S23" : "B03/S23" },
  ];
  return commands[between(random, 0, commands.length - 1)];
}

for (const kept of ["on disk", "in memory"]) {
  test(`a rewind undoes anything, rewinds included, with history ${kept}`, async (t) => {
    const args = [...WORLD, "--state", kept === "on disk" ? temporaryFolder() : "none"];
    let server = await startServer(args);
    t.after(() => server.stop());
    const random = seededRandom(2);
    const seen = new Map([[1, await server.pattern()]]);
    const rewindTo = async (revision) => {
      const reply = await server.command({ op: "rewind", revision });
      assert.equal(await server.pattern(), seen.get(revision), `revision ${revision}`);
      return reply;
    };
    for (let round = 0; round < 50; round++) {
      let reply;
      if (round % 10 === 7) reply = await server.putPattern(encodeRle(randomWorld(30, 25, random)));
      else if (round % 3 === 2) reply = await rewindTo(between(random, 1, seen.size));
      else reply = await server.command(randomCommand(random, await server.world()));
      seen.set(reply.revision, await server.pattern());
    }
    if (kept === "on disk") {
      await server.kill();
      server = await startServer(args);
    }
    for (const revision of seen.keys()) await rewindTo(revision);
  });
}

test("a generation alone is sought in the present's own past, then in what was undone", async (t) => {
  const server = await serve(t, WORLD);
  const first = await serverCells(server);
  const expectAt = async (command, world, generations) => {
    await server.command({ op: "rewind", ...command });
    assertSameCells(await serverCells(server), step(world, { generations }), JSON.stringify(command));
  };
  await server.command({ op: "step", generations: 30 });
  await server.command({ op: "paste", pattern: "5o$5o!" });
  const edited = await serverCells(server);
  await server.command({ op: "step", generations: 30 });
  await server.command({ op: "reseed" });
  await server.command({ op: "step", generations: 55 });
  assert.deepEqual(
    (await server.history()).revisions.map(({ revision, op, first, last }) => [revision, op, first, last].join(" ")),
    ["1 start 0 0", "2 step 0 30", "3 paste 30 30", "4 step 30 60", "5 reseed 0 0", "6 step 0 55"],
  );
  await expectAt({ generation: 58 }, edited, 28);
  await expectAt({ generation: 31 }, edited, 1);
  await expectAt({ generation: 29 }, first, 29);
  await expectAt({ generation: 45 }, edited, 15);
  await expectAt({ revision: 2, generation: 30 }, first, 30);
  assert.match((await server.tryCommand({ op: "rewind", revision: 2, generation: 31 })).error, /spans generations 0 to 30/);
});

test("a world that ran by itself rewinds exactly, through keyframes and checkpoints", async (t) => {
  const server = await serve(t, ["--size", "1000x700", "--rule", "B34/S34", "--speed", "max", "--state", temporaryFolder()]);
  const seen = [];
  await until(async () => seen.push(await server.pattern()) && (await server.metrics()).glidercast_saves_total);
  await server.command({ op: "config", paused: true });
  for (const pattern of [seen.at(-1), seen.at(-2), seen[0]]) {
    await server.command({ op: "rewind", generation: Number(/Gen=(\d+)/.exec(pattern)?.[1] ?? 0) });
    assert.ok((await server.pattern()) === pattern);
  }
});

test("named checkpoints are saved, listed, restored and deleted, and a name stays text", async (t) => {
  const folder = temporaryFolder();
  let server = await startServer([...WORLD, "--state", folder]);
  t.after(() => server.stop());
  const name = "../<b>é\n%s".padEnd(99, "x");
  await server.command({ op: "step", generations: 9 });
  const saved = await server.pattern();
  await server.command({ op: "save", name });
  assert.match((await server.tryCommand({ op: "save", name })).error, /already a checkpoint/);
  assert.match((await server.tryCommand({ op: "save", name: `${name}x` })).error, /1 to 100 bytes/);
  await server.command({ op: "config", width: 7, rule: "B2/S" });
  await server.kill();

  server = await startServer(["--state", folder]);
  const [{ saved: time, ...listed }] = (await server.history()).checkpoints;
  assert.deepEqual(listed, { name, generation: 9, width: 40, height: 33, rule: "B3/S23" });
  assert.ok(Math.abs(time - Date.now() / 1000) < 600);
  assert.equal((await server.command({ op: "restore", name })).generation, 9);
  await server.command({ op: "delete", name });
  await server.kill();

  server = await startServer(["--state", folder]);
  assert.deepEqual((await server.history()).checkpoints, []);
  assert.equal(await server.pattern(), saved);
});

test("history stays within its room, and spares named checkpoints and all that it lists", async (t) => {
  const folder = temporaryFolder();
  const args = ["--size", "600x600", "--paused", "--state", folder, "--history", "1"];
  let server = await startServer(args);
  t.after(() => server.stop());
  await server.command({ op: "save", name: "first" });
  const first = await server.pattern();
  const random = seededRandom(3);
  const patterns = [0, 1, 2].map(() => encodeRle(randomWorld(500, 500, random)));
  const patternOf = new Map();
  for (let round = 0; round < 60; round++) {
    const { revision } = await server.command({ op: "paste", pattern: patterns[round % 3], mode: "copy" });
    patternOf.set(revision, round % 3);
  }
  const last = await server.pattern();
  await server.stop();
  const pruned = readdirSync(folder).filter((file) => /^(journal|checkpoint)-/.test(file));
  assert.ok(pruned.reduce((sum, file) => sum + statSync(join(folder, file)).size, 0) <= 1.05 * 2 ** 20);

  server = await startServer(args);
  assert.match((await server.tryCommand({ op: "rewind", revision: 2 })).error, /not in the retained history/);
  const { revisions } = await server.history();
  assert.ok(revisions.length > 3);
  for (const { revision } of revisions) {
    await server.command({ op: "rewind", revision });
    assert.equal((await server.pattern()) === last, patternOf.get(revision) === 2, `revision ${revision}`);
  }
  await server.command({ op: "restore", name: "first" });
  assert.ok((await server.pattern()) === first);
});
