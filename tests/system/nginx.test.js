// A sub-path behind a real nginx, set up from the text of docs/operating.md.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { posix } from "node:path";
import { test } from "node:test";
import { connect, join } from "../support/client.js";
import { Child, freePort, serve, temporaryFolder, TOKEN, until } from "../support/server.js";
import { makeCertificate, request } from "../support/sockets.js";

const manual = readFileSync(new URL("../../docs/operating.md", import.meta.url), "utf8");
const [, options, site] = /```sh\nglidercast (.*)\n```\n\n```nginx\n([^`]*)```/.exec(manual);

/** Changes only the site's ports and the paths of its certificate. Resolves to nginx's port. */
async function startNginx(t, server, { cert, key }) {
  const [folder, port] = [temporaryFolder(), await freePort()];
  const temporaries = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${kind};`);
  const local = site
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace(":8080", `:${server.port}`)
    .replace(/\S+fullchain.pem/, cert)
    .replace(/\S+privkey.pem/, key);
  const alone = "daemon off; master_process off; pid nginx.pid; events {}";
  writeFileSync(`${folder}/nginx.conf`, `${alone} http { access_log off; ${temporaries.join(" ")}\n${local} }`);
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const nginx = new Child("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], { env });
  t.after(() => nginx.kill());
  await until(
    () => readFileSync("/proc/net/tcp", "utf8").match(new RegExp(`:0*${port.toString(16)} \\S+ 0A`, "i")),
    () => nginx.output,
  );
  return port;
}

test("the page, the WebSocket and the API work under a sub-path, and limits see each visitor", async (t) => {
  const certificate = makeCertificate();
  const server = await serve(t, ["--size", "1500x1500", "--paused", ...options.split(" ")]);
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
