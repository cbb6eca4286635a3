// Lost messages, restarts and stalls. tests/bench/relay.bench.js times the healing.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Cluster, FaultyLink, untilHealthy } from "../support/broker.js";
import { join } from "../support/client.js";
import { serverCells } from "../support/edits.js";
import { assertSameCells, seededRandom, step } from "../support/reference.js";
import { temporaryFolder, TOKEN, until } from "../support/server.js";

/** It never settles, so no tile of one generation can pass for another's. */
const rule = "B34/S34";
const THREE_TILES = ["--size", "530x16", "--rule", rule, "--paused"];

/** Viewers whose every frame is compared with the reference. Nobody may edit the world. */
class Audit {
  clients = [];
  #seen = [];

  constructor(t, firstGeneration) {
    this.t = t;
    this.worlds = [firstGeneration];
  }

  async watch(relay) {
    for (const predict of [false, true]) {
      const client = await join(this.t, relay, { view: { predict } });
      client.on("frame", ({ generation }) => {
        /* A busy machine may cost a viewer its detail for a while. */
        if (client.range.level === 0) this.#seen.push([generation, client.picture.cells()]);
      });
      this.clients.push(client);
    }
  }

  /** Waits for every viewer to pass where the origin is now, and checks the frames so far. */
  async keepUpWith(origin) {
    const { generation } = await origin.world();
    for (const client of this.clients) {
      const { frames } = client;
      await client.until(() => client.frames > frames + 2 && client.frame.generation > generation + 5);
    }
    for (const [shown, cells] of this.#seen.splice(0)) {
      while (this.worlds.length <= shown) this.worlds.push(step(this.worlds.at(-1), { rule }));
      assertSameCells(cells, this.worlds[shown], `generation ${shown}`);
    }
  }
}

async function startAudit(t, origin, relays) {
  const audit = new Audit(t, await serverCells(origin));
  for (const relay of relays) await audit.watch(relay);
  await origin.command({ op: "config", paused: false });
  await audit.keepUpWith(origin);
  return audit;
}

test("no frame mixes generations while messages go missing at random", async (t) => {
  const cluster = await Cluster.open(t);
  const origin = await cluster.origin(THREE_TILES);
  const links = await Promise.all([0, 1, 2].map(() => new FaultyLink().open(cluster.broker)));
  const relays = await Promise.all(links.map((link) => cluster.relay({ via: [link.url] })));
  const audit = await startAudit(t, origin, relays);
  const random = seededRandom(8);
  [/\.tile\./, /\.frame /, /./].forEach((kind, index) => {
    links[index].loses = (message) => kind.test(message) && random() < 0.08;
  });
  await until(() => links.every((link) => link.lost >= 5), "losses");
  for (const link of links) link.loses = () => false;
  await audit.keepUpWith(origin);
  assert.ok((await relays[1].metrics()).glidercast_relay_gaps_total > 0);

  const predicting = audit.clients.filter((client) => client.records.PREDICT);
  assert.equal(predicting.length, 3);
  for (const client of predicting) {
    const before = client.records.PREDICT;
    await client.until(() => client.records.PREDICT > before + 3);
  }
});

test("messages that are cut short or have a wrong shape harm nobody", async (t) => {
  const cluster = await Cluster.open(t);
  const origin = await cluster.origin(THREE_TILES);
  const audit = await startAudit(t, origin, await cluster.relays(1));
  const letter = (kind, body, more) =>
    `${JSON.stringify({ from: 5, lane: 0, kind, number: 1, file: false, size: body.length, offset: 0, ...more })}\n${body}`;
  const payloads = ["", "\n", "{}", "[]\n", "x".repeat(100), letter("request", "x", { offset: 7 }), letter("request", "x", { size: 9 })];
  for (const kind of ["watch", "presence", "request", "query", "notice", "answer", "unknown", "goodbye"]) {
    payloads.push(...["", "7", '{"tiles":[-1,"a",9e99],"once":{},"cursors":3}'].map((body) => letter(kind, body)));
  }
  const subjects = (await cluster.broker.clients()).flatMap((client) => client.subscriptions_list);
  await cluster.broker.publish(subjects.flatMap((subject) => payloads.map((payload) => [subject, payload])));
  await origin.child.waitForOutput(/relay 5 left/);
  await audit.keepUpWith(origin);
});

test("a paused world heals from the loss of any one message, and no command is carried out twice", async (t) => {
  const cluster = await Cluster.open(t);
  const origin = await cluster.origin(THREE_TILES);
  const open = async () => {
    const link = await new FaultyLink().open(cluster.broker);
    const relay = await cluster.relay({ via: [link.url] });
    const client = await join(t, relay, { view: {} });
    await client.cells();
    return { link, relay, client };
  };
  const [a, b, c, d, e] = await Promise.all([0, 1, 2, 3, 4].map(open));

  for (const kind of [/\.tile\.0\.1\.0 /, /\.frame /]) {
    const [, reply] = await Promise.all([a.link.loseOne(kind), origin.command({ op: "step" })]);
    await a.client.reach(reply);
    assertSameCells(await a.client.cells(), await serverCells(origin));
  }
  const zoomed = await join(t, a.relay);
  await Promise.all([a.link.loseOne(/\.tile\.2\./), zoomed.view({ level: 2 })]);

  const [asker, unheard, unanswered] = await Promise.all([b, c, d].map(({ relay }) => join(t, relay, { token: TOKEN })));
  const losses = [
    b.link.loseOne(/"kind":"answer"/),
    c.link.loseOne(/"kind":"request"/),
    d.link.loseOne(/"kind":"answer"/),
    e.link.loseOne(/"kind":"request"/),
  ];
  const [welcome, ...replies] = await Promise.all([
    asker.hello({ name: "again" }),
    unheard.tryCommand({ op: "step", generations: 100 }),
    unanswered.tryCommand({ op: "step", generations: 10 }),
    e.relay.world(),
    zoomed.cells(undefined, 2),
  ]);
  await Promise.all(losses);
  assert.equal(welcome.role, "control");
  for (const { error } of replies.slice(0, 2)) assert.match(error, /may or may not have taken effect/);
  assert.deepEqual([replies[2].width, (await origin.world()).generation], [530, 12]);
});

