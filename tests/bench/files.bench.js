// How fast `glidercast run` loads and writes about 100 MB of RLE, beside bgolly on a tenth of that.
// Each time is that of a whole run, less the same run without the file. Arguments choose rows.
import { execFileSync } from "node:child_process";
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { gollyAlgorithm } from "../support/golly.js";
import { PROGRAM, temporaryFolder } from "../support/server.js";

const WORLDS = [
  { name: "Life soup", rule: "B3/S23", side: 11500, density: 0.5, generations: 0 },
  { name: "Sparse Life", rule: "B3/S23", side: 30000, density: 0.03, generations: 0 },
  { name: "Generations, 4 states", rule: "345/2/4", side: 11000, density: 0.3, generations: 3 },
  { name: "Life soup, gzipped", rule: "B3/S23", side: 11500, density: 0.5, generations: 0, gzip: true },
];

const folder = temporaryFolder();

/** The better of two runs, so that neither compiling shaders nor a cold cache counts. */
function seconds(program, args) {
  const once = () => {
    const started = performance.now();
    execFileSync(program, args.map(String), { stdio: "pipe" });
    return (performance.now() - started) / 1000;
  };
  return Math.min(once(), once());
}

const megabytes = (path) => statSync(path).size / 1e6;
const run = (...args) => seconds(PROGRAM, ["run", ...args]);
const soup = ({ rule, density, generations }, side) => ["--size", `${side}x${side}`, "--rule", rule, "--seed", 1, "--density", density, "--generations", generations];

function measure(world) {
  const plain = join(folder, "world.rle");
  const path = world.gzip ? `${plain}.gz` : plain;
  if (world.gzip) run(...soup(world, world.side), "--out", plain);
  const write = run(...soup(world, world.side), "--out", path) - run(...soup(world, world.side));
  const startUp = run(...soup({ ...world, generations: 0 }, 64));
  const load = run("--pattern", path, "--generations", 0) - startUp;
  return { size: megabytes(plain), load, write };
}

function measureGolly(world) {
  const plain = join(folder, "small.rle");
  const [path, out] = [plain, join(folder, "out.rle")].map((name) => (world.gzip ? `${name}.gz` : name));
  for (const name of new Set([plain, path])) run(...soup(world, Math.round(world.side / Math.sqrt(10))), "--out", name);
  const args = ["-q", "-q", "-a", gollyAlgorithm(world.rule), "-m", world.generations];
  const load = seconds("bgolly", [...args, path]);
  const write = seconds("bgolly", [...args, "-o", out, path]) - load;
  rmSync(out);
  return { size: megabytes(plain), load, write };
}

const wanted = new RegExp(process.argv.slice(2).join("|"), "i");
console.log("| RLE file | Text, MB | Load, MB/s | Write, MB/s | Must | bgolly load | bgolly write |");
console.log("|---|---|---|---|---|---|---|");
for (const world of WORLDS.filter(({ name }) => wanted.test(name))) {
  const [ours, golly] = [measure(world), measureGolly(world)];
  const rates = ({ size, load, write }) => [load, write].map((time) => (size / time).toFixed(0));
  console.log(`| ${[world.name, ours.size.toFixed(0), ...rates(ours), 100, ...rates(golly)].join(" | ")} |`);
}
