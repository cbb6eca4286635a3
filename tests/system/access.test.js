// Tokens, the lock and removal, and keeping other sites' pages out.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { test } from "node:test";
import { connect, join } from "../support/client.js";
import { serve, startServer, temporaryFolder, TOKEN } from "../support/server.js";
import { request } from "../support/sockets.js";

const SMALL = ["--size", "64x64", "--paused"];
const DOT = { op: "draw", cells: [0, 0] };

const tokensIn = (path) =>
  Object.fromEntries(
    [...readFileSync(path, "utf8").matchAll(/^(\w+) http.*#token=(.*)$/gm)].map(([, role, token]) => [
      role,
      decodeURIComponent(token),
    ]),
  );
const mayControl = async (server, token) => (await server.tryCommand({ op: "links" }, token)).ok;

test("generated tokens are private, differ, stay out of the log, and outlast a restart with the lock", async (t) => {
  const folder = temporaryFolder();
  const path = `${folder}/tokens`;
  const first = await serve(t, [...SMALL, "--state", folder], { token: null });
  const tokens = tokensIn(path);
  assert.equal(statSync(path).mode & 0o777, 0o600);
  assert.equal(new Set(Object.values(tokens)).size, 3);
  for (const token of Object.values(tokens)) assert.match(token, /^[0-9a-f]{32}$/);

  const old = tokens.draw;
  tokens.draw = (await first.command({ op: "replace_token", role: "draw" }, tokens.control)).token;
  await first.command({ op: "lock", locked: true }, tokens.control);
  await first.tryCommand(DOT, "a-mistyped-secret");
  await first.kill();

  chmodSync(path, 0o644);
  const second = await serve(t, ["--state", folder], { token: null });
  assert.deepEqual((await second.command({ op: "links" }, tokens.control)).tokens, tokens);
  assert.match((await second.tryCommand(DOT, tokens.draw)).error, /locked/);
  assert.match(second.output, /Drawing is locked/);
  assert.equal(statSync(path).mode & 0o777, 0o600);
  for (const secret of [...Object.values(tokens), old, "a-mistyped-secret"]) {
    assert.ok(!(first.output + second.output).includes(secret));
  }
});

test("with no state folder, the tokens are in a private file that ends with the server", async (t) => {
  const server = await serve(t, SMALL, { token: null });
  const [, path] = /^Control: .* (\/\S+)$/m.exec(server.output);
  assert.equal(statSync(dirname(path)).mode & 0o777, 0o700);
  assert.ok(await mayControl(server, tokensIn(path).control));
  await server.stop();
  assert.ok(!existsSync(dirname(path)));
});

test("a restart neither revives a GLIDERCAST_TOKEN that was replaced, nor keeps one that was unset", async (t) => {
  const folder = temporaryFolder();
  let server;
  async function restart(token) {
    await server?.stop();
    server = await serve(t, [...SMALL, "--state", folder], { token });
  }
  await restart("a&b#c%41");
  assert.equal(tokensIn(`${folder}/tokens`).control, "a&b#c%41");
  const { token } = await server.command({ op: "replace_token", role: "control" });

  await restart("a&b#c%41");
  assert.deepEqual([await mayControl(server, "a&b#c%41"), await mayControl(server, token)], [false, true]);
  assert.match(server.output, /GLIDERCAST_TOKEN was replaced/);
  await restart("another");
  assert.deepEqual([await mayControl(server, "another"), await mayControl(server, token)], [true, false]);
  await restart(null);
  assert.equal(await mayControl(server, "another"), false);
  assert.ok(await mayControl(server, tokensIn(`${folder}/tokens`).control));

  await assert.rejects(startServer(SMALL, { token: "two words" }), /GLIDERCAST_TOKEN must be/);
});

test("only the whole token counts, and only in a header or a hello", async (t) => {
  const server = await serve(t, [...SMALL, "--guests", "none"]);
  for (const token of [TOKEN.slice(0, -1), `${TOKEN}x`, TOKEN.toUpperCase(), "x".repeat(300)]) {
    assert.equal((await server.fetch("api/world", { token })).status, 401);
  }
  const inUrl = await server.fetch(`api/world?token=${TOKEN}`, { token: null });
  assert.equal(inUrl.status, 401);
  assert.equal(inUrl.headers.get("www-authenticate"), "Bearer");
  assert.equal((await join(t, `${server.wsUrl}?token=${TOKEN}`)).welcome.role, "none");

  const client = await join(t, server, { token: "wrong" });
  assert.match(client.welcome.error, /token is wrong/);
  assert.equal((await client.hello({ token: TOKEN })).role, "control");
  assert.equal((await client.hello({ name: "Ada" })).role, "control");
  assert.equal((await client.hello({ token: "" })).role, "none");
});