test("a large upload that loses a part changes nothing, and a large download is sent again", async (t) => {
  const cluster = await Cluster.open(t);
  const origin = await cluster.origin(["--size", "1400x1300", "--paused"]);
  const links = await Promise.all([0, 1].map(() => new FaultyLink().open(cluster.broker)));
  const relays = await Promise.all(links.map((link) => cluster.relay({ via: [link.url] })));
  const [rle, before] = [await origin.pattern(), await origin.world()];
  const losses = links.map((link) => link.loseOne(/"offset":524288/));
  const [reply, exported] = await Promise.all([relays[0].putPattern(rle), relays[1].pattern(), ...losses]);
  assert.match(reply.error, /cannot reach the origin/);
  assert.ok(exported === rle);
  assert.deepEqual(await origin.world(), before);
  assert.equal((await relays[0].putPattern(rle)).ok, true);
});

test("viewers stay connected and exact through restarts of the broker, a relay and the origin", async (t) => {
  const cluster = await Cluster.open(t);
  const state = ["--state", temporaryFolder()];
  let origin = await cluster.origin([...THREE_TILES, ...state]);
  const relays = await cluster.relays(3);
  const audit = await startAudit(t, origin, relays);

  await cluster.broker.kill();
  await relays[0].child.waitForOutput(/lost the broker/);
  assert.match((await relays[0].tryCommand({ op: "clear" })).error, /cannot reach the origin/);
  const early = await cluster.relay({ wait: false });
  await cluster.broker.start();
  await untilHealthy(early);
  await audit.keepUpWith(origin);

  await relays.pop().kill();
  audit.clients.length -= 2;
  await audit.watch(await cluster.relay());
  await audit.keepUpWith(origin);

  const controller = await join(t, early, { token: TOKEN });
  for (const end of ["kill", "stop"]) {
    await origin[end]();
    origin = await cluster.origin(["--size", "530x16", "--rule", rule, ...state]);
    await audit.keepUpWith(origin);
  }
  await until(async () => (await controller.tryCommand({ op: "config", speed: 59 })).ok, "a command to pass");
  for (const client of audit.clients) await client.until(() => client.frame.viewers === 7);
});

test("a stopped relay holds up neither the simulation nor the other relays, and catches up", async (t) => {
  const cluster = await Cluster.open(t);
  const origin = await cluster.origin(["--size", "2048x1024", "--rule", rule]);
  const relays = await cluster.relays(2);
  const area = { x: 0, y: 0, width: 200, height: 200 };
  await join(t, relays[0], { view: {}, decode: false });
  const [frozen, lively] = await Promise.all(relays.map((relay) => join(t, relay, { view: { ...area, predict: true } })));
  await lively.until(() => lively.frame?.viewers === 3);

  process.kill(relays[0].pid, "SIGSTOP");
  try {
    await lively.until(() => lively.frame.viewers === 1);
    const { generation } = await origin.world();
    await lively.until(() => lively.frame.generation > generation + 10);
  } finally {
    process.kill(relays[0].pid, "SIGCONT");
  }
  const reply = await relays[1].command({ op: "config", paused: true });
  for (const client of [frozen, lively]) await client.reach(reply);
  assertSameCells(await frozen.cells(area), await lively.cells(area));
  assert.equal(frozen.picture.mismatches + lively.picture.mismatches, 0);
});

test("an origin whose link is full skips frames, and prediction is exact across the edits in them", async (t) => {
  const cluster = await Cluster.open(t);
  const link = await new FaultyLink().open(cluster.broker);
  const origin = await cluster.origin(["--size", "2048x2048", "--rule", rule], { via: [link.url] });
  const relay = await cluster.relay();
  await join(t, relay, { view: { x: -1024, y: -1024, width: 2048, height: 2048, predict: true }, decode: false });
  const client = await join(t, relay, { view: { x: 0, y: 0, width: 200, height: 200, predict: true } });
  await client.until(() => client.records.PREDICT > 2);
  const skipped = async () => (await origin.metrics()).glidercast_broker_skipped_frames_total;
  const skip = async (count) => {
    const enough = (await skipped()) + count;
    await until(async () => (await skipped()) >= enough, "skipped frames");
  };

  link.near.pause();
  await skip(3);
  await origin.command({ op: "fill", x: 100, y: 100, width: 30, height: 30 });
  await skip(3);
  link.near.resume();
  await client.reach(await origin.command({ op: "config", paused: true }));
  await client.until(() => client.world.paused);
  const area = { x: 0, y: 0, width: 200, height: 200 };
  assertSameCells(await client.cells(area), await (await join(t, origin, { view: area })).cells(area));
  assert.equal(client.picture.mismatches, 0);
});
