// From an address to a picture.
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { REPEATS, show, timeToPicture, watchPictures } from "./pictures.js";

/** A tab in a new profile. Playwright's own tabs report every request, which slows a load on two cores. */
async function openTab(browser) {
  const devtools = await browser.newBrowserCDPSession();
  const { browserContextId } = await devtools.send("Target.createBrowserContext", { disposeOnDetach: true });
  const { targetId } = await devtools.send("Target.createTarget", { url: "about:blank", browserContextId });
  const { sessionId } = await devtools.send("Target.attachToTarget", { targetId });
  let answer;
  devtools.on("Target.receivedMessageFromTarget", ({ message }) => {
    const reply = JSON.parse(message);
    if (reply.id) answer(reply);
  });
  async function send(method, params) {
    const answered = new Promise((resolve) => (answer = resolve));
    await devtools.send("Target.sendMessageToTarget", { sessionId, message: JSON.stringify({ id: 1, method, params }) });
    const { result, error = result.exceptionDetails } = await answered;
    if (error) throw new Error(JSON.stringify(error));
    return result;
  }
  await send("Page.enable");
  await send("Emulation.setDeviceMetricsOverride", { width: 1280, height: 720, deviceScaleFactor: 1, mobile: false });
  await send("Page.addScriptToEvaluateOnNewDocument", { source: `(${watchPictures})()` });
  await sleep(600); // an open browser has its processes running already

  return {
    /** Resolves to the times until the picture, and until the controls. */
    async visit(url) {
      await send("Page.navigate", { url });
      await sleep(1500);
      const expression = `(${timeToPicture})().then((picture) => [picture, window.seen.controls])`;
      const { result } = await send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
      await send("Page.navigate", { url: "about:blank" });
      await sleep(200);
      return result.value;
    },
    close: () => devtools.detach(),
  };
}

/** Each turn's first and second visit. */
async function visitTwice(browser, url) {
  const turns = [];
  while (turns.length < REPEATS) {
    const tab = await openTab(browser);
    turns.push([await tab.visit(url), await tab.visit(url)]);
    await tab.close();
  }
  return turns;
}

/** Runs in a page of its own: the least that shows anything with WebGL. */
function fillCanvas() {
  const gl = document.querySelector("canvas").getContext("webgl2", { antialias: false });
  const program = gl.createProgram();
  for (const [stage, source] of [
    [gl.VERTEX_SHADER, "void main() { gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4. - 1., 0, 1); }"],
    [gl.FRAGMENT_SHADER, "out lowp vec4 colour; void main() { colour = vec4(1); }"],
  ]) {
    const shader = gl.createShader(stage);
    gl.shaderSource(shader, `#version 300 es\n${source}`);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  gl.useProgram(program);
  gl.drawArrays(gl.TRIANGLE_STRIP, 0, 3);
}

export async function timeFloor(browser) {
  const html = `<!doctype html><canvas width="1280" height="720"></canvas><script>(${fillCanvas})()</script>`;
  const site = createServer((_, response) => response.end(html)).listen(0, "127.0.0.1");
  await once(site, "listening");
  const turns = await visitTwice(browser, `http://127.0.0.1:${site.address().port}/`);
  site.close();
  show("The floor: a page that only fills a canvas", "", turns.map(([[picture]]) => picture));
}

export async function timeLoading(browser, { url }, where, aim) {
  const turns = await visitTwice(browser, url);
  ["First visit", "Later visit"].forEach((name, visit) => {
    show(`${name}${where}`, aim, turns.map((turn) => turn[visit][0]));
    show(`${name}${where}, until the controls show`, "", turns.map((turn) => turn[visit][1]));
  });
}
