// What is really bound, what the banner says of it, and TLS.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { join } from "../support/client.js";
import { Child, PROGRAM, serve, startServer, temporaryFolder, TOKEN } from "../support/server.js";
import { curl, head, makeCertificate, Raw, request } from "../support/sockets.js";

const SMALL = ["--size", "64x64", "--paused"];
const NO_IPV6 = !(existsSync("/proc/net/if_inet6") && /^0{31}1 /m.test(readFileSync("/proc/net/if_inet6", "utf8")));

/** The kernel's word on where a process listens: each address in hexadecimal, and its port. */
function listening(pid) {
  const files = readdirSync(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`);
  const owned = files.filter(existsSync).map((file) => readlinkSync(file));
  return ["/proc/net/tcp", "/proc/net/tcp6"]
    .filter(existsSync)
    .flatMap((table) => readFileSync(table, "utf8").split("\n"))
    .map((line) => line.trim().split(/[\s:]+/))
    .filter((fields) => fields[5] === "0A" && owned.includes(`socket:[${fields[13]}]`))
    .map(([, address, port]) => [Buffer.from(address, "hex").swap32().toString("hex"), parseInt(port, 16)]);
}

/** Reads the banner's QR code as a phone would, in the colours of a terminal. */
function scanQrCode(banner) {
  const rows = banner
    .match(/█[█▀▄ ]+█/g)
    .flatMap((line) => ["█▀", "█▄"].map((lit) => [...line].map((block) => +!lit.includes(block))));
  const enlarge = (items) => items.flatMap((item) => Array(6).fill(item));
  const picture = enlarge(rows.map((row) => enlarge(row).join(" ")));
  const path = `${temporaryFolder()}/code.pbm`;
  writeFileSync(path, `P1 ${rows[0].length * 6} ${picture.length}\n${picture.join("\n")}\n`);
  return execFileSync("zbarimg", ["--quiet", "--raw", "--nodbus", path], { encoding: "utf8" }).trim();
}

for (const [host, bound, reachedAt] of [
  ["127.0.0.1", "7f000001", "127.0.0.1"],
  ["localhost", "7f000001", "127.0.0.1"],
  ["0.0.0.0", "00000000", "127.0.0.1"],
  ["[::1]", "1".padStart(32, "0"), "[::1]"],
  ["[::]", "0".repeat(32), "[::1]"],
]) {
  test(
    `--listen ${host}:0 binds that and nothing else`,
    { skip: host[0] === "[" && NO_IPV6 && "no IPv6" },
    async (t) => {
      const server = await serve(t, [...SMALL, "--listen", `${host}:0`]);
      assert.deepEqual(listening(server.pid), [[bound, server.port]]);
      assert.equal((await request(`http://${reachedAt}:${server.port}/api/world`)).status, 200);
      const isOpen = /^0+$/.test(bound);
      assert.equal(server.output.includes("█"), isOpen);
      assert.equal(server.output.includes(`--listen 0.0.0.0:${server.port}`), !isOpen);
      assert.doesNotMatch(server.output, /^Watch: .*(0\.0\.0\.0|\[::\])/m);
    },
  );
}

test("with no --listen it is loopback's port 8080, and guests only watch", async (t) => {
  const child = new Child(PROGRAM, [...SMALL, "--state", "none"]);
  t.after(() => child.kill("SIGTERM"));
  const [outcome] = await child.waitForOutput(/Listening on|cannot listen on 127.0.0.1:8080/);
  if (outcome !== "Listening on") return t.skip("port 8080 is in use");
  assert.deepEqual(listening(child.pid), [["7f000001", 8080]]);
  assert.equal((await join(t, "ws://127.0.0.1:8080/ws")).welcome.role, "watch");
});

