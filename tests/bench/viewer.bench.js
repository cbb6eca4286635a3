// The page in Chromium, on the default world. Arguments choose the parts: script, loading, waits.
import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium, openPage } from "../browser/viewer.js";
import { startServer } from "../support/server.js";
import { throttle } from "../support/throttle.js";
import { row } from "./features/measure.js";
import { timeFloor, timeLoading } from "./viewer/loading.js";
import { REPEATS } from "./viewer/pictures.js";
import { timeWaits } from "./viewer/waits.js";

const FRAME = 1;
const DISTANT_LINK = { bitsPerSecond: 20e6, delay: 20 };

const browser = await launchChromium();
const server = await startServer(["--seed", 1, "--paused"]);

/** Milliseconds of CPU time in the events of a trace that have these names, on pages' main threads. */
function timeIn(events, ...names) {
  const threadOf = ({ pid, tid }) => `${pid} ${tid}`;
  const mains = events.filter(({ args }) => args?.name === "CrRendererMain").map(threadOf);
  return events
    .filter((event) => names.includes(event.name) && mains.includes(threadOf(event)))
    .reduce((sum, { tdur = 0 }) => sum + tdur / 1000, 0);
}

/**
 * A young soup. Script time comes from a trace, because Chromium's ScriptDuration leaves out
 * promises and inflating, which are most of it.
 */
async function timeFrames(address) {
  await server.command({ op: "reseed", seed: 1 });
  await server.command({ op: "step", generations: 100 });
  const viewer = await openPage(browser, server, address, {
    viewport: { width: 1920, height: 1080 },
  });
  await server.command({ op: "config", paused: false });
  await sleep(1500);
  await browser.startTracing(viewer.page, {
    categories: ["devtools.timeline", "v8.execute", "toplevel"],
  });
  const [before, started] = [await viewer.received(FRAME), performance.now()];
  await sleep(4000);
  const frames = (await viewer.received(FRAME)) - before;
  const rate = Math.round((1000 * frames) / (performance.now() - started));
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  const { predict } = (await viewer.sent("view")).at(-1);
  await server.command({ op: "config", paused: true });
  await viewer.page.context().close();

  const each = (...names) => `${(timeIn(traceEvents, ...names) / frames).toFixed(2)} ms`;
  const script = each("FunctionCall", "RunMicrotasks");
  row(
    predict ? "Predicted" : "Plain",
    "4 ms",
    "1 ms",
    script,
    each("ThreadControllerImpl::RunTask"),
    rate,
  );
}

const chosen = (part) => process.argv.length === 2 || process.argv.includes(part);
if (chosen("script")) {
  console.log(
    "| Full-HD frames | Must | Aim | Script time a frame | With the browser's own work | Frames/s |",
  );
  console.log("|---|---|---|---|---|---|");
  await timeFrames("zoom=1");
  await timeFrames("zoom=1&predict=0");
}
if (chosen("loading") || chosen("waits")) {
  console.log(`\n| From input to picture, at 1280x720 | Aim | Median of ${REPEATS} | First time |`);
  console.log("|---|---|---|---|");
}
if (chosen("loading")) {
  await timeFloor(browser);
  await timeLoading(browser, server, "", "100 ms");
  const distant = await throttle(server, DISTANT_LINK);
  await timeLoading(browser, distant, ", 40 ms away at 20 Mbit/s", "");
  distant.close();
}
if (chosen("waits")) await timeWaits(browser);
await browser.close();
await server.stop();
