// Keeps the screen's tiles equal to the server's: asks for what the camera shows, applies frames and
// verifies predictions. Drawing is a separate loop.
import { causeOf } from "../base/format.js";
import { Signal } from "../base/signal.js";
import { throttle } from "../base/timing.js";
import { Decoder } from "../stream/decoder.js";
import { planView } from "../stream/layout.js";
import { Playout } from "../stream/playout.js";
import { PredictionPolicy } from "../stream/prediction.js";
import { checksum } from "../stream/records.js";

/** @import { Tiles } from "../gl/tiles.js" */
/** @import { Overview } from "../stream/overview.js" */
/** @import { Frame, World } from "../stream/records.js" */
/** @import { Camera } from "../view/camera.js" */
/** @import { Connection } from "./connection.js" */

const VIEW_INTERVAL_MS = 60;
/** Predictions may run ahead of the GPU by twice this. */
const PACE_MS = 200;
/** How long a world rests before the next step is prepared for. */
const REHEARSAL_MS = 1000;
/** Stands in until the first frame tells the world's size. */
const UNKNOWN_WORLD = { width: 2 ** 30, height: 2 ** 30, edges: "dead" };

export class Picture {
  /** @type {World | null} */
  world = null;
  /** @type {Frame | null} */
  frame = null;
  /** @type {Overview | null} */
  overview = null;
  /** The revision of the frame that brought the overview. */
  overviewRevision = -1;
  framesShown = 0;
  /** @type {Signal<World>} */
  onWorld = new Signal();
  /** @type {Signal<Frame>} */
  onFrame = new Signal();
  /** @type {Signal<Overview>} */
  onOverview = new Signal();

  #connection;
  #camera;
  /** @type {Tiles | null} */
  #tiles = null;
  /** @type {Playout | undefined} */
  #playout;
  #asked = "";
  #resyncs = 0;
  #rehearsal = 0;
  /** @type {{ time: number, reached?: Promise<void> }} */
  #pace = { time: 0 };

  /**
   * @param {Connection} connection
   * @param {Camera} camera
   * @param {boolean} predict
   */
  constructor(connection, camera, predict) {
    this.#connection = connection;
    this.#camera = camera;
    this.prediction = new PredictionPolicy(predict);
    connection.onReset.on(() => this.#restart());
    connection.onFrames.on((message) => this.#playout?.push(message));
    // Waiting for the welcome would cost a round trip.
    connection.onOpen.on(() => this.#ask(true));
    connection.onChange.on(() => this.#ask());
    camera.onMove.on(this.#askSoon);
    document.addEventListener("visibilitychange", () => this.#ask());
  }

  /** @param {Tiles | null} tiles Null while there is no WebGL context. */
  attach(tiles) {
    this.#tiles = tiles;
    // New tiles know nothing, just as a new connection assumes.
    if (tiles && this.world && this.#connection.status !== "removed") this.#connection.connect();
    else this.#ask();
  }

  /** Says again how things stand, for listeners that came late. */
  announce() {
    if (this.world) this.onWorld.emit(this.world);
    if (this.overview) this.onOverview.emit(this.overview);
    if (this.frame) this.onFrame.emit(this.frame);
  }

  /** The cells as they are now, at the cost of waiting for the GPU. */
  snapshot() {
    return this.#tiles?.snapshot() ?? (() => undefined);
  }

  #askSoon = throttle(VIEW_INTERVAL_MS, () => this.#ask());

  #ask(allowed = this.#connection.can("watch")) {
    if (!allowed || (!this.#tiles && !this.world)) {
      this.#asked = "";
      return;
    }
    const { visible, zoom } = this.#camera;
    const view =
      this.#tiles && !document.hidden
        ? planView(this.world ?? UNKNOWN_WORLD, visible, zoom, this.#tiles.maxSide)
        : { x: 0, y: 0, width: 0, height: 0 };
    const message = {
      op: "view",
      ...view,
      predict: this.prediction.state === "on",
      overview: true,
    };
    const asked = JSON.stringify(message);
    if (asked !== this.#asked) this.#connection.send(message);
    this.#asked = asked;
  }

  #restart() {
    const decoder = new Decoder({
      world: (world) => this.#setWorld(world),
      arrange: (layout) => {
        this.#tiles?.arrange(layout);
        this.prediction.resize(layout.slots);
        this.#askSoon();
      },
      put: (slot, tile) => this.#tiles?.put(slot, tile),
      overview: (overview) => {
        this.overviewRevision = this.frame?.revision ?? -1;
        this.onOverview.emit((this.overview = overview));
      },
      predict: (from, generations) => this.#useRule((tiles) => tiles.predict(from, generations)),
      strips: (table, depth) => this.#tiles?.overwriteEdges(table, depth),
      check: (checksums) => this.#check(checksums),
      ask: (number) => this.#connection.send({ op: "ack", number }),
    });
    this.#playout?.stop();
    this.#playout = new Playout(
      (frame, inflated) => {
        this.frame = frame;
        decoder.apply(frame, inflated);
        this.framesShown++;
        this.onFrame.emit(frame);
        return frame.records.some(({ type }) => type === "predict") ? this.#keepPace() : undefined;
      },
      (error) => this.#connection.retryLater(`a frame could not be read: ${causeOf(error)}`),
    );
  }

  /** @param {World} world */
  #setWorld(world) {
    if (world.glsl) this.#tiles?.setRule(world.glsl);
    clearTimeout(this.#rehearsal);
    if (world.glsl && world.paused)
      this.#rehearsal = setTimeout(() => this.#useRule((tiles) => tiles.rehearse()), REHEARSAL_MS);
    if (world.rule !== this.world?.rule || world.speed !== this.world.speed)
      this.prediction.retry();
    if (world.width !== this.world?.width || world.height !== this.world.height)
      this.overview = null;
    this.world = world;
    this.onWorld.emit(world);
    this.#askSoon();
  }

  /** @param {(tiles: Tiles) => void} work */
  #useRule(work) {
    if (!this.#tiles || this.prediction.state === "faulty") return;
    try {
      work(this.#tiles);
    } catch {
      // The driver cannot compile this rule.
      this.prediction.state = "faulty";
      this.#resync();
    }
  }

  /** @param {number[]} checksums */
  async #check(checksums) {
    const resyncs = this.#resyncs;
    const tiles = await this.#tiles?.read();
    // A fault that an earlier check has found counts only once.
    if (!tiles || resyncs !== this.#resyncs) return;
    if (tiles.every((tile, slot) => checksum(tile) === checksums[slot])) return;
    this.prediction.fault(performance.now());
    this.#resync();
  }

  #resync() {
    this.#resyncs++;
    this.#ask();
    this.#connection.send({ op: "resync" });
  }

  /** Holds frames, and so acknowledgements, back while the GPU is behind. */
  async #keepPace() {
    if (performance.now() - this.#pace.time < PACE_MS) return;
    await this.#pace.reached;
    const [time, tiles] = [performance.now(), this.#tiles];
    const reached = tiles?.finished().then(() => {
      this.prediction.finished(performance.now() - time, tiles.layout.slots);
      this.#ask();
    });
    this.#pace = { time, reached };
  }
}
