// Opens the viewer in real Chromium, works it as a person would, and reads what it drew.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after } from "node:test";
import { chromium } from "playwright-core";
import { assertSameCells, decodeRle, emptyWorld } from "../support/reference.js";
import { TOKEN, until } from "../support/server.js";

/** The type of a record. */
export const PREDICT = 7;
export const GLIDER = "bo$2bo$3o!";
export const BLACK = [0, 0, 0, 255];
export const GREEN = [41, 255, 79, 255];
export const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };

/** The path of the first of these programs that is installed. */
export function onPath(...programs) {
  const search = programs.map((program) => `command -v ${program}`).join(" || ");
  return execFileSync("sh", ["-c", search], { encoding: "utf8" }).trim();
}

export function launchChromium() {
  const quiet = ["background-networking", "component-update", "sync", "quic", "gpu"];
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? onPath("chromium", "chromium-browser"),
    args: [
      "--no-first-run",
      "--enable-unsafe-swiftshader",
      ...quiet.map((what) => `--disable-${what}`),
    ],
  });
}

/** Runs in the page before its own scripts. It watches, and changes nothing that is drawn. */
export function instrument() {
  const getContext = HTMLCanvasElement.prototype.getContext;
  HTMLCanvasElement.prototype.getContext = function (kind, options) {
    return getContext.call(this, kind, { ...options, preserveDrawingBuffer: true });
  };
  // A page on plain HTTP has no clipboard API, although one on loopback does.
  delete Navigator.prototype.clipboard;

  const traffic = (window.traffic = { sockets: [], sent: [], notices: [], records: {}, held: null });
  window.WebSocket = class extends WebSocket {
    constructor(url) {
      super(url);
      traffic.sockets.push(this);
      this.addEventListener("message", ({ data }) => {
        if (typeof data === "string") traffic.notices.push(JSON.parse(data));
        for (let at = 0; at < data.byteLength;) {
          const header = new DataView(data).getUint32(at, true);
          if ((header & 255) === 1) traffic.revision = new DataView(data).getUint32(at + 20, true);
          traffic.records[header & 255] = (traffic.records[header & 255] ?? 0) + 1;
          at += 4 + (header >>> 8);
        }
      });
    }

    send(text) {
      traffic.sent.push(JSON.parse(text));
      if (traffic.held) traffic.held.push(() => super.send(text));
      else super.send(text);
    }
  };
}

/** The cells that Classic's pixels show: 1 for green, 2 for the blues of a dying cell. */
export function cellsOfPixels({ width, height, data }) {
  const world = emptyWorld(width, height);
  for (let i = 0; i < world.cells.length; i++) {
    const [red, green, blue] = [data[4 * i], data[4 * i + 1], data[4 * i + 2]];
    if (green > 200 && red < 100 && blue < 100) world.cells[i] = 1;
    else if (blue > 120 && blue > 2 * red) world.cells[i] = 2;
  }
  return world;
}

/** What a window at one pixel a cell should show, centred on `x`, `y`. */
export function cellsInWindow(world, { x, y }, { width, height }) {
  const shown = emptyWorld(width, height);
  const along = (pixel, pixels, centre, size) => {
    const cell = pixel - (pixels >> 1) + centre + (size >> 1);
    // A torus is bright once, around the middle of the window.
    const bright = pixel + 0.5 >= (pixels - size) / 2 && pixel + 0.5 < (pixels + size) / 2;
    if (world.edges === "torus") return bright ? ((cell % size) + size) % size : -1;
    return cell < size ? cell : -1;
  };
  for (let row = 0; row < height; row++) {
    const top = along(row, height, y, world.height);
    for (let column = 0; top >= 0 && column < width; column++) {
      const left = along(column, width, x, world.width);
      if (left >= 0)
        shown.cells[row * width + column] = Math.min(world.cells[top * world.width + left], 2);
    }
  }
  return shown;
}

/** Retries until `check` stops throwing, and otherwise fails with its last complaint. */
export function eventually(check, seconds) {
  let complaint;
  const passes = async () => {
    try {
      await check();
      return true;
    } catch (error) {
      complaint = error;
      return false;
    }
  };
  return until(passes, () => `this to pass: ${complaint.stack}`, seconds);
}

/** The server's live cells as sorted "x,y" strings. */
export async function liveCells(server) {
  const { width, height, cells } = decodeRle(await server.pattern());
  const place = (index) =>
    `${(index % width) - (width >> 1)},${Math.floor(index / width) - (height >> 1)}`;
  return [...cells.keys()]
    .filter((index) => cells[index])
    .map(place)
    .sort();
}

