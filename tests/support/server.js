// Starts the real program on a free loopback port, and talks to its HTTP API.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const PROGRAM =
  process.env.GLIDERCAST ?? fileURLToPath(new URL("../../build/glidercast", import.meta.url));
export const TOKEN = "control-token-for-the-tests";

const children = new Set();
const folders = [];
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

/** A new folder that is removed when this process ends. */
export function temporaryFolder() {
  folders.push(mkdtempSync(join(tmpdir(), "glidercast-test-")));
  return folders.at(-1);
}

/** A loopback port that was free a moment ago, for a program that cannot choose its own. */
export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** The most bytes that a running process has had in memory. */
export function peakMemory(pid) {
  return /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1] * 1024;
}

/** Polls until `check` gives something truthy, and returns that. `what` may be a function. */
export async function until(check, what = String(check), seconds = 30, pause = 10) {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    const result = await check();
    if (result) return result;
    if (performance.now() > deadline) {
      assert.fail(`timed out waiting for ${typeof what === "function" ? what() : what}`);
    }
    await sleep(pause);
  }
}

/** A child process that dies with this one. `output` gathers both of its streams. */
export class Child {
  output = "";

  constructor(program, args, options = {}) {
    this.process = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"], ...options });
    this.pid = this.process.pid;
    children.add(this.process);
    for (const stream of [this.process.stdout, this.process.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => (this.output += text));
    }
    /** Resolves to the exit status, or to the name of the signal. */
    this.exited = once(this.process, "close").then(([status, signal]) => {
      children.delete(this.process);
      return signal ?? status;
    });
  }

  get running() {
    return children.has(this.process);
  }

  /** Resolves to the match. Rejects, with the output, if the process ends first. */
  waitForOutput(pattern) {
    return until(
      () => pattern.exec(this.output) ?? assert.ok(this.running, `it exited:\n${this.output}`),
      () => `${pattern} in:\n${this.output}`,
      undefined,
      1, // the benchmarks time starts by this
    );
  }

  kill(signal = "SIGKILL") {
    this.process.kill(signal);
    return this.exited;
  }
}

/** Requests to the server at `url`. Each takes a token last: null for a guest. */
export class Api {
  constructor(url, token = TOKEN) {
    this.url = url;
    this.wsUrl = `${url.replace(/^http/, "ws")}ws`;
    this.port = Number(new URL(url).port);
    this.token = token;
  }

  /** The raw Response. */
  fetch(path, { token = this.token, headers, ...init } = {}) {
    return fetch(this.url + path.replace(/^\//, ""), {
      headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
      ...init,
    });
  }

  async get(path, token) {
    const response = await this.fetch(path, { token });
    const text = await response.text();
    assert.equal(response.status, 200, `GET ${path}: ${text}`);
    return text;
  }

  /** The reply, whether or not it is a refusal. */
  async tryCommand(command, token) {
    const body = JSON.stringify(command);
    return (await this.fetch("api/command", { method: "POST", body, token })).json();
  }

  /** The reply. Throws on a refusal. */
  async command(command, token) {
    const reply = await this.tryCommand(command, token);
    assert.ok(reply.ok, `${command.op} was refused: ${reply.error}`);
    return reply;
  }

  async world(token) {
    return JSON.parse(await this.get("api/world", token));
  }

  async history(token) {
    return JSON.parse(await this.get("api/history", token));
  }

  /** RLE of the world, or of `{ x, y, width, height }`. */
  pattern(area, token) {
    return this.get(`api/pattern${area ? `?${new URLSearchParams(area)}` : ""}`, token);
  }

  /** The reply, whether or not it is a refusal. */
  async putPattern(body, token) {
    return (await this.fetch("api/pattern", { method: "PUT", body, token })).json();
  }

  /** Every sample by its name, labels included. */
  async metrics(token) {
    const samples = (await this.get("metrics", token)).matchAll(/^([^#].*) (\S+)$/gm);
    return Object.fromEntries([...samples].map(([, name, value]) => [name, Number(value)]));
  }
}

class Server extends Api {
  #killed = false;

  constructor(child, url, token) {
    super(url, token);
    this.child = child;
    this.pid = child.pid;
  }

  /** The banner and the log so far. */
  get output() {
    return this.child.output;
  }

  /** Ends it as an operator would. Throws on a sanitizer's report or a bad exit. */
  async stop(signal = "SIGTERM") {
    const status = await this.child.kill(signal);
    assert.doesNotMatch(this.output, /Sanitizer|runtime error:/);
    if (!this.#killed) assert.equal(status, 0, `the server ended with ${status}:\n${this.output}`);
  }

  /** kill -9. A later stop() is harmless. */
  async kill() {
    this.#killed = true;
    await this.stop("SIGKILL");
  }
}

async function start(args, { token = TOKEN, env = {}, program = PROGRAM, ...options } = {}) {
  const listen = args.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
  const child = new Child(program, [...args, ...listen].map(String), {
    env: { ...process.env, GLIDERCAST_TOKEN: token ?? undefined, ...env },
    ...options,
  });
  const [, url] = await child.waitForOutput(/^Listening on (\S+)\n/m);
  return new Server(child, url, token);
}

/**
 * `glidercast serve`, on a free port and with no saved state unless `args` say otherwise.
 * Options: `token` (null for a generated one), `env`, `program`, and those of spawn().
 */
export function startServer(args = [], options = {}) {
  return start(["serve", ...args, ...(args.includes("--state") ? [] : ["--state", "none"])], options);
}

export function startRelay(args, options = {}) {
  return start(["relay", ...args], options);
}

/** startServer(), stopped when the test `t` ends. */
export async function serve(t, args, options) {
  const server = await startServer(args, options);
  t.after(() => server.stop());
  return server;
}
