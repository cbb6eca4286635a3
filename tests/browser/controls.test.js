// Keys, panels, touch, and use without a pointer.
import assert from "node:assert/strict";
import { test } from "node:test";
import { decodeRle, population } from "../support/reference.js";
import { serve, temporaryFolder } from "../support/server.js";
import {
  GLIDER,
  PHONE,
  eventually,
  expectLive,
  expectWorld,
  liveCells,
  openViewer,
  shareBrowser,
} from "./viewer.js";

shareBrowser();

const EMPTY = ["--size", "1000x1000", "--density", 0, "--paused"];

test("the keys are Golly's, and no bare one changes a cell", async (t) => {
  const server = await serve(t, ["--size", "300x300", "--seed", 1, "--paused"]);
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=4");
  const before = await server.pattern();
  await viewer.press("Control+a");
  await viewer.press("Delete", "Backspace", ..."acgijkmnoqruvxyz023456789");
  await viewer.press("+", "+", "-");
  await expectWorld(server, { speed: 120 });
  assert.equal(await server.pattern(), before);

  await viewer.press("Space", "Space");
  await expectWorld(server, { generation: 2, paused: true });
  await viewer.press("b");
  await expectWorld(server, { generation: 1 });
  await viewer.press("]", "]", "[", "ArrowRight", "ArrowUp", "ArrowUp");
  await viewer.expectCamera({ x: 8, y: -16, zoom: 8 });
  for (const key of ["h", "?"]) {
    await viewer.press(key);
    await viewer.shows("#help", /Play or pause/);
    await viewer.press("Escape");
    await viewer.page.waitForSelector("#help", { state: "hidden" });
  }

  await viewer.press("Enter");
  for (const figure of ["generation-rate", "frame-rate", "bandwidth", "viewers"]) {
    await viewer.shows(`#${figure}`, /^[1-9]/);
  }
  await viewer.press("Enter");
  await expectWorld(server, { paused: true });
  const world = await server.world();
  for (const figure of ["generation", "population"]) {
    await viewer.shows(`#${figure}`, new RegExp(`^${world[figure].toLocaleString("en")}$`));
  }
  const [low, high] = (await viewer.page.getAttribute("#chart", "aria-label")).match(/\d[\d,]*/g);
  assert.notEqual(low, high);
  assert.ok((await viewer.pixels("#chart")).data.some(Boolean));
});

test("the World panel sets rules, soups, edges and time", async (t) => {
  const server = await serve(t, ["--size", "200x200", "--density", 0, "--paused"]);
  const viewer = await openViewer(t, server);
  await viewer.click("World");
  await viewer.field("Named rule").selectOption({ label: "Seeds" });
  await expectWorld(server, { rule: "B2/S" });
  await viewer.shows("#density-shown", /^2%$/);
  await viewer.field("Rule").fill("B9/S<b>");
  await viewer.click("Set rule");
  await viewer.shows("#errors", /./);
  await expectWorld(server, { rule: "B2/S" });

  await viewer.field("Density").fill("40");
  await viewer.field("Seed").fill("9");
  await viewer.page.selectOption("#mirror", "xy");
  const soups = new Set();
  for (const style of ["Uniform", "Clouds", "Patch"]) {
    const { revision } = await server.world();
    await viewer.field(style).check();
    await viewer.click("Reseed");
    await expectWorld(server, { revision: revision + 1 });
    const soup = await server.pattern();
    assert.ok(population(decodeRle(soup)) > 0);
    await server.command({
      op: "reseed",
      seed: 9,
      density: 0.4,
      style: style.toLowerCase(),
      mirror: "xy",
    });
    assert.equal(soup, await server.pattern());
    soups.add(soup);
  }
  assert.equal(soups.size, 3);

  await viewer.page.selectOption("#set-edges", "dead");
  await viewer.page.fill("#set-speed", "max");
  await viewer.click("Set speed", "Jump", "Clear the world");
  await expectWorld(server, { edges: "dead", speed: "max", population: 0 });
  await viewer.field("Reseed by itself when stale").check();
  await viewer.click("Play");
  await eventually(async () => assert.ok((await server.world()).population > 0));
});

test("History scrubs, goes back before a change, and keeps checkpoints", async (t) => {
  const server = await serve(t, [...EMPTY, "--state", temporaryFolder()]);
  await server.command({ op: "paste", pattern: GLIDER, x: 0, y: 0 });
  await server.command({ op: "step", generations: 40 });
  const gliderAt = (n) =>
    `${n + 1},${n} ${n + 2},${n + 1} ${n},${n + 2} ${n + 1},${n + 2} ${n + 2},${n + 2}`;
  const viewer = await openViewer(t, server);
  await viewer.click("History");
  await viewer.field("Checkpoint name").fill("before lunch");
  await viewer.click("Save");
  await viewer.shows("#checkpoints", /before lunch\s+generation 40/);

  await viewer.page.fill("#scrub", "8");
  await expectLive(server, gliderAt(2));
  await viewer.page.fill("#scrub", "24");
  await expectLive(server, gliderAt(6));
  await server.command({ op: "clear" });
  await viewer.click("Go back: Cleared");
  await expectLive(server, gliderAt(6));
  await viewer.click("Restore: before lunch");
  await expectLive(server, gliderAt(10));
  await viewer.click("Step back");
  await expectWorld(server, { generation: 39 });

  viewer.page.on("dialog", (dialog) => dialog.accept());
  await viewer.click("Delete: before lunch");
  await eventually(async () => assert.deepEqual((await server.history()).checkpoints, []));
});

