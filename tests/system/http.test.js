// HTTP as people and their tools really speak it, and the endpoints for operators.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { Agent } from "node:http";
import { after, before, test } from "node:test";
import { gunzipSync } from "node:zlib";
import { join } from "../support/client.js";
import { serve, startServer, temporaryFolder, TOKEN, until } from "../support/server.js";
import { curl, head, Raw, request } from "../support/sockets.js";

const BEARER = ["-H", `Authorization: Bearer ${TOKEN}`];
const STEP = '{"op":"step"}';

let server;
before(async () => (server = await startServer(["--size", "1500x1500", "--paused", "--seed", 1])));
after(() => server.stop());

test("curl can send a command with whatever type, and whatever upgrade it offers", async () => {
  for (const extra of [
    [],
    ["-H", "Content-Type: application/json"],
    ["--http2"],
    ["--http1.0"],
    ["-H", "Connection: upgrade"],
  ]) {
    const { generation } = await server.world();
    const { stdout } = await curl([...BEARER, ...extra, "-d", STEP, `${server.url}api/command`]);
    assert.equal(JSON.parse(stdout).generation, generation + 1, String(extra));
  }
});

test("curl can download and upload a large file, and is told to go ahead or not to bother", async () => {
  const [url, file] = [`${server.url}api/pattern`, `${temporaryFolder()}/world.rle.gz`];
  await curl(["-o", file, `${url}?gzip=1`]);
  const world = await server.pattern();
  assert.equal(String(gunzipSync(readFileSync(file))), world);
  writeFileSync(file, world);
  const patient = ["-v", "--expect100-timeout", "30", url];
  for (const upload of [
    ["-T", file],
    ["-X", "PUT", "--data-binary", `@${file}`],
  ]) {
    await server.command({ op: "clear" });
    assert.match(
      (await curl([...BEARER, ...upload, ...patient])).stderr,
      /< HTTP\/1.1 100 Continue[^]*< HTTP\/1.1 200/,
    );
    assert.equal(await server.pattern(), world);
  }
  assert.match((await curl(["-T", file, "-w", "%{size_upload}", ...patient])).stdout, /needs the control role.*\n0$/);
  assert.match((await curl(["-T", file, "-H", "Expect:", url])).stdout, /needs the control role/);
});

test("a request that is framed or aimed wrongly gets its cause, and changes nothing", async () => {
  const world = await server.world();
  for (const [path, args, status, cause] of [
    ["api/pattern", ["-T", "-"], 411, /Content-Length/],
    ["api/command", ["-H", "Transfer-Encoding: chunked", "-d", STEP], 411, /Content-Length/],
    ["api/command", ["-X", "POST"], 411, /Content-Length/],
    ["api/command", ["-d", ""], 400, /not JSON/],
    ["api/command", ["-d", "op=step"], 400, /not JSON/],
    ["api/command", ["-F", "op=step"], 400, /not JSON/],
    ["api/command", ["-d", "[]"], 400, /JSON object/],
    ["api/command", ["-d", '{"op":"lead"}'], 400, /WebSocket/],
    ["api/command", [], 405, /only POST/],
    ["api/pattern", ["-d", "o!"], 405, /PUT/],
    ["api/world", ["-X", "DELETE"], 405, /only GET/],
    ["api/world", ["-X", "GET", "-d", STEP], 400, /no body/],
    ["api/pattern?x=1", [], 400, /all or none/],
    ["api/pattern?x=one", [], 400, /whole number/],
    ["ws", [], 400, /Upgrade/],
    ["api/nothing", [], 404, /nothing/],
    ["shaders/step.comp", [], 404, /nothing/],
    ["style/../../Makefile", ["--path-as-is"], 404, /nothing/],
  ]) {
    const { stdout } = await curl([...BEARER, ...args, "-w", "%{http_code}", server.url + path], "o!");
    const [body, code] = stdout.split("\n");
    assert.equal(Number(code), status, `${path} ${args}`);
    assert.match(JSON.parse(body).error, cause);
  }
  assert.equal((await request(`${server.url}api/command`)).headers.allow, "POST");
  assert.deepEqual(await server.world(), world);
});

