const MAX_FAULTS = 3;
const FAULT_MEMORY_MS = 60_000;
const STALL_WINDOW_MS = 5000;
const MAX_STALL_SHARE = 0.5;

/** Decides whether this viewer should go on predicting. Times are in milliseconds. */
export class PredictionPolicy {
  /** @type {number[]} */
  #faults = [];
  /** @type {{ from: number, to: number }[]} */
  #stalls = [];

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
   * Notes a time in which frames had to wait for the GPU. One long hiccup is forgiven.
   * @param {number} from
   * @param {number} to
   */
  stall(from, to) {
    this.#stalls = [...this.#stalls.filter((old) => old.to > to - STALL_WINDOW_MS), { from, to }];
    const lengths = this.#stalls.map((stall) => stall.to - stall.from);
    const waited = lengths.reduce((sum, length) => sum + length) - Math.max(...lengths);
    if (this.state === "on" && waited > MAX_STALL_SHARE * STALL_WINDOW_MS) this.state = "slow";
  }

  /** The work has changed, so a viewer that was too slow may now keep up. */
  retry() {
    this.#stalls = [];
    if (this.state === "slow") this.state = "on";
  }
}
