// Many viewers, and slow ones.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { join } from "../support/client.js";
import { serve, until } from "../support/server.js";
import { throttle } from "../support/throttle.js";
import { viewerLoad } from "../support/viewer_load.js";

/** For promises about time, which a busy machine can break once but a fault breaks always. */
async function onAnyOfThreeTries(attempt) {
  await attempt().catch(attempt).catch(attempt);
}

test("200 viewers stream while stalled ones harm nobody", async (t) => {
  const server = await serve(t, ["--size", "1024x1024", "--seed", 1]);
  const silent = await join(t, server, { view: {}, decode: false, acknowledge: false });
  const deaf = await join(t, server, { view: {}, decode: false });
  await deaf.until(() => deaf.frames > 5);
  deaf.socket.pause();

  const view = (index) => ({ x: 0, y: 0, width: 200, height: 200, predict: index % 4 > 0 });
  const crowd = await Promise.all(
    Array.from({ length: 200 }, (_, index) => join(t, server, { view: view(index), decode: index < 2 })),
  );
  for (const client of crowd) await client.until(() => client.frames >= 120);
  assert.equal(crowd[1].picture.mismatches, 0);
  assert.ok(silent.bytes < 300_000, `${silent.bytes} bytes went unacknowledged`);

  const reply = await server.command({ op: "config", paused: true });
  deaf.socket.resume();
  silent.acknowledge = true;
  silent.send({ op: "ack", number: silent.lastAsk });
  for (const client of [...crowd, silent, deaf]) await client.reach(reply);
});

test("behind 1 Mbit/s and 150 ms, the picture is under a second old from ten seconds on", (t) =>
  onAnyOfThreeTries(async () => {
    const server = await serve(t, ["--seed", 1]);
    const url = await throttle(t, server, { bitsPerSecond: 1e6, delay: 150 });
    const joined = sleep(10_000);
    const [predicting, plain] = await Promise.all(
      [true, false].map((predict) => join(t, url, { view: { predict, overview: true }, decode: false })),
    );
    await joined;
    const keys = predicting.records.TILE;
    for (let look = 0; look < 60; look++) {
      for (const { frame } of [predicting, plain]) {
        const age = Date.now() - frame.due / 1000;
        assert.ok(age < 1000, `the picture is ${age} ms old`);
      }
      await sleep(50);
    }
    assert.equal(predicting.range.level, 0);
    assert.equal(predicting.records.TILE, keys);

    const reply = await server.command({ op: "config", paused: true });
    await plain.until(() => plain.range.level === 0 && plain.frame.generation === reply.generation);
  }));

test("2,000 viewers that reconnect at once are served again within five seconds", async (t) => {
  const server = await serve(t, ["--seed", 1]);
  await onAnyOfThreeTries(async () => {
    const result = await viewerLoad(server, 2000, 0.5, "--reconnect");
    assert.ok(result.join_seconds < 5, `it took ${result.join_seconds} s`);
    assert.ok(result.frames_received_share > 0);
  });
  await until(async () => (await server.metrics()).glidercast_watched_tiles === 0, "the tiles to be released");
});

test("viewer-load checks scattered plain viewers against the server's cells", async (t) => {
  const server = await serve(t, ["--size", "2600x1500", "--seed", 1]);
  const result = await viewerLoad(server, 5, 0.3, "--scatter", "--plain");
  assert.equal(result.viewers, 5);
  assert.equal(result.mismatches, 0);
  assert.ok(result.bytes_per_frame > 10_000);
});
