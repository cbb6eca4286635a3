// The tools: what is selected or held, and what pressing and dragging on the world do.
import { boundsOf, cellOf, clip, line, nearest, spanning, wrap } from "../base/geometry.js";
import { Signal } from "../base/signal.js";
import { throttle } from "../base/timing.js";
import { Stamp } from "./stamp.js";

/** @import { Point, Rect } from "../base/geometry.js" */
/** @import { Connection } from "../net/connection.js" */
/** @import { Picture } from "../net/picture.js" */
/** @import { Camera } from "../view/camera.js" */
/** @import { Edits } from "./edits.js" */
/** @import { Shape } from "./stamp.js" */

/**
 * @typedef {"pan" | "draw" | "erase" | "select"} Tool
 * @typedef {{ move: (place: Point) => void, end: (keep: boolean) => void }} Drag
 */

const STROKE_INTERVAL_MS = 60;

/** @param {Tool} tool Whether it sets cells. */
export const isPen = (tool) => tool === "draw" || tool === "erase";

export class Editor {
  /** @type {Tool} */
  tool = "pan";
  /** @type {Rect | null} */
  selection = null;
  /** @type {Stamp | null} */
  stamp = null;
  /** @type {Point | null} In CSS pixels. With no pointer, tools aim at the window's centre. */
  pointer = null;
  /** Whether the last aiming was done with keys. */
  byKeyboard = false;
  onChange = new Signal();
  /** A selection is complete. */
  onSelect = new Signal();
  #connection;
  #picture;
  #camera;
  #edits;
  #report;
  /** @type {Drag | null} */
  #keyboardDrag = null;

  /**
   * @param {{ connection: Connection, picture: Picture, camera: Camera, edits: Edits }} parts
   * @param {(error: unknown) => void} report
   */
  constructor({ connection, picture, camera, edits }, report) {
    this.#connection = connection;
    this.#picture = picture;
    this.#camera = camera;
    this.#edits = edits;
    this.#report = report;
    camera.onMove.on(() => this.#keyboardDrag?.move(this.aim));
    picture.onWorld.on((world) => this.#select(this.selection && clip(world, this.selection)));
    connection.onNotice.on(({ type }) => {
      if (type === "welcome" && isPen(this.tool) && !connection.can("draw")) this.setTool("pan");
    });
  }

  /** @returns {Point} The place in the world that tools act on. */
  get aim() {
    return this.pointer ? this.#camera.toWorld(this.pointer) : this.#camera.goal;
  }

  /** @param {Point | null} pointer */
  point(pointer, byKeyboard = false) {
    this.pointer = pointer;
    this.byKeyboard = byKeyboard;
    this.onChange.emit();
  }

  /** @param {Tool} tool */
  setTool(tool) {
    this.tool = tool;
    this.stamp = this.#keyboardDrag = null;
    this.#select(isPen(tool) ? null : this.selection);
  }

  /** @returns {boolean} Whether there was anything to let go of. */
  cancel() {
    this.#keyboardDrag = null;
    if (this.stamp) this.stamp = null;
    else if (this.selection) this.selection = null;
    else return false;
    this.onChange.emit();
    return true;
  }

  selectAll() {
    const { world } = this.#picture;
    this.#select(world && boundsOf(world));
    this.onSelect.emit();
  }

  /**
   * Presses the current tool at the aim.
   * @param {number} graceMs How long nothing is sent, in case a second finger is on its way.
   * @returns {Drag | null} Null if a drag should pan.
   */
  press(graceMs = 0) {
    if (this.stamp || this.tool === "pan") return null;
    if (this.tool === "select") return this.#dragSelection();
    if (this.#camera.zoom >= 1) return this.#dragStroke(graceMs);
    this.#report("zoom in to draw");
    return null;
  }

  /** The keyboard's click: places the stamp, sets a cell, or sets a corner of the selection. */
  act() {
    this.point(null, true);
    if (this.stamp) return void this.place();
    const unfinished = this.#keyboardDrag;
    const drag = unfinished ?? this.press();
    this.#keyboardDrag = this.tool === "select" && !unfinished ? drag : null;
    if (!this.#keyboardDrag) drag?.end(true);
  }

  /**
   * @param {string} pattern
   * @returns {Promise<Shape>}
   */
  async parse(pattern) {
    const { width, height, rule, runs } = await this.#connection.command({ op: "parse", pattern });
    return { width, height, rule, runs };
  }

  /**
   * @param {string} name
   * @param {string} pattern
   */
  async pickUp(name, pattern) {
    this.stamp = new Stamp(name, pattern, await this.parse(pattern));
    this.#select(null);
  }

  /** @param {(stamp: Stamp) => void} change */
  adjustStamp(change) {
    if (this.stamp) change(this.stamp);
    this.onChange.emit();
  }

  /** @param {boolean} keep Whether the stamp stays in the hand. */
  place(keep = false) {
    const { stamp } = this;
    const { world } = this.#picture;
    if (!stamp || !world) return;
    const box = stamp.boxAt(cellOf(this.aim));
    const { pattern, flip, turns } = stamp;
    if (!keep) this.cancel();
    return this.#edits.change({ op: "paste", pattern, flip, turns, ...wrap(world, box) }, box);
  }

  /** @param {Rect | null} rect */
  clear(rect = this.selection) {
    return rect && this.#edits.change({ op: "clear", ...rect }, rect);
  }

  /** @param {number} density */
  fill(density) {
    const rect = this.selection;
    return rect && this.#edits.change({ op: "fill", ...rect, density }, rect);
  }

  /** @param {Rect | null} rect */
  #select(rect) {
    this.selection = rect;
    this.onChange.emit();
  }

  /** @returns {Drag} */
  #dragSelection() {
    const anchor = cellOf(this.aim);
    const byKeyboard = !this.pointer;
    let last = anchor;
    let dragged = false;
    const move = (/** @type {Point} */ place) => {
      const { world } = this.#picture;
      if (!world) return;
      // The camera jumps by a whole world when it crosses a torus's seam.
      last = byKeyboard ? nearest(world, cellOf(place), last) : cellOf(place);
      dragged ||= last.x !== anchor.x || last.y !== anchor.y;
      // A selection stops at the world's edge, also on a torus.
      const start = wrap(world, anchor);
      const end = { x: start.x + last.x - anchor.x, y: start.y + last.y - anchor.y };
      this.#select(dragged || byKeyboard ? clip(world, spanning(start, end)) : null);
    };
    move(anchor);
    return { move, end: (keep) => (keep ? this.onSelect.emit() : this.#select(null)) };
  }

  /**
   * @param {number} graceMs
   * @returns {Drag}
   */
  #dragStroke(graceMs) {
    const stroke = this.#edits.stroke(this.tool === "draw" ? 1 : 0);
    const flush = throttle(STROKE_INTERVAL_MS, stroke.flush);
    const sendFrom = performance.now() + graceMs;
    let last = cellOf(this.aim);
    const move = (/** @type {Point} */ place) => {
      stroke.add(line(last, (last = cellOf(place))));
      if (performance.now() >= sendFrom) flush();
    };
    move(last);
    return { move, end: stroke.end };
  }
}
