// The View panel: choices that belong to one viewer and are remembered by its browser.
import { all, byId, input } from "../base/dom.js";
import { Signal } from "../base/signal.js";
import { recall, remember } from "../net/identity.js";
import { readAddress } from "./address.js";
import { updateAddress } from "./navigation.js";

/** @import { Camera } from "./camera.js" */
/** @import { Company } from "./company.js" */
/** @import { Screen } from "./screen.js" */

export class Look {
  onTheme = new Signal();

  /** @param {{ screen: Screen, camera: Camera, company: Company }} parts */
  constructor({ screen, camera, company }) {
    const choices = /** @type {HTMLInputElement[]} */ (all("[name=theme]"));
    const show = (/** @type {string} */ name) => {
      const choice = choices.find(({ value }) => value === name) ?? choices[0];
      choice.checked = true;
      screen.restyle({ theme: (document.documentElement.dataset.theme = choice.value) });
      this.onTheme.emit();
    };
    const choose = (/** @type {string} */ name) => {
      remember("theme", name);
      updateAddress({ theme: null });
      show(name);
    };
    const showAddressed = () => show(readAddress(location.hash).theme || recall("theme"));
    showAddressed();
    addEventListener("hashchange", showAddressed);
    for (const choice of choices) choice.onchange = () => choose(choice.value);
    this.nextTheme = () =>
      choose(choices[(choices.findIndex(({ checked }) => checked) + 1) % choices.length].value);

    /** @type {Record<string, (on: boolean) => void>} */
    const switches = {
      "show-grid": (grid) => screen.restyle({ grid }),
      "show-minimap": (on) => (byId("minimap").hidden = !on),
      "show-cursors": (on) => (company.showCursors = on),
    };
    for (const [id, apply] of Object.entries(switches)) {
      const box = input(id);
      apply((box.checked = recall(id) !== "off"));
      box.onchange = () => {
        remember(id, box.checked ? "on" : "off");
        apply(box.checked);
        screen.redraw();
      };
    }

    const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");
    camera.reducedMotion = reducedMotion.matches;
    reducedMotion.onchange = ({ matches }) => {
      camera.reducedMotion = matches;
      screen.redraw();
    };
  }
}