test("a terminal is shown every link, and a QR code of the watch link", async (t) => {
  const options = `${SMALL.join(" ")} --state none --guests none --listen 127.0.0.1:0 --public-url https://example.org/life`;
  const terminal = new Child("script", ["-qec", `exec "$PROGRAM" ${options}`, "/dev/null"], {
    env: { ...process.env, PROGRAM, GLIDERCAST_TOKEN: TOKEN, SHELL: "/bin/sh" },
    stdio: "pipe",
  });
  t.after(() => terminal.kill());
  const [, url] = await terminal.waitForOutput(/Listening on (\S+)\r/);
  for (const role of ["Watch", "Draw", "Control"]) {
    const [, token] = new RegExp(`^${role}: +https://example.org/life/#token=(\\S+)`, "m").exec(terminal.output);
    assert.equal((await join(t, `${url.replace("http", "ws")}ws`, { token })).welcome.role, role.toLowerCase());
  }
  assert.equal(scanQrCode(terminal.output), /^Watch: +(\S+)/m.exec(terminal.output)[1]);
  terminal.process.stdin.write("\x03");
  assert.equal(await terminal.exited, 0);
});

test("a log is shown only the links that need no token", async (t) => {
  const args = [...SMALL, "--public-url", "https://example.org/life"];
  const [open, closed] = await Promise.all([
    serve(t, args, { token: "guessable" }),
    serve(t, [...args, "--guests", "none"]),
  ]);
  assert.equal(scanQrCode(open.output), "https://example.org/life/");
  assert.match(open.output, /short enough to guess/);
  assert.doesNotMatch(open.output, /token=|guessable/);
  assert.doesNotMatch(closed.output, /token=|█/);
  assert.match(closed.output, /^Watch: +the watch link is in \/\S+$/m);
});

test("with --cert and --key, everything is served over TLS and nothing without", async (t) => {
  const { cert, key, ca } = makeCertificate();
  const server = await serve(t, ["--size", "1024x1024", "--paused", "--cert", cert, "--key", key]);
  assert.match(server.output, /^Watch: +https:/m);
  const client = await join(t, server, { token: TOKEN, view: {}, socket: { ca, origin: server.url.slice(0, -1) } });
  await client.cells();
  assert.ok(client.bytes > 100_000);

  const file = `${temporaryFolder()}/world.rle`;
  const common = ["--cacert", cert, "-H", `Authorization: Bearer ${TOKEN}`, `${server.url}api/pattern`];
  assert.equal((await curl([...common, "-o", file, "-w", "%{http_version}"])).stdout, "1.1");
  await client.command({ op: "clear" });
  await client.reach(JSON.parse((await curl([...common, "-T", file])).stdout));
  assert.equal((await curl(common)).stdout, readFileSync(file, "utf8"));

  const plain = new Raw(t, server, head("GET /api/world"));
  await plain.closed;
  assert.doesNotMatch(plain.received, /HTTP/);
});

test("a network option that cannot work is named in one line", async (t) => {
  const [mine, other] = [makeCertificate(), makeCertificate()];
  const busy = await serve(t, SMALL);
  for (const [args, cause] of [
    [["--listen", `127.0.0.1:${busy.port}`], /already in use/],
    [["--listen", "8080"], /HOST:PORT/],
    [["--listen", "127.0.0.1:65536"], /HOST:PORT/],
    [["--guests", "all"], /none, watch, draw or control/],
    [["--public-url", "example.org"], /--public-url takes/],
    [["--trusted-proxy", "127.0.0.1,nginx"], /--trusted-proxy takes .* "nginx"/],
    [["--cert", mine.cert], /go together/],
    [["--cert", `${mine.cert}.gone`, "--key", mine.key], /cannot read --cert/],
    [["--cert", mine.key, "--key", mine.key], /no PEM certificate/],
    [["--cert", mine.cert, "--key", other.key], /does not belong/],
  ]) {
    await assert.rejects(startServer(args), new RegExp(`exited:\\nglidercast: .*${cause.source}.*\\n$`));
  }
});
