// Predicted frames give the very pixels that plain ones do.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serve, until } from "../support/server.js";
import { GLIDER, PREDICT, eventually, openViewer, shareBrowser } from "./viewer.js";

shareBrowser();

const viewport = { width: 420, height: 300 };

/** Single steps, each of which the viewer takes before the next. */
async function advance(server, viewer, generations) {
  for (let done = 0; done < generations; done++) {
    await viewer.reach(await server.command({ op: "step" }));
  }
}

test("predicted and plain viewers agree through thousands of generations", async (t) => {
  const server = await serve(t, ["--size", "1001x777", "--seed", 5, "--paused"]);
  // The window lies over both seams, where the tiles are partial.
  const place = "x=480&y=370&zoom=1";
  const predicted = await openViewer(t, server, place, { viewport });
  const plain = await openViewer(t, server, `${place}&predict=0`, { viewport });
  const pan = (pose) => Promise.all([predicted.moveCamera(pose), plain.moveCamera(pose)]);
  const config = (fields) => server.command({ op: "config", ...fields });
  const soup = (density) => server.command({ op: "reseed", seed: 6, density });

  /** Runs at `speed`, with an edit and a pan under way. */
  async function run(name, speed, generations, pose) {
    const before = await predicted.received(PREDICT);
    const { generation: start } = await config({ speed, paused: false });
    const runTo = (share) =>
      until(async () => (await server.world()).generation >= start + share * generations);
    await runTo(0.3);
    const { x, y } = await predicted.camera();
    await server.command({ op: "fill", x: x - 8, y: y - 8, width: 16, height: 16, seed: 1 });
    await runTo(0.5);
    if (pose) await pan(pose);
    await runTo(1);
    await config({ paused: true });
    await predicted.expectServersCells(name, pose);
    // On a busy machine either side may have given up predicting. A new speed makes both try again.
    await eventually(async () => {
      await config({ speed: ++speed });
      await advance(server, predicted, 3);
      assert.ok((await predicted.received(PREDICT)) > before, `${name} was never predicted`);
    });
    await predicted.expectServersCells(name, pose);
    await eventually(async () => {
      const [ours, theirs] = [await predicted.pixels(), await plain.pixels()];
      assert.ok(ours.data.equals(theirs.data), `${name}: the pixels differ`);
    });
  }

  await run("a torus", 60, 40, { x: -400, y: 300 });
  await run("a fast torus", 900, 2000, { x: 490, y: -380 });
  await config({ edges: "dead", rule: "B36/S23" });
  await soup(0.4);
  await run("dead edges", 480, 300, { x: -450, y: 340 });
  await config({ edges: "torus", rule: "B01245/S0125" });
  await run("B0", 181, 101);
  await config({ rule: "B2-a/S12" });
  await soup(0.2);
  await run("a Hensel rule", 120, 60);
  await config({ rule: "345/2/4" });
  await soup(0.3);
  await run("Generations", 240, 120, { x: 0, y: 0 });
  await config({ width: 301, height: 203, rule: "B3/S23" });
  await soup(0.4);
  await run("a torus smaller than the view", 120, 100, { x: 100, y: 50 });
  await config({ edges: "dead" });
  await run("a plane smaller than the view", 90, 60, { x: 0, y: 0 });

  assert.deepEqual(await predicted.sent("resync"), [], "a prediction was wrong");
  assert.equal(await plain.received(PREDICT), 0);
});

/** Runs in the page: while `window.faults` lasts, the driver skips steps of the rule. */
function faultyDriver() {
  const { drawArrays, getUniformLocation, useProgram } = WebGL2RenderingContext.prototype;
  const predictors = new Set();
  let current;
  Object.assign(WebGL2RenderingContext.prototype, {
    getUniformLocation(program, name) {
      const sources = this.getAttachedShaders(program).map((shader) =>
        this.getShaderSource(shader),
      );
      if (sources.join().includes("rule_next")) predictors.add(program);
      return getUniformLocation.call(this, program, name);
    },
    useProgram(program) {
      useProgram.call(this, (current = program));
    },
    drawArrays(...parameters) {
      if (predictors.has(current) && window.faults > 0) window.faults--;
      else drawArrays.apply(this, parameters);
    },
  });
}

test("a corrupted viewer recovers, and one that keeps failing asks for plain frames", async (t) => {
  const server = await serve(t, ["--size", "1024x1024", "--seed", 7, "--paused"]);
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=1", { viewport, script: faultyDriver });
  const predicts = async () => (await viewer.sent("view")).at(-1).predict;

  /** Every pause brings a check. On a busy machine keys may hide a fault, so callers try again. */
  async function runWith(faults) {
    await viewer.page.evaluate((faults) => (window.faults = faults), faults);
    await server.command({ op: "config", paused: false });
    await advance(server, viewer, 1);
    await server.command({ op: "config", paused: true });
    await viewer.expectServersCells(`after ${faults} faults`);
  }

  await eventually(async () => {
    await runWith(1);
    assert.notDeepEqual(await viewer.sent("resync"), []);
  });
  assert.equal(await predicts(), true);

  await eventually(async () => {
    await runWith(Infinity);
    assert.equal(await predicts(), false);
  });
  assert.ok((await viewer.sent("resync")).length >= 3);
  await server.command({ op: "paste", pattern: GLIDER });
  await advance(server, viewer, 4);
  await viewer.expectServersCells("on plain frames");
});

/** Runs in the page: while `window.sluggish` is set, the GPU takes 0.6 s over anything. */
function slowDriver() {
  const { fenceSync, getSyncParameter } = WebGL2RenderingContext.prototype;
  window.sluggish = true;
  Object.assign(WebGL2RenderingContext.prototype, {
    fenceSync(...parameters) {
      return Object.assign(fenceSync.apply(this, parameters), { due: performance.now() + 600 });
    },
    getSyncParameter(fence, name) {
      const early = window.sluggish && performance.now() < fence.due;
      return early ? this.UNSIGNALED : getSyncParameter.call(this, fence, name);
    },
  });
}

test("a viewer too slow to predict asks for plain frames, until it has less to do", async (t) => {
  const server = await serve(t, ["--size", "2048x2048", "--seed", 7, "--paused"]);
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=0.5", { viewport, script: slowDriver });
  const predicts = async () => (await viewer.sent("view")).at(-1).predict;
  // One step at a time, or the server could see the lag first and send plain frames by itself.
  await eventually(async () => {
    const { generation } = await server.command({ op: "step" });
    await viewer.shows("#generation", new RegExp(`^${generation}$`));
    assert.equal(await predicts(), false);
  });
  await viewer.page.evaluate(() => (window.sluggish = false));
  await viewer.moveCamera({ zoom: 8 });
  await until(predicts);
  assert.deepEqual(await viewer.sent("resync"), []);
});
