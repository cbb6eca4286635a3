// The page as the internet reaches it: over the server's own TLS, and under a sub-path behind nginx.
import assert from "node:assert/strict";
import { test } from "node:test";
import { PROXIED, startNginx } from "../support/nginx.js";
import { serve } from "../support/server.js";
import { makeCertificate } from "../support/sockets.js";
import { openViewer, shareBrowser } from "./viewer.js";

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
