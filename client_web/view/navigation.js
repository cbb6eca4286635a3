// What moves the camera besides a hand: the address, a new world, and Fit.
import { boundsOf, contains } from "../base/geometry.js";
import { throttle } from "../base/timing.js";
import { changeAddress, poseFields, readAddress } from "./address.js";

/** @import { Picture } from "../net/picture.js" */
/** @import { Overview } from "../stream/overview.js" */
/** @import { Camera } from "./camera.js" */

export const DEFAULT_ZOOM = 4;
/** Safari allows 100 changes of address in 30 seconds. */
const ADDRESS_INTERVAL_MS = 400;

/** @param {Parameters<typeof changeAddress>[1]} changes */
export function updateAddress(changes) {
  history.replaceState(null, "", changeAddress(location.hash, changes));
}

function placeInAddress() {
  const { x, y, zoom } = readAddress(location.hash);
  return `${x} ${y} ${zoom}`;
}

export class Navigation {
  #camera;
  #picture;
  /** Set while the world that is to be fitted may not have arrived. */
  #fitFrom = Infinity;

  /**
   * @param {Camera} camera
   * @param {Picture} picture
   */
  constructor(camera, picture) {
    this.#camera = camera;
    this.#picture = picture;

    // Without a place in the address, the page opens on something worth seeing.
    let placed = readAddress(location.hash).zoom !== undefined;
    picture.onWorld.on((world) => {
      camera.setWorld(world);
      const whole = camera.framing(boundsOf(world));
      if (!placed && whole.zoom > DEFAULT_ZOOM) camera.moveTo(whole, 0);
    });
    picture.onOverview.on((overview) => {
      if (!placed) this.#findPattern(overview);
      placed = true;
      if (picture.overviewRevision >= this.#fitFrom) this.fit();
    });
    camera.onSteer.on(() => (this.#fitFrom = Infinity));

    // A place that somebody has just typed stands until its event is handled.
    let known = placeInAddress();
    const record = throttle(ADDRESS_INTERVAL_MS, () => {
      if (!picture.world || placeInAddress() !== known) return;
      updateAddress(poseFields(camera.goal));
      known = placeInAddress();
    });
    camera.onMove.on(record);
    addEventListener("hashchange", () => {
      if (placeInAddress() === known) return;
      known = placeInAddress();
      const {
        x = camera.goal.x,
        y = camera.goal.y,
        zoom = camera.goal.zoom,
      } = readAddress(location.hash);
      camera.steer({ x, y, zoom }, 0);
    });
  }

  /** Shows everything that lives. */
  fit() {
    const { overview } = this.#picture;
    if (overview) this.#camera.steer(this.#camera.framing(overview.liveBounds()));
    else this.fitWorld();
  }

  fitWorld() {
    const { world } = this.#picture;
    if (world) this.#camera.steer(this.#camera.framing(boundsOf(world)));
  }

  /** @param {Overview} overview Fits a pattern that the default view would cut off or miss. */
  #findPattern(overview) {
    const camera = this.#camera;
    const live = overview.liveBounds();
    const { x, y, width, height } = live;
    const soup = width === overview.bounds.width && height === overview.bounds.height;
    const corners = [live, { x: x + width - 1, y: y + height - 1 }];
    const shown = corners.every((corner) => contains(camera.visible, corner));
    const moved = camera.goal.x !== 0 || camera.goal.y !== 0;
    if (!soup && !shown && !moved) camera.moveTo(camera.framing(live), 0);
  }

  /** @param {number} revision Fits as soon as its overview is here. */
  fitAt(revision) {
    if (this.#picture.overviewRevision >= revision) this.fit();
    else this.#fitFrom = revision;
  }
}
