// Every feature, timed as its user waits for it. Arguments choose the parts: small, default, huge, pace, stall.
import { execFile } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { connect } from "../support/client.js";
import { gollyRunFile } from "../support/golly.js";
import { PROGRAM, startServer, temporaryFolder } from "../support/server.js";

const execute = promisify(execFile);
const wanted = (part) => process.argv.length === 2 || process.argv.includes(part);
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const milliseconds = (time) => `${time.toFixed(time < 10 ? 1 : 0)} ms`;
const GLIDER = "bo$2bo$3o!";
const VIEW = { x: -960, y: -540, width: 1920, height: 1080 };

function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), 3);
  return `${Number((bytes / 1000 ** power).toPrecision(2))} ${["B", "kB", "MB", "GB"][power]}`;
}

async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

async function median(repeats, work) {
  const times = [];
  while (times.length < repeats) times.push(await timed(() => work(times.length)));
  return times.sort((a, b) => a - b)[repeats >> 1];
}

/** Resolves as soon as a frame passes `check`; polling would blur times this short. */
function frameWhere(client, check) {
  return new Promise((resolve) => {
    const look = () => {
      if (!client.frame || !check()) return;
      client.off("frame", look);
      resolve();
    };
    client.on("frame", look);
    look();
  });
}

async function commandLine({ args, cells, fileDensity }) {
  const file = join(temporaryFolder(), "soup.rle");
  const run = (...more) => timed(() => execute(PROGRAM, ["run", "--generations", "0", ...more]));
  await run(...args); // fills the shader cache
  row("Seed and count", "command line", milliseconds(await run(...args)), size(2 * cells), "");
  const writing = await run(...args, "--density", fileDensity, "--out", file);
  const bytes = statSync(file).size;
  row("Seed and write RLE", "command line", milliseconds(writing), size(bytes), "");
  const golly = await gollyRunFile(file, 0, "QuickLife");
  row("Read and write RLE", "command line", milliseconds(await run("--pattern", file, "--out", `${file}.2`)), size(2 * bytes), milliseconds(golly.seconds * 1000));
  return readFileSync(file);
}

async function served(world, file) {
  const { args, width, height, cells, repeats } = world;
  const serving = [...args, "--paused", "--state", temporaryFolder()];
  const picture = Math.min(cells, (VIEW.width * VIEW.height) / 8);
  let server, client;
  const watch = async () => {
    client = await connect(server, { token: server.token, view: VIEW, decode: false });
    await frameWhere(client, () => true);
  };
  const launch = async () => {
    server = await startServer(serving);
    await watch();
  };
  const once = async (name, way, bytes, work) => row(name, way, milliseconds(await timed(work)), size(bytes), "");
  const often = async (name, way, bytes, work) => row(name, way, milliseconds(await median(repeats, work)), size(bytes), "");
  const seen = async (command) => {
    const { revision, generation } = await client.command(command);
    await frameWhere(client, () => client.frame.revision >= revision && client.frame.generation === generation);
  };
  const bothWays = async (name, bytes, command) => {
    const times = [];
    for (const [index, send] of [(fields) => server.command(fields), seen].entries()) {
      const each = [];
      for (let i = 0; i < repeats; i++) {
        await sleep(30);
        const fields = await command(index * repeats + i);
        each.push(await timed(() => send(fields)));
      }
      times.push(milliseconds(each.sort((a, b) => a - b)[repeats >> 1]));
    }
    row(name, "HTTP / WebSocket, until seen", times.join(" / "), size(bytes), "");
  };

  await once("Start, to the first frame", "WebSocket", cells, launch);
  await often("Join", "WebSocket", picture, () => client.close().then(watch));
  const level = Math.max(Math.ceil(Math.log2(Math.max(width, height) / 1024)), 1);
  await once("Zoom out to the whole world", "WebSocket", cells, () => {
    client.view({ x: -(width >> 1), y: -(height >> 1), width, height, level });
    return frameWhere(client, () => client.range.level === level);
  });
  client.view(VIEW);
  await bothWays("Reseed", cells, (i) => ({ op: "reseed", seed: i, density: 0.37 }));
  await bothWays("Resize", 2 * cells, (i) => ({ op: "config", width: width - 1 - i }));
  await bothWays("Change to a new rule", 0, (i) => ({ op: "config", rule: `B3${["6", "7", "8", "67", "68", "78"][i]}/S238` }));
  await bothWays("Paste a glider", 12, (i) => ({ op: "paste", pattern: GLIDER, x: 9 * i, y: 0 }));
  await bothWays("Draw a stroke", 100, (i) => ({ op: "draw", cells: Array.from({ length: 100 }, (_, n) => (n >> 1) + (n % 2) * i) }));
  await bothWays("Step one generation", 2 * cells, () => ({ op: "step" }));
  await often("Edit, then ask for the population", "HTTP", cells, (i) => server.command({ op: "draw", cells: [i, 9] }).then(() => server.world()));
  const { generation } = await server.command({ op: "step", generations: world.generations });
  await bothWays(`Step back from generation ${generation}`, cells, (i) => ({ op: "rewind", generation: generation - 1 - i }));
  await bothWays("Save", cells, (i) => ({ op: "save", name: `${i}` }));
  await bothWays("Restore", cells, (i) => ({ op: "restore", name: `${i}` }));
  await client.close();
  await once("Stop", "signal", cells, () => server.stop());
  await once("Resume, to the first frame", "WebSocket", cells, launch);
  await often("Load RLE", "HTTP", file.length, () => server.putPattern(file));
  await often("Export RLE", "HTTP", file.length, async () => (await server.fetch("api/pattern")).arrayBuffer());
  await client.close();
  await server.kill();
}