/** Waits until exactly these cells, given as "x,y x,y", are alive. */
export const expectLive = (server, cells) =>
  eventually(async () =>
    assert.deepEqual(await liveCells(server), cells.split(" ").filter(Boolean).sort()),
  );

/** Waits until /api/world has these fields. */
export const expectWorld = (server, fields) =>
  eventually(async () => {
    const world = await server.world();
    assert.deepEqual(world, { ...world, ...fields });
  });

export class Viewer {
  errors = [];

  constructor(page, server) {
    this.page = page;
    this.server = server;
  }

  collectErrors() {
    this.page.on("pageerror", (error) => this.errors.push(error.stack));
    this.page.on("console", (message) => {
      const trouble = message.type() === "error" || /WebGL: |GL_INVALID/.test(message.text());
      // A server that has been told to stop refuses what is still on its way.
      const stopping = this.server.child?.process.killed && /status of 503/.test(message.text());
      if (trouble && !stopping) this.errors.push(message.text());
    });
  }

  /** Forgets errors that the test has provoked. */
  excuse(pattern) {
    this.errors = this.errors.filter((error) => !pattern.test(error));
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: true });
  }

  field(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  async click(...names) {
    for (const name of names) await this.button(name).click();
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Waits until an element is visible and its text matches. */
  shows(selector, pattern) {
    return eventually(async () => {
      assert.ok(await this.page.isVisible(selector), `${selector} is hidden`);
      assert.match(await this.page.innerText(selector), pattern);
    });
  }

  /** The camera, as the address gives it. */
  async camera() {
    const fields = new URLSearchParams(await this.page.evaluate(() => location.hash.slice(1)));
    return { x: +fields.get("x"), y: +fields.get("y"), zoom: +fields.get("zoom") };
  }

  expectCamera(fields) {
    return eventually(async () => {
      const camera = await this.camera();
      assert.deepEqual(camera, { ...camera, ...fields });
    });
  }

  /** Types a place into the address. */
  async moveCamera(pose) {
    await this.page.evaluate((pose) => {
      const fields = new URLSearchParams(location.hash.slice(1));
      for (const [name, value] of Object.entries(pose)) fields.set(name, value);
      location.hash = fields;
    }, pose);
  }

  /** The pixel in the middle of a cell. */
  async pixelOf(x, y) {
    return (await this.#projection())(x, y);
  }

  async #projection() {
    const camera = await this.camera();
    const { width, height } = this.page.viewportSize();
    const along = (cell, centre, size) => (size >> 1) + (cell + 0.5 - centre) * camera.zoom;
    return (x, y) => [along(x, camera.x, width), along(y, camera.y, height)];
  }

  async hover(x, y) {
    await this.page.mouse.move(...(await this.pixelOf(x, y)));
  }

  /** Presses on the first cell, and lets go on the last. */
  async drag(first, ...rest) {
    await this.hover(...first);
    await this.page.mouse.down();
    for (const cell of rest) await this.hover(...cell);
    await this.page.mouse.up();
  }

  async drop(name, bytes) {
    const dataTransfer = await this.page.evaluateHandle(
      ([name, bytes]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
      },
      [name, [...Buffer.from(bytes)]],
    );
    await this.page.dispatchEvent("#cells", "dragover", { dataTransfer });
    await this.shows("#drop", /Drop a pattern/);
    await this.page.dispatchEvent("#cells", "drop", { dataTransfer });
  }

  /** Makes the next request for cells wait until the function returned is called. */
  async holdPattern() {
    let letThrough;
    const held = new Promise((resolve) => (letThrough = resolve));
    const hold = (route) => held.then(() => route.continue());
    await this.page.route("**/api/pattern?*", hold, { times: 1 });
    return letThrough;
  }

  /** `{ width, height, data }` of a canvas's selector or an image's handle; `at(x, y)` is RGBA. */
  async pixels(source = "#cells") {
    const { width, height, base64 } = await this.page.evaluate(async (source) => {
      const canvas = typeof source === "string" ? document.querySelector(source) : source;
      const { width, height } = canvas;
      const pen = new OffscreenCanvas(width, height).getContext("2d");
      pen.drawImage(canvas, 0, 0);
      const reader = new FileReader();
      reader.readAsDataURL(new Blob([pen.getImageData(0, 0, width, height).data]));
      await new Promise((resolve) => (reader.onload = resolve));
      return { width, height, base64: reader.result.split(",")[1] };
    }, source);
    const data = Buffer.from(base64, "base64");
    const at = (x, y) => [
      ...data.subarray(4 * (Math.floor(y) * width + Math.floor(x))).subarray(0, 4),
    ];
    return { width, height, data, at };
  }

  /** The RGBA in the middle of each of these `[x, y]` cells. */
  async coloursOf(cells, selector) {
    const [{ at }, pixelOf] = [await this.pixels(selector), await this.#projection()];
    return cells.map((cell) => at(...pixelOf(...cell)));
  }

  async colourOf(x, y, selector) {
    return (await this.coloursOf([[x, y]], selector))[0];
  }

  /** Waits until what the page knows by now is on its canvas. */
  drawn() {
    return this.page.evaluate(
      () => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))),
    );
  }

  /** Waits for a frame that shows the change with this reply. */
  reach({ revision }) {
    return until(() => this.page.evaluate((wanted) => window.traffic.revision >= wanted, revision));
  }

  /** Stalls the page's side of the socket. */
  holdMessages() {
    return this.page.evaluate(() => (window.traffic.held = []));
  }

  releaseMessages() {
    return this.page.evaluate(() => {
      for (const send of window.traffic.held) send();
      window.traffic.held = null;
    });
  }

  /** The text that another program would get from the clipboard. */
  clipboard() {
    return this.#inTextEditor("", "Control+v");
  }

  setClipboard(text) {
    return this.#inTextEditor(text, "Control+c");
  }

  async #inTextEditor(text, key) {
    const page = await this.page.context().newPage();
    await page.setContent("<textarea></textarea>");
    const editor = page.locator("textarea");
    await editor.fill(text);
    await editor.selectText();
    await editor.press(key);
    const result = await editor.inputValue();
    await page.close();
    return result;
  }

  /** Waits until every pixel is what the paused server's cells call for, at one pixel a cell. */
  async expectServersCells(context, centre) {
    const world = decodeRle(await this.server.pattern());
    await eventually(async () => {
      const expected = cellsInWindow(
        world,
        centre ?? (await this.camera()),
        this.page.viewportSize(),
      );
      assertSameCells(cellsOfPixels(await this.pixels()), expected, context);
    });
  }

  /** The messages with this `op` that the page has sent. */
  sent(op) {
    return this.page.evaluate(
      (op) => window.traffic.sent.filter((message) => message.op === op),
      op,
    );
  }

  /** The texts of this type that it has received. */
  async notices(type) {
    const texts = await this.page.evaluate(() => window.traffic.notices);
    return texts.filter((text) => text.type === type);
  }

  /** How many records of this type it has received. */
  received(type) {
    return this.page.evaluate((type) => window.traffic.records[type] ?? 0, type);
  }
}

