// The side panels, of which at most one is open.
import { Signal } from "../base/signal.js";
import { all, byId } from "./dom.js";

/** @import { Actions } from "./actions.js" */

export class Panels {
  current = "";
  /** @type {Signal<string>} */
  onOpen = new Signal();

  /** @param {Actions} actions */
  constructor(actions) {
    for (const { id } of all("aside")) {
      actions.add(`panel-${id}`, "none", () => this.open(this.current === id ? "" : id));
    }
    actions.add("close-panel", "none", () => this.open(""));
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
