// What a viewer costs, and how many one server holds. Arguments choose the parts: bytes, zoomed,
// crowd, scatter, command, memory.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../support/client.js";
import { startServer, temporaryFolder, TOKEN, until } from "../support/server.js";
import { runTool, viewerLoad } from "../support/viewer_load.js";

const WINDOW_SECONDS = 5;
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

/** One viewer's traffic in both directions, WebSocket headers included, over generations 100 to 1,000. */
function watchYoungSoup(args, view) {
  return withServer([...args, "--paused"], async (server) => {
    const client = await connect(server, { view: { ...view, overview: true }, decode: false });
    await client.until(() => client.frames);
    await server.command({ op: "step", generations: 70 });
    await server.command({ op: "config", paused: false });
    const tcp = client.socket._socket;
    const marks = [];
    client.on("frame", ({ generation }) => {
      if (generation < [100, 1000, Infinity][marks.length]) return;
      marks.push({ bytes: tcp.bytesRead + tcp.bytesWritten, frames: client.frames, at: performance.now() });
    });
    await client.until(() => marks.length === 2, "generation 1,000", 120);
    await client.close();
    const seconds = (marks[1].at - marks[0].at) / 1000;
    return {
      rate: megabits(marks[1].bytes - marks[0].bytes, seconds),
      frames: (marks[1].frames - marks[0].frames) / seconds,
    };
  });
}

async function bytes() {
  const cost = await runTool("tile-cost");
  const baseline = megabits(cost.screen_bytes * 60, 1);
  row("Baseline: 1920x1080, XOR with zlib level 6", `${baseline.toFixed(1)} Mbit/s`, "", "");
  const { rate, frames } = await watchYoungSoup([], { predict: true });
  const measured = `${rate.toFixed(2)} Mbit/s (${Math.round(baseline / rate)}x under) at ${Math.round(frames)} frames/s`;
  row("1920x1080 view, generations 100 to 1,000, all bytes counted", measured, "1 Mbit/s", "0.5");
  const smaller = (cost.baseline_bytes / cost.plain_bytes).toFixed(2);
  const time = Math.round((100 * cost.plain_ms) / cost.baseline_ms);
  row("Plain frames, against XOR with zlib level 6 on the same tiles", `${smaller}x smaller at ${time}% of the CPU`, "1.15x at 25%", "1.5x");
}

async function zoomed() {
  const view = { x: -8192, y: -8192, width: 16384, height: 16384, level: 4 };
  const { rate, frames } = await watchYoungSoup(["--size", "16384x16384"], view);
  const measured = `${frames.toFixed(1)} updates/s in ${rate.toFixed(1)} Mbit/s`;
  row("Whole 16384^2 soup at level 4, generations 100 to 1,000", measured, "10 in 10 Mbit/s", "5 Mbit/s");
}

/** The largest of `counts` at which the worst hundredth get 95% of frames, within `limit` at p99. */
async function largestCrowd(counts, limit, args = [], flags = []) {
  let miss = "";
  for (const count of counts) {
    const result = await withServer(args, (server) => viewerLoad(server, count, WINDOW_SECONDS, ...flags));
    const share = (100 * result.frames_received_share).toFixed(1);
    const text = `${count.toLocaleString("en")} (${share}% of frames, p99 ${Math.round(result.latency_ms_p99)} ms)`;
    if (result.frames_received_share >= 0.95 && result.latency_ms_p99 < limit) return text + miss;
    miss = `; not ${text}`;
  }
  return `none${miss}`;
}

async function crowd() {
  row("Viewers that get 95% of frames, p99 latency under 50 ms", await largestCrowd([4000, 2800, 2000, 1000], 50), "2,000", "2,800");
  row("Viewers that get 95% of frames, p99 latency under 250 ms", await largestCrowd([15000, 10000, 5000, 2500], 250), "5,000", "10,000");
  const { join_seconds } = await withServer([], (server) => viewerLoad(server, 2000, 0.1, "--reconnect"));
  row("2,000 viewers reconnecting at once, until all have a picture", `${join_seconds} s`, "5 s", "");
}

async function scatter() {
  const measured = await largestCrowd([2000, 1000, 500, 250], 250, ["--size", "8192x8192"], ["--scatter"]);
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

async function memory() {
  const peakWith = (count) =>
    withServer([], async (server) => {
      await viewerLoad(server, count, 2);
      return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, "utf8"))[1]) * 1024;
    });
  const each = ((await peakWith(5010)) - (await peakWith(10))) / 5000;
  row("Peak server memory per viewer, kernel buffers aside", `${(each / 1000).toFixed(1)} kB`, "64 kB", "16 kB");
}

row("Default world, 60 generations/s, load tool on the same machine", "Measured", "Must", "Aim");
row("---", "---", "---", "---");
for (const part of [bytes, zoomed, crowd, scatter, command, memory]) {
  if (process.argv.length === 2 || process.argv.includes(part.name)) await part();
}