test("the keyboard alone draws, selects, stamps and reseeds", async (t) => {
  const server = await serve(t, EMPTY);
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=16");
  async function tabTo(name) {
    const target = viewer.page.getByRole("button", { name });
    await eventually(async () => {
      await viewer.press("Tab");
      assert.ok(await target.evaluate((button) => button.matches(":focus-visible")));
    });
  }
  const right = "Shift+ArrowRight";
  await viewer.press("d", ".", right, ".", right, ".");
  await expectLive(server, "0,0 1,0 2,0");
  await viewer.press("s", ".", "Shift+ArrowLeft", ".", "Control+Delete");
  await expectLive(server, "0,0");

  await viewer.press("/");
  await viewer.page.keyboard.type("blinker");
  await tabTo(/^Blinker/);
  await viewer.press("Enter");
  await viewer.shows("#stamp-name", /Blinker/);
  await viewer.press("ArrowRight", ">", ".");
  await expectLive(server, "0,0 5,-1 5,0 5,1");

  await tabTo(/^World$/);
  await viewer.press("Enter");
  await tabTo(/^Reseed$/);
  await viewer.press("Space");
  await eventually(async () => assert.ok((await server.world()).population > 400_000));
});

/** Runs in the page: the WCAG contrast of each visible text with what is behind it, if too low. */
function faintTexts() {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  function luminance(colours) {
    for (pen.fillStyle of colours) pen.fillRect(0, 0, 1, 1);
    const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map((value) =>
      value <= 10 ? value / 3294 : ((value / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  }
  const grounds = (element) =>
    element ? [...grounds(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  return [...document.querySelectorAll("body *")]
    .filter((element) => element.checkVisibility())
    .filter((element) => [...element.childNodes].some((node) => node.data?.trim()))
    .map((element) => {
      const ratio = luminance([getComputedStyle(element).color]) / luminance(grounds(element));
      return { text: element.textContent, contrast: Math.max(ratio, 1 / ratio) };
    })
    .filter(({ contrast }) => contrast < 4.5);
}

test("every control has a name, and every text good contrast in every theme", async (t) => {
  const viewer = await openViewer(t, await serve(t, EMPTY));
  await viewer.press("Control+a");
  for (const panel of ["Patterns", "World", "History", "People", "View"]) {
    await viewer.click(panel);
    const tree = await viewer.page.locator("body").ariaSnapshot();
    assert.match(tree, new RegExp(`complementary "${panel}"`));
    assert.doesNotMatch(tree, /- (button|\w+box|slider|spinbutton|switch|radio)\b(?! ")/);
    await viewer.page.focus("#cells");
    for (let theme = 0; theme < 4; theme++) {
      await viewer.press("t");
      assert.deepEqual(await viewer.page.evaluate(faintTexts), []);
    }
  }
});

test("a phone pinches, pans with two fingers, draws with one and places stamps", async (t) => {
  const server = await serve(t, EMPTY);
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=5", PHONE);
  const devTools = await viewer.page.context().newCDPSession(viewer.page);
  /** Each step is a list of fingers. */
  async function touch(...steps) {
    for (const [index, fingers] of [...steps, []].entries()) {
      await devTools.send("Input.dispatchTouchEvent", {
        type: index === 0 ? "touchStart" : fingers.length ? "touchMove" : "touchEnd",
        touchPoints: fingers.map(([x, y]) => ({ x, y })),
      });
    }
  }
  await viewer.button("Draw").tap();
  await touch(
    [
      [137.5, 333.5],
      [237.5, 333.5],
    ],
    [
      [87.5, 333.5],
      [287.5, 333.5],
    ],
  );
  await viewer.expectCamera({ zoom: 10 });
  await touch(
    [
      [100, 400],
      [200, 400],
    ],
    [
      [100, 300],
      [200, 300],
    ],
  );
  await eventually(async () => assert.equal(Math.round((await viewer.camera()).y), 10));
  assert.deepEqual(await liveCells(server), []);
  await touch([await viewer.pixelOf(0, 10)], [await viewer.pixelOf(3, 10)]);
  await expectLive(server, "0,10 1,10 2,10 3,10");

  await viewer.button("Patterns").tap();
  await viewer.page.getByRole("button", { name: /^Blinker/ }).tap();
  await viewer.shows("#stamp-name", /Blinker/);
  await touch([await viewer.pixelOf(-5, 15)]);
  const outside = await viewer.page.$$eval("button", (buttons) =>
    buttons
      .map((button) => ({ name: button.title, ...button.getBoundingClientRect().toJSON() }))
      .filter(({ left, right, bottom }) => left < 0 || right > innerWidth || bottom > innerHeight),
  );
  assert.deepEqual(outside, []);
  await viewer.button("Place").tap();
  await expectLive(server, "0,10 1,10 2,10 3,10 -6,15 -5,15 -4,15");
  await eventually(async () => {
    assert.deepEqual((await viewer.sent("cursor")).at(-1), { op: "cursor" }, "its cursor stays");
  });
});
