// An origin and its relays, while nothing goes wrong.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import { Cluster } from "../support/broker.js";
import { join } from "../support/client.js";
import { serverCells } from "../support/edits.js";
import { assertSameCells, decodeRle, encodeRle, randomWorld, seededRandom } from "../support/reference.js";
import { TOKEN, until } from "../support/server.js";

const EVERYTHING = { x: -2000, y: -2000, width: 4000, height: 4000 };

async function withThreeRelays(t, args) {
  const cluster = await Cluster.open(t);
  return { cluster, origin: await cluster.origin(args), relays: await cluster.relays(3) };
}

test("every relay shows exact cells, plain, predicted and zoomed out, whichever takes the commands", async (t) => {
  const { origin, relays } = await withThreeRelays(t, ["--size", "600x300"]);
  const atEveryRelay = (view) => Promise.all(relays.map((relay) => join(t, relay, { view: { ...EVERYTHING, ...view } })));
  const plain = await atEveryRelay({});
  const predicting = await atEveryRelay({ predict: true });
  const zoomed = await atEveryRelay({ level: 2, overview: true });
  const changes = [
    { op: "paste", pattern: "bo$2bo$3o!", x: -46, y: -34 },
    { op: "config", width: 700, height: 270, edges: "dead", speed: 300 },
    { op: "reseed", seed: 7, density: 0.3 },
    { op: "rewind", generation: 0 },
    { op: "config", rule: "345/2/5" },
  ];
  for (const [index, change] of changes.entries()) {
    const relay = relays[index % 3];
    /* The tests' client predicts two-state rules only. */
    if (change.rule) await Promise.all(predicting.splice(0).map((client) => client.close()));
    await relay.command({ op: "config", paused: false });
    await relay.command(change);
    const { generation } = await relay.command({ op: "config", paused: false });
    for (const client of plain) await client.until(() => client.frame?.generation > generation + 8);
    const reply = await relay.command({ op: "config", paused: true });

    const world = await serverCells(origin);
    for (const client of [...plain, ...predicting]) {
      await client.reach(reply);
      assertSameCells(await client.cells(), world, `after ${change.op}`);
      assert.equal(client.picture.mismatches, 0);
    }
    for (const client of predicting) assert.ok(client.records.PREDICT > 0);
    const local = await join(t, origin, { view: { ...EVERYTHING, level: 2 } });
    const shades = await local.cells(undefined, 2);
    await local.close();
    for (const client of zoomed) {
      await client.reach(reply);
      assertSameCells(await client.cells(undefined, 2), shades, `zoomed out, after ${change.op}`);
    }
  }
  for (const client of zoomed) await client.until(() => client.picture.overview);
});

test("a large view at a relay of a world at full speed stays live, and ends exact", async (t) => {
  const cluster = await Cluster.open(t);
  const origin = await cluster.origin(["--size", "153600x16", "--speed", "max"]);
  const [relay] = await cluster.relays(1);
  const client = await join(t, relay, { view: { x: 0, y: 0, width: 153600, height: 16 } });
  await client.until(() => client.frames > 5);
  await client.reach(await relay.command({ op: "config", paused: true }));
  assertSameCells(await client.cells(), await serverCells(origin), "once paused");
});

test("people at different relays see each other's commands, cursors, lead and number", async (t) => {
  const { origin, relays } = await withThreeRelays(t, ["--size", "64x64", "--paused"]);
  const ada = await join(t, relays[0], { token: TOKEN, name: "Ada", view: EVERYTHING });
  const others = await Promise.all([origin, relays[1], relays[2]].map((site) => join(t, site, { view: EVERYTHING })));
  const { viewer } = ada.welcome;

  const reply = await ada.command({ op: "clear" });
  ada.send({ op: "cursor", x: 1.5, y: -20 });
  ada.send({ op: "lead", x: 3, y: 4, zoom: 8 });
  for (const client of others) {
    await client.reach(reply);
    assert.equal(client.frame.population, 0);
    assert.equal((await client.text("event")).name, "Ada");
    assert.deepEqual((await client.text("cursors")).cursors, [{ viewer, name: "Ada", x: 1.5, y: -20 }]);
    assert.equal((await client.text("lead")).viewer, viewer);
    await client.until(() => client.frame.viewers === 4);
  }
  assert.equal((await relays[1].world()).viewers, 4);

  await until(async () => (await ada.command({ op: "viewers" })).viewers.length === 4, "everybody to be listed");
  await ada.command({ op: "remove", viewer: others[2].welcome.viewer });
  assert.equal((await others[2].closed).code, 4001);
  await ada.close();
  await others[1].text((text) => text.type === "lead" && !text.viewer);
  await others[1].text((text) => text.cursors?.length === 0);
  await others[1].until(() => others[1].frame.viewers === 2);
});

