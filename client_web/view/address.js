// The part of the page's address after the #.

/** @import { Pose } from "./camera.js" */

/** @param {string} hash */
export function readAddress(hash) {
  const fields = new URLSearchParams(hash.slice(1));
  const number = (/** @type {string} */ name) => {
    const value = Number(fields.get(name) || NaN);
    return Number.isFinite(value) ? value : undefined;
  };
  const zoom = number("zoom");
  return {
    x: number("x"),
    y: number("y"),
    zoom: zoom !== undefined && zoom > 0 ? zoom : undefined,
    token: fields.get("token") ?? "",
    theme: fields.get("theme") ?? "",
    predict: fields.get("predict") !== "0",
    kiosk: fields.has("kiosk"),
  };
}

/**
 * @param {string} hash
 * @param {Record<string, string | number | null>} changes Null removes a field.
 */
export function changeAddress(hash, changes) {
  const fields = new URLSearchParams(hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) fields.delete(name);
    else fields.set(name, String(value));
  }
  return `#${fields}`.replace(/=(?=&|$)/g, "");
}

/** @param {Pose} pose Rounded to what a screen can show. */
export function poseFields({ x, y, zoom }) {
  const digits = Math.max(0, Math.ceil(Math.log10(zoom)));
  return { x: +x.toFixed(digits), y: +y.toFixed(digits), zoom: +zoom.toPrecision(4) };
}