const WORLDS = {
  small: { width: 613, height: 401, rule: "B368/S245", repeats: 3, generations: 3000, fileDensity: "0.3" },
  default: { width: 4096, height: 4096, rule: "B3/S23", repeats: 3, generations: 3000, fileDensity: "0.3" },
  huge: { width: 32768, height: 32768, rule: "B36/S125", repeats: 1, generations: 40, fileDensity: "0.002" },
};

for (const [name, world] of Object.entries(WORLDS)) {
  if (!wanted(name)) continue;
  const { width, height, rule } = world;
  world.args = ["--size", `${width}x${height}`, "--rule", rule, "--seed", "11"];
  world.cells = (width * height) / 8;
  console.log(`\n${width}x${height}, ${rule}${name === "default" ? "; must: 100 ms, files aside" : ""}\n`);
  row("Feature", "Through", "Time", "Bytes to move", "bgolly");
  row("---", "---", "---", "---", "---");
  await served(world, await commandLine(world));
}

const cpuSeconds = (pid) => {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) / 100;
};

async function pace() {
  const servers = await Promise.all([["--speed", "60"], ["--speed", "777.7"], ["--paused"]].map((args) => startServer(["--size", "2000x2000", ...args])));
  const clients = await Promise.all(servers.map((server) => connect(server, { view: { ...VIEW, predict: true }, decode: false })));
  await sleep(3000);
  const atFrame = (client) => new Promise((resolve) => client.once("frame", () => resolve([client.frame.generation, performance.now()])));
  const read = () => Promise.all(clients.slice(0, 2).map(atFrame));
  const [before, cpu] = [await read(), cpuSeconds(servers[2].pid)];
  await sleep(10000);
  const after = await read();
  for (const [i, speed] of [60, 777.7].entries()) {
    const measured = (1000 * (after[i][0] - before[i][0])) / (after[i][1] - before[i][1]);
    row(`Error of speed ${speed} over ten seconds`, `${(100 * Math.abs(measured / speed - 1)).toFixed(3)}%`, "0.5%");
  }
  row("A paused server's share of a core, with a viewer", `${(10 * (cpuSeconds(servers[2].pid) - cpu)).toFixed(1)}%`, "1%");
  await Promise.all(clients.map((client) => client.close()));
  await Promise.all(servers.map((server) => server.stop()));
}

async function stall() {
  const server = await startServer(["--size", "16384x16384", "--speed", "30", "--state", temporaryFolder()]);
  const client = await connect(server, { view: { ...VIEW, predict: true }, decode: false });
  await sleep(2000);
  let [last, longest] = [performance.now(), 0];
  client.on("frame", () => ([last, longest] = [performance.now(), Math.max(longest, performance.now() - last)]));
  for (const name of ["a", "b", "c"]) await server.command({ op: "save", name });
  row("Longest delay of a frame in three saves of 16384x16384, at speed 30", milliseconds(Math.max(longest - 1000 / 30, 0)), "50 ms");
  await client.close();
  await server.kill();
}

if (wanted("pace") || wanted("stall")) console.log("\n| Running | Measured | Must |\n|---|---|---|");
if (wanted("pace")) await pace();
if (wanted("stall")) await stall();
