// Tools, the clipboard, stamps and files, checked against the server's cells.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { assertSameCells, decodeRle, population } from "../support/reference.js";
import { serve } from "../support/server.js";
import {
  BLACK,
  GLIDER,
  GREEN,
  eventually,
  expectLive,
  expectWorld,
  liveCells,
  openViewer,
  shareBrowser,
} from "./viewer.js";

shareBrowser();

/** These worlds hardly run, so compiling a predictor for them would only cost time. */
async function openEmpty(t) {
  const server = await serve(t, ["--size", "200x100", "--density", 0, "--paused"]);
  return { server, viewer: await openViewer(t, server, "x=0&y=0&zoom=10&predict=0") };
}

test("strokes are unbroken, show before the server has them, and can be taken back", async (t) => {
  const { server, viewer } = await openEmpty(t);
  const stroke = "0,0 1,0 2,0 3,0 4,0 5,1 6,2 7,3";
  await viewer.click("Draw");
  await viewer.holdMessages();
  await viewer.drag([0, 0], [4, 0], [7, 3]);
  await eventually(async () => assert.deepEqual(await viewer.colourOf(6, 2, "#overlay"), GREEN));
  assert.deepEqual(await liveCells(server), []);
  await viewer.releaseMessages();
  await expectLive(server, stroke);
  await eventually(async () => assert.equal((await viewer.colourOf(6, 2, "#overlay"))[3], 0));
  assert.deepEqual(await viewer.colourOf(6, 2), GREEN);

  await viewer.press("e");
  await viewer.drag([-2, 0], [2, 0]);
  await expectLive(server, "3,0 4,0 5,1 6,2 7,3");
  // Undo leaves alone what somebody else has drawn since.
  await server.command({ op: "draw", cells: [20, 20] });
  await viewer.press("Control+z");
  await expectLive(server, `${stroke} 20,20`);
  await viewer.press("Control+z");
  await expectLive(server, "20,20");
  await viewer.press("Control+z");
  await viewer.shows("#errors", /no edit to take back/);
  await viewer.press("Enter");
  await viewer.button("Pause").waitFor();
  await viewer.press("Control+z");
  await viewer.shows("#errors", /only while the world is paused/);
});

test("a selection is copied, cut, pasted, filled and cleared", async (t) => {
  const { server, viewer } = await openEmpty(t);
  await server.command({ op: "paste", pattern: GLIDER, x: 0, y: 0 });
  const glider = "1,0 2,1 0,2 1,2 2,2";
  await viewer.click("Select");
  await viewer.drag([0, 0], [2, 2]);
  await viewer.shows("#selection-size", /^3 × 3$/);
  await viewer.press("Control+c");
  await viewer.shows("#news", /Copied 3 × 3/);
  assert.match(await viewer.clipboard(), /^x = 3, y = 3, rule = B3\/S23.*\nbo\$2bo\$3o!/m);

  await viewer.press("Control+x");
  await expectLive(server, "");
  await viewer.press("Control+v");
  await viewer.shows("#stamp-name", /Pasted/);
  await viewer.drag([11, 1]);
  await expectLive(server, "11,0 12,1 10,2 11,2 12,2");
  await viewer.press("Control+z", "Control+z");
  await expectLive(server, glider);

  await viewer.drag([5, -10], [24, 9]);
  await viewer.click("Fill");
  await eventually(async () => assert.ok((await server.world()).population > 150));
  const filled = decodeRle(await server.pattern({ x: 5, y: -10, width: 20, height: 20 }));
  assert.equal((await server.world()).population, population(filled) + 5);
  await viewer.click("Clear");
  await expectLive(server, glider);
  await viewer.press("Escape");
  await viewer.page.waitForSelector("#selection-bar", { state: "hidden" });
});

test("undo refuses to wipe what somebody else has drawn since", async (t) => {
  const { server, viewer } = await openEmpty(t);
  await viewer.setClipboard("obo!");
  await viewer.press("Control+v");
  await viewer.click("Place");
  await viewer.page.waitForSelector("#undo:not(.idle)");
  await server.command({ op: "draw", cells: [0, 0] });
  await viewer.press("Control+z");
  await viewer.shows("#errors", /has worked there since/);
  await expectLive(server, "-1,0 0,0 1,0");
});