test("HEAD gets the headers of GET and no body, on a connection that is kept", async (t) => {
  const raw = new Raw(t, server);
  for (const [index, path] of ["", "healthz", "api/world", "api/pattern"].entries()) {
    const { body } = await request(server.url + path);
    raw.socket.write(head(`HEAD /${path}`));
    assert.equal(await raw.status(index), 200);
    assert.ok(raw.received.endsWith("\r\n\r\n"));
    assert.ok(raw.received.includes(`Content-Length: ${Buffer.byteLength(body)}\r`));
  }
});

test("a kept connection takes its next request however soon that follows", async (t) => {
  const paths = ["healthz", "api/rules", "main.js", "api/pattern?x=0&y=0&width=512&height=512"];
  async function askRepeatedly() {
    const agent = new Agent({ keepAlive: true, maxSockets: 1 });
    t.after(() => agent.destroy());
    const options = { agent, headers: { authorization: `Bearer ${TOKEN}` } };
    const asked = Array.from({ length: 100 }, (_, index) => request(server.url + paths[index % paths.length], options));
    for (const { status } of await Promise.all(asked)) assert.equal(status, 200);
  }
  await Promise.all([askRepeatedly(), askRepeatedly(), askRepeatedly()]);
});

test("the page's files are served as they are written, gzipped, and only once to a cache", async () => {
  for (const [path, source, type] of [
    ["main.js", "client_web/main.js", /^text\/javascript/],
    ["style/base.css", "client_web/style/base.css", /^text\/css/],
  ]) {
    const response = await server.fetch(path);
    assert.equal(await response.text(), readFileSync(new URL(`../../${source}`, import.meta.url), "utf8"));
    assert.match(response.headers.get("content-type"), type);
    assert.equal(response.headers.get("content-encoding"), "gzip");
    const headers = { "if-none-match": response.headers.get("etag") };
    assert.equal((await request(server.url + path, { headers })).status, 304);
  }
});

