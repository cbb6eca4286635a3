// What only this viewer sees over the world: the selection, the ghost and unconfirmed cells.
import { byId, cssColour, penOf, tinted } from "../base/dom.js";
import { cellOf } from "../base/geometry.js";
import { isPen } from "./editor.js";

/** @import { Rect } from "../base/geometry.js" */
/** @import { App } from "../controls.js" */
/** @import { Shape, Stamp } from "./stamp.js" */

const MAX_SHAPE_PIXELS = 2048;
const DYING_ALPHA = 115;

/**
 * A pattern at one pixel a cell, or smaller if it is huge.
 * @param {Shape} shape
 * @param {string} colour
 */
export function paintShape({ width, height, runs }, colour) {
  const scale = Math.min(1, MAX_SHAPE_PIXELS / Math.max(width, height));
  const [across, down] = [width, height].map((cells) => Math.max(1, Math.ceil(cells * scale)));
  const mask = new ImageData(across, down);
  for (let i = 0; i < runs.length; i += 4) {
    const first = Math.floor(runs[i + 1] * scale) * across + Math.floor(runs[i] * scale);
    for (let pixel = first; pixel < first + runs[i + 2] * scale; pixel++) {
      mask.data[4 * pixel + 3] = runs[i + 3] === 1 ? 255 : DYING_ALPHA;
    }
  }
  return tinted(mask, colour);
}

/** @param {App} app */
export function setUpOverlay({ camera, editor, edits, screen }) {
  const canvas = byId("overlay", HTMLCanvasElement);
  const pen = penOf(canvas);
  /** @type {WeakMap<Stamp, HTMLCanvasElement>} */
  const ghosts = new WeakMap();

  /** @type {(box: Rect, wash: number) => void} */
  function frame({ x, y, width, height }, wash) {
    pen.globalAlpha = wash;
    pen.fillRect(x, y, width, height);
    pen.globalAlpha = 1;
    pen.strokeRect(x - 0.5, y - 0.5, width + 1, height + 1);
  }

  /** @param {Stamp} stamp */
  function drawGhost(stamp) {
    const box = camera.toScreen(stamp.boxAt(cellOf(editor.aim)));
    const ghost = ghosts.get(stamp) ?? paintShape(stamp.shape, cssColour("--mark"));
    ghosts.set(stamp, ghost);
    frame(box, 0.12);
    const [width, height] = [stamp.shape.width * camera.zoom, stamp.shape.height * camera.zoom];
    pen.save();
    pen.translate(box.x + box.width / 2, box.y + box.height / 2);
    pen.rotate((stamp.turns * Math.PI) / 2);
    pen.scale(stamp.flip ? -1 : 1, 1);
    pen.imageSmoothingEnabled = camera.zoom < 1;
    pen.drawImage(ghost, -width / 2, -height / 2, width, height);
    pen.restore();
  }

  function draw() {
    const { selection, stamp, tool, pointer, byKeyboard } = editor;
    const pencil = isPen(tool) && pointer && camera.zoom >= 4;
    const aiming = !stamp && (pencil || (byKeyboard && tool !== "pan"));
    screen.canvas.dataset.tool = stamp ? "stamp" : tool;
    // A hidden layer costs the compositor nothing.
    canvas.hidden = !(selection || stamp || aiming || edits.pending.length > 0);
    if (canvas.hidden) return;

    const ratio = camera.pixelRatio;
    const [width, height] = [camera.width, camera.height].map((size) => Math.round(size * ratio));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    pen.setTransform(ratio, 0, 0, ratio, 0, 0);
    pen.clearRect(0, 0, camera.width, camera.height);

    for (const { cells, state } of edits.pending) {
      pen.fillStyle = cssColour(state ? "--cell" : "--ground");
      for (const cell of cells) {
        const { x, y } = camera.toScreen(cell);
        pen.fillRect(x, y, camera.zoom, camera.zoom);
      }
    }
    pen.fillStyle = pen.strokeStyle = cssColour("--mark");
    if (selection) frame(camera.toScreen(selection), 0.16);
    if (stamp) drawGhost(stamp);
    if (aiming) frame(camera.toScreen({ ...cellOf(editor.aim), width: 1, height: 1 }), 0.2);
  }

  let scheduled = false;
  for (const signal of [editor.onChange, edits.onChange]) {
    signal.on(() => {
      if (!scheduled) requestAnimationFrame(() => ((scheduled = false), draw()));
      scheduled = true;
    });
  }
  camera.onMove.on(() => canvas.hidden || draw());
}
