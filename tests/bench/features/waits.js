// Each feature on one paused world. `note(feature, through, times, bytes)` takes the results.
import { execFile } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { gollyRunFile } from "../../support/golly.js";
import { PROGRAM, startServer, temporaryFolder } from "../../support/server.js";
import { frameWhere, median, seen, timed, VIEW, watch, wholeWorld } from "./measure.js";

const options = ({ width, height, rule }) => ["--size", `${width}x${height}`, "--rule", rule, "--seed", "11"];

async function typical(repeats, work) {
  const times = [];
  for (let i = 0; i < repeats; i++) {
    await sleep(20);
    times.push(await timed(() => work(i)));
  }
  return median(times);
}

/** Returns the RLE file that it wrote. */
async function commandLine(world, cells, note) {
  const file = join(temporaryFolder(), "soup.rle");
  const execute = (...more) => promisify(execFile)(PROGRAM, ["run", "--generations", "0", ...more]);
  const run = (...more) => typical(world.repeats, () => execute(...more));
  await execute(...options({ ...world, width: 256 + (world.width % 256), height: 64 }), "--out", file); // compiles
  note("Start, seed and count", "`run`", [await run(...options(world))], 2 * cells);
  const writing = await run(...options(world), "--density", world.fileDensity, "--out", file);
  const bytes = statSync(file).size;
  note("Seed and write RLE (a file)", "`run`", [writing], cells + bytes);
  note("Read and write RLE (a file)", "`run`", [await run("--pattern", file, "--out", `${file}.2`)], 2 * bytes);
  const { seconds } = await gollyRunFile(file, 0, "QuickLife");
  note("Read and write RLE (a file)", "`bgolly`", [seconds * 1000], 2 * bytes);
  return readFileSync(file);
}

export async function timeWaits(world, note) {
  const { width, height, repeats, rule } = world;
  const cells = (width * height) / 8;
  const picture = Math.min(cells, (VIEW.width * VIEW.height) / 8);
  const file = await commandLine(world, cells, note);
  const serving = [...options(world), "--paused", "--state", temporaryFolder()];
  let server, client;

  const launch = async () => {
    server = await startServer(serving);
    client = await watch(server);
  };
  const bothWays = async (feature, bytes, command) => {
    const overHttp = await typical(repeats, (i) => server.command(command(i)));
    await client.reach(await server.world());
    note(feature, "HTTP / WebSocket", [overHttp, await typical(repeats, (i) => seen(client, command(repeats + i)))], bytes);
  };

  note("Start, to the first frame", "`serve`", [await timed(launch)], cells);
  note("Join", "WebSocket", [await typical(repeats, async () => (await watch(server)).close())], picture);
  const zoomOut = (i) => {
    const view = { ...wholeWorld(world), level: wholeWorld(world).level + i };
    client.view(view);
    return frameWhere(client, () => client.range.level === view.level);
  };
  note("Zoom out to the whole world", "WebSocket", [await typical(repeats, zoomOut)], cells);
  client.view(VIEW);
  await bothWays("Reseed", cells, (i) => ({ op: "reseed", seed: i, density: 0.37 }));
  await bothWays("Resize", 2 * cells, (i) => ({ op: "config", height: height - 1 - i }));
  const rules = ["0", "1", "4", "6", "7", "8"].map((count) => rule.replace("/S", `7/S${count}`).replace(/S(\d)(.*)\1/, "S$1$2"));
  await bothWays("Change to a rule never compiled", 0, (i) => ({ op: "config", rule: rules[i] }));
  await bothWays("Change back to a recent rule", 0, (i) => ({ op: "config", rule: rules[2 * repeats - 2 + (i % 2)] }));
  await server.command({ op: "config", rule });
  await bothWays("Paste a glider", 12, (i) => ({ op: "paste", pattern: "bo$2bo$3o!", x: 9 * i, y: 0 }));
  await bothWays("Draw a stroke", 100, (i) => ({ op: "draw", cells: Array.from({ length: 100 }, (_, n) => (n >> 1) + (n % 2) * i) }));
  await bothWays("Step one generation", 2 * cells, () => ({ op: "step" }));
  const count = (i) => server.command({ op: "draw", cells: [i, 9] }).then(() => server.world());
  note("Edit, then ask for the population", "HTTP", [await typical(repeats, count)], cells);

  const { generation, revision } = await server.command({ op: "step", generations: world.generations });
  await bothWays("Step back one generation", cells, (i) => ({ op: "rewind", generation: generation - 1 - i }));
  await bothWays("Rewind into the middle of one long step", cells, (i) => ({ op: "rewind", revision, generation: Math.round((generation * (i + 2)) / 9) }));
  await bothWays("Save", cells, (i) => ({ op: "save", name: `${i}` }));
  await bothWays("Restore", cells, (i) => ({ op: "restore", name: `${i}` }));
  await client.close();
  note("Stop and save", "SIGTERM", [await timed(() => server.stop())], cells);
  note("Resume, to the first frame", "`serve`", [await timed(launch)], cells);
  note("Load RLE (a file)", "HTTP", [await typical(repeats, () => server.putPattern(file))], cells + file.length);
  const download = async () => (await server.fetch("api/pattern")).arrayBuffer();
  note("Export RLE (a file)", "HTTP", [await typical(repeats, download)], cells + file.length);
  await client.close();
  await server.kill();
}
