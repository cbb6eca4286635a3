// Each feature of the page, from the key or click to its result.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { GLIDER, openPage } from "../../browser/viewer.js";
import { startServer, temporaryFolder } from "../../support/server.js";
import { timed } from "../features/measure.js";
import { REPEATS, show, timeToPicture, watchPictures } from "./pictures.js";

/** Long enough for the page to have prepared its shaders. */
const SETTLING_MS = 1500;

async function report(name, act, aim = "100 ms") {
  const times = [];
  for (let turn = 0; turn < REPEATS; turn++) times.push(await act(turn));
  show(name, aim, times);
}

/** Runs in the page, for a change that may leave the picture as it was. */
async function timeToRevision() {
  await new Promise((resolve) => setTimeout(resolve, 600));
  const { input, pictures } = window.seen;
  return pictures.find(({ revision }) => revision === window.traffic.revision).time - input;
}

/** Runs in the page: the longest time between two pictures in the second after the last input. */
async function longestStandstill() {
  await new Promise((resolve) => setTimeout(resolve, 1000));
  const { input, pictures } = window.seen;
  return Math.max(...pictures.map(({ time }, i) => (time > input ? time - pictures[i - 1].time : 0)));
}

/** Runs in the page. Resolves to the time from the next input until an element has this text. */
function timeToText([selector, text]) {
  return new Promise((resolve) => {
    const look = () => [...document.querySelectorAll(selector)].some(({ textContent }) => textContent === text) && resolve(performance.now() - window.seen.input);
    new MutationObserver(look).observe(document, { childList: true, subtree: true });
  });
}

export async function timeWaits(browser) {
  // A shader cache of its own, so that what is called new is so on every run.
  const env = { XDG_CACHE_HOME: temporaryFolder() };
  const server = await startServer(["--seed", 1, "--state", temporaryFolder()], { env });
  await sleep(10_000); // as a world does before anybody steers it
  await server.command({ op: "config", paused: true });
  await server.command({ op: "rewind", generation: 100 });
  const viewer = await openPage(browser, server, "", { viewport: { width: 1280, height: 720 }, script: watchPictures });
  const { page } = viewer;
  const until = (measure, act) => async (turn) => {
    await act(turn);
    return page.evaluate(measure);
  };
  const seen = (act) => until(timeToPicture, act);
  const submit = (field, text, button) => async (turn) => {
    await viewer.field(field).fill(String(text(turn)));
    await viewer.click(button);
  };
  await sleep(SETTLING_MS);

  await report("Stepping", seen(() => viewer.press("Space")));
  await report("Stepping back", seen(() => viewer.press("b")));
  await report("Zooming out to the whole world", async () => {
    const time = await seen(() => viewer.press("w"))();
    await seen(() => viewer.moveCamera({ zoom: 4 }))();
    return time;
  });
  await viewer.click("World");
  await report("Jumping by 1,000 generations", async () => {
    await server.command({ op: "reseed" });
    await sleep(300);
    return seen(() => viewer.click("Jump"))();
  });
  await report("Reseeding", seen(() => viewer.click("Reseed")));
  await report("Resizing", until(timeToRevision, submit("Height", (turn) => 4000 + turn, "Resize")));
  const newRule = (births) => (turn) => `B${births}/S23${4 + (turn % 4)}${turn > 3 ? 8 : ""}`;
  await report("Changing to a new rule", async (turn) => {
    await sleep(300);
    const shown = page.evaluate(timeToText, ["#rule-shown", newRule(34)(turn)]);
    await submit("Rule", newRule(34), "Set rule")(turn);
    return shown;
  });
  await server.command({ op: "config", paused: false });
  await sleep(SETTLING_MS);
  await report("The picture's longest standstill, if it runs meanwhile", until(longestStandstill, submit("Rule", newRule(36), "Set rule")));
  await server.command({ op: "config", paused: true, rule: "Life" });
  await server.command({ op: "reseed", density: 0.3 });
  await sleep(SETTLING_MS);

  const file = join(temporaryFolder(), "soup.rle");
  writeFileSync(file, await server.pattern());
  const download = () => Promise.all([page.waitForEvent("download").then((it) => it.path()), page.keyboard.press("Control+s")]);
  await report("Downloading the world (a file)", () => timed(download), "");
  await report("Opening that (a file)", async () => {
    await server.command({ op: "clear" });
    await sleep(300);
    await page.evaluate(() => addEventListener("change", (event) => (window.seen.input = event.timeStamp), { capture: true, once: true }));
    return until(timeToRevision, () => page.setInputFiles("#file", file))();
  }, "");
  await seen(() => viewer.moveCamera({ x: 0, y: 0, zoom: 4 }))();

  await viewer.click("History");
  await report("Saving a checkpoint, until it is listed", async (turn) => {
    await server.command({ op: "reseed" });
    await sleep(700);
    const listed = page.evaluate(timeToText, ["#checkpoints bdi", String(turn)]);
    await submit("Checkpoint name", () => turn, "Save")();
    return listed;
  });
  await report("Restoring one", seen((turn) => viewer.click(`Restore: ${turn}`)));
  await viewer.press("Escape");

  await server.command({ op: "clear" });
  await viewer.setClipboard(GLIDER);
  await report("Placing a pasted pattern", seen(async (turn) => {
    await viewer.press("Control+v");
    await viewer.shows("#stamp-bar", /Pasted/);
    await viewer.drag([10 * turn, 0]);
  }));
  await viewer.press("d");
  await report("Drawing, until the server's cells show", seen((turn) => viewer.drag([-10 - 10 * turn, -3], [-10 - 10 * turn, 3])));
  await server.stop();
}
