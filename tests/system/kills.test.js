// kill -9 at random moments under a stream of changes. `make soak` sets KILLS.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { applyEdit, between, randomEdit, serverCells } from "../support/edits.js";
import { assertSameCells, seededRandom, step } from "../support/reference.js";
import { startServer, temporaryFolder } from "../support/server.js";

const KILLS = Number(process.env.KILLS ?? 4);
const SIZE = { width: 70, height: 50 };

/** Sends changes until the server dies. Each entry has `command`, and `reply` if one came. */
async function pester(server, random) {
  const sent = [];
  for (let command = { op: "config", paused: false }; ; ) {
    const entry = { command };
    sent.push(entry);
    entry.reply = await server.tryCommand(command).catch(() => null);
    if (!entry.reply) return sent;
    assert.ok(entry.reply.ok, entry.reply.error);
    const { command: earlier, reply } = sent[between(random, 0, sent.length - 1)];
    const luck = random();
    if (luck < 0.1) command = { op: "step", generations: between(random, 1, 5) };
    else if (luck < 0.2 && earlier.op !== "step") command = { op: "rewind", revision: reply.revision, generation: reply.generation };
    else command = randomEdit(random, SIZE);
    await sleep(random() * 4);
  }
}

test(`${KILLS} kills each resume to exactly the cells of a reference replay`, async (t) => {
  const random = seededRandom(KILLS);
  const args = ["--size", "70x50", "--seed", "1", "--speed", "300", "--paused", "--history", "1", "--state", temporaryFolder()];
  let server = await startServer(args);
  t.after(() => server.stop());
  let model = await serverCells(server);
  let { generation, revision } = await server.world();
  for (let round = 0; round < KILLS; round++) {
    const pestering = pester(server, random);
    await sleep(random() * 900);
    await server.kill();
    const sent = await pestering;
    server = await startServer(args);
    assert.match(server.output, /Resumed/);

    const resumed = await server.world();
    const { revisions } = await server.history();
    const survivors = resumed.revision - revision;
    assert.ok(survivors === sent.length || survivors === sent.length - 1, `${survivors} of ${sent.length} survived`);
    const stepTo = (next) => {
      assert.ok(next >= generation, `generation ${next} comes after ${generation}`);
      model = step(model, { generations: next - generation });
      generation = next;
    };
    const starts = new Map();
    for (const { command, reply } of sent.slice(0, survivors)) {
      revision++;
      if (command.op === "rewind") [model, generation] = [starts.get(command.revision), command.generation];
      else stepTo(reply?.generation ?? revisions.at(-1).first);
      model = applyEdit(model, command);
      starts.set(revision, model);
    }
    stepTo(resumed.generation);
    assertSameCells(await serverCells(server), model, `after kill ${round + 1}`);
  }
});
