// What a viewer costs, and how many one server holds. Arguments choose the parts: bytes, plain,
// zoomed, prompt, crowd, scatter, command, memory, reconnect, greedy, beside.
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../support/client.js";
import { peakMemory, startServer, temporaryFolder, TOKEN, until } from "../support/server.js";
import { throttle } from "../support/throttle.js";
import { runTool, viewerLoad } from "../support/viewer_load.js";

const WINDOW_SECONDS = 4;
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const megabits = (bytes, seconds) => (bytes * 8) / seconds / 1e6;

async function withServer(args, measure) {
  const server = await startServer(["--seed", 1, ...args]);
  try {
    return await measure(server);
  } finally {
    await server.stop();
  }
}

/** Calls `measure` with a server that is paused at generation 100. */
function withYoungSoup(args, measure) {
  return withServer([...args, "--paused"], async (server) => {
    await server.command({ op: "step", generations: 100 });
    return measure(server);
  });
}

/** Runs on to generation 1,000. Counts all that one viewer's socket carried either way, from its handshake and keys on. */
async function traffic(server, view) {
  const client = await connect(server, { view: { ...view, overview: true }, decode: false });
  await client.until(() => client.frames);
  const start = performance.now();
  await server.command({ op: "config", paused: false });
  await client.until(() => client.frame.generation >= 1000, "generation 1,000", 60);
  const seconds = (performance.now() - start) / 1000;
  const { bytesRead, bytesWritten } = client.socket._socket;
  await client.close();
  return { rate: megabits(bytesRead + bytesWritten, seconds), frames: client.frames / seconds, speed: 900 / seconds };
}

/** The greatest age of a slow link's picture, in milliseconds, from 10 to 14 seconds after joining. */
async function ageBehindMegabit(server, predict) {
  const proxy = await throttle(server, { bitsPerSecond: 1e6, delay: 150 });
  const joined = sleep(10_000);
  const client = await connect(proxy, { view: { predict, overview: true }, decode: false });
  await joined;
  let age = 0;
  for (const end = Date.now() + 4000; Date.now() < end; await sleep(5)) age = Math.max(age, Date.now() - client.frame.due / 1000);
  await client.close();
  proxy.close();
  return Math.round(age);
}

let tileCost;
const measureTiles = () => (tileCost ??= runTool("tile-cost"));

async function bytes() {
  const baseline = megabits((await measureTiles()).screen_bytes * 60, 1);
  row("Baseline: 1920x1080, XOR with zlib level 6", `${baseline.toFixed(1)} Mbit/s`, "", "");
  const [{ rate, frames }, predictedAge, plainAge] = await withYoungSoup([], (server) =>
    Promise.all([traffic(server, { predict: true }), ageBehindMegabit(server, true), ageBehindMegabit(server, false)]),
  );
  const measured = `${rate.toFixed(2)} Mbit/s (${Math.round(baseline / rate)}x under) at ${Math.round(frames)} frames/s`;
  row("1920x1080 view, generations 100 to 1,000, all bytes counted", measured, "1 Mbit/s", "0.5");
  row("Oldest picture behind 1 Mbit/s and 150 ms each way, from 10 s on", `${predictedAge} ms (plain frames: ${plainAge})`, "1,000 ms", "");
}

async function plain() {
  const cost = await measureTiles();
  const smaller = (cost.baseline_bytes / cost.plain_bytes).toFixed(2);
  const time = Math.round((100 * cost.plain_ms) / cost.baseline_ms);
  row("Plain frames, against XOR with zlib level 6 on the same tiles", `${smaller}x smaller at ${time}% of the CPU`, "1.15x at 25%", "1.5x");
}

async function zoomed() {
  const view = { x: -8192, y: -8192, width: 16384, height: 16384, level: 4 };
  const { rate, frames, speed } = await withYoungSoup(["--size", "16384x16384"], (server) => traffic(server, view));
  const measured = `${frames.toFixed(1)} updates/s in ${rate.toFixed(1)} Mbit/s, at ${Math.round(speed)} generations/s`;
  row("Whole 16384^2 soup at level 4, generations 100 to 1,000", measured, "10 in 10 Mbit/s", "5 Mbit/s");
}

const describe = (result) =>
  `${(100 * result.frames_received_share).toFixed(1)}% of frames, p99 ${Math.round(result.latency_ms_p99)} ms`;

/** The largest of `counts` at which the worst hundredth get 95% of frames, within `limit` at p99. */
async function largestCrowd(counts, limit, args = [], flags = []) {
  let miss = "";
  for (const count of counts) {
    const result = await withServer(args, (server) => viewerLoad(server, count, WINDOW_SECONDS, ...flags));
    const text = `${count.toLocaleString("en")} (${describe(result)})`;
    if (result.frames_received_share >= 0.95 && result.latency_ms_p99 < limit) return text + miss;
    miss = `; not ${text}`;
  }
  return `none${miss}`;
}

async function prompt() {
  row("Viewers that get 95% of frames, p99 latency under 50 ms", await largestCrowd([4000, 2800, 2000], 50), "2,000", "2,800");
}

async function crowd() {
  row("Viewers that get 95% of frames, p99 latency under 250 ms", await largestCrowd([15000, 10000, 5000], 250), "5,000", "10,000");
}

