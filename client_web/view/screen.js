// The canvas and its drawing loop, which runs only when something has changed.
import { Signal } from "../base/signal.js";
import { Gpu } from "../gl/gpu.js";
import { Scene } from "../gl/scene.js";

/** @import { Look } from "../gl/scene.js" */
/** @import { Picture } from "../net/picture.js" */
/** @import { Camera } from "./camera.js" */

/** Clouds drift slowly, so they need fewer frames than cells do. */
const CLOUD_FRAME_MS = 50;
const LONGEST_STEP_SECONDS = 0.25;

export class Screen {
  /** @type {Look} */
  look = { theme: "classic", grid: true, seconds: 0, caption: "", cursors: [] };
  /** @type {Signal<number>} Just before a picture is drawn, with the seconds since the last. */
  onAnimate = new Signal();
  /** The context was lost or restored. */
  onContext = new Signal();
  lost = false;
  #picture;
  #camera;
  /** @type {Scene | null} */
  #scene = null;
  #scheduled = false;
  #lastDrawn = 0;
  #cloudTimer = 0;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Picture} picture
   * @param {Camera} camera
   */
  constructor(canvas, picture, camera) {
    this.canvas = canvas;
    this.#picture = picture;
    this.#camera = camera;
    picture.onFrame.on(this.redraw);
    camera.onMove.on(this.redraw);
    new ResizeObserver(() => this.#measure()).observe(canvas);
    this.#watchPixelRatio();
  }

  /**
   * @param {Promise<Record<string, string>>} shaders
   * @returns {Promise<boolean>} False if there is no WebGL2.
   */
  async start(shaders) {
    const { canvas } = this;
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!gl) return false;
    const sources = await shaders;
    const use = (/** @type {Scene | null} */ scene) => {
      this.#scene = scene;
      this.lost = !scene;
      this.#picture.attach(scene?.tiles ?? null);
      this.onContext.emit();
    };
    canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault(); // which asks for it back
      use(null);
    });
    canvas.addEventListener("webglcontextrestored", () => use(new Scene(new Gpu(gl, sources))));
    use(new Scene(new Gpu(gl, sources)));
    return true;
  }

  /** @param {Partial<Look>} changes */
  restyle(changes) {
    Object.assign(this.look, changes);
    this.redraw();
  }

  redraw = () => {
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame((time) => {
      this.#scheduled = false;
      // After a rest, the first step is of an ordinary length.
      const gap = (time - this.#lastDrawn) / 1000;
      const seconds = gap > LONGEST_STEP_SECONDS ? 1 / 30 : gap;
      this.#lastDrawn = time;
      this.#camera.advance(seconds);
      this.onAnimate.emit(seconds);
      clearTimeout(this.#cloudTimer);
      if (this.look.theme === "ember" && !this.#camera.reducedMotion) {
        this.look.seconds += seconds;
        this.#cloudTimer = setTimeout(this.redraw, CLOUD_FRAME_MS);
      }
      this.#draw(this.look);
    });
  };

  /** @returns {Promise<Blob>} The view as a PNG, without anybody's cursor. */
  photograph() {
    this.#draw({ ...this.look, cursors: [] });
    this.redraw();
    return new Promise((resolve, reject) => {
      this.canvas.toBlob((blob) =>
        blob ? resolve(blob) : reject(new Error("there is no picture")),
      );
    });
  }

  /** @param {Look} look */
  #draw(look) {
    const { canvas } = this;
    const { world, frame, overview } = this.#picture;
    if (!world || !frame || !this.#scene) return;
    // Resizing blanks a canvas, so it waits until there is something to draw.
    const { width, height, pixelRatio } = this.#camera;
    const size = { width: Math.round(width * pixelRatio), height: Math.round(height * pixelRatio) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    this.#scene.draw({ world, frame, overview }, this.#camera, look);
  }

  #measure() {
    const { width, height } = this.canvas.getBoundingClientRect();
    this.#camera.resize(Math.max(width, 1), Math.max(height, 1), devicePixelRatio);
  }

  /** Moving to another monitor changes the ratio but not the size. */
  #watchPixelRatio() {
    this.#measure();
    const query = matchMedia(`(resolution: ${devicePixelRatio}dppx)`);
    query.addEventListener("change", () => this.#watchPixelRatio(), { once: true });
  }
}
