// Names, cursors, leading and the feed.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { connect, join } from "../support/client.js";
import { serve, temporaryFolder, TOKEN, until } from "../support/server.js";

const SMALL = ["--size", "64x64", "--paused"];

const ofType = (client, type) => client.texts.filter((text) => text.type === type);
const cursorsOf = (client) => ofType(client, "cursors").at(-1)?.cursors ?? [];
const leadOf = (client) => ofType(client, "lead").at(-1);
const feedOf = (client) => ofType(client, "event").map(({ name, text }) => `${name} ${text}`);
const gather = (server, count, options) => Promise.all(Array.from({ length: count }, () => connect(server, options)));

test("a name stays text: markup is kept as it is, and control characters and excess are dropped", async (t) => {
  const parent = temporaryFolder();
  const server = await serve(t, [...SMALL, "--state", `${parent}/state`]);
  const client = await join(t, server, { token: TOKEN });
  const markup = '<img src=x onerror="alert(1)"> %s%n \\';
  for (const [given, kept] of [
    [markup, markup],
    ["  Zoë\n\x1b[2J\x7f\u009b\u202e\u2066 李", "Zoë[2J 李"],
    ["x".repeat(64), "x".repeat(64)],
    ["x".repeat(65), "x".repeat(64)],
    [`x${"🙂".repeat(16)}`, `x${"🙂".repeat(15)}`],
    [" \t", `Guest ${client.welcome.viewer}`],
  ]) {
    assert.equal((await client.hello({ name: given })).name, kept);
  }

  await client.hello({ name: markup });
  await client.command({ op: "save", name: "../<b>%s" });
  await client.until(() => feedOf(client).includes(`${markup} saved the checkpoint ../<b>%s`));
  assert.deepEqual(readdirSync(parent), ["state"]);
});

test("a cursor is seen by others and by newcomers, until it or its viewer leaves", async (t) => {
  const server = await serve(t, SMALL);
  const [ada, watcher] = [await join(t, server, { name: "Ada" }), await join(t, server)];
  const hidden = await join(t, server, { view: { width: 0 } });
  await hidden.hello();
  ada.send({ op: "cursor", x: 1.5, y: -20 });
  for (const client of [watcher, await join(t, server)]) {
    await client.until(() => cursorsOf(client).length);
    assert.deepEqual(cursorsOf(client), [{ viewer: ada.welcome.viewer, name: "Ada", x: 1.5, y: -20 }]);
  }
  await hidden.hello();
  assert.deepEqual(cursorsOf(hidden), []);
  hidden.view();
  await hidden.until(() => cursorsOf(hidden).length);

  assert.match((await ada.tryCommand({ op: "cursor", x: 1 })).error, /needs the field: y/);
  ada.send({ op: "cursor", id: "any message may have one" });
  await watcher.until(() => !cursorsOf(watcher).length);
  ada.send({ op: "cursor", x: 1e300, y: 0 });
  await watcher.until(() => cursorsOf(watcher)[0]?.x === 1e9);
  await ada.close();
  await watcher.until(() => !cursorsOf(watcher).length);
});

test("a lead reaches everybody, and ends when its leader stops, leaves or loses the role", async (t) => {
  const server = await serve(t, SMALL);
  const pupil = await join(t, server);
  const endings = [
    (leader) => leader.send({ op: "lead" }),
    (leader) => leader.close(),
    () => server.command({ op: "replace_token", role: "control" }),
  ];
  for (const end of endings) {
    const leader = await join(t, server, { token: TOKEN, name: "Teacher" });
    assert.match((await leader.tryCommand({ op: "lead", x: 0, y: 0, zoom: 0 })).error, /zoom/);
    for (let x = 1; x <= 100; x++) leader.send({ op: "lead", x, y: -0.1, zoom: 4 });
    for (const client of [pupil, await join(t, server)]) {
      await client.until(() => leadOf(client)?.x === 100);
      assert.deepEqual(leadOf(client), {
        type: "lead",
        viewer: leader.welcome.viewer,
        name: "Teacher",
        x: 100,
        y: -0.1,
        zoom: 4,
      });
    }
    await end(leader);
    await pupil.until(() => !leadOf(pupil).viewer);
  }
});

test("the feed says who changed what, with one line for a stroke and none for a refusal", async (t) => {
  const server = await serve(t, [...SMALL, "--guests", "draw"]);
  const [teacher, pupil] = [
    await join(t, server, { token: TOKEN, name: "Teacher" }),
    await join(t, server, { name: "Ada" }),
  ];
  await teacher.command({ op: "reseed" });
  await teacher.command({ op: "config", rule: "B36/S23", paused: true });
  await Promise.all([1, 2, 3].map((x) => pupil.command({ op: "draw", cells: [x, 0] })));
  await pupil.tryCommand({ op: "clear" });
  await teacher.tryCommand({ op: "config", rule: "nonsense" });
  for (const name of ["Zo%C3%AB%20B", "%FF"])
    await server.fetch(`api/pattern?name=${name}`, { method: "PUT", body: "3o!" });
  await server.command({ op: "clear" });
  await pupil.until(() => feedOf(pupil).length >= 6);
  assert.deepEqual(feedOf(pupil), [
    "Teacher reseeded the world",
    "Teacher set the rule to B36/S23, paused",
    "Ada drew",
    "Zoë B opened a pattern",
    "A script opened a pattern",
    "A script cleared the world",
  ]);
});

test("a busy crowd of 2,000 is sent 16 cursors, the lead and the feed in 10,000 messages a second", async (t) => {
  const server = await serve(t, SMALL);
  const crowd = await gather(server, 2000);
  const teacher = await join(t, server, { token: TOKEN });
  const began = performance.now();
  for (let x = 1; x <= 15; x++) {
    for (const client of crowd.slice(0, 300)) client.send({ op: "cursor", x, y: 0 });
    teacher.send({ op: "lead", x, y: 0, zoom: 1 });
    teacher.send({ op: "config", speed: x });
    await sleep(100);
  }
  teacher.send({ op: "cursor", x: 7, y: 7 });
  const isUpToDate = (client) => leadOf(client)?.x === 15 && cursorsOf(client).some(({ y }) => y === 7);
  await until(() => crowd.every(isUpToDate));

  const seconds = (performance.now() - began) / 1000;
  const lastRound = 4;
  for (const client of crowd) {
    assert.ok(
      client.texts.length - 1 <= (10_000 / crowd.length) * seconds + lastRound,
      `${client.texts.length} in ${seconds} s`,
    );
    assert.equal(cursorsOf(client).length, 16);
    client.close();
  }
});
