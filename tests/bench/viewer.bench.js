// The page in Chromium, on the default world. Arguments choose the parts: script, waits.
import { setTimeout as sleep } from "node:timers/promises";
import { GLIDER, launchChromium, openPage } from "../browser/viewer.js";
import { startServer } from "../support/server.js";
import { median, milliseconds, row } from "./features/measure.js";

const FRAME = 1;
const REPEATS = 5;
const QUIET_MS = 350;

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

/** Runs in the page. Notes the last input, and when each picture was finished and its middle row. */
function watchPictures() {
  const seen = (window.seen = { input: 0, pictures: [] });
  for (const type of ["keydown", "pointerdown", "pointerup"]) {
    addEventListener(type, (event) => event.buttons || (seen.input = event.timeStamp), true);
  }
  const { drawArrays } = WebGL2RenderingContext.prototype;
  WebGL2RenderingContext.prototype.drawArrays = function (...parameters) {
    drawArrays.apply(this, parameters);
    if (this.getParameter(this.FRAMEBUFFER_BINDING)) return;
    const { width, height } = this.canvas;
    const line = new Uint8Array(4 * width);
    this.readPixels(0, height / 2 - 2, width, 1, this.RGBA, this.UNSIGNED_BYTE, line);
    seen.pictures.push({ time: performance.now(), line });
  };
}

/** From the last input, or the start of loading, to the first picture that was the final one. */
async function waited({ page }) {
  await page.waitForFunction(
    (quiet) => {
      const { input, pictures } = window.seen;
      const last = pictures.at(-1)?.time;
      return last > input && performance.now() > last + quiet;
    },
    QUIET_MS,
    { polling: 100 },
  );
  return page.evaluate(() => {
    const { input, pictures } = window.seen;
    const final = String(pictures.at(-1).line);
    const changed = pictures.findLastIndex(({ line }) => String(line) !== final) + 1;
    if (pictures[changed].time < input) throw new Error("the picture did not change");
    return pictures[changed].time - input;
  });
}

async function report(name, act) {
  const times = [];
  for (let turn = 0; turn < REPEATS; turn++) times.push(await act(turn));
  row(name, "100 ms", milliseconds(median(times)), milliseconds(times[0]));
}

async function timeWaits() {
  const options = { viewport: { width: 1280, height: 720 }, script: watchPictures };
  let viewer;
  await report("Loading, with an empty cache", async () => {
    await viewer?.page.context().close();
    return waited((viewer = await openPage(browser, server, "", { ...options, wait: false })));
  });
  const timed = (act) => async (turn) => {
    await act(turn);
    return waited(viewer);
  };
  await report(
    "Loading again",
    timed(() => viewer.page.reload()),
  );
  await viewer.click("World");
  await report(
    "Reseeding",
    timed(() => viewer.click("Reseed")),
  );
  await viewer.press("Escape");
  await report(
    "Stepping",
    timed(() => viewer.press("Space")),
  );
  await report("Zooming out to the whole world", async () => {
    const time = await timed(() => viewer.press("w"))();
    await timed(() => viewer.moveCamera({ zoom: 4 }))();
    return time;
  });

  await timed(() => server.command({ op: "clear" }))();
  await viewer.setClipboard(GLIDER);
  await report(
    "Placing a pasted pattern",
    timed(async (turn) => {
      await viewer.press("Control+v");
      await viewer.shows("#stamp-bar", /Pasted/);
      await viewer.drag([10 * turn, 0]);
    }),
  );
  await viewer.press("d");
  await report(
    "Drawing, until the server's cells show",
    timed((turn) => viewer.drag([-10 - 10 * turn, -3], [-10 - 10 * turn, 3])),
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
if (chosen("waits")) {
  console.log(`\n| From input to picture, at 1280x720 | Aim | Median of ${REPEATS} | First time |`);
  console.log("|---|---|---|---|");
  await timeWaits();
}
await browser.close();
await server.stop();