test("a relay serves the page and the whole API, with patterns larger than a broker's message", async (t) => {
  const cluster = await Cluster.open(t);
  const origin = await cluster.origin(["--size", "64x64", "--paused"]);
  const relay = await cluster.relay();

  const world = randomWorld(1400, 1300, seededRandom(1));
  const rle = encodeRle(world);
  assert.ok(rle.length > 1.2 * 2 ** 20);
  assert.equal((await relay.putPattern(rle)).ok, true);
  const exported = await relay.pattern();
  assertSameCells(decodeRle(exported), world);
  assert.equal(String(gunzipSync(await (await relay.fetch("api/pattern?gzip=1")).arrayBuffer())), exported);

  /* The small commands behind a large one must not overtake it. */
  const client = await join(t, relay, { token: TOKEN });
  const commands = [{ op: "clear" }, { op: "paste", pattern: rle, x: -700, y: -650 }, { op: "step" }];
  const replies = await Promise.all(commands.map((command) => client.command(command)));
  assert.ok(replies[0].revision < replies[1].revision);
  assert.deepEqual(replies.map(({ generation }) => generation - replies[0].generation), [0, 0, 1]);
  await relay.command({ op: "rewind", revision: replies[1].revision, generation: replies[1].generation });
  assertSameCells(await serverCells(origin), world);

  const requests = [
    ["/"],
    ["/main.js"],
    ["/healthz"],
    ["/api/world"],
    ["/api/rules"],
    ["/api/history"],
    ["/api/pattern?x=-5&y=3&width=40&height=9"],
    ["/api/pattern?x=1"],
    ["/api/pattern", { method: "PUT", body: "x = -1, y = 2\n!" }],
    ["/api/command", { method: "POST", body: '{"op":"parse","pattern":"bo$2bo$3o!","id":"a"}' }],
    ["/api/command", { method: "POST", body: '{"op":"step","wrong":1}' }],
    ["/api/command", { method: "POST", body: "" }],
  ];
  for (const [path, init] of requests) {
    const answer = async (server) => {
      const response = await server.fetch(path, init);
      return [response.status, response.headers.get("content-type"), await response.text()];
    };
    assert.deepEqual(await answer(relay), await answer(origin), path);
  }
  assert.equal((await relay.metrics()).glidercast_viewers, 1);
});

test("each tile that a relay watches is published once, and reaches only those that watch it", async (t) => {
  const { cluster, origin, relays } = await withThreeRelays(t, ["--size", "1024x1024", "--paused"]);
  const tile = (column, row) => ({ view: { x: 256 * column - 500, y: 256 * row - 500, width: 100, height: 100 } });
  const subscribed = async () => {
    const subjects = (await cluster.broker.clients()).map((client) => client.subscriptions_list);
    return subjects.map((list) => list.flatMap((subject) => /tile.*/.exec(subject) ?? []).join()).sort().join("|");
  };
  await join(t, origin, { view: EVERYTHING, decode: false });
  const clients = await Promise.all([
    join(t, relays[0], tile(1, 2)),
    join(t, relays[0], tile(1, 2)),
    join(t, relays[1], tile(1, 2)),
    join(t, relays[2], tile(3, 0)),
  ]);
  for (const client of clients) await client.until(() => client.frames);
  assert.equal(await subscribed(), "|tile.0.1.2|tile.0.1.2|tile.0.3.0");

  const before = await origin.metrics();
  for (let count = 0; count < 5; count++) {
    const reply = await origin.command({ op: "step" });
    for (const client of clients) await client.reach(reply);
  }
  await until(async () => {
    const after = await origin.metrics();
    const rise = (name) => after[`glidercast_broker_${name}_total`] - before[`glidercast_broker_${name}_total`];
    return rise("frames") >= 5 && Math.round(rise("tiles") / rise("frames")) === 2;
  }, "two tiles a frame");

  await Promise.all(clients.map((client) => client.close()));
  await until(async () => (await subscribed()) === "|||", "the subscriptions to end");

  const loadsDriver = ({ pid }) => /libEGL_\w+\.so/.test(readFileSync(`/proc/${pid}/maps`, "utf8"));
  assert.deepEqual([origin, ...relays].map(loadsDriver), [true, false, false, false], "only the origin uses EGL");
});

test("two worlds share a broker, and a second origin of the same name displaces nobody", async (t) => {
  const cluster = await Cluster.open(t);
  const worlds = [];
  for (const [name, size] of [["one", "40x30"], ["two", "50x20"]]) {
    const via = [cluster.broker.url, "--nats-world", name];
    worlds.push({ via, origin: await cluster.origin(["--size", size, "--paused"], { via }), relay: await cluster.relay({ via }) });
  }
  const rival = await cluster.origin(["--size", "9x9"], { via: worlds[0].via });
  await rival.child.waitForOutput(/another origin is using this world's name/);
  await rival.stop();
  for (const { origin, relay } of worlds) {
    const client = await join(t, relay, { view: EVERYTHING });
    await client.reach(await relay.command({ op: "step", generations: 3 }));
    assertSameCells(await client.cells(), await serverCells(origin));
    assert.equal(client.frame.generation, 3);
  }
});