async function scatter() {
  const measured = await largestCrowd([4000, 2000, 500], 250, ["--size", "8192x8192"], ["--scatter"]);
  row("Viewers each watching a different place of 8192^2, under 250 ms", measured, "500", "2,000");
}

function command() {
  return withServer(["--state", temporaryFolder()], async (server) => {
    const author = await connect(server, { token: TOKEN });
    const watcher = await connect(server, { view: { predict: true }, decode: false });
    const seenAt = new Map();
    watcher.on("frame", ({ revision }) => seenAt.has(revision) || seenAt.set(revision, performance.now()));
    await watcher.until(() => watcher.frames > 30);
    const delays = [];
    while (delays.length < 200) {
      await sleep(Math.random() * 17);
      const sentAt = performance.now();
      const { revision } = await author.command({ op: "paste", pattern: "bo$2bo$3o!", x: delays.length * 4, y: 20 });
      delays.push((await until(() => seenAt.get(revision))) - sentAt);
    }
    await Promise.all([author.close(), watcher.close()]);
    const p99 = delays.sort((a, b) => a - b)[197];
    row("A command in one viewer to the changed frame in another, p99", `${p99.toFixed(1)} ms`, "50 ms", "25 ms");
  });
}

/** The server's other memory varies by tens of megabytes, which only a large crowd outweighs. */
async function memory() {
  const peakWith = (count) =>
    withServer([], async (server) => {
      await viewerLoad(server, count, 1);
      return peakMemory(server.pid);
    });
  const each = ((await peakWith(5001)) - (await peakWith(1))) / 5000;
  row("Peak server memory per viewer, of 5,000, kernel buffers aside", `${(each / 1000).toFixed(1)} kB`, "64 kB", "16 kB");
}

async function reconnect() {
  const { join_seconds } = await withServer([], (server) => viewerLoad(server, 2000, 0.1, "--reconnect"));
  row("2,000 viewers reconnecting at once, until all have a picture", `${join_seconds} s`, "5 s", "");
}

/** Half of them want plain frames of the whole world, and half jump to a new place and level 20 times a second. */
function greedy() {
  return withServer([], async (server) => {
    const whole = { x: -2048, y: -2048, width: 4096, height: 4096 };
    const others = await Promise.all(Array.from({ length: 20 }, () => connect(server, { view: whole, decode: false })));
    const anywhere = () => Math.floor(Math.random() * 4096);
    const jumping = setInterval(() => {
      for (const client of others.slice(10)) client.view({ x: anywhere(), y: anywhere(), level: anywhere() % 5, predict: true });
    }, 50);
    const result = await viewerLoad(server, 500, WINDOW_SECONDS).finally(() => clearInterval(jumping));
    await Promise.all(others.map((client) => client.close()));
    row("500 viewers beside 10 whole-world plain ones and 10 restless ones", describe(result), "", "");
  });
}

/** Frames a second of the first client and of the second, and generations a second, once things have settled. */
async function ratesOf(clients) {
  await sleep(2000);
  const counts = () => [clients[0].frames, clients[1]?.frames, clients[0].frame.generation];
  const before = counts();
  await sleep(3000);
  return counts().map((count, i) => Math.round((count - before[i]) / 3));
}

/** Worlds that leave little time for reading back. Under B34/S34 a soup never settles, even at full speed. */
async function beside() {
  const anywhere = (side) => Math.floor(Math.random() * side);
  const huge = (i) => ({ x: -8192 + (i % 2) * 7680, y: -8192 + (i >> 1) * 5120, width: 7680, height: 5120, predict: true });
  const jump = (client, level = anywhere(5)) =>
    client.view({ x: anywhere(16384), y: anywhere(16384), width: 1920 << level, height: 1080 << level, level, predict: true });
  for (const [name, args] of [
    ["16384^2", ["--size", "16384x16384"]],
    ["8192^2 at `max`", ["--size", "8192x8192", "--speed", "max", "--rule", "B34/S34"]],
  ]) {
    await withServer(args, async (server) => {
      const ordinary = await connect(server, { view: { predict: true }, decode: false });
      const [alone, , speed] = await ratesOf([ordinary]);
      const report = async (kind, others) => {
        const [frames, theirs, slowed] = await ratesOf([ordinary, ...others]);
        const measured = `${frames} frames/s (alone ${alone}) at ${slowed} generations/s (${speed}); they get ${theirs}`;
        row(`A full-HD viewer of ${name}, beside four ${kind} ones`, measured, "", "");
      };
      const others = await Promise.all([0, 1, 2, 3].map((i) => connect(server, { view: huge(i), decode: false })));
      await report("600-tile", others);
      const jumping = setInterval(() => others.forEach((client) => jump(client)), 50);
      await report("restless", others).finally(() => clearInterval(jumping));
      await Promise.all([ordinary, ...others].map((client) => client.close()));
    });
  }
}

row("Default world, 60 generations/s, load tool on the same machine", "Measured", "Must", "Aim");
row("---", "---", "---", "---");
for (const part of [bytes, plain, zoomed, prompt, crowd, scatter, command, memory, reconnect, greedy, beside]) {
  if (process.argv.length === 2 || process.argv.includes(part.name)) await part();
}
