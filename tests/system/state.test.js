// Restarts, and a state folder in trouble.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { join as joinAsViewer } from "../support/client.js";
import { Child, PROGRAM, serve, startServer, temporaryFolder, until } from "../support/server.js";

const FIXTURE = fileURLToPath(new URL("../fixtures/state", import.meta.url));
const WORLD = ["--size", "90x70", "--seed", "5"];

const files = (folder, kind) =>
  readdirSync(folder)
    .filter((file) => file.startsWith(kind))
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .map((file) => join(folder, file));

function flipByte(path, share) {
  const bytes = readFileSync(path);
  bytes[Math.floor(bytes.length * share)] ^= 0x10;
  writeFileSync(path, bytes);
}

/** A folder after two runs that each stepped, edited and ended cleanly. */
async function savedTwice() {
  const folder = temporaryFolder();
  const patterns = [];
  for (const x of [0, 20]) {
    const server = await startServer([...WORLD, "--paused", "--state", folder]);
    await server.command({ op: "step", generations: 10 });
    await server.command({ op: "paste", pattern: "9o$9o!", x, y: 0 });
    patterns.push(await server.pattern());
    await server.stop();
  }
  return { folder, patterns };
}

let original;
async function copyOfSaved() {
  original ??= await savedTwice();
  const folder = temporaryFolder();
  cpSync(original.folder, folder, { recursive: true });
  return { ...original, folder };
}

async function refusal(program, args) {
  const child = new Child(program, [...args, "--listen", "127.0.0.1:0"]);
  assert.equal(await child.exited, 1, child.output);
  return child.output;
}

test("the same world options or none resume; others begin anew and keep the old world", async (t) => {
  const state = ["--state", temporaryFolder()];
  let server = await startServer([...state, "--size", "90x70", "--rule", "HighLife"]);
  t.after(() => server.stop());
  assert.match(server.output, /A new world, from seed \d+/);
  await server.command({ op: "config", width: 50, rule: "Life", speed: 7, paused: true });
  const [world, pattern] = [await server.world(), await server.pattern()];
  const restart = async (args, signal) => {
    await server.stop(signal);
    server = await startServer([...state, ...args]);
  };
  for (const args of [[], ["--rule", "b36s23", "--device", "software", "--size", "90x70"]]) {
    await restart(args, "SIGINT");
    assert.match(server.output, /Resumed at generation/);
    assert.deepEqual([await server.world(), await server.pattern()], [world, pattern]);
  }
  await restart(["--speed", "9"]);
  assert.deepEqual(await server.world(), { ...world, speed: 9 });

  await restart(["--size", "90x70", "--paused"]);
  const [, name] = /A new world.*\n.*kept as the checkpoint "(.*)"/.exec(server.output);
  assert.equal((await server.world()).width, 90);
  await server.command({ op: "restore", name });
  assert.equal(await server.pattern(), pattern);
});

test("a pattern file counts by its content, and a start that fails keeps the saved world", async (t) => {
  const [state, file] = [["--paused", "--state", temporaryFolder()], join(temporaryFolder(), "p.rle.gz")];
  const banners = [];
  for (const body of ["3o!", "3o!", "4o!"]) {
    writeFileSync(file, gzipSync(`x = 4, y = 1, rule = Life:T20,20\n${body}`));
    const server = await startServer([...state, "--pattern", file]);
    await server.kill();
    banners.push(/Resumed|A new world/.exec(server.output)[0]);
  }
  assert.deepEqual(banners, ["A new world", "Resumed", "A new world"]);
  assert.match(await refusal(PROGRAM, ["serve", ...state, "--size", "2000000x2000000"]), /memory/);
  const server = await serve(t, state);
  assert.equal((await server.world()).population, 4);
  assert.equal((await server.history()).checkpoints.length, 1);
});

test("a running world loses at most a few seconds to a kill", async (t) => {
  const args = [...WORLD, "--state", temporaryFolder()];
  const first = await startServer(args);
  await until(async () => (await first.world()).generation > 130);
  await first.kill();
  assert.ok((await (await serve(t, [...args, "--paused"])).world()).generation >= 50);
});

