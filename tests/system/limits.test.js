// Each limit of docs/access.md, just under and just over. The longest waits are in tests/soak/.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { connect, join } from "../support/client.js";
import { peakMemory, serve, TOKEN, until } from "../support/server.js";
import { head, Raw, request, UPGRADE } from "../support/sockets.js";

const SMALL = ["--size", "512x512", "--paused"];
const MIB = 1 << 20;
const PARSE = { op: "parse", pattern: "o!" };
const BEARER = { Authorization: `Bearer ${TOKEN}` };

const padded = (command, size) => JSON.stringify(command).padEnd(size);
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, index) => make(index)));
const clearing = (width, height) => ({ op: "clear", x: 0, y: 0, width, height });
const held = async (server) => (await server.metrics()).glidercast_held_bytes;

/** 0 under ASan, which keeps what is freed. */
function peakMebibytes({ pid }) {
  return readFileSync(`/proc/${pid}/maps`, "utf8").includes("libasan") ? 0 : peakMemory(pid) / MIB;
}

/** Of the replies that `ask` gets, all of the burst pass, and no more than it and what was earned since. */
async function checkAllowance({ burst, perSecond, cause }, ask) {
  const began = performance.now();
  const replies = await ask();
  const earned = ((performance.now() - began) / 1000) * perSecond;
  const refusals = replies.filter((reply) => !reply.ok);
  const passed = replies.length - refusals.length;
  assert.ok(passed >= burst && passed <= burst + earned + 1, `${passed} passed, with ${earned} earned`);
  for (const { error } of refusals) assert.match(error, cause);
}

async function flood(client, count, command) {
  client.texts.length = 0;
  for (let sent = 0; sent < count; sent++) client.send(command);
  const replies = () => client.texts.filter((text) => "ok" in text);
  await client.until(() => replies().length === count);
  return replies();
}

/** Some limits depend on the world's size, which the sockets learn from its first frame. */
async function joinAndSee(t, server) {
  const client = await join(t, server, { decode: false, view: { width: 1, height: 1 } });
  await client.until(() => client.frames);
  return client;
}

async function slowSockets(t) {
  const server = await serve(t, SMALL);
  const body = padded(PARSE, 200_000);
  const post = head("POST /api/command", { "Content-Length": body.length });
  /** Sends `size` more bytes of `text` every second. */
  function drip(raw, text, size) {
    let sent = 0;
    const timer = setInterval(() => raw.socket.write(text.slice(sent, (sent += size))), 1000);
    raw.socket.on("close", () => clearInterval(timer));
    return raw;
  }
  const doomed = [
    [10, new Raw(t, server)],
    [10, drip(new Raw(t, server), post, 1)],
    [10, new Raw(t, server, head("GET /healthz"))],
    [10, new Raw(t, server, head("GET /ws", UPGRADE))],
    [15, new Raw(t, server, post)],
    [15, drip(new Raw(t, server, post), body, 100)],
  ];
  const steady = drip(new Raw(t, server, post), body, 12_000);
  const [quiet, unfinished] = await times(2, () => join(t, server));
  const pinged = once(quiet.socket, "ping");
  const timer = setInterval(() => unfinished.socket.send(" ", { fin: false }), 200);
  t.after(() => clearInterval(timer));

  for (const [seconds, raw] of doomed) assert.ok((await raw.closed) > seconds - 1);
  await unfinished.closed;
  assert.equal(await steady.status(), 200);
  assert.notEqual((await pinged)[0].length, 0, "the answer to an empty ping goes unheard");
  await quiet.command(PARSE);
}

async function sizes(t) {
  const server = await serve(t, SMALL);
  for (const [token, limit] of [
    [null, MIB],
    [TOKEN, 16 * MIB],
  ]) {
    const post = (size) => server.fetch("api/command", { method: "POST", body: padded(PARSE, size), token });
    assert.equal((await post(limit)).status, 200);
    const tooLong = head("POST /api/command", { "Content-Length": limit + 1, ...(token && BEARER) });
    assert.equal(await new Raw(t, server, tooLong).status(), 413);

    const [whole, pieces] = await times(2, () => join(t, server, { token }));
    whole.socket.send(padded(PARSE, limit));
    for (const piece of ["", padded(PARSE, limit)]) pieces.socket.send(piece, { fin: false });
    pieces.socket.ping("between");
    pieces.socket.send("");
    for (const client of [whole, pieces]) assert.equal((await client.text((text) => "ok" in text)).ok, true);
    whole.socket.send(padded(PARSE, limit + 1));
    pieces.socket.send(padded(PARSE, limit), { fin: false });
    pieces.socket.send(" ");
    for (const client of [whole, pieces]) assert.equal((await client.closed).code, 1009);
  }

  const withHeader = (size) => new Raw(t, server, head("GET /healthz", { Cookie: "c".repeat(size) }));
  assert.equal(await withHeader(8000).status(), 200);
  const refused = withHeader(8200);
  await refused.closed;
  assert.doesNotMatch(refused.received, / 200 /);
  await until(async () => (await held(server)) === 0);
}