test("the front page is always checked, and the files that it names are kept for good", async () => {
  const front = await server.fetch("");
  assert.match(front.headers.get("content-type"), /^text\/html/);
  assert.equal(front.headers.get("cache-control"), "no-cache");
  assert.equal((await request(server.url, { headers: { "if-none-match": front.headers.get("etag") } })).status, 304);
  const paths = [...(await front.text()).matchAll(/(?:src|href)="([^#"]+)"/g)].map(([, path]) => path);
  assert.ok(paths.length > 50);
  for (const path of paths) {
    const [response, name] = [await server.fetch(path), path.replace(/^v\/\w+\//, "")];
    assert.match(response.headers.get("cache-control"), /immutable/, path);
    assert.equal(await response.text(), readFileSync(new URL(`../../client_web/${name}`, import.meta.url), "utf8"));
  }
  const otherVersion = await server.fetch("v/00000000/main.js");
  assert.deepEqual([otherVersion.status, otherVersion.headers.get("cache-control")], [200, "no-cache"]);
  assert.equal((await server.fetch("api/world")).headers.get("cache-control"), "no-store");
});

test("requests that are sent ahead, cut short or no HTTP at all leave the server serving", async (t) => {
  const post = (length) => head("POST /api/command", { "Content-Length": length });
  const get = head("GET /api/world");
  for (const bytes of [
    get + get,
    `${get}${post(2)}{}`,
    `${post(2)}{}${get}`,
    `${post(2)}{}stray`,
    post(-1),
    post("1e9"),
    "\0\xff\r\n\r\n",
    head("CONNECT localhost:1"),
  ]) {
    await new Raw(t, server, bytes).closed;
  }
  for (const bytes of [get, head("GET /api/pattern"), `${post(20)}{`, "GET /"]) {
    const raw = new Raw(t, server);
    raw.socket.write(bytes, () => raw.socket.resetAndDestroy());
    await raw.closed;
  }
  await until(async () => (await server.metrics()).glidercast_held_bytes === 0);
});

test("a WebSocket that sends nonsense is told so, and a server that stops says goodbye", async (t) => {
  const own = await serve(t, ["--size", "64x64", "--paused"]);
  const client = await join(t, own, { token: TOKEN });
  for (const text of ["", "step", "[]", "{}", '{"op":"hello","colour":1}', '{"op":"step","id":[]}']) {
    client.socket.send(text);
    assert.ok((await client.text((reply) => reply.ok === false, client.texts.length)).error);
  }
  const binary = await join(t, own);
  binary.socket.send(Buffer.from(STEP));
  assert.equal((await binary.closed).code, 1003);
  await own.stop();
  assert.equal((await client.closed).code, 1001);
});

test("/metrics is Prometheus text that follows generations, viewers, bytes, stages and saves", async (t) => {
  const own = await serve(t, ["--size", "512x512", "--paused", "--state", temporaryFolder()]);
  const earlier = await own.metrics();
  const client = await join(t, own, { view: {} });
  await own.command({ op: "step", generations: 25 });
  await client.reach(await own.command({ op: "save", name: "kept" }));
  await own.tryCommand({ op: "clear" }, "wrong");

  const later = await own.metrics();
  const rise = (name) => later[`glidercast_${name}`] - earlier[`glidercast_${name}`];
  const counts = ["generations_total", "viewers", "commands_total", "refusals_total", "wrong_tokens_total"];
  assert.deepEqual(counts.map(rise), [25, 1, 2, 1, 1]);
  assert.ok(rise("sent_bytes_total") > client.bytes);
  for (const name of ["saves_total", "step_seconds_total", "encode_seconds_total", "save_seconds_total"]) {
    assert.ok(rise(name) > 0, name);
  }
  const text = await own.get("metrics");
  assert.match(text, /^(# HELP (\w+) .+\n# TYPE \2 (counter|gauge)\n\2 [\d.e+-]+\n)+$/);
  assert.equal(text.match(/^# TYPE/gm).length, Object.keys(later).length);
  const manual = readFileSync(new URL("../../docs/operating.md", import.meta.url), "utf8");
  for (const [, name] of manual
    .split("## Metrics")[1]
    .split("\n## ")[0]
    .matchAll(/`([a-z_]+)`/g)) {
    assert.ok(name === "glidercast_" || `glidercast_${name}` in later, name);
  }
  assert.match(own.output, /Listening on \S+\n$/, "nothing here is worth a line in the log");
});

/** A driver that reports a lost context, once, when the file "reset" appears in its folder. */
function faultyDriver(folder) {
  const source = `#include <unistd.h>\nunsigned glGetError(void) { return unlink("${folder}/reset") ? 0 : 0x507; }`;
  execFileSync("cc", ["-shared", "-fPIC", "-o", `${folder}/driver.so`, "-x", "c", "-"], { input: source });
  return { LD_PRELOAD: `${folder}/driver.so`, ASAN_OPTIONS: "verify_asan_link_order=0" };
}

test("/healthz holds for a paused world, and fails once the simulation has stopped", async (t) => {
  const [state, driver] = [temporaryFolder(), temporaryFolder()];
  // Too large for recent generations to be kept in memory, so only its files can rebuild it.
  const args = ["--size", "16384x8200", "--density", 0, "--paused", "--state", state];
  const own = await startServer(args, { env: faultyDriver(driver) });
  t.after(() => own.kill());
  const [controller, guest] = [await join(t, own, { token: TOKEN }), await join(t, own)];
  assert.equal(await own.get("healthz", null), "ok\n");

  for (const name of readdirSync(state)) truncateSync(`${state}/${name}`);
  writeFileSync(`${driver}/reset`, "");
  controller.send({ op: "step" });
  await controller.text((text) => text.type === "warning" && /simulation has stopped/.test(text.text));
  await until(async () => (await own.fetch("healthz")).status === 503);
  await guest.hello();
  assert.ok(!guest.texts.some((text) => text.type === "warning"));
});
