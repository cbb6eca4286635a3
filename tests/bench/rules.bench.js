// Other B/S rules against Life, and the other families against bgolly on the same rule and torus.
// Arguments select the rows whose names contain them.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { gollyAlgorithm, gollyRunFile } from "../support/golly.js";
import { encodeRle, randomWorld, seededRandom } from "../support/reference.js";
import { PROGRAM, temporaryFolder } from "../support/server.js";

const LIFE_LIKE = ["HighLife", "Day & Night", "34 Life", "Amoeba"];

// Each soup stays active. Golly runs fewer generations, at a rate that hardly changes.
const FAMILIES = [
  { name: "Hensel, near Life", rule: "B35k7/S234e", ours: 2000, golly: 100 },
  {
    name: "Hensel, intricate",
    rule: "B2aein3cijn4cnrwy5cnq6e/S1c2-ai3acny4anqy5c6ek8",
    ours: 1000,
    golly: 100,
  },
  { name: "Generations, Star Wars", rule: "345/2/4", ours: 2000, golly: 8 },
  { name: "Generations, 24 states", rule: "234/34678/24", ours: 1000, golly: 8 },
  {
    name: "Larger than Life, Bugs",
    rule: "R5,C0,M1,S34..58,B34..45,NM",
    density: 0.5,
    ours: 150,
    golly: 150,
  },
  { name: "Larger than Life, diamond", rule: "R5,C0,M1,S15..24,B12..18,NN", ours: 300, golly: 10 },
  { name: "Larger than Life, circle", rule: "R5,C0,M1,S24..39,B20..29,NC", ours: 300, golly: 10 },
  {
    name: "Larger than Life, 255 states",
    rule: "R7,C255,M1,S1..9,B1..9,NM",
    density: 0.01,
    ours: 300,
    golly: 60,
  },
  {
    name: "Larger than Life, square of 50",
    rule: "R50,C0,M1,S2500..4000,B2000..3060,NM",
    ours: 500,
    golly: 100,
  },
  {
    name: "Larger than Life, diamond of 50",
    rule: "R50,C0,M1,S1250..2000,B1000..1530,NN",
    ours: 100,
    golly: 10,
  },
];
const SIDE = 2048;

const wanted = (name) =>
  process.argv.length === 2 || process.argv.slice(2).some((part) => name.includes(part));
const giga = (rate) => `${(rate / 1e9).toPrecision(3)} G`;

/** Cell updates a second: the better of two runs, of which the first fills the shader cache. */
function ourRate(generations, ...args) {
  const run = () =>
    execFileSync(PROGRAM, ["run", "--json", "--generations", `${generations}`, ...args], {
      stdio: "pipe",
    });
  return Math.max(...[run(), run()].map((output) => JSON.parse(output).cell_updates_per_second));
}

/** A run of one generation takes out the time spent reading and writing. */
async function gollyRate(path, rule, generations) {
  const seconds = async (count) => (await gollyRunFile(path, count, gollyAlgorithm(rule))).seconds;
  return (generations * SIDE * SIDE) / ((await seconds(generations + 1)) - (await seconds(1)));
}

console.log("| Work | Cell updates/s | Against | Ratio | Must | Aim |\n|---|---|---|---|---|---|");

const soupRate = (rule) =>
  ourRate(2000, "--size", "4096x4096", "--seed", "1", "--density", "0.5", "--rule", rule);
let life;
for (const rule of LIFE_LIKE.filter((name) => wanted(`B/S, ${name}`))) {
  life ??= soupRate("Life");
  const rate = soupRate(rule);
  console.log(
    `| B/S, ${rule} | ${giga(rate)} | Life, ${giga(life)} | ${Math.round((100 * rate) / life)}% | 50% | 80% |`,
  );
}

const path = join(temporaryFolder(), "soup.rle");
for (const { name, rule, density = 0.3, ours, golly } of FAMILIES.filter((family) =>
  wanted(family.name),
)) {
  writeFileSync(path, encodeRle(randomWorld(SIDE, SIDE, seededRandom(1), { density }), { rule }));
  const rate = ourRate(ours, "--pattern", path);
  const peer = await gollyRate(path, rule, golly);
  console.log(
    `| ${name} | ${giga(rate)} | bgolly, ${giga(peer)} | ${(rate / peer).toFixed(1)}x | 10x | 30x |`,
  );
}
