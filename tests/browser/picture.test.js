// The pixels are the server's cells.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertSameCells, decodeRle, emptyWorld } from "../support/reference.js";
import { serve } from "../support/server.js";
import {
  BLACK,
  GLIDER,
  GREEN,
  cellsInWindow,
  cellsOfPixels,
  eventually,
  expectWorld,
  openViewer,
  shareBrowser,
} from "./viewer.js";

shareBrowser();

test("two pages draw the server's cells, and each sees the other's changes", async (t) => {
  const server = await serve(t, ["--size", "1001x777", "--seed", 1, "--paused"]);
  const ada = await openViewer(t, server, "x=0&y=0&zoom=1");
  const bob = await openViewer(t, server, "x=400&y=-300&zoom=1&predict=0");
  const bothMatch = async (when) => {
    await ada.expectServersCells(`the first page ${when}`);
    await bob.expectServersCells(`the second page ${when}`);
  };
  await bothMatch("at the start");

  await ada.click("World");
  await ada.field("Seed").fill("42");
  await ada.click("Reseed");
  await bob.shows("#news", /reseeded/);
  await bothMatch("after a reseed");

  await bob.click("World");
  await bob.field("Width").fill("500");
  await bob.click("Resize");
  await bob.field("Rule").fill("highlife");
  await bob.click("Set rule");
  await expectWorld(server, { width: 500, rule: "B36/S23" });
  await ada.shows("#rule-shown", /^B36\/S23$/);
  await server.command({ op: "step", generations: 5 });
  await bothMatch("after a resize");
});

test("a torus can be panned across, and cells are crisp on a dense screen", async (t) => {
  const server = await serve(t, ["--size", "1001x777", "--seed", 2, "--paused"]);
  const viewport = { width: 420, height: 500 };
  const viewer = await openViewer(t, server, "x=450&y=350&zoom=1", {
    viewport,
    deviceScaleFactor: 2,
  });
  await viewer.drag([550, 400], [450, 340]);
  await viewer.expectCamera({ x: 550 - 1001, y: 410 - 777 });

  const world = decodeRle(await server.pattern());
  const coarse = cellsInWindow(world, await viewer.camera(), viewport);
  const fine = emptyWorld(840, 1000);
  fine.cells = fine.cells.map(
    (_, i) => coarse.cells[Math.floor(i / 1680) * 420 + ((i % 840) >> 1)],
  );
  await eventually(async () => assertSameCells(cellsOfPixels(await viewer.pixels()), fine));
});

test("between whole zooms, a pixel is as green as the share of it that live cells cover", async (t) => {
  const server = await serve(t, ["--size", "1501x1203", "--seed", 4, "--paused"]);
  const viewport = { width: 300, height: 200 };
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=1", { viewport });
  const { width, height, cells } = decodeRle(await server.pattern());
  /** The cells under a pixel along one axis, each with its share. */
  const under = (pixel, pixels, centre, zoom, size) => {
    const start = (Math.round(centre * zoom - pixels / 2) + pixel) / zoom + (size >> 1);
    const first = Math.floor(start + 1e-9);
    const share = Math.min((first + 1 - start) * zoom, 1);
    return [[first % size, share], [(first + 1) % size, 1 - share]];
  };
  // Well inside the world, and with both seams in view.
  for (const pose of [{ x: 31, y: -77, zoom: 2.7 }, { x: -200, y: 300, zoom: 1.3 }, { x: 735, y: 590, zoom: 3.4 }]) {
    await viewer.moveCamera(pose);
    await eventually(async () => {
      const { at } = await viewer.pixels();
      for (let y = 0; y < viewport.height; y++) {
        for (let x = 0; x < viewport.width; x++) {
          const across = under(x, viewport.width, pose.x, pose.zoom, width);
          const down = under(y, viewport.height, pose.y, pose.zoom, height);
          if ([...across, ...down].some(([cell]) => cell === 0)) continue; // the seam's line
          let share = 0;
          for (const [i, wide] of across) for (const [j, tall] of down) share += cells[j * width + i] * wide * tall;
          if (Math.abs(at(x, y)[1] - 255 * share) > 4) assert.fail(`${at(x, y)} at ${x},${y} is not ${share} at zoom ${pose.zoom}`);
        }
      }
    });
  }
});

test("zooming out shows densities, in which one glider can be seen and found", async (t) => {
  const server = await serve(t, ["--size", "4096x4096", "--density", 0, "--paused"]);
  await server.command({ op: "paste", pattern: GLIDER, x: 1000, y: -700 });
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=0.125");
  await eventually(async () => assert.ok((await viewer.colourOf(1001, -699))[1] > 100));
  assert.deepEqual(await viewer.colourOf(900, -699), BLACK);
  assert.equal((await viewer.sent("view")).at(-1).level, 3);

  await eventually(async () => {
    await viewer.press("f");
    assert.ok((await viewer.camera()).zoom >= 8);
  });
  await eventually(async () => assert.deepEqual(await viewer.colourOf(1001, -700), GREEN));
  assert.deepEqual(await viewer.colourOf(1000, -700), BLACK);

  const newcomer = await openViewer(t, server);
  await newcomer.expectCamera(await viewer.camera());
});

