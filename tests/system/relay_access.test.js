// Who may do what at a relay, and how a broker is reached with credentials and TLS.
import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { test } from "node:test";
import { Cluster, FaultyLink, untilHealthy } from "../support/broker.js";
import { join } from "../support/client.js";
import { serverCells } from "../support/edits.js";
import { assertSameCells } from "../support/reference.js";
import { Child, PROGRAM, temporaryFolder } from "../support/server.js";
import { makeCertificate } from "../support/sockets.js";

const SMALL = ["--size", "64x64"];
const DRAW = { op: "draw", cells: [1, 1] };

/** Resolves to what a relay says as it refuses to start. */
async function refusal(...via) {
  const child = new Child(PROGRAM, ["relay", "--listen", "127.0.0.1:0", "--nats", ...via]);
  assert.equal(await child.exited, 1, child.output);
  assert.doesNotMatch(child.output, /Sanitizer/);
  return child.output;
}

async function assertRelays(t, cluster, via) {
  const origin = await cluster.origin(SMALL, { via });
  const relay = await cluster.relay({ via });
  const client = await join(t, relay, { view: {} });
  await client.until(() => client.frames > 5);
  await client.reach(await relay.command({ op: "config", paused: true }));
  assertSameCells(await client.cells(), await serverCells(origin));
  return relay;
}

test("the origin decides roles, and a change of token or lock reaches every relay", async (t) => {
  const cluster = await Cluster.open(t);
  const origin = await cluster.origin([...SMALL, "--paused"]);
  const relays = await cluster.relays(2);
  const { tokens } = await relays[0].command({ op: "links" });
  const guest = await join(t, relays[1]);
  const artist = await join(t, relays[1], { token: tokens.draw });
  const stranger = await join(t, relays[1], { token: "not-the-token" });
  assert.deepEqual([guest, artist, stranger].map(({ welcome }) => welcome.role), ["watch", "draw", "watch"]);
  assert.match(stranger.welcome.error, /token is wrong/);

  const { revision } = await artist.command(DRAW);
  assert.equal((await guest.tryCommand(DRAW)).ok, false);
  assert.equal((await artist.tryCommand({ op: "reseed" })).ok, false);
  for (const [token, status] of [[null, 401], ["not-the-token", 401], [tokens.draw, 403]]) {
    assert.equal((await relays[1].fetch("api/pattern", { method: "PUT", body: "o!", token })).status, status);
  }
  await relays[0].command({ op: "lock", locked: true });
  await artist.until(() => artist.welcome.locked);
  assert.match((await artist.tryCommand(DRAW)).error, /locked/);
  assert.equal((await origin.world()).revision, revision);

  await relays[0].command({ op: "replace_token", role: "draw" });
  await artist.until(() => artist.welcome.role === "watch");
});

test("a private world stays private, also when it takes over from a public one", async (t) => {
  const cluster = await Cluster.open(t);
  const link = await new FaultyLink().open(cluster.broker);
  const relay = await cluster.relay({ via: [link.url], wait: false });
  for (const path of ["healthz", "api/world", "metrics"]) assert.equal((await relay.fetch(path, { token: null })).status, 503);
  const guest = await join(t, relay, { hello: false, view: {} });
  const open = await cluster.origin(SMALL);
  await guest.cells();
  const former = await join(t, relay, { token: (await open.command({ op: "links" })).tokens.watch, view: {} });
  await former.cells();
  await open.stop();

  /* The old token is of no use even while the word that it is refused is late. */
  await Promise.all([link.loseOne(/"kind":"answer"/), cluster.origin(["--size", "70x70", "--guests", "none"])]);
  for (const client of [guest, former]) await client.until(() => client.welcome.role === "none");
  const { tokens } = await relay.command({ op: "links" });
  const member = await join(t, relay, { token: tokens.watch, view: {} });
  const late = await join(t, relay, { view: {} });
  member.send({ op: "cursor", x: 1, y: 1 });
  await relay.command({ op: "reseed" });
  await Promise.all([member.text("event"), member.text("cursors"), member.until(() => member.frames > 10)]);
  for (const path of ["api/world", "api/pattern", "api/history", "metrics"]) {
    assert.equal((await relay.fetch(path, { token: null })).status, 401, path);
  }
  assert.deepEqual([guest.world.width, former.world.width], [64, 64]);
  assert.equal(late.bytes, 0);
  for (const { texts } of [guest, late]) assert.deepEqual(texts.filter(({ type }) => type && type !== "welcome"), []);

  await relay.command({ op: "replace_token", role: "watch" });
  await member.until(() => member.welcome.role === "none");
  const { bytes } = member;
  await relay.command({ op: "step", generations: 5 });
  await member.hello();
  assert.equal(member.bytes, bytes);
});