test("the default folder is named after the port, and a port chosen by the system has none", async () => {
  const home = temporaryFolder();
  const start = async (port) => {
    const child = new Child(PROGRAM, ["serve", ...WORLD, "--listen", `127.0.0.1:${port}`], {
      env: { ...process.env, XDG_STATE_HOME: home },
    });
    const [, bound] = await child.waitForOutput(/^Listening on \S+:(\d+)/m);
    assert.equal(await child.kill("SIGTERM"), 0);
    return bound;
  };
  const port = await start(0);
  assert.deepEqual(readdirSync(home), []);
  await start(port);
  assert.ok(existsSync(join(home, "glidercast", port, "journal-1")));
});

test("a second server is kept out of a folder", async (t) => {
  const state = ["--state", temporaryFolder()];
  await serve(t, [...WORLD, ...state]);
  assert.match(await refusal(PROGRAM, ["serve", ...state]), /in use by another server/);
});

for (const [what, harm] of Object.entries({
  "cut short": (path) => truncateSync(path, readFileSync(path).length - 3),
  emptied: (path) => truncateSync(path, 0),
  corrupted: (path) => flipByte(path, 0.5),
})) {
  test(`a newest checkpoint that is ${what} falls back loudly, and loses nothing`, async (t) => {
    const { folder, patterns } = await copyOfSaved();
    harm(files(folder, "checkpoint").at(-1));
    const server = await serve(t, ["--state", folder]);
    assert.match(server.output, /warning: .*checkpoint-\S+ is damaged/);
    assert.equal(await server.pattern(), patterns[1]);
  });

  test(`a newest journal that is ${what} is reported, and its checkpoint stands in`, async (t) => {
    const { folder, patterns } = await copyOfSaved();
    harm(files(folder, "journal").at(-1));
    const server = await serve(t, ["--state", folder]);
    assert.match(server.output, /warning: .*journal-\d+ is damaged/);
    assert.equal(await server.pattern(), patterns[1]);
    await server.command({ op: "rewind", revision: 3 });
    assert.equal(await server.pattern(), patterns[0]);
  });
}

test("with both newest files damaged it resumes from the ones before, and goes on from there", async (t) => {
  const { folder, patterns } = await copyOfSaved();
  flipByte(files(folder, "checkpoint").at(-1), 0.9);
  flipByte(files(folder, "journal").at(-1), 0.01);
  const first = await startServer(["--state", folder]);
  assert.match(first.output, /damage has cost the changes after revision 3/);
  assert.equal(await first.pattern(), patterns[0]);
  await first.command({ op: "step" });
  const stepped = await first.pattern();
  await first.kill();
  assert.equal(await (await serve(t, ["--state", folder])).pattern(), stepped);
});

test("with everything damaged it refuses to start, unless asked for a new world", async (t) => {
  const { folder } = await copyOfSaved();
  for (const file of [...files(folder, "checkpoint"), ...files(folder, "journal")]) flipByte(file, 0.01);
  for (const attempt of [1, 2]) {
    assert.match(await refusal(PROGRAM, ["serve", "--state", folder]), /damaged beyond repair/, `attempt ${attempt}`);
  }
  assert.match((await serve(t, ["--state", folder, "--size", "9x9"])).output, /A new world/);
});

test("a damaged named checkpoint is refused, and the world stays", async (t) => {
  const { folder, patterns } = await copyOfSaved();
  const server = await serve(t, ["--state", folder]);
  await server.command({ op: "save", name: "a" });
  flipByte(files(folder, "named")[0], 0.8);
  assert.match((await server.tryCommand({ op: "restore", name: "a" })).error, /damaged/);
  assert.equal(await server.pattern(), patterns[1]);
});

