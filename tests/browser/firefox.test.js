// Firefox has WebGL2 only with a display, so it gets one from Xvfb. Playwright cannot drive a
// stock Firefox, so this speaks WebDriver BiDi to it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import WebSocket from "ws";
import { Child, serve, temporaryFolder, until } from "../support/server.js";
import { PREDICT, Viewer, eventually, instrument, onPath } from "./viewer.js";

const VIEWPORT = { width: 800, height: 500 };
const PREFERENCES = `
user_pref("network.dns.disabled", true);
user_pref("webgl.force-enabled", true);
`;

async function startFirefox(t) {
  const xvfb = new Child("Xvfb", ["-displayfd", "1", "-nolisten", "tcp"]);
  const [, display] = await xvfb.waitForOutput(/^(\d+)\n/m);
  const profile = temporaryFolder();
  writeFileSync(`${profile}/user.js`, PREFERENCES);
  const firefox = new Child(
    process.env.FIREFOX ?? onPath("firefox-esr", "firefox"),
    ["--no-remote", "--profile", profile, "--remote-debugging-port", "0"],
    { env: { ...process.env, DISPLAY: `:${display}`, HOME: profile } },
  );
  t.after(() => firefox.kill("SIGTERM").then(() => xvfb.kill("SIGTERM")));
  const [, url] = await firefox.waitForOutput(/BiDi listening on (\S+)\n/);
  return new WebSocket(`${url}/session`);
}

async function openInFirefox(t, server, hash) {
  const socket = await startFirefox(t);
  const messages = [];
  socket.on("message", (data) => messages.push(JSON.parse(data)));
  await once(socket, "open");
  let lastId = 0;
  async function send(method, params) {
    const id = ++lastId;
    socket.send(JSON.stringify({ id, method, params }));
    const reply = await until(() => messages.find((message) => message.id === id), method);
    assert.equal(reply.type, "success", reply.message);
    return reply.result;
  }

  await send("session.new", { capabilities: {} });
  const [{ context }] = (await send("browsingContext.getTree", {})).contexts;
  await send("session.subscribe", { events: ["log.entryAdded"], contexts: [context] });
  await send("script.addPreloadScript", { functionDeclaration: String(instrument) });
  await send("browsingContext.setViewport", { context, viewport: VIEWPORT });
  await send("browsingContext.navigate", {
    context,
    url: `${server.url}#${hash}`,
    wait: "complete",
  });

  async function evaluate(action, argument) {
    const expression = `(async () => JSON.stringify(await (${action})(${JSON.stringify(argument)})))()`;
    const reply = await send("script.evaluate", {
      expression,
      target: { context },
      awaitPromise: true,
    });
    assert.equal(reply.type, "success", reply.exceptionDetails?.text);
    return JSON.parse(reply.result.value);
  }
  return {
    viewer: new Viewer({ evaluate, viewportSize: () => VIEWPORT }, server),
    errors: () => messages.filter(({ params }) => params?.level === "error"),
  };
}

test("Firefox draws the server's cells, predicted and plain", async (t) => {
  const server = await serve(t, ["--size", "1001x777", "--seed", 8, "--paused"]);
  const { viewer, errors } = await openInFirefox(t, server, "x=400&y=300&zoom=1");
  await viewer.expectServersCells("keys");
  await eventually(async () => {
    await viewer.reach(await server.command({ op: "step" }));
    assert.ok((await viewer.received(PREDICT)) >= 10);
  });
  await viewer.expectServersCells("predicted frames");
  await server.command({ op: "config", rule: "R2,C0,M1,S7..12,B7..9,NM" });
  for (let step = 0; step < 4; step++) await viewer.reach(await server.command({ op: "step" }));
  await viewer.expectServersCells("plain frames");
  assert.deepEqual(await viewer.sent("resync"), []);
  assert.deepEqual(errors(), []);
});
