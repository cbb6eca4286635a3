// Every file in Debian's Golly collection must match bgolly after 100 generations, or be refused
// for a reason that docs/formats.md names. Prints the counts as a table.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { gunzipSync } from "node:zlib";
import { gollyAlgorithm, gollyRunFile } from "../support/golly.js";
import { PROGRAM, temporaryFolder } from "../support/server.js";

const COLLECTION = "/usr/share/golly/Patterns";
const GENERATIONS = 100;
const MATCHES = "Matches bgolly";
// Named, so that a rule which we merely fail to parse does not pass for one.
const TABLES = ["JvN29", "Nobili32", "Hutton32", ...readdirSync("/usr/share/golly/Rules").map((name) => name.replace(/\.rule$/, ""))];
const REASONS = [
  ["Refused: rule table", new RegExp(`found "Rules table"|rule "(${TABLES.join("|")})[:"].*rule tables`)],
  ["Refused: Klein bottle, cross-surface, sphere, shifted or half-infinite grid", /Klein|cross-surface|sphere|shifted|infinite/i],
  ["Refused: boundary cells", /boundary cells/],
  ["Refused: too large", /too large|does not fit|memory/],
  ["Refused: zip archive", /zip archive/],
  ["Refused: Lua script, not a pattern", /expected a pattern .*found "--/],
];

const out = join(temporaryFolder(), "out.rle");

async function run(path, generations, ...options) {
  await promisify(execFile)(PROGRAM, ["run", "--pattern", path, "--generations", `${generations}`, "--out", out, ...options]);
  return readFileSync(out, "latin1");
}

/** Calls `visit` with each cell that is not dead. Plain loops, since one file has 100 million. */
function eachCell(rle, visit) {
  let [x, y, count, prefix] = [0, 0, 0, 0];
  for (let at = rle.indexOf("\n", rle.search(/^x/m)); rle[at] !== "!"; at++) {
    const letter = rle[at];
    const code = rle.charCodeAt(at);
    if (letter === "\n") continue;
    if (letter >= "0" && letter <= "9") count = 10 * count + code - 48;
    else if (letter >= "p") prefix = 24 * (code - 111);
    else {
      count ||= 1;
      if (letter === "$") [x, y] = [0, y + count];
      else if (letter === "b" || letter === ".") x += count;
      else while (count--) visit(x++, y, letter === "o" ? 1 : prefix + code - 64);
      count = prefix = 0;
    }
  }
}

/** A hash of every cell's state and its distance from the one before, so position does not count. */
function fingerprint(rle, reduce = (state) => state) {
  const [hash, block] = [createHash("sha256"), new Int32Array(3 << 14)];
  let [used, lastX, lastY] = [0];
  eachCell(rle, (x, y, state) => {
    if (!reduce(state)) return;
    block[used++] = x - (lastX ?? x);
    block[used++] = y - (lastY ?? y);
    block[used++] = reduce(state);
    lastX = x;
    lastY = y;
    if (used < block.length) return;
    hash.update(block);
    used = 0;
  });
  return hash.update(block.subarray(0, used)).digest("hex");
}

/** Golly's universe is unbounded unless the file says otherwise; ours must be wide enough to seem so. */
function unboundedSize(start, rule) {
  const [x, y, width, height] = /Pos=(\S+),(\S+).*\nx = (\d+), y = (\d+)/.exec(start).slice(1).map(Number);
  const reach = (GENERATIONS + 1) * Number(/^R(\d+)/.exec(rule)?.[1] ?? 1);
  const side = (first, length) => 2 * (Math.max(-first, first + length) + reach);
  return `${side(x, width)}x${side(y, height)}`;
}

async function compare(path) {
  const bytes = readFileSync(path);
  const start = await run(path, 0);
  const text = (bytes[0] === 0x1f ? gunzipSync(bytes) : bytes).toString("latin1");
  const rule = /rule = ([^:]+)/.exec(start)[1];
  const bounded = /^(x *=|#R).*:[TP]\d|^#BOARD/im.test(text);
  const marked = /^(x *=|#R).*History/m.test(text);
  const ours = await run(path, GENERATIONS, ...(bounded ? [] : ["--size", unboundedSize(start, rule)]));

  let algorithm = marked ? "RuleLoader" : gollyAlgorithm(rule);
  if (algorithm === "QuickLife" && text.startsWith("[M2]")) algorithm = "HashLife";
  const { rle } = await gollyRunFile(path, Number(/Gen=(\d+)/.exec(start)[1]) + GENERATIONS, algorithm);
  return fingerprint(ours) === fingerprint(rle, marked ? (state) => state % 2 : undefined);
}

async function outcome(path) {
  try {
    return (await compare(path)) ? MATCHES : "FAILED: differs from bgolly";
  } catch (error) {
    const refused = error.cmd?.startsWith(PROGRAM) && !error.signal;
    const reason = refused && REASONS.find(([, message]) => message.test(error.stderr.replace(path, "")));
    return reason ? reason[0] : `FAILED: ${(error.stderr || error.message).trim()}`;
  }
}

const wanted = new RegExp(process.argv[2] ?? "");
const counts = new Map([MATCHES, ...REASONS.map(([name]) => name)].map((name) => [name, 0]));
const names = readdirSync(COLLECTION, { recursive: true }).filter((name) => wanted.test(name) && statSync(join(COLLECTION, name)).isFile());
for (const name of names.sort()) {
  const result = await outcome(join(COLLECTION, name));
  console.error(`${name}: ${result}`);
  counts.set(result, (counts.get(result) ?? 0) + 1);
}
console.log("| Outcome | Files |\n|---|---|");
for (const [result, count] of [...counts, ["All", names.length]]) console.log(`| ${result} | ${count} |`);
if (!names.length || [...counts.keys()].some((result) => result.startsWith("FAILED"))) process.exitCode = 1;