test("a password works, a wrong one is refused without being printed, and a changed one is reported", async (t) => {
  const users = (password) => `authorization { users: [{ user: relay, password: ${password}, permissions: {
    publish: ["glidercast.*.main.>", "_INBOX.>"], subscribe: ["glidercast.*.main.>", "_INBOX.>"] } }] }`;
  const cluster = await Cluster.open(t, users("swordfish"));
  const url = (password) => `nats://relay:${password}@127.0.0.1:${cluster.broker.port}`;
  const relay = await assertRelays(t, cluster, [url("swordfish")]);
  const output = await refusal(url("haddock"));
  assert.match(output, /Authorization Violation/i);
  assert.doesNotMatch(output, /haddock/);

  await cluster.broker.kill();
  await cluster.broker.start(users("haddock"));
  await relay.child.waitForOutput(/refuses these credentials/);
  assert.doesNotMatch(relay.output, /swordfish/);
});

/** NATS writes a key as base 32 of a prefix, the key and their CRC-16. */
function nkey(prefix, key) {
  const bytes = [...prefix, ...Buffer.from(key, "base64url")];
  let crc = 0;
  for (const byte of bytes) {
    crc ^= byte << 8;
    for (let bit = 0; bit < 8; bit++) crc = ((crc << 1) ^ (crc & 0x8000 ? 0x1021 : 0)) & 0xffff;
  }
  const bits = [...bytes, crc & 255, crc >> 8].map((byte) => byte.toString(2).padStart(8, "0")).join("");
  return bits.replace(/.{1,5}/g, (digit) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"[parseInt(digit.padEnd(5, "0"), 2)]);
}

const SEED = 18 << 3;

/** An operator, account or user, with a JWT from `issuer` or else from itself. */
function identity(type, claims, issuer) {
  const letter = type.charCodeAt(0) - "a".charCodeAt(0);
  const { privateKey } = generateKeyPairSync("ed25519");
  const { x, d } = privateKey.export({ format: "jwk" });
  const own = { privateKey, id: nkey([letter << 3], x), seed: nkey([SEED | (letter >> 2), (letter & 3) << 6], d) };
  const signer = issuer ?? own;
  const parts = [{ typ: "JWT", alg: "ed25519-nkey" }, { iss: signer.id, sub: own.id, nats: { type, version: 2, ...claims } }];
  const text = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  return { ...own, jwt: `${text}.${sign(null, Buffer.from(text), signer.privateKey).toString("base64url")}` };
}

test("a credentials file works, and that of another account is refused", async (t) => {
  const unlimited = { subs: -1, data: -1, payload: -1 };
  const operator = identity("operator");
  const [known, unknown] = [0, 1].map(() => identity("account", { limits: { ...unlimited, conn: -1 } }, operator));
  const cluster = await Cluster.open(t, `operator: "${operator.jwt}"\nresolver: MEMORY\nresolver_preload { ${known.id}: "${known.jwt}" }`);
  const via = (account) => {
    const { jwt, seed } = identity("user", unlimited, account);
    const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n`;
    const file = joinPath(temporaryFolder(), "user.creds");
    writeFileSync(file, block("NATS USER JWT", jwt) + block("USER NKEY SEED", seed));
    return [cluster.broker.url, "--nats-credentials", file];
  };
  await assertRelays(t, cluster, via(known));
  assert.match(await refusal(...via(unknown)), /Authorization Violation/i);
  assert.match(await refusal(cluster.broker.url, "--nats-credentials", "/no/such.creds"), /cannot read --nats-credentials/);
});

test("TLS checks the broker's certificate and name, presents a client's, and never falls back", async (t) => {
  const [own, client, misnamed] = [makeCertificate(), makeCertificate(), makeCertificate("DNS:example.org")];
  const tls = ({ cert, key }) => `tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${client.cert}", verify: true }`;
  const cluster = await Cluster.open(t, tls(own));
  const { broker } = cluster;
  const url = `tls://127.0.0.1:${broker.port}`;
  const trusting = ({ cert }) => [url, "--nats-ca", cert, "--nats-cert", client.cert, "--nats-key", client.key];
  const relay = await assertRelays(t, cluster, trusting(own));
  assert.match(await refusal(...trusting(client)), /SSL handshake error/);
  assert.match(await refusal(url, "--nats-ca", own.cert), /cannot use the broker/);

  await broker.kill();
  await broker.start(tls(misnamed));
  assert.match(await refusal(...trusting(misnamed)), /mismatch/);
  await relay.child.waitForOutput(/cannot use the broker yet: SSL/);

  await broker.kill();
  await broker.start();
  assert.match(await refusal(url), /secure connection not available/i);

  await broker.kill();
  await broker.start(tls(own));
  await relay.child.waitForOutput(/connected to the broker/);
  await untilHealthy(relay);
});

test("bad options are refused", async (t) => {
  const { broker } = await Cluster.open(t);
  assert.match(await refusal(broker.url, "--nats-world", "a.>"), /--nats-world takes/);
  assert.match(await refusal(broker.url, "--nats-cert", PROGRAM), /go together/);
  assert.match(await refusal(broker.url, "--nats-ca", PROGRAM), /cannot use the broker/);
});
