// A sub-path behind a real nginx.
import assert from "node:assert/strict";
import { posix } from "node:path";
import { test } from "node:test";
import { connect, join } from "../support/client.js";
import { PROXIED, startNginx } from "../support/nginx.js";
import { serve, TOKEN, until } from "../support/server.js";
import { makeCertificate, request } from "../support/sockets.js";

test("the page, the WebSocket and the API work under a sub-path, and limits see each visitor", async (t) => {
  const certificate = makeCertificate();
  const server = await serve(t, ["--size", "1500x1500", "--paused", ...PROXIED]);
  assert.match(server.output, /^Watch: +https:\/\/example.org\/life\/$/m);
  const address = `127.0.0.1:${await startNginx(t, server, certificate)}`;
  const visitor = (headers) => ({
    ca: certificate.ca,
    headers: { host: "example.org", origin: "https://example.org", ...headers },
  });
  const ask = (path, { headers, ...rest } = {}) =>
    request(`https://${address}${path}`, { ...visitor(headers), ...rest });

  assert.match((await ask("/life")).headers.location, /\/life\/$/);
  const page = await ask("/life/");
  assert.match(page.headers["content-security-policy"], /default-src 'none'/);
  const links = [...page.body.matchAll(/(?:src|href)="([^"#:]+)"/g)];
  assert.ok(links.length > 1);
  for (const [, link] of links) assert.equal((await ask(posix.resolve("/life", link))).status, 200, link);

  const wsUrl = `wss://${address}/life/ws`;
  const client = await join(t, wsUrl, { token: TOKEN, view: {}, socket: visitor() });
  await assert.rejects(connect(wsUrl, { socket: visitor({ origin: "https://other.example" }) }), /403/);

  const headers = { authorization: `Bearer ${TOKEN}` };
  const { body: world } = await ask("/life/api/pattern");
  assert.ok(world.length > 1 << 20, "more than nginx takes by default");
  await client.reach(
    JSON.parse((await ask("/life/api/command", { method: "POST", body: '{"op":"clear"}', headers })).body),
  );
  await client.reach(JSON.parse((await ask("/life/api/pattern", { method: "PUT", body: world, headers })).body));
  assert.equal(await server.pattern(), world);

  let guesses = 0;
  const guess = () => ({ authorization: `Bearer ${++guesses}`, "x-forwarded-for": `203.0.113.${guesses}` });
  await until(
    async () => (await ask("/life/api/world", { headers: guess(), localAddress: "127.0.0.2" })).status === 429,
  );
  await server.child.waitForOutput(/wrong tokens from 127.0.0.2\n/);
  assert.equal((await ask("/life/api/world", { headers, localAddress: "127.0.0.3" })).status, 200);
});
