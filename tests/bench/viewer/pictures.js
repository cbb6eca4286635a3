// Times a page by the pictures that it finishes.
import { median, milliseconds, row } from "../features/measure.js";

export const REPEATS = 7;

export const show = (name, aim, times) => row(name, aim, milliseconds(median(times)), milliseconds(times[0]));

/** Runs in the page. Notes the last input, and when each picture was finished and its middle row. */
export function watchPictures() {
  const seen = (window.seen = { input: 0, pictures: [] });
  for (const type of ["keydown", "pointerdown", "pointerup"]) {
    addEventListener(type, (event) => event.buttons || (seen.input = event.timeStamp), true);
  }
  new MutationObserver(() => {
    if (/\d/.test(document.querySelector("#generation")?.textContent))
      seen.controls ??= performance.now();
  }).observe(document, { childList: true, subtree: true });
  const { drawArrays } = WebGL2RenderingContext.prototype;
  WebGL2RenderingContext.prototype.drawArrays = function (...parameters) {
    drawArrays.apply(this, parameters);
    const { width, height } = this.canvas;
    const whole = this.getParameter(this.VIEWPORT)[2] === width;
    if (this.getParameter(this.FRAMEBUFFER_BINDING) || !whole) return;
    const line = new Uint8Array(4 * width);
    this.readPixels(0, height / 2 - 2, width, 1, this.RGBA, this.UNSIGNED_BYTE, line);
    seen.pictures.push({ time: performance.now(), line, revision: window.traffic?.revision });
  };
}

/** Runs in the page. From the last input, or the start of loading, to the first picture that was the final one. */
export async function timeToPicture() {
  const QUIET_MS = 400;
  const { pictures } = window.seen;
  let final;
  while (!(final?.time > window.seen.input && performance.now() > final.time + QUIET_MS)) {
    if (performance.now() > window.seen.input + 20_000) throw new Error("the picture did not change");
    await new Promise((resolve) => setTimeout(resolve, QUIET_MS));
    const last = pictures.at(-1);
    final = pictures[pictures.findLastIndex(({ line }) => line.some((value, i) => value !== last.line[i])) + 1];
  }
  return final.time - window.seen.input;
}