test("a wiki's pattern is pasted as its ghost shows, turned and flipped", async (t) => {
  const { server, viewer } = await openEmpty(t);
  await viewer.setClipboard("#N A hook\r\nx = 5, y = 3, rule = B36/S23\r\n5o$o$2o!\r\n");
  await viewer.press("Control+v");
  await viewer.shows("#stamp-rule", /Switch to B36\/S23/);
  const box = [-2, -1, 0, 1, 2].flatMap((y) => [-2, -1, 0, 1, 2].map((x) => [x, y]));
  const turns = {
    ">": "-1,-2 0,-2 1,-2 -1,-1 1,-1 1,0 1,1 1,2",
    x: "-1,-2 0,-2 1,-2 -1,-1 1,-1 -1,0 -1,1 -1,2",
    "<": "-2,-1 -1,-1 -2,0 -2,1 -1,1 0,1 1,1 2,1",
    y: "-2,-1 -1,-1 0,-1 1,-1 2,-1 -2,0 -2,1 -1,1",
  };
  for (const [key, cells] of Object.entries(turns)) {
    await viewer.hover(0, 0);
    await viewer.press(key);
    await eventually(async () => {
      const colours = await viewer.coloursOf(box, "#overlay");
      const ghost = box.filter((_, i) => colours[i][3] === 255).join(" ");
      assert.equal(ghost, cells, `the ghost after ${key}`);
    });
    await viewer.page.keyboard.down("Shift");
    await viewer.drag([0, 0]);
    await viewer.page.keyboard.up("Shift");
    await expectLive(server, cells);
    await server.command({ op: "clear" });
  }
  await viewer.click("Switch to B36/S23");
  await expectWorld(server, { rule: "B36/S23" });

  await viewer.press("Escape");
  await viewer.setClipboard("x = 3, y = 1\n3o?!");
  await viewer.press("Control+v");
  await viewer.shows("#errors", /line 2/i);
});

test("the library is searched, has thumbnails, and hands out stamps", async (t) => {
  const { server, viewer } = await openEmpty(t);
  await viewer.press("/");
  const cards = viewer.page.locator("#patterns button:visible");
  await eventually(async () => assert.ok((await cards.count()) >= 30));
  await eventually(async () => {
    const { data } = await viewer.pixels("#patterns li:last-child canvas");
    assert.ok(data.some(Boolean));
  });
  await viewer.page.keyboard.type("gosper gun");
  assert.equal(await cards.count(), 1);
  assert.match(await cards.innerText(), /Gosper glider gun[^]*Bill Gosper, 1970/);
  await cards.click();
  await viewer.shows("#stamp-name", /Gosper/);

  // A step must not overtake a stamp that is still finding out how to be taken back.
  const letThrough = await viewer.holdPattern();
  await viewer.drag([-10, 0]);
  await viewer.press("Space");
  letThrough();
  await expectWorld(server, { generation: 1, population: 39 });
  await server.command({ op: "step", generations: 29 });
  await expectWorld(server, { population: 41 });
});

test("files are dropped and downloaded", async (t) => {
  const { server, viewer } = await openEmpty(t);
  async function download(button) {
    const [file] = await Promise.all([viewer.page.waitForEvent("download"), viewer.click(button)]);
    return readFileSync(await file.path());
  }

  // A slow upload, so that there is progress to show.
  const letThrough = await viewer.holdPattern();
  const far = `#CXRLE Pos=70,30\nx = 3, y = 3, rule = B36/S23\n${GLIDER}`;
  await viewer.drop("far.rle.gz", gzipSync(far));
  await viewer.shows("#task", /Opening far.rle.gz/);
  letThrough();
  await viewer.shows("#news", /Guest \d+ opened a pattern/);
  const glider = "71,30 72,31 70,32 71,32 72,32";
  await expectLive(server, glider);
  await eventually(async () => assert.deepEqual(await viewer.colourOf(71, 30), GREEN));
  assert.deepEqual(await viewer.colourOf(70, 30), BLACK);

  await viewer.drop("klein.rle", "x = 3, y = 1, rule = B3/S23:K10*,10\n3o!");
  await viewer.shows("#errors", /Klein/);
  viewer.excuse(/status of 4\d\d/);
  await expectLive(server, glider);

  await viewer.click("Select");
  await viewer.drag([70, 32], [72, 32]);
  assert.match(String(await download("Download")), /^x = 3, y = 1, .*\n3o!/m);
  await viewer.click("World");
  assertSameCells(
    decodeRle(String(await download("Download as RLE"))),
    decodeRle(await server.pattern()),
  );
  await viewer.click("View");
  const png = await download("Download as PNG");
  const saved = await viewer.page.evaluateHandle(
    (bytes) => createImageBitmap(new Blob([new Uint8Array(bytes)])),
    [...png],
  );
  assert.ok((await viewer.pixels(saved)).data.equals((await viewer.pixels()).data));
});