test("the committed state of version 1 opens, and every revision of it replays as it did", async (t) => {
  const folder = temporaryFolder();
  cpSync(join(FIXTURE, "version-1"), folder, { recursive: true });
  const { options, revisions, named } = JSON.parse(readFileSync(join(FIXTURE, "version-1.json"), "utf8"));
  const server = await serve(t, [...options, "--state", folder]);
  assert.match(server.output, /Resumed/);
  assert.doesNotMatch(server.output, /warning/);
  assert.equal(await server.pattern(), revisions.at(-1));
  for (const [index, pattern] of revisions.entries()) {
    await server.command({ op: "rewind", revision: index + 1 });
    assert.equal(await server.pattern(), pattern, `revision ${index + 1}`);
  }
  await server.command({ op: "restore", name: named.name });
  assert.equal(await server.pattern(), named.pattern);
});

test("after a failed write to the journal, nothing is acknowledged until a checkpoint bridges the gap", async (t) => {
  const args = [...WORLD, "--paused", "--state", temporaryFolder()];
  const server = await serve(t, args);
  const limitFiles = (bytes) => execFileSync("prlimit", ["--pid", `${server.pid}`, `--fsize=${bytes}:`]);
  const paste = (y) => server.tryCommand({ op: "paste", pattern: "30o!", x: 0, y });
  await paste(0);
  limitFiles(100);
  assert.match((await paste(10)).error, /may not survive a restart.*File too large/);
  limitFiles("unlimited");
  await until(async () => (await paste(20)).ok);
  const pattern = await server.pattern();
  await server.kill();
  assert.equal(await (await serve(t, args)).pattern(), pattern);
});

// A small file system of the server's own, which needs no privileges and ends with it.
const skip = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "tmpfs", temporaryFolder()]).status !== 0 &&
  "this system allows no private mounts";

function programWithDisk(folder, options) {
  const script = join(temporaryFolder(), "glidercast");
  const inside = `mount -t tmpfs -o ${options} tmpfs "${folder}" && exec "${PROGRAM}" "$@"`;
  writeFileSync(script, `#!/bin/sh\nexec unshare -rm sh -c '${inside}' sh "$@"\n`, { mode: 0o755 });
  return script;
}

test("a read-only folder stops the start, with what to do", { skip }, async () => {
  const folder = temporaryFolder();
  const output = await refusal(programWithDisk(folder, "ro"), ["serve", "--state", folder]);
  assert.match(output, /cannot write to the state folder .*Read-only file system.*--state none/);
});

test("a full disk refuses changes and warns, acknowledges nothing unsaved, and heals", { skip }, async (t) => {
  const folder = temporaryFolder();
  const server = await serve(t, [...WORLD, "--paused", "--state", folder], { program: programWithDisk(folder, "size=1m") });
  const controller = await joinAsViewer(t, server, { token: server.token });
  const inside = `/proc/${server.pid}/root${folder}`;
  assert.throws(() => writeFileSync(join(inside, "filler"), Buffer.alloc(2 ** 20)), /ENOSPC/);

  assert.match((await server.tryCommand({ op: "save", name: "a" })).error, /No space left/);
  assert.deepEqual((await server.history()).checkpoints, []);
  const fill = (seed) => ({ op: "paste", pattern: `${"ob".repeat(40)}$`.repeat(1 + (seed % 50)), x: seed, y: seed, mode: "copy" });
  let [reply, pattern] = [{ ok: true }];
  for (let seed = 0; reply.ok; seed++) {
    pattern = await server.pattern();
    reply = await server.tryCommand(fill(seed));
  }
  assert.match(reply.error, /No space left/);
  assert.equal(await server.pattern(), pattern);
  assert.match((await controller.text("warning")).text, /No space left/);
  assert.match(server.output, /warning: .*No space left/);

  const copy = temporaryFolder();
  for (const file of files(inside, "journal")) writeFileSync(join(copy, file.split("/").at(-1)), readFileSync(file));
  assert.equal(await (await serve(t, ["--state", copy])).pattern(), pattern);
  rmSync(join(inside, "filler"));
  await server.command({ op: "clear" });
  await server.command({ op: "save", name: "a" });
});
