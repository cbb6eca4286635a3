// The page as the internet reaches it: over TLS, under a sub-path behind nginx, and through a relay.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Cluster } from "../support/broker.js";
import { PROXIED, startNginx } from "../support/nginx.js";
import { serve } from "../support/server.js";
import { makeCertificate } from "../support/sockets.js";
import { eventually, openViewer, shareBrowser } from "./viewer.js";

shareBrowser();

const SOUP = ["--size", "1024x1024", "--paused"];

/** Steps the world from the page, which must ask for nothing outside `url`, nor show its token. */
async function stepAt(t, url) {
  const viewer = await openViewer(t, { url }, "zoom=1", { ignoreHTTPSErrors: true });
  await viewer.press("Space");
  await viewer.shows("#generation", /^1$/);
  const asked = await viewer.page.evaluate(() =>
    performance.getEntriesByType("resource").map(({ name }) => name),
  );
  assert.ok(asked.length > 0);
  for (const address of asked)
    assert.ok(address.startsWith(url) && !address.includes("token"), address);
}

test("the page works over the server's own TLS", async (t) => {
  const { cert, key } = makeCertificate();
  await stepAt(t, (await serve(t, [...SOUP, "--cert", cert, "--key", key])).url);
});

test("the page works under a sub-path behind nginx", async (t) => {
  const server = await serve(t, [...SOUP, ...PROXIED]);
  await stepAt(t, `https://127.0.0.1:${await startNginx(t, server, makeCertificate())}/life/`);
});

/** Runs in the page, whose patience then runs out five times as fast. */
function hurryIntervals() {
  const { setInterval } = window;
  window.setInterval = (action, milliseconds) => setInterval(action, milliseconds / 5);
}

test("the page works through a relay, and says when that has lost its origin", async (t) => {
  const cluster = await Cluster.open(t);
  const origin = await cluster.origin(SOUP);
  const viewer = await openViewer(t, await cluster.relay(), "x=0&y=0&zoom=1", {
    viewport: { width: 420, height: 300 },
    script: hurryIntervals,
  });
  await viewer.press("Enter");
  await viewer.shows("#generation", /^[1-9]/);
  await origin.kill();
  await viewer.shows("#trouble", /Waiting for the server/);

  await cluster.origin([...SOUP, "--density", 0.2]);
  await eventually(async () => assert.ok(await viewer.page.isHidden("#trouble")));
  await viewer.shows("#generation", /^0$/);
  await viewer.expectServersCells("from the new origin");
});
