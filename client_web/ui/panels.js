// The side panels, of which at most one is open.
import { all, byId } from "../base/dom.js";
import { Signal } from "../base/signal.js";
import { throttle } from "../base/timing.js";

/** @import { Actions } from "./actions.js" */

export class Panels {
  current = "";
  /** @type {Signal<string>} */
  onOpen = new Signal();
  #actions;

  /** @param {Actions} actions */
  constructor(actions) {
    this.#actions = actions;
    for (const { id } of all("aside")) {
      actions.add(`panel-${id}`, "none", () => this.open(this.current === id ? "" : id));
    }
    actions.add("close-panel", "none", () => this.open(""));
  }

  /**
   * Keeps a panel up to date.
   * @param {string} name
   * @param {number} milliseconds The least time between two loads.
   * @param {() => Promise<void>} load Runs when the panel opens.
   * @returns {() => void} Asks for another load, which happens only if the panel is open.
   */
  refresher(name, milliseconds, load) {
    const loadSoon = throttle(milliseconds, () => this.#actions.attempt(load));
    const refresh = () => void (this.current === name && loadSoon());
    this.onOpen.on(refresh);
    return refresh;
  }

  /** @param {string} name Empty for none. */
  open(name) {
    const hadFocus = document.activeElement?.closest("aside");
    this.current = name;
    for (const panel of all("aside")) {
      panel.hidden = panel.id !== name;
      for (const tab of all(`#tabs [data-action=panel-${panel.id}]`))
        tab.ariaExpanded = `${!panel.hidden}`;
    }
    if (name) {
      byId(name).focus();
      this.onOpen.emit(name);
    } else if (hadFocus) byId("cells").focus();
  }
}
