// Many viewers, and slow ones.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream";
import { test } from "node:test";
import { join } from "../support/client.js";
import { serve, until } from "../support/server.js";
import { throttle } from "../support/throttle.js";
import { viewerLoad } from "../support/viewer_load.js";

/** llvmpipe's workers meet after every dispatch, which on a busy machine leaves a few frames a second. */
const NO_WORKERS = { env: { LP_NUM_THREADS: "0" } };

test("200 viewers stream while stalled ones harm nobody", async (t) => {
  const server = await serve(t, ["--size", "1024x1024", "--seed", 1], NO_WORKERS);
  const silent = await join(t, server, { view: {}, decode: false, acknowledge: false });
  const deaf = await join(t, server, { view: {}, decode: false });
  await deaf.until(() => deaf.frames > 5);
  deaf.socket.pause();

  const view = (index) => ({ x: 0, y: 0, width: 200, height: 200, predict: index % 4 > 0 });
  const crowd = await Promise.all(
    Array.from({ length: 200 }, (_, index) => join(t, server, { view: view(index), decode: index < 2 })),
  );
  for (const client of crowd) await client.until(() => client.frames >= 60);
  assert.equal(crowd[1].picture.mismatches, 0);
  assert.ok(silent.bytes < 300_000, `${silent.bytes} bytes went unacknowledged`);

  const reply = await server.command({ op: "config", paused: true });
  deaf.socket.resume();
  silent.acknowledge = true;
  silent.send({ op: "ack", number: silent.lastAsk });
  for (const client of [...crowd, silent, deaf]) await client.reach(reply);
});

// These two check what holds on a machine of any speed. stream_flow_test.c times the same link and
// a flood of newcomers on a simulated clock, and `make bench` times both on a real one.
test("behind 1 Mbit/s and 150 ms, the picture catches up and stays live with no more keys", async (t) => {
  const server = await serve(t, ["--seed", 1], NO_WORKERS);
  const proxy = await throttle(server, { bitsPerSecond: 1e6, delay: 150 });
  t.after(proxy.close);
  const direct = await join(t, server, { view: { predict: true }, decode: false });
  const [predicting, plain] = await Promise.all(
    [true, false].map((predict) => join(t, proxy, { view: { predict, overview: true }, decode: false })),
  );
  await direct.until(() => direct.frame?.generation >= 600, "ten seconds of generations", 120);

  // A stall of this machine may cost keys or a level, so it starts the count again.
  let since = direct.frame.generation;
  let keys;
  await predicting.until(
    () => {
      const { generation } = direct.frame;
      const live = predicting.range?.level === 0 && generation - predicting.frame.generation < 60;
      if (!live || predicting.records.TILE !== keys) since = generation;
      keys = predicting.records.TILE;
      return generation - since >= 180;
    },
    "180 generations in which it is under 60 behind and gets no keys",
    120,
  );
  await plain.until(() => plain.range?.level > 0);

  const reply = await server.command({ op: "config", paused: true });
  await plain.until(() => plain.range.level === 0 && plain.frame.generation === reply.generation);
});

test("2,000 viewers that reconnect at once are all served again", async (t) => {
  const server = await serve(t, ["--seed", 1], NO_WORKERS);
  const result = await viewerLoad(server, 2000, 0.5, "--reconnect");
  assert.equal(result.viewers, 2000);
  assert.equal(result.mismatches, 0);
  const { glidercast_plain_frames_total: frames } = await server.metrics();
  assert.ok(frames >= 2 * 2000, `only ${frames} frames of keys were sent`);
  await until(async () => (await server.metrics()).glidercast_watched_tiles === 0, "the tiles to be released");
});

test("a zoomed-out viewer makes no generation be read back twice", async (t) => {
  const server = await serve(t, ["--size", "512x512", "--seed", 1]);
  const [near, far] = await Promise.all([0, 2].map((level) => join(t, server, { view: { level }, decode: false })));
  await near.until(() => near.frames && far.frames);
  // A world that has fallen behind does take snapshots out of turn, so wait for a calm stretch.
  await until(async () => {
    const first = near.frame;
    const enough = far.frames + 10;
    await far.until(() => far.frames >= enough);
    return near.frame.sequence - first.sequence <= near.frame.generation - first.generation;
  }, "ten zoomed-out frames with no snapshot of their own");
});

test("viewer-load checks scattered plain viewers against the server's cells", async (t) => {
  const server = await serve(t, ["--size", "2600x1500", "--seed", 1]);
  const result = await viewerLoad(server, 5, 0.3, "--scatter", "--plain");
  assert.equal(result.viewers, 5);
  assert.equal(result.mismatches, 0);
  assert.ok(result.bytes_per_frame > 10_000);
});

test("viewer-load fails when the frames are not those of the exported world", async (t) => {
  const [watched, exported] = await Promise.all([1, 2].map((seed) => serve(t, ["--size", "600x300", "--paused", "--seed", seed])));
  const proxy = createServer(async (near) => {
    const [request] = await once(near, "data");
    const far = connect((request.includes("api/pattern") ? exported : watched).port, "127.0.0.1");
    far.write(request);
    pipeline(near, far, near, () => {});
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  t.after(() => void proxy.close());
  await assert.rejects(viewerLoad({ wsUrl: `ws://127.0.0.1:${proxy.address().port}/ws` }, 1, 0.1), /"mismatches":6}/);
});

test("--viewer-budget holds a plain viewer to its bytes", async (t) => {
  const budget = 200_000;
  const server = await serve(t, ["--size", "512x512", "--rule", "B1357/S1357", "--viewer-budget", budget]);
  const start = performance.now();
  const client = await join(t, server, { view: {}, decode: false });
  await client.until(() => client.bytes > 2 * budget);
  // It may run a quarter of a second and one frame ahead.
  assert.ok(client.bytes < budget * ((performance.now() - start) / 1000 + 0.5));
});