async function uploads(t) {
  const server = await serve(t, SMALL);
  const before = peakMebibytes(server);
  const offer = (size) =>
    new Raw(t, server, head("PUT /api/pattern", { ...BEARER, Expect: "100-continue", "Content-Length": size }));
  assert.equal(await offer(1024 * MIB + 1).status(), 413);
  const [first, second] = [offer(1024 * MIB), offer(3)];
  assert.deepEqual([await first.status(), await second.status()], [100, 100]);
  assert.equal(await offer(3).status(), 503);
  second.socket.write("3o!");
  assert.equal(await second.status(1), 200);
  assert.equal(await offer(3).status(), 100);
  first.socket.destroy();
  await until(async () => (await server.putPattern(gzipSync("3o!"))).ok);
  assert.ok(peakMebibytes(server) - before < 100, "memory is spent only on bytes that have come");
}

async function patterns(t) {
  const server = await serve(t, [...SMALL, "--guests", "draw"]);
  const dots = (count) => ({
    op: "parse",
    pattern: `${`${"ob".repeat(1000)}$`.repeat(Math.floor(count / 1000))}${"ob".repeat(count % 1000)}!`,
  });
  for (const [token, limit] of [
    [null, 50_000],
    [TOKEN, 500_000],
  ]) {
    assert.equal((await server.command(dots(limit), token)).runs.length, 4 * limit);
    assert.match((await server.tryCommand(dots(limit + 1), token)).error, /runs/);
  }
  const block = (rows) => ({ op: "parse", pattern: `${"32768o$".repeat(rows)}!` });
  await server.command(block(960), null);
  assert.match((await server.tryCommand(block(1025), null)).error, /4 MiB/);
}

async function views(t) {
  const server = await serve(t, ["--size", "160000x256", "--density", 0, "--paused"]);
  const client = await joinAndSee(t, server);
  const view = { op: "view", x: -80000, y: -128, height: 256 };
  assert.match((await client.tryCommand({ ...view, width: 600 * 256 + 1 })).error, /600/);
  client.send({ ...view, width: 600 * 256 });
  await client.until(() => client.range?.columns === 600);
}

async function rates(t) {
  const server = await serve(t, SMALL);
  const [guest, controller, chatty] = await times(3, (index) => join(t, server, { token: [null, TOKEN][index] }));
  await checkAllowance({ burst: 200, perSecond: 100, cause: /your limit on requests/ }, () => flood(guest, 900, PARSE));
  await checkAllowance({ burst: 2000, perSecond: 1000, cause: /your limit on commands/ }, () =>
    flood(controller, 6000, { op: "links" }),
  );
  await until(async () => (await guest.tryCommand(PARSE)).ok);
  await checkAllowance({ burst: 200, perSecond: 100, cause: /your limit on requests/ }, () =>
    times(400, () => server.tryCommand(PARSE, null)),
  );

  for (let sent = 0; sent < 970; sent++) chatty.send({ op: "cursor" });
  await chatty.command(PARSE);
  for (let sent = 0; sent < 10_000; sent++) chatty.send({ op: "cursor" });
  assert.equal((await chatty.closed).code, 1008);
}

