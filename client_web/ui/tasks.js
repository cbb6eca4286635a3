// Progress, and a way to cancel, for whatever takes long enough to notice.
import { byId, setText } from "../base/dom.js";
import { brief } from "../base/format.js";

/** @import { Watch } from "../net/api.js" */
/** @typedef {{ label: string, share?: number, cancel?: () => void }} Task */

const NOTICEABLE_MS = 250;

export class Tasks {
  /** @type {Map<unknown, Task>} */
  #shown = new Map();

  /**
   * @param {unknown} key
   * @param {Task | null} task Null when it is over.
   */
  set(key, task) {
    if (task) this.#shown.set(key, task);
    else this.#shown.delete(key);
    const latest = [...this.#shown.values()].at(-1);
    byId("task").hidden = !latest;
    if (!latest) return;
    setText("task-label", latest.label);
    const bar = byId("task-progress", HTMLProgressElement);
    if (latest.share === undefined) bar.removeAttribute("value");
    else bar.value = latest.share;
    Object.assign(byId("task-cancel"), { hidden: !latest.cancel, onclick: latest.cancel });
  }

  /**
   * @template T
   * @param {string} label
   * @param {(watch: Watch) => Promise<T>} work It can be cancelled while it reports progress.
   */
  async track(label, work) {
    const aborter = new AbortController();
    /** @type {Task} */
    let task = { label };
    const timer = setTimeout(() => this.set(aborter, task), NOTICEABLE_MS);
    /** @type {Watch["progress"]} */
    const progress = (bytes, total) => {
      const cancel = () => aborter.abort();
      if (total === 0) task = { label: `${label}: ${brief(bytes / 1e6)} MB`, cancel };
      else task = bytes < total ? { label, share: bytes / total, cancel } : { label };
      if (this.#shown.has(aborter)) this.set(aborter, task);
    };
    try {
      return await work({ signal: aborter.signal, progress });
    } finally {
      clearTimeout(timer);
      this.set(aborter, null);
    }
  }
}
