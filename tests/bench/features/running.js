// What a running world must keep up. Each part prints rows of what, measured and must.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { peakMemory, startServer, temporaryFolder } from "../../support/server.js";
import { frameWhere, longestGap, median, milliseconds, row, seen, timed, VIEW, watch } from "./measure.js";

async function watched(args, work) {
  const server = await startServer(args);
  const client = await watch(server, { ...VIEW, predict: true });
  await work(server, client);
  await client.close();
  await server.kill();
}

/** The times of `work`, done at uneven moments for so many seconds. */
async function sample(seconds, work) {
  const times = [];
  for (const end = performance.now() + seconds * 1000; performance.now() < end; await sleep(20 + Math.random() * 30)) {
    times.push(await timed(work));
  }
  return times;
}

const spread = (times) => `${milliseconds(median(times))}, at worst ${milliseconds(Math.max(...times))}`;

function cpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

/** The default world, left to run and then killed, so that its history has to come from the disk. */
async function lateRewinds(othersDone) {
  const args = ["--state", temporaryFolder()];
  await watched(args, () => othersDone);
  const started = performance.now();
  const server = await startServer([...args, "--paused"]);
  const client = await watch(server);
  row("Resuming the default world after `kill -9`, to the first frame", milliseconds(performance.now() - started), "");
  const { revision, generation } = client.frame;
  const times = [];
  for (const share of [0.9, 0.3, 0.7, 0.1, 0.5, 0.2, 0.8]) {
    times.push(await timed(() => seen(client, { op: "rewind", revision, generation: Math.round(share * generation) })));
  }
  row("Rewinding it to any generation, until seen", spread(times), "100 ms");
  await client.close();
  await server.kill();
}

async function pace() {
  const holds = (speed) =>
    watched(["--size", "2000x2000", "--speed", speed], async (_, client) => {
      const read = async (wait) => {
        await sleep(wait);
        const [{ generation }] = await once(client, "frame");
        return { generation, time: performance.now() };
      };
      const [before, after] = [await read(3000), await read(10000)];
      const measured = (1000 * (after.generation - before.generation)) / (after.time - before.time);
      row(`Error of speed ${speed} over ten seconds`, `${(100 * Math.abs(measured / speed - 1)).toFixed(3)}%`, "0.5%");
    });
  const rests = watched(["--paused"], async ({ pid }) => {
    await sleep(1000);
    const before = cpuSeconds(pid);
    await sleep(10000);
    row("A paused server's share of a core, with a viewer", `${(10 * (cpuSeconds(pid) - before)).toFixed(1)}%`, "1%");
  });
  await lateRewinds(Promise.all([holds(2.5), holds(60), holds(777.7), rests]));
}

const max = () =>
  watched(["--speed", "max", "--state", temporaryFolder()], async (server, client) => {
    row("At `max`: `GET /api/world`", spread(await sample(2, () => server.world())), "100 ms");
    row("At `max`: a draw, until seen", spread(await sample(3, () => seen(client, { op: "draw", cells: [0, 0] }))), "100 ms");
  });

const rules = () =>
  watched([], async (_, client) => {
    for (const rule of ["B3578/S238", "B2-a3i/S12e4q", "B278/S3456/6", "R7,C0,M1,S63..108,B63..81,NM", "R13,C0,M1,S99..160,B90..120,NC", "R50,C0,M1,S1200..2100,B1200..1600,NN"]) {
      await seen(client, { op: "config", rule: "Life" });
      await seen(client, { op: "reseed" });
      let time;
      const gap = await longestGap(client, async () => (time = await timed(() => seen(client, { op: "config", rule }))));
      row(`Change to \`${rule}\`, never compiled`, `${milliseconds(time)}; longest frame ${milliseconds(gap)}`, "500 ms; no freeze");
    }
  });

const stall = () =>
  watched(["--size", "16384x16384", "--speed", "30", "--state", temporaryFolder()], async (server, client) => {
    await sleep(1000);
    const gap = await longestGap(client, async () => {
      for (const name of ["a", "b", "c"]) await server.command({ op: "save", name });
    });
    row("Longest delay of a frame in three saves of 16384x16384, at speed 30", milliseconds(Math.max(gap - 1000 / 30, 0)), "50 ms");
  });

const vast = () =>
  watched(["--size", "65536x65536", "--speed", "max", "--state", temporaryFolder()], async (server, client) => {
    let queries;
    const gap = await longestGap(client, async () => (queries = await sample(8, () => server.world())));
    row("65536x65536 at `max`: `GET /api/world`", spread(queries), "about 50 ms");
    row("65536x65536 at `max`: longest frame", milliseconds(gap), "");
    const pan = async () => {
      const { column } = client.range;
      client.view({ ...VIEW, x: column % 2 ? 0 : 256 });
      await frameWhere(client, () => client.range.column !== column);
    };
    row("65536x65536 at `max`: panning", spread(await sample(2, pan)), "about 50 ms");
    row("65536x65536 at `max`: a draw, until seen", spread(await sample(3, () => seen(client, { op: "draw", cells: [0, 0] }))), "a generation more");
    const refuse = async () => assert.match((await server.tryCommand({ op: "config", width: 2e6, height: 2e6 })).error, /memory/);
    row("65536x65536 at `max`: refusing a size that cannot fit", milliseconds(await timed(refuse)), "");
    assert.equal((await server.world()).width, 65536);
    const saving = timed(() => server.command({ op: "save", name: "a" }));
    const meanwhile = spread(await sample(1, () => server.world()));
    row("65536x65536: saving; queries meanwhile", `${milliseconds(await saving)}; ${meanwhile}`, "");
    row("65536x65536: peak memory, overhead included", `${((8 * peakMemory(server.pid)) / 65536 ** 2).toFixed(2)} bits a cell`, "2.5 plus overhead");
    let resized = false;
    const resizing = timed(() => server.command({ op: "config", height: 65000 })).finally(() => (resized = true));
    const waits = [];
    for (; !resized; await sleep(20)) waits.push(await timed(() => server.world()));
    row("65536x65536: resizing; queries meanwhile", `${milliseconds(await resizing)}; ${spread(waits)}`, "");
  });

export const RUNNING = { pace, max, rules, stall, vast };
