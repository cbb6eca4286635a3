// The command line: run, devices, help, and every way of getting it wrong.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertSameCells, decodeRle, population, step } from "../support/reference.js";
import { Child, PROGRAM, serve, temporaryFolder, until } from "../support/server.js";

const words = (line) => line.split(" ");
const attempt = (line, options) => spawnSync(PROGRAM, words(line), { encoding: "utf8", timeout: 60000, ...options });

function output(line, options) {
  const { status, stdout, stderr } = attempt(line, options);
  assert.equal(status, 0, stderr);
  return stdout;
}

test("run steps a soup, and goes on from its own output", () => {
  const world = "--size 37x21 --seed 4 --density 0.3 --edges dead --rule HighLife";
  const soup = output(`run ${world} --generations 0 --out -`);
  const file = join(temporaryFolder(), "world.rle");
  writeFileSync(file, "#C longer than what replaces it\n".repeat(99) + soup);
  output(`run --pattern ${file} --generations 7 --out ${file}`);
  const summary = JSON.parse(output(`run --pattern - --generations 1e1 --json --out ${file}`, { input: readFileSync(file) }));
  const expected = step(decodeRle(soup), { rule: "B36/S23", edges: "dead", generations: 17 });
  assertSameCells(decodeRle(readFileSync(file, "utf8")), expected);
  assert.match(readFileSync(file, "utf8"), /^#CXRLE Pos=\S+ Gen=17\n[^#]*!\n$/);
  assert.deepEqual([summary.generation, summary.population], [17, population(expected)]);
  assert.ok(Math.abs((summary.cell_updates_per_second * summary.seconds) / (37 * 21 * 10) - 1) < 1e-3);
  assert.ok(summary.setup_seconds > 0 && output("devices").includes(summary.device));
});

test("a failed write leaves the old file whole, and a link to it stays a link", () => {
  const folder = temporaryFolder();
  const [file, link] = [join(folder, "world.rle"), join(folder, "link.rle")];
  writeFileSync(file, "3o!", { mode: 0o640 });
  symlinkSync(file, link);
  const line = `run --size 300x300 --generations 0 --out ${link}`;
  const env = { ...process.env, MESA_SHADER_CACHE_DISABLE: "true" };
  const limited = spawnSync("prlimit", ["--fsize=1000", PROGRAM, ...words(line)], { encoding: "utf8", env });
  assert.match(limited.stderr, /File too large/);
  assert.equal(readFileSync(file, "utf8"), "3o!");
  assert.match(output(line), /from seed \d+/);
  assert.match(readFileSync(file, "utf8"), /T300,300/);
  assert.deepEqual([readdirSync(folder), statSync(file).mode & 0o777], [["link.rle", "world.rle"], 0o640]);
});

test("a failed write leaves no half of a new file, and a lost summary is a failure", () => {
  const folder = temporaryFolder();
  const file = `${folder}/new.rle`;
  const line = `run --size 300x300 --generations 0 --out ${file}`;
  const env = { ...process.env, MESA_SHADER_CACHE_DISABLE: "true" };
  const limited = spawnSync("prlimit", ["--fsize=1000", PROGRAM, ...words(line)], { encoding: "utf8", env });
  assert.match(limited.stderr, /File too large/);
  assert.deepEqual(readdirSync(folder), []);

  const script = 'umask 027; exec "$@" > /dev/full';
  const unheard = spawnSync("sh", ["-c", script, "sh", PROGRAM, ...words(line)], { encoding: "utf8", env });
  assert.match(unheard.stderr, /standard output: No space left/);
  assert.deepEqual([unheard.status, statSync(file).mode & 0o777], [1, 0o640]);
});

test("a terminal is shown that a rule is compiling, and then how far the stepping has got", async (t) => {
  const line = "run --device software --rule 345/2/4 --size 512x512 --generations 1e15";
  const env = { ...process.env, PROGRAM, SHELL: "/bin/sh", XDG_CACHE_HOME: temporaryFolder() };
  const terminal = new Child("script", ["-qec", `exec "$PROGRAM" ${line}`, "/dev/null"], { env, stdio: "pipe" });
  t.after(() => terminal.kill());
  await terminal.waitForOutput(/Compiling the rule: [\d.]+ s[^]*Stepping: \d+ of 1000000000000000 generations, 0%/);
});

test("a server that is stopped while a kernel compiles saves and ends well", async (t) => {
  const args = ["--size", "2048x2048", "--speed", "max", "--state", temporaryFolder()];
  const server = await serve(t, args, { env: { XDG_CACHE_HOME: temporaryFolder() } });
  await until(async () => (await server.metrics()).glidercast_step_seconds_total > 0.3);
  const { generation } = await server.world();
  await server.stop();
  assert.ok((await (await serve(t, [...args, "--paused"])).world()).generation >= generation);
});

test("a small pattern that lies too far away is refused with its position as the cause", () => {
  const { stderr } = attempt("run --pattern - --generations 0", { input: "#CXRLE Pos=1000000,-1000000\n3o!" });
  assert.match(stderr, /memory.*only 3x1, but its file puts it at 1000000,-1000000: move it nearer to 0,0, or paste it\n/);
  for (const [options, input] of [[" --size 2000000x2000000", "#CXRLE Pos=1,1\n3o!"], ["", "#CXRLE Pos=0,0\no999999$999999bo!"]]) {
    assert.match(attempt(`run --pattern - --generations 0${options}`, { input }).stderr, /of memory, and .* free\n/);
  }
});

test("an option beats the file", () => {
  const input = "x = 3, y = 1, rule = B2/S:T10,10\n3o!";
  const text = output("run --pattern - --generations 0 --out - --size 5x4 --edges dead --rule Life", { input });
  assert.match(text, /rule = B3\/S23:P5,4\n3o!/);
});

test("serve has the stated defaults, and its banner names the device and the seed", async (t) => {
  const server = await serve(t, ["--paused", "--device", "software"]);
  const { population: live, ...world } = await server.world();
  assert.deepEqual(world, {
    ...{ width: 4096, height: 4096, rule: "B3/S23", edges: "torus", generation: 0, revision: 1 },
    ...{ speed: 60, paused: true, auto_reseed: false, viewers: 0 },
  });
  assert.match(server.output, /software rendering/);
  const [, seed] = /from seed (\d+)/.exec(server.output);
  assert.equal(JSON.parse(output(`run --seed ${seed} --generations 0 --json`)).population, live);
  assert.ok(Math.abs(live / 4096 ** 2 - 0.5) < 0.01);
});

test("--help and docs/options.md have the same options", () => {
  const names = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]).sort();
  const page = readFileSync(new URL("../../docs/options.md", import.meta.url), "utf8");
  assert.deepEqual(names(page, /^\| `(--[a-z-]+)/gm), names(output("run --help"), /^ {2}(--[a-z-]+)/gm));
  assert.match(output("--version"), /^glidercast \d+\.\d+\.\d+\n$/);
});

test("a mistake gets one line that names it", () => {
  const run = "run --generations 1";
  for (const [line, cause, input] of [
    ["fly", /unknown command "fly"/],
    ["run", /needs --generations/],
    ["relay", /needs --nats/],
    ["run --generations", /--generations needs a value/],
    ["run --generations -1", /--generations must be a whole number/],
    ["run --generations 1.5", /--generations must be a whole number/],
    ["run --generations nan", /--generations must be a whole number/],
    [`${run} extra`, /unexpected argument "extra"/],
    [`${run} --colour`, /unknown option --colour/],
    [`${run} -x`, /unknown option -x/],
    [`${run} --json=yes`, /--json takes no value/],
    [`${run} --speed 5`, /run has no option --speed/],
    ["relay --size 5x5", /relay has no option --size/],
    [`${run} --json --out -`, /both write to standard output/],
    [`${run} --size 100`, /--size must be WIDTHxHEIGHT/],
    [`${run} --size 5x-5`, /--size must be WIDTHxHEIGHT/],
    [`${run} --size 0x5`, /the width in --size must be/],
    [`${run} --size 5x99999999999999999999`, /the height in --size must be/],
    [`${run} --size 2000000x2000000`, /memory/],
    [`${run} --rule B9/S`, /B9/],
    [`${run} --edges round`, /--edges must be torus or dead/],
    [`${run} --seed x`, /--seed must be a whole number/],
    [`${run} --seed 9007199254740992`, /--seed must be a whole number/],
    [`${run} --density 50`, /--density must be a number from 0 to 1/],
    [`${run} --style plaid`, /--style must be/],
    [`${run} --mirror z`, /--mirror must be none, x, y or xy/],
    [`${run} --device 99`, /99/],
    [`${run} --pattern /no/such.rle`, /cannot open \/no\/such.rle: No such file/],
    [`${run} --pattern /`, /cannot read \/: Is a directory/],
    [`${run} --pattern -`, /standard input: line 2/, "x = 1, y = 1\n?!"],
    [`${run} --pattern - --size 2x2`, /3/, "3o!"],
    [`${run} --pattern -`, /the last/, "#CXRLE Gen=9007199254740991\nx = 1, y = 1\no!"],
    [`${run} --size 5x5 --out /no/such.rle`, /cannot write to \/no\/such.rle/],
    [`${run} --size 5x5 --out /`, /cannot write to \/: Is a directory/],
    [`${run} --size 5x5 --out /dev/full`, /No space left/],
    ["serve --speed 0", /--speed must be/],
    ["serve --history 0", /--history must be/],
    ["serve --listen 127.0.0.1:0 --state /dev/null/state", /cannot write to the state folder/],
  ]) {
    const { status, stdout, stderr } = attempt(line, { input });
    assert.ok(status === 1 || status === 2, `${line}: ${status}`);
    assert.match(stderr, /^glidercast: .*\n$/, line);
    assert.match(stderr, cause, line);
    assert.equal(stdout, "", line);
  }
});