let shared;

/** Call once in each test file. */
export function shareBrowser() {
  shared = launchChromium();
  after(async () => (await shared).close());
}

/**
 * Opens the page in a profile of its own.
 * Options: `token` (null for a guest), `script` to run first, `before(page)` to await, `wait: false`, and
 * Playwright's.
 */
export async function openPage(browser, server, hash = "", options = {}) {
  const { token = TOKEN, script, before, wait = true, ...device } = options;
  const context = await browser.newContext({
    viewport: { width: 900, height: 560 },
    reducedMotion: "reduce",
    ...device,
  });
  const viewer = new Viewer(await context.newPage(), server);
  viewer.collectErrors();
  await context.addInitScript(instrument);
  if (script) await context.addInitScript(script);
  await before?.(viewer.page);
  const address = `${server.url}#${hash}${token ? `&token=${token}` : ""}`;
  await viewer.page.goto(address, { waitUntil: before ? "commit" : "load" });
  if (wait)
    await viewer.page.locator("#generation", { hasText: /\d/ }).waitFor({ state: "attached" });
  return viewer;
}

/** openPage(), which fails the test `t` if the console shows an error. */
export async function openViewer(t, server, hash, options) {
  const viewer = await openPage(await shared, server, hash, options);
  t.after(async () => {
    await viewer.page.context().close();
    // The server may have been stopped first.
    viewer.excuse(/WebSocket connection to .* failed|net::ERR_/);
    assert.deepEqual(viewer.errors, []);
  });
  return viewer;
}