test("a replaced token stops working at once, also for those who are connected", async (t) => {
  const server = await serve(t, [...SMALL, "--guests", "none"]);
  const { tokens } = await server.command({ op: "links" });
  const [ousted, other] = await Promise.all(
    [tokens.draw, tokens.watch].map((token) => join(t, server, { token, view: {} })),
  );
  await ousted.reach(await ousted.command(DOT));

  const { token } = await server.command({ op: "replace_token", role: "draw" });
  assert.equal((await ousted.tryCommand(DOT)).ok, false);
  assert.match((await ousted.text((text) => text.role === "none")).error, /replaced/);
  assert.equal((await server.fetch("api/world", { token: tokens.draw })).status, 401);

  const { bytes } = ousted;
  await other.reach(await server.command({ op: "reseed" }));
  await ousted.tryCommand(DOT);
  assert.equal(ousted.bytes, bytes);
  assert.equal((await ousted.hello({ token })).role, "draw");
});

test("a lock suspends the draw role but not controllers, and everybody hears of it", async (t) => {
  const server = await serve(t, [...SMALL, "--guests", "draw"]);
  const pupil = await join(t, server);
  await server.command({ op: "lock", locked: true });
  await pupil.until(() => pupil.welcome.locked);
  assert.ok((await join(t, server)).welcome.locked);
  const area = { x: 0, y: 0, width: 2, height: 2 };
  for (const edit of [DOT, { op: "paste", pattern: "o!" }, { op: "fill", ...area }, { op: "clear", ...area }]) {
    assert.match((await pupil.tryCommand(edit)).error, /locked/);
    assert.match((await server.tryCommand(edit, null)).error, /locked/);
    await server.command(edit);
  }
  await server.command({ op: "lock", locked: false });
  await pupil.until(() => !pupil.welcome.locked);
  await pupil.command(DOT);
});

test("a controller sees who is here, and can remove one of them", async (t) => {
  const server = await serve(t, SMALL);
  const teacher = await join(t, server, { token: TOKEN, name: "Teacher" });
  const rowdy = await join(t, server, { name: "Rowdy" });
  const listed = async () => (await teacher.command({ op: "viewers" })).viewers;
  assert.deepEqual(await listed(), [
    { viewer: teacher.welcome.viewer, name: "Teacher", role: "control" },
    { viewer: rowdy.welcome.viewer, name: "Rowdy", role: "watch" },
  ]);
  await teacher.command({ op: "remove", viewer: rowdy.welcome.viewer });
  assert.equal((await rowdy.closed).code, 4001);
  await teacher.until(async () => (await listed()).length === 1);
  assert.equal((await server.world()).viewers, 1);
});

test("another site's page is refused, by its Origin or by the name it reached the server under", async (t) => {
  const server = await serve(t, [...SMALL, "--guests", "control", "--public-url", "https://example.org/life"]);
  const own = `127.0.0.1:${server.port}`;
  const cases = [
    [true, { origin: `http://${own}` }],
    [true, { origin: "https://example.org" }],
    [true, { origin: "https://example.org", host: "example.org" }],
    [true, { origin: "http://localhost:9000", host: "localhost:9000" }],
    [true, { origin: "http://[::1]:9000", host: "[::1]:9000" }],
    [true, { host: "wall.local" }],
    [false, { origin: "https://other.example" }],
    [false, { origin: "https://example.org.other.example" }],
    [false, { origin: "https://example.org:8443" }],
    [false, { origin: "http://127.0.0.1:1" }],
    [false, { origin: "null" }],
    [false, { origin: "http://other.example", host: "other.example" }],
    [false, { host: "localhost.other.example" }],
  ];
  for (const [allowed, headers] of cases) {
    const { revision } = await server.world();
    const response = await request(`${server.url}api/command`, { method: "POST", body: '{"op":"clear"}', headers });
    assert.equal(response.status, allowed ? 200 : 403, JSON.stringify(headers));
    assert.equal(response.headers["access-control-allow-origin"], undefined);
    assert.equal((await server.world()).revision, revision + allowed);
    const connecting = connect(server, { socket: { headers } });
    await (allowed ? (await connecting).close() : assert.rejects(connecting, /403/));
  }
});

test("every response carries a strict Content-Security-Policy", async (t) => {
  const server = await serve(t, SMALL);
  for (const path of ["", "main.js", "api/pattern", "missing"]) {
    const { headers } = await request(server.url + path);
    const policy = headers["content-security-policy"];
    for (const part of ["default-src 'none'", "script-src 'self';", "base-uri 'none'", "frame-ancestors 'self'"]) {
      assert.ok(policy.includes(part), policy);
    }
    assert.doesNotMatch(policy, /unsafe|\*/);
    assert.equal(headers["x-content-type-options"], "nosniff");
    assert.equal(headers["referrer-policy"], "no-referrer");
  }
});

test("somebody else's file named tokens is left alone", async () => {
  const folder = temporaryFolder();
  writeFileSync(`${folder}/tokens`, "my notes\n");
  await assert.rejects(startServer([...SMALL, "--state", folder]), /tokens holds no glidercast links/);
  assert.equal(readFileSync(`${folder}/tokens`, "utf8"), "my notes\n");
});
