// What the page loads, and in which order.
import assert from "node:assert/strict";
import { test } from "node:test";
import { join } from "../support/client.js";
import { serve, TOKEN } from "../support/server.js";
import { eventually, expectWorld, openViewer, shareBrowser } from "./viewer.js";

shareBrowser();

const SOUP = ["--size", "700x500", "--paused"];

/** Opens the page with one of its files held back, until `release` is called. */
async function openWithout(t, file, server, hash, options) {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const before = (page) => page.route(`**/${file}`, (route) => held.then(() => route.continue()));
  const viewer = await openViewer(t, server, hash, { ...options, before, wait: false });
  return { viewer, release };
}

test("the picture does not wait for the controls, which catch up with all that they missed", async (t) => {
  const server = await serve(t, [...SOUP, "--guests", "draw"]);
  const leader = await join(t, server, { token: TOKEN, name: "Ada" });
  leader.send({ op: "lead", x: 0, y: 0, zoom: 1 });
  const { viewer, release } = await openWithout(t, "controls.js", server, "x=0&y=0&zoom=1", {
    token: "wrong",
  });
  await server.command({ op: "config", rule: "HighLife", speed: 5 });
  await server.command({ op: "step", generations: 7 });
  await viewer.expectServersCells("with no controls");
  assert.ok(await viewer.page.isHidden("#dock"));

  release();
  await viewer.shows("#generation", /^7$/);
  await viewer.shows("#rule-shown", /^B36\/S23$/);
  await viewer.shows("#speed", /^5\/s$/);
  await viewer.shows("#lead-bar", /Ada/);
  await viewer.shows("#errors", /token/);
  assert.equal(await viewer.button("Draw").getAttribute("aria-disabled"), null);
  assert.equal(await viewer.button("Play").getAttribute("aria-disabled"), "true");
  await eventually(async () => assert.ok((await viewer.pixels("#minimap")).at(20, 20)[1] > 40));
});

test("a page whose server went away as it loaded says so, and reloads when that is back", async (t) => {
  const first = await serve(t, SOUP);
  const { viewer, release } = await openWithout(t, "controls.js", first, "x=0&y=0&zoom=1");
  await viewer.expectServersCells("with no controls");
  await first.kill();
  release();
  await viewer.shows("#fatal", /did not load in full/);
  await serve(t, [...SOUP, "--listen", `127.0.0.1:${first.port}`]);
  await viewer.shows("#generation", /^0$/);
  assert.ok(await viewer.page.isHidden("#fatal"));
});

test("a socket that was opened early is used, or replaced if it has closed meanwhile", async (t) => {
  for (const closes of [false, true]) {
    const server = await serve(t, SOUP);
    const { viewer, release } = await openWithout(t, "main.js", server, "");
    const sockets = () => viewer.page.evaluate(() => window.traffic.sockets.map((socket) => socket.readyState));
    await eventually(async () => assert.deepEqual(await sockets(), [1]));
    if (closes) await viewer.page.evaluate(() => window.traffic.sockets[0].close());
    release();
    await viewer.shows("#generation", /^0$/);
    await viewer.press("Space");
    await expectWorld(server, { generation: 1 });
    assert.equal((await sockets()).length, closes ? 2 : 1);
  }
});

test("the front page lists every module, and a second visit fetches nothing else", async (t) => {
  const server = await serve(t, SOUP);
  const viewer = await openViewer(t, server);
  const files = () =>
    viewer.page.evaluate(() => performance.getEntriesByType("resource").map((file) => file.toJSON()));
  const listed = await viewer.page.$$eval("[rel=modulepreload]", (links) => links.map(({ href }) => href));
  const loaded = (await files()).map(({ name }) => name).filter((name) => name.endsWith(".js"));
  assert.deepEqual(listed.sort(), loaded.sort());

  await viewer.page.reload();
  await viewer.shows("#generation", /^0$/);
  const fetched = (await files()).filter(({ name, transferSize }) => transferSize && !name.endsWith(".svg"));
  assert.deepEqual(fetched, []);
});

test("all that the page loads is under 100 kB", async (t) => {
  const viewer = await openViewer(t, await serve(t, SOUP));
  await viewer.click("Patterns");
  await eventually(async () => {
    const files = await viewer.page.evaluate(() =>
      performance
        .getEntries()
        .filter((entry) => entry.encodedBodySize)
        .map((entry) => entry.toJSON()),
    );
    assert.ok(files.some(({ name }) => name.endsWith("library.json")));
    const bytes = files.reduce((sum, file) => sum + file.encodedBodySize, 0);
    assert.ok(bytes < 100_000, `it is ${bytes} bytes`);
    t.diagnostic(`${bytes} bytes in ${files.length} files`);
  });
});