async function drawing(t) {
  const server = await serve(t, [...SMALL, "--guests", "draw", "--trusted-proxy", "127.0.0.1"]);
  const from = (address) => join(t, server, { socket: { headers: { "X-Forwarded-For": address } } });
  const pupil = await from("203.0.113.1");
  assert.match((await pupil.tryCommand(clearing(257, 256))).error, /65536 cells at once/);
  await checkAllowance({ burst: 4, perSecond: 1 / 4, cause: /your limit on drawing/ }, () =>
    flood(pupil, 20, clearing(128, 128)),
  );

  // One IPv6 customer has a /64 to itself.
  const pupils = await times(64, (index) => from(`2001:db8::${index + 1}`));
  await checkAllowance({ burst: 32, perSecond: 2, cause: /this address's limit on drawing/ }, () =>
    times(64, (index) => pupils[index].tryCommand(clearing(256, 256))),
  );
  await (await from("2001:db8:0:1::1")).command(clearing(256, 256));
  await server.command(clearing(512, 512));
}

async function downloads(t) {
  const server = await serve(t, ["--size", "8192x8192", "--density", 0, "--paused"]);
  await joinAndSee(t, server);
  async function download(token) {
    const response = await server.fetch("api/pattern", { token });
    return { ok: response.ok, error: await response.text() };
  }
  await checkAllowance({ burst: 16, perSecond: 1, cause: /limit on downloads/ }, () => times(40, () => download(null)));
  assert.ok((await download(TOKEN)).ok);
}

async function mistypedDownload(t) {
  const server = await serve(t, SMALL);
  await joinAndSee(t, server);
  for (let i = 0; i < 2; i++) {
    await assert.rejects(server.pattern({ x: 0, y: 0, width: 1e6, height: 1e6 }, null), /must lie inside/);
  }
  await server.pattern(null, null);
}

async function wrongTokens(t) {
  const server = await serve(t, SMALL);
  const present = (token, options) =>
    request(`${server.url}api/world`, {
      ...options,
      headers: { authorization: `Bearer ${token}`, ...options?.headers },
    });
  const controller = await join(t, server, { token: TOKEN });
  for (const { status } of await times(30, () => present("last-week's"))) assert.equal(status, 401);
  await checkAllowance({ burst: 19, perSecond: 1 / 3, cause: /limit on wrong tokens/ }, () =>
    times(60, async (index) => {
      const { status, body } = await present(`guess-${index}`, {
        headers: { "X-Forwarded-For": `203.0.113.${index}` },
      });
      return { ok: status === 401, error: body };
    }),
  );
  let more = 0;
  await until(
    async () => (await present(`more-${more++}`)) && (await present(TOKEN)).status === 429,
    "even the right token to wait",
  );
  await controller.command({ op: "step" });
  await server.world(null);
  assert.equal((await present(TOKEN, { localAddress: "127.0.0.2" })).status, 200);
  await server.child.waitForOutput(/too many wrong tokens from 127.0.0.1\n/);
}

async function connections(t) {
  const small = await serve(t, [...SMALL, "--max-connections", 5]);
  const [leaver] = await times(5, () => join(t, small));
  await assert.rejects(connect(small), /503/);
  assert.match((await request(`${small.url}api/world`)).body, /full: it takes 5 connections/);
  assert.equal((await request(`${small.url}healthz`)).status, 200);
  await leaver.close();
  await until(() => join(t, small).catch(() => null));

  const server = await serve(t, [...SMALL, "--trusted-proxy", "127.0.0.1"]);
  const from = (address) => ({ socket: { headers: { "X-Forwarded-For": `198.51.100.9, ${address}` } } });
  const crowd = await times(2000, () => connect(server, from("203.0.113.1")));
  await assert.rejects(connect(server, from("203.0.113.1")), /503/);
  await join(t, server, from("203.0.113.2"));
  for (const client of crowd) client.close();
}

async function memory(t) {
  const server = await serve(t, SMALL);
  const before = peakMebibytes(server);
  const guests = await times(400, () => join(t, server, { socket: { generateMask: (mask) => mask.fill(0) } }));
  const half = Buffer.alloc(MIB - 1, " ");
  await times(
    400,
    (index) => new Promise((resolve) => guests[index].socket.send(half, { binary: false, fin: false }, resolve)),
  );
  assert.equal((await Promise.race(guests.map((guest) => guest.closed))).code, 1013);
  await server.command(PARSE, null);
  assert.equal((await server.fetch("api/command", { method: "POST", body: padded(PARSE, 4 * MIB) })).status, 200);
  for (const guest of guests) guest.close();
  await until(async () => (await held(server)) === 0);

  const deaf = await join(t, server);
  deaf.socket.pause();
  for (let sent = 0; sent < 150; sent++) deaf.send({ op: "parse", pattern: `${"o$".repeat(20_000)}!` });
  await until(async () => (await server.world()).viewers === 0, "the deaf viewer to be dropped");
  assert.ok(peakMebibytes(server) - before < 330, `it grew by ${peakMebibytes(server) - before} MiB`);
}

describe("limits", { concurrency: 2 }, () => {
  test("slow and idle sockets are dropped, and steady and quiet ones kept", { timeout: 90_000 }, slowSockets);
  test("the size of a message, a body and headers", sizes);
  test("the size and number of uploads", uploads);
  test("what a pattern may expand to", patterns);
  test("the size of a view", views);
  test("the rate of requests, commands and messages", rates);
  test("drawing, by connection and by address", drawing);
  test("downloads", downloads);
  test("a mistyped rectangle costs no more than the world", mistypedDownload);
  test("wrong tokens", wrongTokens);
  test("connections, in all and from one address", connections);
  test("unfinished messages and unread replies hold bounded memory", memory);
});
