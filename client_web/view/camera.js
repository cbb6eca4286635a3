import { boundsOf, centreOf, clamp, nearest, wrap } from "../base/geometry.js";
import { Signal } from "../base/signal.js";

/** @import { Grid, Point, Rect } from "../base/geometry.js" */
/** @typedef {Point & { zoom: number }} Pose The cell at the window's centre, and CSS pixels a cell. */

const MAX_ZOOM = 64;
const MIN_ZOOM = 2 ** -14;
/** The whole world never shrinks below this share of the window. */
const SMALLEST_WORLD = 0.25;
const GLIDE_SECONDS = 0.07;

export class Camera {
  /** @type {Pose} */
  pose;
  width = 1;
  height = 1;
  pixelRatio = 1;
  /** If set, glides become jumps. */
  reducedMotion = false;
  /** The camera moved, or has somewhere to go. */
  onMove = new Signal();
  /** Its own user moved it. */
  onSteer = new Signal();
  /** @type {Grid | null} */
  #world = null;
  /** @type {Pose | null} */
  #goal = null;
  #glideSeconds = GLIDE_SECONDS;

  /** @param {Pose} pose */
  constructor(pose) {
    this.pose = this.#limit(pose);
  }

  get zoom() {
    return this.pose.zoom;
  }

  /** Where the camera will come to rest. */
  get goal() {
    return this.#goal ?? this.pose;
  }

  /** @returns {Rect} In cells, starting on a whole device pixel so that cells stay crisp. */
  get visible() {
    const { x, y, zoom } = this.pose;
    const pixels = zoom * this.pixelRatio;
    const start = (/** @type {number} */ centre, /** @type {number} */ size) =>
      Math.round((centre - Math.floor(size / 2) / zoom) * pixels) / pixels;
    const { width, height } = this;
    return { x: start(x, width), y: start(y, height), width: width / zoom, height: height / zoom };
  }

  /** @param {Point} pixel */
  toWorld({ x, y }) {
    const { visible, zoom } = this;
    return { x: visible.x + x / zoom, y: visible.y + y / zoom };
  }

  /**
   * @param {Point & Partial<Rect>} place On a torus, its copy nearest to the camera counts.
   * @returns {Rect} In CSS pixels.
   */
  toScreen({ x, y, width = 0, height = 0 }) {
    const { visible, zoom, pose } = this;
    const near = this.#near({ x, y }, { x: pose.x - width / 2, y: pose.y - height / 2 });
    const corner = { x: (near.x - visible.x) * zoom, y: (near.y - visible.y) * zoom };
    return { ...corner, width: width * zoom, height: height * zoom };
  }

  /**
   * @param {number} width
   * @param {number} height
   * @param {number} pixelRatio
   */
  resize(width, height, pixelRatio) {
    if (width === this.width && height === this.height && pixelRatio === this.pixelRatio) return;
    Object.assign(this, { width, height, pixelRatio });
    this.onMove.emit();
  }

  /** @param {Grid} world */
  setWorld(world) {
    const { width, height, edges } = this.#world ?? {};
    if (world.width === width && world.height === height && world.edges === edges) return;
    this.#world = world;
    this.pose = this.#limit(this.pose);
    this.#goal &&= this.#limit(this.#goal);
    this.onMove.emit();
  }

  /**
   * @param {Pose} pose
   * @param {number} seconds The glide's time constant; 0 jumps.
   */
  moveTo(pose, seconds = GLIDE_SECONDS) {
    if (seconds === 0 || this.reducedMotion) [this.pose, this.#goal] = [this.#limit(pose), null];
    else [this.#goal, this.#glideSeconds] = [this.#limit(pose), seconds];
    this.onMove.emit();
  }

  /** @type {Camera["moveTo"]} As moveTo(), on the user's own wish. */
  steer = (pose, seconds) => {
    this.onSteer.emit();
    this.moveTo(pose, seconds);
  };

  /**
   * @param {Point} pixels How far the window moves over the world.
   * @param {number} [seconds]
   */
  pan(pixels, seconds) {
    const { x, y, zoom } = seconds === 0 ? this.pose : this.goal;
    this.steer({ x: x + pixels.x / zoom, y: y + pixels.y / zoom, zoom }, seconds);
  }

  /**
   * @param {number} factor
   * @param {Point} pixel What is under it stays there.
   * @param {number} [seconds]
   */
  zoomAt(factor, pixel, seconds) {
    const { x, y, zoom: before } = this.goal;
    const { zoom } = this.#limit({ x, y, zoom: before * factor });
    const shift = 1 / before - 1 / zoom;
    const [dx, dy] = [pixel.x - this.width / 2, pixel.y - this.height / 2];
    this.steer({ x: x + dx * shift, y: y + dy * shift, zoom }, seconds);
  }

  /** @param {1 | -1} direction To the next power of two. */
  zoomStep(direction) {
    const power = Math.log2(this.goal.zoom);
    this.steer({
      ...this.goal,
      zoom: 2 ** (direction > 0 ? Math.floor(power) + 1 : Math.ceil(power) - 1),
    });
  }

  /**
   * @param {Rect} rect
   * @returns {Pose} That shows all of it, clear of the controls.
   */
  framing(rect) {
    const zoom = Math.min((0.92 * this.width) / rect.width, (0.8 * this.height) / rect.height, 24);
    return { ...centreOf(rect), zoom: zoom >= 2 ? Math.floor(zoom) : zoom };
  }

  /** @param {number} seconds Since the last call. */
  advance(seconds) {
    if (!this.#goal) return;
    const { pose } = this;
    const goal = { ...this.#near(this.#goal, pose), zoom: this.#goal.zoom };
    const share = 1 - Math.exp(-seconds / this.#glideSeconds);
    const mix = (/** @type {number} */ from, /** @type {number} */ to) =>
      from + (to - from) * share;
    // Mixing 1/zoom at the same rate as the centre holds the point under the pointer still.
    const next = {
      x: mix(pose.x, goal.x),
      y: mix(pose.y, goal.y),
      zoom: 1 / mix(1 / pose.zoom, 1 / goal.zoom),
    };
    const pixelsLeft = Math.hypot(goal.x - next.x, goal.y - next.y) * goal.zoom;
    if (pixelsLeft < 0.5 && Math.abs(next.zoom / goal.zoom - 1) < 0.002)
      return this.moveTo(this.#goal, 0);
    this.pose = this.#limit(next);
    this.onMove.emit();
  }

  /** @type {(point: Point, other: Point) => Point} */
  #near(point, other) {
    return this.#world ? nearest(this.#world, point, other) : point;
  }

  /** @type {(pose: Pose) => Pose} */
  #limit(pose) {
    const world = this.#world;
    const fitting = world ? Math.min(this.width / world.width, this.height / world.height) : 0;
    const zoom = clamp(pose.zoom, clamp(SMALLEST_WORLD * fitting, MIN_ZOOM, 1), MAX_ZOOM);
    if (!world) return { ...pose, zoom };
    if (world.edges === "torus") return { ...wrap(world, pose), zoom };
    const { x, y, width, height } = boundsOf(world);
    return { x: clamp(pose.x, x, x + width), y: clamp(pose.y, y, y + height), zoom };
  }
}
