// The canvas and its drawing loop, which runs only when something has changed.
import { Signal } from "../base/signal.js";
import { Gpu } from "../gl/gpu.js";
import { mustBlend } from "../gl/placement.js";
import { Scene } from "../gl/scene.js";

/** @import { Style, Variant } from "../gl/scene.js" */
/** @import { Picture } from "../net/picture.js" */
/** @import { Camera } from "./camera.js" */

/** Clouds drift slowly, so they need fewer frames than cells do. */
const CLOUD_FRAME_MS = 50;
/** Other zooms are prepared for one at a time and this far apart, since each delays a picture. */
const REHEARSAL_GAP_MS = 250;
const LONGEST_STEP_SECONDS = 0.25;

export class Screen {
  /** @type {Style} */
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
  #scheduled = 0;
  #lastDrawn = 0;
  /** What the latest frame gave to draw. */
  #content = "";
  #cloudTimer = 0;
  /** The theme and planes that zooming has been prepared for, or soon will be. */
  #rehearsed = "";
  /** @type {Variant[]} */
  #toRehearse = [];
  #rehearsalTimer = 0;
  #rehearsalIsDue = false;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Picture} picture
   * @param {Camera} camera
   */
  constructor(canvas, picture, camera) {
    this.canvas = canvas;
    this.#picture = picture;
    this.#camera = camera;
    picture.onOverview.on(() => this.#scene?.mayShowOverview && this.redraw());
    picture.onFrame.on(({ generation, population }) => {
      // Many frames bring only news, such as a new speed or one more viewer.
      const content = String([this.#scene?.tiles.version, generation, population, picture.world?.states]);
      if (content === this.#content) return;
      this.#content = content;
      // The first picture is begun at once, and is ready the sooner.
      if (canvas.classList.contains("blank")) this.#animate(performance.now());
      else this.redraw();
    });
    camera.onMove.on(this.redraw);
    new ResizeObserver(() => this.#measure()).observe(canvas);
    this.#watchPixelRatio();
  }

  /**
   * @param {import("../gl/programs.js").ReadShader} readShader
   * @throws {Error} If there is no WebGL2.
   */
  start(readShader) {
    const { canvas } = this;
    this.#fitCanvas();
    const gl = canvas.getContext("webgl2", { alpha: false, antialias: false, depth: false });
    if (!gl) {
      throw new Error(
        "this browser has no WebGL2. Turn on its hardware acceleration, or try another browser",
      );
    }
    const use = (/** @type {Scene | null} */ scene) => {
      this.#scene = scene;
      this.#rehearsed = this.#content = "";
      this.lost = !scene;
      this.#picture.attach(scene?.tiles ?? null);
      this.onContext.emit();
    };
    canvas.addEventListener("webglcontextlost", (event) => {
      event.preventDefault(); // which asks for it back
      use(null);
    });
    canvas.addEventListener("webglcontextrestored", () => use(new Scene(new Gpu(gl, readShader))));
    use(new Scene(new Gpu(gl, readShader)));
    // The likeliest first picture compiles while its frame is on the way.
    this.#scene?.rehearse(this.look, { planes: 1, blend: mustBlend(this.#camera, 0), bare: true });
  }

  /** @param {Partial<Style>} changes */
  restyle(changes) {
    Object.assign(this.look, changes);
    this.redraw();
  }

  redraw = () => {
    this.#scheduled ||= requestAnimationFrame((time) => this.#animate(time));
  };

  /** @param {number} time */
  #animate(time) {
    cancelAnimationFrame(this.#scheduled);
    this.#scheduled = 0;
    // After a rest, the first step is of an ordinary length.
    const gap = Math.max(time - this.#lastDrawn, 0) / 1000;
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
  }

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

  /** @param {Style} look */
  #draw(look) {
    const { world, frame, overview } = this.#picture;
    if (!world || !frame || !this.#scene) return;
    // Resizing blanks a canvas, so it waits until there is something to draw.
    this.#fitCanvas();
    this.#prepareForZooming(this.#scene, world.planes);
    this.#scene.draw({ world, frame, overview }, this.#camera, look);
    this.canvas.classList.remove("blank");
  }

  /**
   * @param {Scene} scene
   * @param {number} planes
   */
  #prepareForZooming(scene, planes) {
    const wanted = `${this.look.theme} ${planes}`;
    if (wanted !== this.#rehearsed) {
      this.#rehearsed = wanted;
      this.#toRehearse = [
        { planes, blend: true, bare: false },
        { planes: 0, blend: true, bare: true },
        { planes, blend: false, bare: false },
        { planes, blend: false, bare: true },
      ];
    } else if (this.#rehearsalIsDue) {
      scene.rehearse(this.look, this.#toRehearse.splice(0, 1)[0]);
    } else return;

    this.#rehearsalIsDue = false;
    clearTimeout(this.#rehearsalTimer);
    if (this.#toRehearse.length === 0) return;
    this.#rehearsalTimer = setTimeout(() => {
      this.#rehearsalIsDue = true;
      this.redraw();
    }, REHEARSAL_GAP_MS);
  }

  #fitCanvas() {
    const { canvas } = this;
    const { width, height, pixelRatio } = this.#camera;
    const size = { width: Math.round(width * pixelRatio), height: Math.round(height * pixelRatio) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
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
