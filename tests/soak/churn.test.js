// Viewers come and go while commands of every kind pour in. `make soak` runs this.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../support/client.js";
import { between, randomEdit, serverCells } from "../support/edits.js";
import { assertSameCells, encodeRle, randomWorld, seededRandom } from "../support/reference.js";
import { startServer, temporaryFolder, until } from "../support/server.js";

const SECONDS = Number(process.env.SOAK_SECONDS ?? 600);
const VIEWERS = 12;
/** Caches and the history need this long to fill; a shorter run says nothing about memory. */
const SECONDS_TO_JUDGE_MEMORY = 180;
const MIB = 2 ** 20;

const random = seededRandom(6);
const pick = (choices) => choices[between(random, 0, choices.length - 1)];

async function changeSomething(server) {
  const name = pick(["a", "b", "c"]);
  const command = (fields) => () => server.tryCommand(fields);
  const rare = [
    command({ op: "reseed", style: pick(["uniform", "clouds", "patch"]), mirror: pick(["none", "xy"]) }),
    command({ op: "config", width: pick([300, 777, 1024]), height: pick([200, 1000]), edges: pick(["torus", "dead"]) }),
    command({ op: "config", rule: pick(["Life", "HighLife", "B2/S/3", "B03/S23"]) }),
    command({ op: "config", speed: pick([2, 60, 700, "max"]), paused: random() < 0.3, auto_reseed: random() < 0.5 }),
    command({ op: "step", generations: between(random, 1, 500) }),
    command({ op: pick(["save", "restore", "delete"]), name }),
    command({ op: pick(["cancel", "clear", "nonsense"]) }),
    command({ op: "fill", x: -50, y: -50, width: 100, height: 100 }),
    async () => server.tryCommand({ op: "rewind", revision: pick((await server.history()).revisions).revision }),
    () => server.putPattern(encodeRle(randomWorld(300, 200, random))),
    () => Promise.all([server.pattern(), server.world(), server.metrics()]),
  ];
  await (random() < 0.15 ? pick(rare) : command(randomEdit(random, { width: 120, height: 90 })))();
  await sleep(random() * 40);
}

async function visit(server) {
  const view = () => ({ x: between(random, -900, 300), y: between(random, -900, 300), width: 700, height: 500, level: pick([0, 0, 0, 2]), predict: random() < 0.5, overview: true });
  const client = await connect(server, { view: view(), decode: false, acknowledge: random() < 0.9 });
  for (let moves = between(random, 1, 5); moves; moves--) {
    await sleep(random() * 500);
    client.view(view());
    client.send({ op: "cursor", x: moves, y: 0 });
  }
  await (random() < 0.5 ? client.close() : client.socket.terminate());
}

const resident = (pid) => 1024 * Number(/RssAnon:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]);
const descriptors = (pid) => readdirSync(`/proc/${pid}/fd`).length;
const median = (values) => values.slice().sort((a, b) => a - b)[values.length >> 1];

test(`${SECONDS} s of churn leave memory and descriptors flat, and the world exact`, async (t) => {
  const args = ["--size", "1024x1000", "--history", "4", "--state", temporaryFolder()];
  let server = await startServer(args);
  t.after(() => server.stop());
  await server.command({ op: "step" });
  const descriptorsAtRest = descriptors(server.pid);

  const end = performance.now() + SECONDS * 1000;
  const repeat = async (work) => {
    while (performance.now() < end) await work(server);
  };
  const memory = [];
  const sample = () => sleep(SECONDS).then(() => memory.push(resident(server.pid)));
  await Promise.all([changeSomething, changeSomething, sample, ...Array(VIEWERS).fill(visit)].map(repeat));

  const quarter = (n) => median(memory.slice(((n - 1) * memory.length) >> 2, (n * memory.length) >> 2));
  const { revision } = await server.command({ op: "config", paused: true });
  t.diagnostic(`${revision} revisions; MiB by quarter: ${[1, 2, 3, 4].map((n) => (quarter(n) / MIB).toFixed(1)).join(", ")}`);
  if (SECONDS >= SECONDS_TO_JUDGE_MEMORY) assert.ok(quarter(4) < quarter(2) * 1.1 + 4 * MIB, "memory grew");
  else t.diagnostic("too short a run to judge memory");
  await until(() => descriptors(server.pid) <= descriptorsAtRest, () => `${descriptorsAtRest} descriptors, not ${descriptors(server.pid)}`);
  assert.doesNotMatch(server.output, /warning/);

  const cells = await serverCells(server);
  const client = await connect(server, { view: {} });
  await client.reach(await server.world());
  assertSameCells(await client.cells(), cells, "a new viewer");
  await client.close();
  await server.kill();
  server = await startServer(args);
  assertSameCells(await serverCells(server), cells, "after a kill");
});
