// The engine beside Golly's QuickLife. Arguments choose the parts: rates, serve, start, memory.
import { execFile } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { connect } from "../support/client.js";
import { PROGRAM, startServer, temporaryFolder } from "../support/server.js";

const execute = promisify(execFile);
const wanted = (part) => process.argv.length === 2 || process.argv.includes(part);
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const billions = (rate) => `${(rate / 1e9).toFixed(rate < 2e10 ? 1 : 0)} G`;
const times = (ratio) => `${ratio.toFixed(ratio < 100 ? 1 : 0)}x`;
const percent = (ratio) => `${Math.round(ratio * 100)}%`;
const CELLS = 4096 * 4096;

async function runRate(generations, env = {}) {
  const args = ["run", "--seed", "1", "--generations", `${generations}`, "--json"];
  const { stdout } = await execute(PROGRAM, args, { env: { ...process.env, ...env } });
  return JSON.parse(stdout).cell_updates_per_second;
}

async function best(count, measure, pick = Math.max) {
  const results = [];
  while (results.length < count) results.push(await measure());
  return pick(...results);
}

/** QuickLife's rates on the same soup, unbounded, with the time to load it taken off. */
async function gollyRates() {
  const path = join(temporaryFolder(), "soup.rle");
  await execute(PROGRAM, ["run", "--seed", "1", "--generations", "0", "--out", path]);
  await writeFile(path, (await readFile(path, "latin1")).replace(/:T4096,4096/, ""), "latin1");
  const seconds = (generation) => async () => {
    const started = performance.now();
    await execute("bgolly", ["-q", "-q", "-a", "QuickLife", "-m", `${generation}`, path]);
    return (performance.now() - started) / 1000;
  };
  const loaded = await best(2, seconds(0), Math.min);
  const young = await best(2, seconds(1000), Math.min);
  const settled = await seconds(10000)();
  return { young: (CELLS * 1000) / (young - loaded), settling: (CELLS * 9000) / (settled - young) };
}

async function rates() {
  const golly = await gollyRates();
  const { stdout } = await execute(join(dirname(PROGRAM), "engine-rates"));
  const [[device], ...lines] = stdout.trim().split("\n").map((line) => line.split("\t"));
  const rate = Object.fromEntries(lines.map(([name, , updates]) => [name, Number(updates)]));
  const against = (value, base, format = times) => `${billions(value)}, ${format(value / base)}`;
  const untuned = { XDG_CACHE_HOME: temporaryFolder() };

  row("Device", device, "", "");
  row("bgolly QuickLife, unbounded 4096^2 soup, 1,000 generations", billions(golly.young), "", "");
  row("Life, young soup, 4096^2", against(rate["soup-4096"], golly.young), "14x", "27x");
  row("Life, young soup, 16384^2", against(rate["soup-16384"], golly.young), "14x", "27x");
  row("`run`, 4096^2", against(await best(5, () => runRate(1000)), golly.young), "14x", "27x");
  row("`run`, 4096^2, before any tuning", against(await best(5, () => runRate(1000, untuned)), golly.young), "14x", "27x");
  row("5000x3001, against 4096^2", against(rate["soup-5000x3001"], rate["soup-4096"], percent), "80%", "95%");
  row("Dead edges, against the torus", against(rate["dead-4096"], rate["soup-4096"], percent), "80%", "95%");
  row("One generation a pass, 4096^2", against(rate["single-4096"], golly.young), "2.5x", "5x");
  row("One generation a pass, 16384^2", against(rate["single-16384"], golly.young), "2.5x", "5x");
  row("Glider gun in 16384^2, against a young soup", against(rate["gun-16384"], rate["soup-16384"]), "50x", "200x");
  row(`Generations 1,000 to 10,000, against bgolly's ${billions(golly.settling)}`, against(rate["settling-4096"], golly.settling), "2x", "5x");
  row("Life, young soup, 65536^2", against(rate["soup-65536"], golly.young), "runs", "");
}

/** A Life soup would settle within a second at this speed. Under this rule it boils for ever. */
async function serveAtMax() {
  const world = ["--seed", "1", "--rule", "B34/S34"];
  const alone = async () => {
    const { stdout } = await execute(PROGRAM, ["run", ...world, "--generations", "20000", "--json"]);
    return JSON.parse(stdout).cell_updates_per_second;
  };
  const unwatched = await best(3, alone);
  const server = await startServer([...world, "--speed", "max"]);
  const viewers = [];
  for (const level of [0, 0, 0, 0, 0, 0, 1, 1, 2, 2]) {
    const [width, height] = level ? [1920 << level, 1080 << level] : [1920, 1080].map((side) => side >> viewers.length % 3);
    viewers.push(await connect(server, { decode: false, view: { x: -width / 2, y: -height / 2, width, height, level } }));
  }
  await sleep(2000);
  const [before, framesBefore, started] = [await server.world(), viewers[0].frames, performance.now()];
  await sleep(4000);
  const [after, seconds] = [await server.world(), (performance.now() - started) / 1000];
  const watched = ((after.generation - before.generation) * CELLS) / seconds;
  const frames = `${Math.round((viewers[0].frames - framesBefore) / seconds)} frames/s`;
  await Promise.all(viewers.map((viewer) => viewer.close()));
  await server.stop();
  row("`serve --speed max`, ten viewers at mixed zooms, against `run`", `${billions(watched)}, ${percent(watched / unwatched)} at ${frames}`, "80%", "95%");
}

async function firstFrame() {
  const started = performance.now();
  const server = await startServer([], { env: { XDG_CACHE_HOME: temporaryFolder() } });
  const viewer = await connect(server, { decode: false, view: {} });
  await viewer.until(() => viewer.records.TILE);
  const seconds = (performance.now() - started) / 1000;
  await viewer.close();
  await server.stop();
  return seconds;
}

async function bitsPerCell() {
  const peakBytes = async (size) => {
    const server = await startServer(["--size", size, "--paused"]);
    await server.command({ op: "step" });
    await server.world();
    const status = await readFile(`/proc/${server.pid}/status`, "utf8");
    await server.stop();
    return Number(/VmHWM:\s*(\d+)/.exec(status)[1]) * 1024;
  };
  const fixed = await peakBytes("64x64");
  const bits = (((await peakBytes("65536x65536")) - fixed) * 8) / 65536 ** 2;
  row("Memory at 65536^2", `${bits.toFixed(2)} bits a cell + ${Math.round(fixed / 1e6)} MB`, "2.5 bits", "");
}

row("Work (G is 10^9 cell updates a second)", "Measured", "Must", "Aim");
row("---", "---", "---", "---");
if (wanted("rates")) await rates();
if (wanted("serve")) await serveAtMax();
if (wanted("start")) row("Start to first frame, cold shader cache", `${(await best(3, firstFrame, Math.min)).toFixed(2)} s`, "1 s", "0.3 s");
if (wanted("memory")) await bitsPerCell();
