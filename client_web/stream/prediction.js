const MAX_FAULTS = 3;
const FAULT_MEMORY_MS = 60_000;
const LATE_MS = 500;
const MAX_LATE_IN_A_ROW = 3;

/** Decides whether this viewer should go on predicting. Times are in milliseconds. */
export class PredictionPolicy {
  /** @type {number[]} */
  #faults = [];
  #lateInARow = 0;
  /** How many tiles were too many. */
  #tooMany = 0;

  /** @param {boolean} wanted */
  constructor(wanted) {
    /** @type {"on" | "off" | "faulty" | "slow"} */
    this.state = wanted ? "on" : "off";
  }

  /** @param {number} now When a check failed. */
  fault(now) {
    this.#faults = [...this.#faults.filter((time) => time > now - FAULT_MEMORY_MS), now];
    if (this.#faults.length >= MAX_FAULTS) this.state = "faulty";
  }

  /**
   * @param {number} time How long the GPU took to finish a predicted frame.
   * @param {number} tiles
   */
  finished(time, tiles) {
    this.#lateInARow = time > LATE_MS ? this.#lateInARow + 1 : 0;
    if (this.state !== "on" || this.#lateInARow < MAX_LATE_IN_A_ROW) return;
    this.state = "slow";
    this.#tooMany = tiles;
  }

  /** @param {number} tiles In a new view. */
  resize(tiles) {
    if (this.state === "slow" && tiles > 0 && 2 * tiles <= this.#tooMany) this.retry();
  }

  /** The work has changed, so a viewer that was too slow may now keep up. */
  retry() {
    this.#lateInARow = 0;
    if (this.state === "slow") this.state = "on";
  }
}
