// What goes wrong around the page.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serve } from "../support/server.js";
import { expectWorld, openViewer, shareBrowser } from "./viewer.js";

shareBrowser();

const SOUP = ["--size", "700x500", "--paused"];

test("it recovers from a lost WebGL context", async (t) => {
  const server = await serve(t, SOUP);
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=1");
  const driver = await viewer.page.evaluateHandle(() =>
    document.querySelector("#cells").getContext("webgl2").getExtension("WEBGL_lose_context"),
  );
  await server.command({ op: "config", paused: false });
  await driver.evaluate((driver) => driver.loseContext());
  await viewer.shows("#trouble", /graphics/);
  await driver.evaluate((driver) => driver.restoreContext());
  await viewer.page.waitForSelector("#trouble", { state: "hidden" });
  await server.command({ op: "config", paused: true });
  await viewer.expectServersCells("with the new context");
  await server.command({ op: "step" });
  await viewer.expectServersCells("a step later");
  viewer.excuse(/CONTEXT_LOST_WEBGL/);
});

test("it says when it is offline, and comes back with its camera and rights", async (t) => {
  const first = await serve(t, SOUP);
  const viewer = await openViewer(t, first, "x=120&y=-40&zoom=1");
  await viewer.press("+", "+", "+");
  await expectWorld(first, { speed: 480 });
  await first.kill();
  await viewer.shows("#trouble", /Offline/);

  viewer.server = await serve(t, [
    "--size",
    "999x555",
    "--paused",
    "--listen",
    `127.0.0.1:${first.port}`,
  ]);
  await viewer.expectServersCells("on the new server", { x: 120, y: -40 });
  assert.ok(await viewer.page.isHidden("#trouble"));
  await viewer.press("+");
  await expectWorld(viewer.server, { speed: 120 });
});

test("a hidden tab asks for no frames", async (t) => {
  const server = await serve(t, SOUP);
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=1");
  const setHidden = (value) =>
    viewer.page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await setHidden(true);
  assert.equal((await viewer.sent("view")).at(-1).width, 0);
  await server.command({ op: "step", generations: 50 });
  await setHidden(false);
  await viewer.expectServersCells("on coming back");
});

test("it says when WebGL2 is missing", async (t) => {
  const script = () => {
    const { getContext } = HTMLCanvasElement.prototype;
    HTMLCanvasElement.prototype.getContext = function (kind) {
      return kind === "webgl2" ? null : getContext.call(this, kind);
    };
  };
  const viewer = await openViewer(t, await serve(t, SOUP), "", { script, wait: false });
  await viewer.shows("#fatal", /no WebGL2/);
});
