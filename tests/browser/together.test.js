// Roles, cursors, the feed, leading, and the wall display.
import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { join } from "../support/client.js";
import { TOKEN, serve } from "../support/server.js";
import { BLACK, eventually, expectLive, expectWorld, openViewer, shareBrowser } from "./viewer.js";

shareBrowser();

const EMPTY = ["--size", "2048x2048", "--density", 0, "--paused"];
const PLACE = "x=0&y=0&zoom=4&predict=0";

test("a guest sees why controls are off, and gets rights from a link", async (t) => {
  const server = await serve(t, EMPTY);
  const host = await openViewer(t, server, PLACE);
  assert.doesNotMatch(host.page.url(), /token/);
  const guest = await openViewer(t, server, PLACE, { token: null });
  await guest.shows("#role", /Watching only/);
  await guest.press("Enter");
  await guest.shows("#errors", /needs the control link/);
  await guest.click("World");
  await guest.shows("#world .note", /needs the control link. Ask/);
  assert.ok(await guest.button("Reseed").isDisabled());
  await expectWorld(server, { paused: true });

  await host.click("People", "Copy: Draw link");
  await guest.click("Get access");
  await guest.field("Link or token").fill(await host.clipboard());
  await guest.click("Unlock");
  await guest.shows("#rights", /You can draw/);
  await guest.page.reload();
  await guest.shows("#generation", /^0$/);
  await guest.click("Draw");
  await guest.drag([0, 0], [1, 0]);
  await expectLive(server, "0,0 1,0");

  // For a guest a file is a stamp, and one that no message holds costs it nothing.
  await guest.drop("long.rle.gz", gzipSync(`${"ob".repeat(2 ** 19)}!`));
  await guest.shows("#errors", /more than 1 MiB/);
  await guest.drop("blinker.rle.gz", gzipSync("3o!"));
  await guest.shows("#stamp-name", /blinker/);
  assert.equal((await guest.sent("hello")).length, 1);

  await host.field("Lock drawing").check();
  await guest.shows("#role", /Drawing locked/);
  // For up to a second, the list may still show who the guest was before its reload.
  await host.click(`Remove: ${(await guest.notices("welcome")).at(-1).name}`);
  await guest.shows("#trouble", /removed you/);
  await expectWorld(server, { viewers: 1 });
});

test("a private world asks for a link, and says when one is wrong", async (t) => {
  const server = await serve(t, [...EMPTY, "--guests", "none"]);
  const viewer = await openViewer(t, server, PLACE, { token: "wrong", wait: false });
  await viewer.shows("#trouble", /private/);
  await viewer.shows("#errors", /token/);
  await viewer.click("Enter a token");
  await viewer.field("Link or token").fill(TOKEN);
  await viewer.click("Unlock");
  await viewer.shows("#generation", /^0$/);
});

/** Runs in the page, and notes the size of each blended draw. */
function watchSprites() {
  const { drawArrays } = WebGL2RenderingContext.prototype;
  WebGL2RenderingContext.prototype.drawArrays = function (mode, first, count) {
    if (this.isEnabled(this.BLEND)) window.sprites = { strip: mode === this.TRIANGLE_STRIP, count };
    drawArrays.call(this, mode, first, count);
  };
}

test("others' cursors are sprites in one strip, and the feed names them as text", async (t) => {
  const server = await serve(t, EMPTY);
  const viewer = await openViewer(t, server, PLACE, { script: watchSprites });
  const other = await openViewer(t, server, PLACE);
  await other.click("People");
  await other.field("Your name").fill("<b>Ada</b>");
  await other.click("Set name");
  await other.hover(-20, 10);
  (await join(t, server)).send({ op: "cursor", x: 30, y: -20 });
  const arrowsAndTag = [
    [-19, 11],
    [31, -19],
    [-15, 17],
  ];
  await eventually(async () => {
    for (const colour of await viewer.coloursOf(arrowsAndTag)) assert.notDeepEqual(colour, BLACK);
    // Two arrows and two tags, each with two vertices more to join it to the next.
    assert.deepEqual(await viewer.page.evaluate(() => window.sprites), { strip: true, count: 24 });
  });
  assert.deepEqual(await viewer.colourOf(5, -5), BLACK);

  await other.click("Faster");
  await viewer.shows("#news", /<b>Ada<\/b> set the speed to 120/);
  await eventually(async () => assert.deepEqual(await viewer.colourOf(-19, 11), BLACK));
});

test("viewers follow a leader until they move, and a link shares a place", async (t) => {
  const server = await serve(t, EMPTY);
  const teacher = await openViewer(t, server, "x=100&y=50&zoom=8");
  const pupil = await openViewer(t, server, PLACE, { token: null });
  await teacher.click("People");
  await teacher.field("Lead: others follow my view").check();
  await pupil.expectCamera({ x: 100, y: 50, zoom: 8 });
  await teacher.press("]");
  await pupil.expectCamera({ zoom: 16 });

  await pupil.press("ArrowDown");
  await pupil.expectCamera({ y: 54 });
  await teacher.press("]");
  await eventually(async () => assert.equal((await pupil.notices("lead")).at(-1).zoom, 32));
  await pupil.drawn();
  await pupil.shows("#zoom", /^16:1$/);
  await pupil.click("Follow");
  await pupil.expectCamera({ y: 50, zoom: 32 });

  await teacher.click("Stop leading", "Copy a link to this place");
  await pupil.page.waitForSelector("#lead-bar", { state: "hidden" });
  assert.equal(await teacher.clipboard(), `${server.url}#x=100&y=50&zoom=32`);
});

/** Runs in the page. A headless browser has no screen to keep awake. */
function watchWakeLock() {
  navigator.wakeLock.request = async (type) => (window.awake = type);
}

test("a kiosk has a caption and no controls, stays awake, and drifts toward life", async (t) => {
  const server = await serve(t, EMPTY);
  await server.command({ op: "fill", x: 700, y: -700, width: 100, height: 100 });
  const viewer = await openViewer(t, server, "kiosk", {
    token: null,
    script: watchWakeLock,
    reducedMotion: "no-preference",
    viewport: { width: 640, height: 400 },
  });
  assert.equal(await viewer.page.locator("button:visible, .card:visible").count(), 0);
  assert.equal(await viewer.page.evaluate(() => window.awake), "screen");
  await eventually(async () => {
    const [x, y] = (await viewer.page.textContent("#coordinates")).split(", ").map(Number);
    assert.ok(Math.hypot(x - 750, y + 650) < 60, "it is not heading for the soup");
  });

  async function captionInk() {
    const { data, width } = await viewer.pixels();
    return data.subarray(4 * width * 360).filter((red, i) => i % 4 === 0 && red > 128).length;
  }
  await server.command({ op: "clear" });
  await eventually(async () => assert.equal(await viewer.page.textContent("#population"), "0"));
  await viewer.drawn();
  const short = await captionInk();
  assert.ok(short > 50, `the caption has ${short} pixels`);
  await server.command({ op: "config", rule: "B35678/S345678" });
  await eventually(async () => assert.ok((await captionInk()) > 1.1 * short));
});
