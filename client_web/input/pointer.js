// Mouse, pen, touch and wheel on the world.

/** @import { Point } from "../base/geometry.js" */
/** @import { Drag } from "../edit/editor.js" */
/** @import { App } from "../controls.js" */

const CLICK_PIXELS = 5;
const SECOND_FINGER_MS = 200;
const WHEEL_PIXELS_TO_DOUBLE = 240;
/** A trackpad's pinch arrives as a wheel with Ctrl held, in much smaller steps. */
const PINCH_PIXELS_TO_DOUBLE = 70;
const LINE_PIXELS = 33;

/** @type {(event: MouseEvent) => Point} */
const placeOf = (event) => ({ x: event.clientX, y: event.clientY });

/** @param {Point[]} fingers */
function measure([a, b = a]) {
  return { x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y) };
}

/** @param {App} app */
export function setUpPointer({ camera, editor, screen, company, actions }) {
  const { canvas } = screen;
  /** @type {Map<number, Point>} */
  const down = new Map();
  /** @type {Drag | null} */
  let drag = null;
  let travelled = 0;
  let touch = false;

  /** @param {Point | null} pointer */
  function aim(pointer) {
    editor.point(pointer);
    company.point(pointer && editor.aim);
  }

  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    down.set(event.pointerId, placeOf(event));
    drag?.end(false);
    drag = null;
    const primary = down.size === 1 && event.button === 0;
    touch = event.pointerType === "touch";
    travelled = primary ? 0 : Infinity;
    // A finger that drags the world leaves the ghost where it is.
    if (!primary || (touch && editor.stamp)) return;
    aim(placeOf(event));
    drag = editor.press(touch ? SECOND_FINGER_MS : 0);
  };

  canvas.onpointermove = (event) => {
    touch = event.pointerType === "touch";
    if (drag) {
      // Between two events a quick hand draws a curve, which the browser has kept.
      for (const step of event.getCoalescedEvents?.() ?? [])
        drag.move(camera.toWorld(placeOf(step)));
      drag.move(camera.toWorld(placeOf(event)));
    }
    if (down.has(event.pointerId)) {
      const before = measure([...down.values()]);
      const after = measure([...down.set(event.pointerId, placeOf(event)).values()]);
      travelled += Math.hypot(after.x - before.x, after.y - before.y);
      if (!drag && (travelled > CLICK_PIXELS || !editor.stamp)) {
        camera.pan({ x: before.x - after.x, y: before.y - after.y }, 0);
        if (before.spread > 0 && after.spread > 0)
          camera.zoomAt(after.spread / before.spread, after, 0);
      }
    }
    if (drag || !touch) aim(placeOf(event));
  };

  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!down.delete(event.pointerId)) return;
    const finished = event.type === "pointerup";
    drag?.end(finished);
    drag = null;
    if (!editor.stamp || !finished || travelled > CLICK_PIXELS) return;
    // A finger cannot hover, so a tap only moves the ghost, and a button places it.
    if (event.pointerType === "touch") aim(placeOf(event));
    else actions.run("place", event.shiftKey);
  };

  canvas.onpointerleave = (event) => {
    if (event.pointerType !== "touch" || !editor.stamp) aim(null);
  };
  // A finger's aim outlasts its touch only for as long as it holds a ghost there.
  editor.onChange.on(() => {
    if (touch && editor.pointer && !editor.stamp && down.size === 0) aim(null);
  });
  canvas.oncontextmenu = (event) => event.preventDefault();
  // Or Chromium takes a quick stroke for a fling, and spends the next tap on stopping it.
  canvas.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });

  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const pixels =
        event.deltaMode === event.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * LINE_PIXELS;
      const doublings = -pixels / (event.ctrlKey ? PINCH_PIXELS_TO_DOUBLE : WHEEL_PIXELS_TO_DOUBLE);
      if (!drag) camera.zoomAt(2 ** doublings, placeOf(event));
    },
    { passive: false },
  );
}
