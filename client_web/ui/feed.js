// The few lines that say who changed what, and what went wrong.
import { byId, create } from "../base/dom.js";
import { causeOf } from "../base/format.js";

/** @import { Connection } from "../net/connection.js" */

const MAX_LINES = 4;
const LIFETIME_MS = { news: 6000, error: 10_000 };

export class Feed {
  /** @param {Connection} connection */
  constructor(connection) {
    connection.onNotice.on((notice) => {
      if (notice.type === "event") this.say(notice.text, notice.name);
      if (notice.type === "warning") this.fail(notice.text);
      if (notice.type === "welcome" && notice.error) this.fail(notice.error);
    });
  }

  /** @param {string} text */
  say(text, name = "") {
    this.#add("news", ...(name ? [create("bdi", {}, name), " "] : []), text);
  }

  /** @param {unknown} error */
  fail = (error) => {
    const cause = causeOf(error);
    this.#add("error", cause.charAt(0).toUpperCase() + cause.slice(1));
  };

  /**
   * @param {keyof typeof LIFETIME_MS} kind
   * @param {(Node | string)[]} content
   */
  #add(kind, ...content) {
    // Errors have a list of their own, so that a busy room cannot push them out.
    const list = byId(kind === "error" ? "errors" : "news");
    const line = create("p", { className: kind }, ...content);
    [...list.children].find((old) => old.textContent === line.textContent)?.remove();
    list.append(line);
    if (list.children.length > MAX_LINES) list.children[0].remove();
    setTimeout(() => line.remove(), LIFETIME_MS[kind]);
  }
}
