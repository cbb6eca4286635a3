// Copy, cut and paste. Plain HTTP has no clipboard API, only events that must be answered at once. So
// a selection's RLE is fetched as soon as it is made, and again if the cells have changed since.
import { isTyping } from "../base/dom.js";
import { dimensions } from "../base/format.js";

/** @import { Rect } from "../base/geometry.js" */
/** @import { App } from "../controls.js" */

const MAX_PREFETCH_CELLS = 2 ** 22;

/** @type {string | null} */
let outgoing = null;

/**
 * Works for a few seconds after a click or a key press.
 * @param {string} text
 * @returns {boolean} Whether the browser allowed it.
 */
export function copyText(text) {
  outgoing = text;
  const copied = document.execCommand("copy");
  outgoing = null;
  return copied;
}

/** @param {App} app */
export function setUpClipboard({ api, picture, editor, feed, tasks, actions }) {
  /** @type {{ key: string, rect: Rect, text: string } | null} */
  let ready = null;
  let lastCopied = "";
  const keyOf = (/** @type {Rect} */ rect) =>
    JSON.stringify([rect, picture.frame?.generation, picture.frame?.revision]);
  const readyFor = (/** @type {Rect} */ rect) =>
    ready && JSON.stringify(ready.rect) === JSON.stringify(rect) ? ready : null;

  /** @type {(rect: Rect, watch?: import("../net/api.js").Watch) => Promise<string>} */
  async function fetchCells(rect, watch) {
    const key = keyOf(rect);
    const text = await (await api.pattern(rect, watch)).text();
    ready = { key, rect, text };
    return text;
  }

  /**
   * @param {boolean} cut
   * @param {DataTransfer | null} [clipboard] If the browser has started a copy.
   */
  async function copy(cut, clipboard) {
    const rect = editor.selection;
    if (!rect) return;
    const known = readyFor(rect);
    if (known) clipboard?.setData("text/plain", known.text);
    const fresh = known?.key === keyOf(rect);
    const text = fresh
      ? known.text
      : await tasks.track("Copying", (watch) => fetchCells(rect, watch));
    const copied = (fresh && clipboard) || copyText(text);
    if (!copied && !(known && clipboard))
      throw new Error("the cells are ready now, so copy once more");
    lastCopied = copied ? text : (known?.text ?? "");
    if (cut) await editor.clear(rect);
    feed.say(`${cut ? "Cut" : "Copied"} ${dimensions(rect)} cells as RLE`);
  }

  editor.onSelect.on(() => {
    const rect = editor.selection;
    // A failure here shows when the user really copies.
    if (rect && rect.width * rect.height <= MAX_PREFETCH_CELLS) fetchCells(rect).catch(() => {});
  });

  actions.add("copy", "watch", (/** @type {DataTransfer=} */ clipboard) => copy(false, clipboard));
  actions.add("cut", "draw", (/** @type {DataTransfer=} */ clipboard) => copy(true, clipboard));
  actions.add("paste", "draw", (text = lastCopied) => {
    if (!text.trim()) throw new Error("there is no pattern to paste; copy one first");
    return tasks.track("Reading the pattern", () => editor.pickUp("Pasted pattern", text));
  });

  for (const type of /** @type {const} */ (["copy", "cut"])) {
    document.addEventListener(type, (event) => {
      if (outgoing !== null) event.clipboardData?.setData("text/plain", outgoing);
      else if (editor.selection && !isTyping(event) && !`${getSelection()}`)
        actions.run(type, event.clipboardData);
      else return;
      event.preventDefault();
    });
  }
  document.addEventListener("paste", (event) => {
    if (!isTyping(event)) actions.run("paste", event.clipboardData?.getData("text/plain"));
  });
}
