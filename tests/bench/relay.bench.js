// What relays cost the origin and their viewers, and how soon they heal. Arguments choose the
// parts: audience, latency, scatter, healing, features.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Cluster, FaultyLink } from "../support/broker.js";
import { connect } from "../support/client.js";
import { temporaryFolder, until } from "../support/server.js";
import { viewerLoad } from "../support/viewer_load.js";
import { frameWhere, median, milliseconds as ms, row, timed } from "./features/measure.js";

const WINDOW_SECONDS = 3;

async function withCluster(measure) {
  const cluster = await Cluster.open();
  try {
    return await measure(cluster);
  } finally {
    await cluster.close();
  }
}

function cpuSeconds({ pid }) {
  const threads = readdirSync(`/proc/${pid}/task`);
  return threads.reduce((sum, id) => sum + parseInt(readFileSync(`/proc/${pid}/task/${id}/schedstat`, "utf8")) / 1e9, 0);
}

const CORES = /Cpus_allowed_list:\s*(\S+)/.exec(readFileSync("/proc/self/status", "utf8"))[1].split(",").flatMap((range) => {
  const [first, last = first] = range.split("-").map(Number);
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
});

/** Children started later inherit it. */
function confine({ pid }, cores) {
  execFileSync("taskset", ["--all-tasks", "--pid", "--cpu-list", cores.join(), String(pid)]);
}

/** The origin's rates over the same generations of the same soup. The broker counts the bytes. */
function originCost(relayCount, viewersEach) {
  return withCluster(async (cluster) => {
    const origin = await cluster.origin([]);
    confine(origin, CORES.slice(0, 1));
    const relays = await cluster.relays(relayCount);
    const loads = relays.map((relay) => viewerLoad(relay, viewersEach, WINDOW_SECONDS + 1.5));
    await until(async () => (await origin.metrics()).glidercast_audience >= relayCount * viewersEach);
    const look = async () => ({
      bytes: (await cluster.broker.clients())[0].in_bytes,
      generation: (await origin.world()).generation,
      cpu: cpuSeconds(origin),
      seconds: performance.now() / 1000,
    });
    await until(async () => (await origin.world()).generation >= 100);
    const before = await look();
    await sleep(WINDOW_SECONDS * 1000);
    const after = await look();
    const rate = (name) => (after[name] - before[name]) / (after.seconds - before.seconds);
    const share = Math.min(...(await Promise.all(loads)).map((load) => load.frames_received_share));
    return { cpu: rate("cpu"), bytes: rate("bytes"), speed: rate("generation"), share };
  });
}

async function audience() {
  /* The origin gets a core to itself, as it would a machine: sharing one makes the same work dearer. */
  confine(process, CORES.slice(CORES.length > 1 ? 1 : 0));
  /* The machine has slow spells, so the two take turns, and each keeps its median round. */
  const rounds = [];
  while (rounds.length < 3) rounds.push([await originCost(1, 10), await originCost(3, 500)]);
  const [few, many] = [0, 1].map((side) => rounds.map((round) => round[side]).sort((a, b) => a.cpu - b.cpu)[1]);
  confine(process, CORES);
  const change = (name, show) => {
    const percent = 100 * (many[name] / few[name] - 1);
    return `${show(few[name])} to ${show(many[name])} (${percent < 0 ? "" : "+"}${percent.toFixed(1)}%)`;
  };
  const from = "from 1 relay with 10 viewers to 3 with 1,500";
  row(`Origin's CPU, ${from}`, change("cpu", (cores) => `${cores.toFixed(3)} cores`), "under +20%", "");
  row(`Origin's outgoing bytes, ${from}`, change("bytes", (rate) => `${(rate / 125_000).toFixed(1)} Mbit/s`), "under +20%", "");
  const served = `${many.speed.toFixed(1)} generations/s, ${(100 * many.share).toFixed(1)}% of frames`;
  row("With those 1,500: the world's speed, and what the worst 1% of viewers get", served, "", "");
}

/** The same frames at the origin and at a relay. */
function latency() {
  return withCluster(async (cluster) => {
    const sites = [await cluster.origin([]), await cluster.relay()];
    const clients = await Promise.all(sites.map((site) => connect(site, { view: { predict: true }, decode: false })));
    const arrivals = clients.map((client) => {
      const times = new Map();
      client.on("frame", ({ generation }) => times.has(generation) || times.set(generation, performance.now()));
      return times;
    });
    await clients[1].until(() => clients[1].frame?.generation > 400);
    const delays = [...arrivals[1]]
      .filter(([generation]) => generation >= 100 && arrivals[0].has(generation))
      .map(([generation, time]) => time - arrivals[0].get(generation))
      .sort((a, b) => a - b);
    const measured = `${ms(median(delays))} median, ${ms(delays[Math.floor(0.99 * delays.length)])} p99`;
    row("Latency that a relay adds, 1920x1080 view, generations 100 to 400", measured, "", "5 ms");
  });
}

