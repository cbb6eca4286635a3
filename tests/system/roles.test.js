// Every command, message and endpoint, under every token and every --guests.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { join } from "../support/client.js";
import { serve, temporaryFolder } from "../support/server.js";

const ROLES = ["none", "watch", "draw", "control"];
const GLIDER = "bo$2bo$3o!";
const AREA = { x: 0, y: 0, width: 4, height: 4 };
const rank = (role) => ROLES.indexOf(role);

const ENDPOINTS = [
  ["none", "GET", ""],
  ["none", "GET", "healthz"],
  ["watch", "GET", "api/world"],
  ["watch", "GET", "api/rules"],
  ["watch", "GET", "api/history"],
  ["watch", "GET", "api/pattern"],
  ["watch", "GET", "metrics"],
  ["control", "PUT", "api/pattern", GLIDER],
];

/** In an order in which all succeed for a controller, but for those that name their refusal. */
const COMMANDS = [
  ["watch", { op: "parse", pattern: GLIDER }],
  ["draw", { op: "draw", cells: [1, 1] }],
  ["draw", { op: "paste", pattern: GLIDER }],
  ["draw", { op: "fill", ...AREA }],
  ["draw", { op: "clear", ...AREA }],
  ["control", { op: "clear" }],
  ["control", { op: "reseed" }],
  ["control", { op: "config", speed: 30 }],
  ["control", { op: "step" }],
  ["control", { op: "cancel" }, /step/],
  ["control", { op: "rewind", generation: 0 }],
  ["control", { op: "save", name: "kept" }],
  ["control", { op: "restore", name: "kept" }],
  ["control", { op: "delete", name: "kept" }],
  ["control", { op: "lock", locked: false }],
  ["control", { op: "viewers" }],
  ["control", { op: "remove", viewer: 999 }, /not here/],
  ["control", { op: "links" }],
  ["control", { op: "replace_token", role: "none" }, /role must be/],
];

/** These get a reply only if refused. */
const MESSAGES = [
  ["watch", { op: "view", ...AREA }],
  ["watch", { op: "ack", number: 0 }, /no ASK/],
  ["watch", { op: "resync" }],
  ["watch", { op: "cursor", x: 1, y: 1 }],
  ["control", { op: "lead", x: 0, y: 0, zoom: 1 }],
];

function checkReply(reply, role, [needed, command, refusal]) {
  const what = `${JSON.stringify(command)} as ${role}: ${JSON.stringify(reply)}`;
  if (rank(role) >= rank(needed)) return assert.ok(reply.ok || refusal?.test(reply.error), what);
  assert.equal(reply.ok, false, what);
  assert.match(reply.error, role === "none" ? /private/ : new RegExp(`needs the ${needed} role`), what);
}

async function tryOverHttp(server, token, role) {
  const denial = token ? 403 : 401;
  for (const [needed, method, path, body] of ENDPOINTS) {
    const response = await server.fetch(path, { method, body, token });
    assert.equal(response.status, rank(role) >= rank(needed) ? 200 : denial, `${method} /${path} as ${role}`);
    await response.arrayBuffer();
  }
  for (const entry of COMMANDS) {
    const { revision } = await server.world();
    const response = await server.fetch("api/command", { method: "POST", body: JSON.stringify(entry[1]), token });
    checkReply(await response.json(), role, entry);
    if (rank(role) >= rank(entry[0])) continue;
    assert.equal(response.status, denial);
    assert.equal((await server.world()).revision, revision);
  }
}

async function tryOverWebSocket(t, server, token, role) {
  const client = await join(t, server, { token });
  assert.equal(client.welcome.role, role);
  for (const [, message] of MESSAGES) client.send({ ...message, id: message.op });
  COMMANDS.forEach(([, command], id) => client.send({ ...command, id }));
  for (const [id, entry] of COMMANDS.entries()) checkReply(await client.text((text) => text.id === id), role, entry);
  for (const entry of MESSAGES) {
    checkReply(client.texts.find((text) => text.id === entry[1].op) ?? { ok: true }, role, entry);
  }
  if (role !== "none") await client.until(() => client.frames);
  return client;
}

for (const guests of ROLES) {
  test(`with --guests ${guests}, each token allows its role and no more`, async (t) => {
    const server = await serve(t, ["--size", "64x64", "--paused", "--guests", guests, "--state", temporaryFolder()]);
    const { tokens } = await server.command({ op: "links" });
    const clients = [];
    for (const held of ROLES) {
      const role = ROLES[Math.max(rank(held), rank(guests))];
      await tryOverHttp(server, tokens[held] ?? null, role);
      clients.push(await tryOverWebSocket(t, server, tokens[held], role));
    }
    if (guests !== "none") return;
    assert.equal(clients[0].bytes, 0);
    assert.deepEqual(
      clients[0].texts.filter((text) => text.type),
      [clients[0].welcome],
    );
  });
}

test("the tables above cover all that docs/protocol.md lists, with the roles that it gives", () => {
  const page = readFileSync(new URL("../../docs/protocol.md", import.meta.url), "utf8");
  const tried = new Set([
    ...ENDPOINTS.map(([role, method, path]) => `${method} /${path} ${role}`),
    ...[...COMMANDS, ...MESSAGES].map(([role, { op }]) => `${op} ${role}`),
  ]);
  const rows = [...page.matchAll(/^\| (`.*?`) \| (watch|draw|control) \|/gm)];
  assert.ok(rows.length > 20);
  for (const [, names, role] of rows) {
    for (const [, name] of names.matchAll(/`(?:\{"op":")?([^`"]+)[^`]*`/g))
      assert.ok(tried.has(`${name} ${role}`), name);
  }
});

test("the draw role cannot dress up a command of control's as an edit", async (t) => {
  const server = await serve(t, ["--size", "64x64", "--paused", "--guests", "draw"]);
  const before = await server.world();
  for (const command of [
    { op: "clear", width: 4 },
    { op: "clear", width: null },
    { op: "clear", ...AREA, width: 0 },
    { op: "clear with a rectangle" },
    { op: "PUT /api/pattern" },
    { op: "GET /api/world" },
    { op: "hello" },
    { op: "fill", ...AREA, rule: "B2/S" },
  ]) {
    assert.equal((await server.tryCommand(command, null)).ok, false, JSON.stringify(command));
  }
  const twice = await server.fetch("api/command", { method: "POST", body: '{"op":"draw","op":"clear"}', token: null });
  assert.equal(twice.status, 400);
  assert.deepEqual(await server.world(), before);

  await server.command({ op: "paste", pattern: `x = 3, y = 3, rule = B2/S:P9,9\n${GLIDER}` }, null);
  const { rule, width, edges } = await server.world();
  assert.deepEqual([rule, width, edges], ["B3/S23", 64, "torus"]);
});
