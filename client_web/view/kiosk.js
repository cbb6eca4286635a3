// A wall display: no controls, a caption, and a camera that finds its own way.
import { count } from "../base/format.js";

/** @import { App } from "../controls.js" */
/** @import { Overview } from "../stream/overview.js" */

const DRIFT_SECONDS = 14;
const LONGEST_RULE = 40;
/** Under reduced motion the camera cuts instead of drifting, and seldom. */
const CUT_INTERVAL_MS = 60_000;

/** @param {App} app */
export function runKiosk({ camera, picture, screen, company }) {
  document.body.classList.add("kiosk");
  company.showCursors = false;

  // A browser lets go of the lock when the tab is hidden, and may refuse it on a low battery.
  const stayAwake = () => document.hidden || navigator.wakeLock?.request("screen").catch(() => {});
  document.addEventListener("visibilitychange", stayAwake);
  stayAwake();

  picture.onFrame.on(({ generation, population }) => {
    const rule = picture.world?.rule ?? "";
    const name = rule.length > LONGEST_RULE ? `${rule.slice(0, LONGEST_RULE - 3)}...` : rule;
    screen.restyle({
      caption: `${name}   generation ${count(generation)}   population ${count(population)}`,
    });
  });

  /** @type {Overview | null} */
  let earlier = null;
  let lastCut = -Infinity;
  picture.onOverview.on((overview) => {
    const { world } = picture;
    const { width, height } = camera.visible;
    const before = earlier;
    earlier = overview;
    if (!world || company.following || (world.width <= width && world.height <= height)) return;
    if (camera.reducedMotion && performance.now() - lastCut < CUT_INTERVAL_MS) return;
    const place = overview.busiestPlace(before, world, camera.pose, Math.min(width, height) / 2);
    if (!place) return;
    lastCut = performance.now();
    camera.moveTo({ ...place, zoom: camera.goal.zoom }, DRIFT_SECONDS);
  });
}
