// Pattern files through `glidercast run`: in from a file or a pipe, and out in a form that Golly continues.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gunzipSync, gzipSync } from "node:zlib";
import { gollyRun, gollyRunFile } from "../support/golly.js";
import { assertSameCells, decodeRle, population, trim } from "../support/reference.js";
import { PROGRAM, temporaryFolder } from "../support/server.js";

const fixture = (name) => fileURLToPath(new URL(`../fixtures/patterns/${name}`, import.meta.url));
const folder = temporaryFolder();

function tryRun(args, input) {
  return spawnSync(PROGRAM, ["run", ...args.map(String)], { input, encoding: "latin1" });
}

function run(args, input) {
  const { status, stdout, stderr } = tryRun(args, input);
  assert.equal(status, 0, stderr);
  return stdout;
}

const pipe = (input, generations, ...options) => run(["--pattern", "-", "--generations", generations, "--out", "-", ...options], input);

test("a file's rule, grid, position and generation are kept", () => {
  assert.equal(
    run(["--pattern", fixture("cxrle-torus.rle"), "--generations", 4, "--out", "-"]),
    "#CXRLE Pos=-6,3 Gen=104\nx = 3, y = 3, rule = B3/S23:T20,12\nbo$2bo$3o!\n",
  );
});

test("gzip is read from a pipe, and written to a name that ends in .gz", () => {
  const out = join(folder, "glider.rle.gz");
  run(["--pattern", "-", "--size", "9x9", "--generations", 0, "--out", out], gzipSync(".O\n..O\nOOO\n"));
  assert.equal(gunzipSync(readFileSync(out)).toString(), "#CXRLE Pos=-1,-1 Gen=0\nx = 3, y = 3, rule = B3/S23:T9,9\nbo$2bo$3o!\n");
});

test("the default size grows to fit, and a chosen size that is too small is refused", () => {
  assert.equal(population(decodeRle(pipe("o4998bo!", 0))), 2);
  const { status, stderr } = tryRun(["--pattern", "-", "--size", "100x100", "--generations", 0], "o4998bo!");
  assert.notEqual(status, 0);
  assert.match(stderr, /needs 5000x1/);
});

test("a refused file names its cause and leaves the output file alone", () => {
  const out = join(folder, "precious.rle");
  writeFileSync(out, "2o$2o!");
  for (const [input, cause] of [
    ["x = 3, y = 3\nbo$\n2bz$3o!", /line 3: .*"z\$3o!"/],
    ["2A$B.C!", /state 3/],
    [readFileSync(fixture("bad-truncated.rle.gz")), /truncated/],
  ]) {
    const { status, stderr } = tryRun(["--pattern", "-", "--generations", 1, "--out", out], input);
    assert.notEqual(status, 0);
    assert.match(stderr, cause);
  }
  assert.equal(readFileSync(out, "latin1"), "2o$2o!");
});

test("an empty world is written in a form that reads back", () => {
  const empty = pipe("o!", 1, "--size", "8x8");
  assert.equal(population(decodeRle(empty)), 0);
  assert.equal(pipe(empty, 0), empty);
});

for (const [rule, edges] of [["B3/S23", "dead"], ["B03/S23", "torus"], ["345/2/40", "dead"]]) {
  test(`Golly continues a written ${rule} world, and so does glidercast`, async () => {
    const soup = ["--size", "131x77", "--rule", rule, "--edges", edges, "--seed", 5, "--density", 0.3, "--out", "-"];
    const [saved, later] = [31, 60].map((generations) => run([...soup, "--generations", generations]));
    assert.ok(population(decodeRle(later)) > 0);
    assert.ok(saved.split("\n").every((line) => line.length <= 70));
    assertSameCells(trim(decodeRle(later)), decodeRle((await gollyRun(saved, 60)).rle));
    assert.equal(pipe(saved, 29), later);
  });
}

// On a small plane the walls soon shape the result, so a pattern one cell out of place shows.
for (const [name, text] of [
  ["a true header", "x = 3, y = 3, rule = B3/S23:P12,11\nb2o$2o$bo!"],
  ["a header that is too small", "x = 1, y = 2, rule = B3/S23:P12,11\nb2o$2o$bo!"],
  ["a header of zeros", "x = 0, y = 0, rule = B3/S23:P12,11\n4$5b2o$4b2o$5bo!"],
  ["MCell", "#MCell 4.00\n#GAME Life\n#RULE 23/3\n#BOARD 12x10\n#WRAP 0\n#L .2A$2A$.A\n"],
  ["MCell with a margin", "#MCell 4.00\n#GAME Life\n#RULE 23/3\n#BOARD 13x12\n#WRAP 0\n#L $3.2A$2.2A$3.A\n"],
]) {
  test(`a pattern on its own grid lies where Golly puts it: ${name}`, async () => {
    const path = join(folder, "placed");
    writeFileSync(path, text);
    const ours = trim(decodeRle(pipe(text, 22)));
    assert.ok(population(ours) > 0);
    assertSameCells(ours, decodeRle((await gollyRunFile(path, 22, "QuickLife")).rle));
  });
}
