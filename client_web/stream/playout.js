import { sleep } from "../base/timing.js";
import { inflateFrame } from "./decoder.js";
import { parseMessage } from "./records.js";

/** @import { Bytes, Frame } from "./records.js" */

/** A longer gap within one message is a pause, which is not worth replaying. */
const MAX_GAP_MS = 100;

/** Hands on one connection's frames in order, spacing those that came in one message. */
export class Playout {
  /** @type {ArrayBuffer[]} */
  #messages = [];
  #playing = false;
  #stopped = false;
  #show;
  #fail;

  /**
   * @param {(frame: Frame, inflated: Bytes[]) => void | Promise<void>} show The next frame waits for it.
   * @param {(error: unknown) => void} fail Nothing is shown after this.
   */
  constructor(show, fail) {
    this.#show = show;
    this.#fail = fail;
  }

  /** @param {ArrayBuffer} message */
  async push(message) {
    if (this.#stopped) return;
    this.#messages.push(message);
    if (this.#playing) return;
    this.#playing = true;
    try {
      for (let next; (next = this.#messages.shift());) await this.#play(parseMessage(next));
    } catch (error) {
      if (!this.#stopped) this.#fail(error);
      this.stop();
    }
    this.#playing = false;
  }

  stop() {
    this.#stopped = true;
    this.#messages = [];
  }

  /** @param {Frame[]} frames */
  async #play(frames) {
    let time = performance.now();
    for (const [index, frame] of frames.entries()) {
      const inflated = await inflateFrame(frame);
      if (index > 0) time += Math.min(frame.due - frames[index - 1].due, MAX_GAP_MS);
      const wait = time - performance.now();
      if (wait > 1 && this.#messages.length === 0) await sleep(wait);
      if (this.#stopped) return;
      await this.#show(frame, inflated);
    }
  }
}