function scatter() {
  return withCluster(async (cluster) => {
    await cluster.origin([]);
    const load = await viewerLoad(await cluster.relay(), 300, 2, "--scatter");
    const measured = `${(100 * load.frames_received_share).toFixed(1)}% of frames, p99 ${ms(load.latency_ms_p99)}`;
    row("300 viewers of one relay, scattered over all 256 tiles of a young soup", measured, "", "");
  });
}

/** Each is timed until a viewer shows a change made at the origin after the fault. */
function healing() {
  return withCluster(async (cluster) => {
    const args = ["--state", temporaryFolder()];
    let origin = await cluster.origin([...args, "--paused"]);
    const link = await new FaultyLink().open(cluster.broker);
    let relay = await cluster.relay({ via: [link.url] });
    const watch = () => connect(relay, { view: { predict: true }, decode: false });
    let client = await watch();
    await client.until(() => client.frames);
    const showsChange = async () => {
      const { revision } = await origin.command({ op: "fill", x: 0, y: 0, width: 9, height: 9 });
      await client.until(() => client.frame?.revision >= revision);
    };
    const heal = async (name, fault) => {
      const time = await timed(() => fault().then(showsChange));
      row(`Healing after ${name}`, ms(time), "5 s", "");
    };
    for (const [name, kind] of [["tile", /\.tile\./], ["frame", /\.frame /]]) {
      await heal(`a lost ${name} of a paused world`, async () => void link.loseOne(kind));
    }
    await origin.command({ op: "config", paused: false });
    await heal("a lost tile of a running world", () => link.loseOne(/\.tile\./));
    await heal("kill -9 and a restart of the broker", () => cluster.broker.kill().then(() => cluster.broker.start()));
    await heal("kill -9 and a restart of the relay", async () => {
      await relay.kill();
      relay = await cluster.relay({ wait: false });
      client = await watch();
    });
    for (const [name, end] of [["kill -9", "kill"], ["SIGTERM", "stop"]]) {
      await heal(`${name} and a restart of the origin`, async () => {
        await origin[end]();
        origin = await cluster.origin(args);
      });
    }

    const other = await connect(await cluster.relay(), { view: { predict: true }, decode: false });
    await other.until(() => other.frames);
    await origin.command({ op: "config", rule: "B34/S34" });
    await origin.command({ op: "reseed" });
    process.kill(relay.pid, "SIGSTOP");
    const [before, frames] = [await origin.world(), other.frames];
    const seconds = (await timed(() => sleep(5000))) / 1000;
    const speed = ((await origin.world()).generation - before.generation) / seconds;
    const measured = `${speed.toFixed(1)} generations/s, ${((other.frames - frames) / seconds).toFixed(1)} frames/s`;
    row("While a relay is stopped for 5 s: the world, and another relay's viewer", measured, "60 generations/s", "");
    await heal("that relay goes on", async () => process.kill(relay.pid, "SIGCONT"));
  });
}

/** Prints the median times of `job` through the relay and at the origin. */
async function compare(name, sites, count, job) {
  const medians = [];
  for (const site of sites) {
    const times = [];
    while (times.length < count) times.push(await sleep(100).then(() => timed(() => job(site))));
    medians.push(ms(median(times)));
  }
  row(`${name}: through a relay, at the origin`, medians.join(", "), "", "");
}

async function untilPicture(site, view) {
  const client = await connect(site, { hello: false, view, decode: false });
  await frameWhere(client, () => true);
  await client.close();
}

function features() {
  return withCluster(async (cluster) => {
    const origin = await cluster.origin(["--paused"]);
    const sites = [await cluster.relay(), origin];
    for (const side of [4096, 13_000]) {
      await origin.command({ op: "config", width: side, height: side });
      await origin.command({ op: "reseed" });
      const download = async (site) => Buffer.from(await (await site.fetch("api/pattern")).arrayBuffer());
      const rle = await download(origin);
      const [size, count] = [`${Math.round(rle.length / 1e6)} MB of RLE`, side > 4096 ? 1 : 3];
      await compare(`Loading ${size}`, sites, count, async (site) => assert.ok((await site.putPattern(rle)).ok));
      await compare(`Exporting ${size}`, sites, count, async (site) => assert.ok((await download(site)).length >= rle.length));
    }
    for (const [side, level] of [[300, 1], [4096, 2], [32768, 5]]) {
      await origin.command({ op: "config", width: side, height: side });
      const whole = { x: -side / 2, y: -side / 2, width: side, height: side, level };
      await compare(`${side}^2, a reseed`, sites, 3, (site) => site.command({ op: "reseed" }));
      await compare(`${side}^2, a paste`, sites, 3, (site) => site.command({ op: "paste", pattern: "bo$2bo$3o!" }));
      await compare(`${side}^2, joining`, sites, 3, (site) => untilPicture(site, {}));
      await compare(`${side}^2, joining zoomed out`, sites, 3, (site) => untilPicture(site, whole));
    }
  });
}

row("Origin, broker, relays and viewers on one machine; the default world unless stated", "Measured", "Must", "Aim");
row("---", "---", "---", "---");
for (const part of [audience, latency, scatter, healing, features]) {
  if (process.argv.length === 2 || process.argv.includes(part.name)) await part();
}
