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

/**
 * All of the main thread's time for each frame of a young soup. Chromium's count of script time
 * alone would leave out promises and inflating, which are most of it.
 */
async function timeFrames(address) {
  await server.command({ op: "reseed", seed: 1 });
  await server.command({ op: "step", generations: 100 });
  const viewer = await openPage(browser, server, address, {
    viewport: { width: 1920, height: 1080 },
  });
  const devTools = await viewer.page.context().newCDPSession(viewer.page);
  await devTools.send("Performance.enable", { timeDomain: "threadTicks" });
  async function totals() {
    const { metrics } = await devTools.send("Performance.getMetrics");
    const { value } = metrics.find(({ name }) => name === "TaskDuration");
    return [1000 * value, await viewer.received(FRAME), performance.now()];
  }
  await server.command({ op: "config", paused: false });
  await sleep(1500);
  const before = await totals();
  await sleep(5000);
  const [busy, frames, time] = (await totals()).map((total, i) => total - before[i]);
  const { predict } = (await viewer.sent("view")).at(-1);
  await server.command({ op: "config", paused: true });
  await viewer.page.context().close();
  const measured = `${(busy / frames).toFixed(2)} ms`;
  row(
    predict ? "Predicted" : "Plain",
    "4 ms",
    "1 ms",
    measured,
    Math.round((1000 * frames) / time),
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
  console.log("| Main thread's time for a full-HD frame | Must | Aim | Measured | Frames/s |");
  console.log("|---|---|---|---|---|");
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
