// Notices when frames are due and none come. The socket looks open all the while if a relay has lost
// its origin, or the network has gone without a word.
import { Signal } from "../base/signal.js";

/** @import { Connection } from "./connection.js" */
/** @import { Picture } from "./picture.js" */

const STALL_SECONDS = 5;
const RECONNECT_SECONDS = 30;

export class Watchdog {
  onChange = new Signal();
  /** Counted in ticks, so that a page that was itself asleep does not blame the server. */
  #silentSeconds = 0;
  #picture;

  /**
   * @param {Connection} connection
   * @param {Picture} picture
   */
  constructor(connection, picture) {
    this.#picture = picture;
    picture.onFrame.on(() => this.#set(0));
    setInterval(() => {
      const { status } = connection;
      const due =
        status === "connecting" ||
        (connection.can("watch") && !picture.world?.paused && !document.hidden);
      this.#set(due ? this.#silentSeconds + 1 : 0);
      // Only once, or a link too slow for its first frame would never get it.
      if (this.#silentSeconds === RECONNECT_SECONDS) connection.connect();
    }, 1000);
  }

  get stalled() {
    const secondsPerFrame = 1 / (Number(this.#picture.world?.speed) || Infinity);
    return this.#silentSeconds >= STALL_SECONDS + Math.floor(secondsPerFrame);
  }

  /** @param {number} seconds */
  #set(seconds) {
    if (seconds === this.#silentSeconds) return;
    this.#silentSeconds = seconds;
    this.onChange.emit();
  }
}
