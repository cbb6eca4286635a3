/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Runs `action` at once, then at most once an interval. The last call is never lost.
 * @param {number} milliseconds
 * @param {() => unknown} action If it returns a promise, the interval starts when that settles.
 */
export function throttle(milliseconds, action) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await action();
        await sleep(milliseconds);
      }
    } finally {
      running = false;
    }
  };
}

/** How fast a running total grows, over its last few readings. */
export class Rate {
  /** @type {{ time: number, total: number }[]} */
  #readings = [];

  /**
   * @param {number} total A fall starts the measurement afresh.
   * @param {number} time In milliseconds.
   * @param {number} span How far back to look.
   * @returns {number} Growth per second.
   */
  read(total, time, span = 2000) {
    if (total < (this.#readings.at(-1)?.total ?? 0)) this.#readings = [];
    this.#readings = [...this.#readings.filter((old) => old.time >= time - span), { time, total }];
    const [first] = this.#readings;
    return time > first.time ? ((total - first.total) * 1000) / (time - first.time) : 0;
  }
}
