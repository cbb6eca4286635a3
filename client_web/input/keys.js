// Keys, as Golly and LifeViewer share them. No bare key destroys anything.
import { isTyping } from "../base/dom.js";

/** @import { App } from "../controls.js" */

/** @type {Record<string, string | undefined>} The action for each key. */
const KEYS = {
  enter: "play",
  " ": "step",
  b: "step-back",
  "+": "faster",
  "=": "faster",
  "-": "slower",
  "]": "zoom-in",
  "[": "zoom-out",
  f: "fit",
  w: "fit-world",
  1: "zoom-one",
  ">": "turn-right",
  "<": "turn-left",
  x: "flip-x",
  y: "flip-y",
  ".": "act",
  p: "tool-pan",
  d: "tool-draw",
  e: "tool-erase",
  s: "tool-select",
  l: "grid",
  t: "next-theme",
  "/": "panel-library",
  h: "help",
  "?": "help",
  escape: "escape",
};
/** @type {Record<string, string | undefined>} With Ctrl or Command. The clipboard has its own events. */
const CHORDS = {
  z: "undo",
  a: "select-all",
  o: "choose-file",
  s: "download-world",
  delete: "clear-selection",
  backspace: "clear-selection",
};
/** @type {Record<string, number[] | undefined>} */
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const ARROW_PIXELS = 64;
const REPEATING = ["step", "zoom-in", "zoom-out"];

/** @param {App} app */
export function setUpKeys({ actions, camera, editor }) {
  addEventListener("keydown", (event) => {
    const key = event.key?.toLowerCase();
    const target = /** @type {Element} */ (event.target);
    if (document.querySelector("dialog[open]") || (isTyping(event) && key !== "escape")) return;
    // A focused control keeps the keys that work it.
    if ((key === "enter" || key === " ") && target.matches("button, input, summary, a")) return;

    // AltGr, which many layouts need for [ and ], looks like Ctrl and Alt together.
    const chord = (event.ctrlKey || event.metaKey) && !event.altKey;
    const arrow = ARROWS[key];
    if (arrow && !chord && !event.altKey && !target.closest("input, aside")) {
      const pixels = event.shiftKey ? Math.max(camera.goal.zoom, 1) : ARROW_PIXELS;
      editor.point(null, true);
      camera.pan({ x: arrow[0] * pixels, y: arrow[1] * pixels });
      return event.preventDefault();
    }
    const action = (chord ? CHORDS : KEYS)[key];
    if (!action || (event.altKey && /^\w$/.test(key)) || (chord && event.shiftKey)) return;
    event.preventDefault();
    if (!event.repeat || REPEATING.includes(action)) actions.run(action);
  });
}