test("the overview stands in for tiles that have not come", async (t) => {
  const server = await serve(t, ["--size", "4096x4096", "--seed", 3, "--paused"]);
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=1");
  await eventually(async () => assert.ok((await viewer.pixels("#minimap")).at(9, 9)[1] > 40));
  await viewer.holdMessages();
  await viewer.moveCamera({ x: 1400, y: 1400 });
  await eventually(async () => {
    const { data } = await viewer.pixels();
    assert.ok(data.every((value, i) => i % 4 !== 1 || (value > 40 && value < 200)));
  });
});

test("edges and grid lines are drawn, and the minimap and the wheel move the camera", async (t) => {
  const server = await serve(t, ["--size", "40x30", "--edges", "dead", "--density", 0, "--paused"]);
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=10");
  const brightness = async (x, y) => (await viewer.pixels()).at(x, y)[2];
  const [frame, gridLine, cell] = [
    [249, 285],
    [460, 285],
    [465, 285],
  ];
  await eventually(async () => assert.ok((await brightness(...gridLine)) > 10));
  assert.ok((await brightness(...frame)) > 100);
  assert.equal(await brightness(...cell), 0);
  await viewer.press("l");
  await eventually(async () => assert.equal(await brightness(...gridLine), 0));

  await viewer.hover(-7, 5);
  await viewer.shows("#coordinates", /^-7, 5$/);
  await viewer.page.mouse.wheel(0, -240);
  await viewer.expectCamera({ zoom: 20 });
  await viewer.shows("#coordinates", /^-7, 5$/);

  await viewer.page.click("#minimap", { position: { x: 114, y: 57 } });
  await eventually(async () => {
    const { x, y } = await viewer.camera();
    assert.ok(Math.hypot(x - 10, y) < 0.5);
  });
});

test("each theme has its colours, also for the states of a Generations rule", async (t) => {
  const server = await serve(t, ["--size", "64x64", "--rule", "/2/6", "--density", 0, "--paused"]);
  await server.command({ op: "paste", pattern: "x = 6, y = 1, rule = /2/6\nABCDE.!", x: 0, y: 0 });
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=16");
  await viewer.click("View");
  const grounds = new Set();
  for (const theme of ["Classic", "Aurora", "Ember", "Paper"]) {
    await viewer.page.getByRole("radio", { name: theme }).check();
    await eventually(async () => {
      const colours = await viewer.coloursOf([0, 1, 2, 3, 4, 5].map((x) => [x, 0]));
      assert.equal(new Set(colours.map(String)).size, 6, `${theme}: ${colours.join(" ")}`);
      assert.ok(!grounds.has(String(colours[5])), `${theme} has another theme's ground`);
      grounds.add(String(colours[5]));
    });
  }
  await viewer.page.reload();
  await eventually(async () =>
    assert.ok((await viewer.colourOf(5, 0))[0] > 240, "Paper is remembered"),
  );
});

test("Aurora colours cells by age and leaves trails that fade", async (t) => {
  const server = await serve(t, ["--size", "64x64", "--density", 0, "--paused"]);
  const viewer = await openViewer(t, server, "x=0&y=0&zoom=16&theme=aurora");
  const stepAndLook = async () => {
    const { generation } = await server.command({ op: "step", generations: 4 });
    await viewer.shows("#generation", new RegExp(`^${generation}$`));
    await viewer.drawn();
    const [block, trail, ground] = await viewer.coloursOf([
      [0, 0],
      [7, 0],
      [9, 0],
    ]);
    return { block, trail: trail[1] - ground[1] };
  };
  await viewer.drawn();
  await server.command({ op: "paste", pattern: "2o5bo$2o!", x: 0, y: 0 });
  await eventually(async () => assert.ok((await viewer.colourOf(7, 0))[0] > 200));
  const [early, late] = [await stepAndLook(), await stepAndLook()];
  assert.notDeepEqual(late.block, early.block);
  assert.ok(early.trail > late.trail && late.trail > 0, `${early.trail}, then ${late.trail}`);
});

test("Ember's clouds are orange on blue, and drift unless motion is reduced", async (t) => {
  const server = await serve(t, ["--size", "2048x2048", "--density", 0, "--paused"]);
  const viewer = await openViewer(t, server, "theme=ember", {
    viewport: { width: 400, height: 300 },
  });
  await viewer.drawn();
  const { data } = await viewer.pixels();
  const some = (passes) =>
    data.some((red, i) => i % 4 === 0 && passes(red, data[i + 1], data[i + 2]));
  assert.ok(some((red, green, blue) => red > 150 && green < red / 2 && blue < 40));
  assert.ok(some((red, green, blue) => blue > 2 * red && blue < 70));

  await viewer.press("l", "l");
  await viewer.drawn();
  assert.ok((await viewer.pixels()).data.equals(data));
  await viewer.page.emulateMedia({ reducedMotion: "no-preference" });
  await eventually(async () => assert.ok(!(await viewer.pixels()).data.equals(data)));
});
