// Everything that a user can ask for, by name. Keys and [data-action] buttons share these, and with
// them one check of the role and one report of failure.
import { all } from "../base/dom.js";

/** @import { Connection, Role } from "../net/connection.js" */
/** @import { Feed } from "./feed.js" */

export const LOCKED = "A controller has locked drawing for now.";

/**
 * Why a viewer lacks a role, and how to get it.
 * @param {Connection} connection
 * @param {Role} role
 */
function whyNot({ status, me }, role) {
  if (status !== "online") return "Not connected to the server.";
  if (role === "draw" && me.role === "draw") return LOCKED;
  const link = role === "draw" ? "draw or control" : role;
  return `This needs the ${link} link. Ask whoever runs this world for it.`;
}

export class Actions {
  /** @type {Map<string, { role: Role, handle: (argument?: any) => unknown }>} */
  #actions = new Map();
  #connection;
  #feed;

  /**
   * @param {Connection} connection
   * @param {Feed} feed
   */
  constructor(connection, feed) {
    this.#connection = connection;
    this.#feed = feed;
    connection.onChange.on(() => this.showRights());
    for (const button of all("[data-action]")) {
      button.addEventListener("click", () => this.run(button.dataset.action ?? ""));
    }
  }

  /**
   * @param {string} name
   * @param {Role} role
   * @param {(argument?: any) => unknown} handle May throw or reject with the cause.
   */
  add(name, role, handle) {
    this.#actions.set(name, { role, handle });
  }

  /**
   * @param {string} name
   * @param {unknown} [argument]
   */
  async run(name, argument) {
    const action = this.#actions.get(name);
    if (!action) throw new Error(`there is no action ${name}`);
    if (!this.#allows(action.role)) return this.#feed.fail(whyNot(this.#connection, action.role));
    await this.attempt(() => action.handle(argument));
  }

  /** @param {() => unknown} work Its failure is shown to the user. */
  async attempt(work) {
    try {
      await work();
    } catch (error) {
      this.#feed.fail(error);
    }
  }

  /** Buttons that are off stay focusable and clickable, so that they can say why. */
  showRights() {
    for (const button of all("[data-action]")) {
      const role = this.#actions.get(button.dataset.action ?? "")?.role ?? "none";
      button.ariaDisabled = this.#allows(role) ? null : "true";
    }
    for (const element of all("[data-needs]")) {
      const role = /** @type {Role} */ (element.dataset.needs);
      element.toggleAttribute("disabled", !this.#allows(role));
    }
    for (const note of all("[data-lacks]")) {
      const role = /** @type {Role} */ (note.dataset.lacks);
      note.hidden = this.#allows(role);
      note.textContent = whyNot(this.#connection, role);
    }
  }

  /** @param {Role} role */
  #allows(role) {
    return role === "none" || this.#connection.can(role);
  }
}
