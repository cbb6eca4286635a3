// The World panel: rule, soup, size and long steps.
import { all, byId, create, input, onSubmit, setText } from "../base/dom.js";

/** @import { App } from "../controls.js" */
/** @typedef {{ name: string, rule: string, description: string, density: number }} NamedRule */

const select = (/** @type {string} */ id) => byId(id, HTMLSelectElement);

/** @param {App} app */
export function setUpWorldPanel({ api, connection, picture, edits, actions, panels, change }) {
  /** @type {NamedRule[]} */
  let rules = [];
  const configure = (/** @type {object} */ fields) =>
    actions.attempt(() =>
      change("Changing the world", { op: "config", ...fields }).catch((error) => {
        // Typed text stays to be corrected, but a refused choice springs back.
        showRule();
        select("set-edges").value = picture.world?.edges ?? "";
        throw error;
      }),
    );

  function showRule() {
    const index = rules.findIndex(({ rule }) => rule === picture.world?.rule);
    select("named-rule").selectedIndex = index + 1;
    setText("rule-description", rules[index]?.description ?? "");
    return rules[index];
  }
  const showDensity = () => setText("density-shown", `${input("density").value}%`);
  function suitDensity() {
    const named = showRule();
    if (named) input("density").valueAsNumber = 100 * named.density;
    showDensity();
  }

  async function loadRules() {
    if (rules.length > 0 || !connection.can("watch")) return;
    rules = await api.json("api/rules");
    select("named-rule").length = 1;
    select("named-rule").append(
      ...rules.map(({ name, rule }) => create("option", { value: rule }, name)),
    );
    suitDensity();
  }
  panels.onOpen.on((name) => name === "world" && actions.attempt(loadRules));

  // A field follows the world only when that value changes, so that nobody's typing is wiped.
  /** @type {Record<string, unknown>} */
  let shown = {};
  picture.onWorld.on((world) => {
    for (const field of /** @type {const} */ (["rule", "width", "height", "edges", "speed"])) {
      if (world[field] !== shown[field])
        Object.assign(byId(`set-${field}`), { value: world[field] });
    }
    input("auto-reseed").checked = world.auto_reseed;
    if (world.rule !== shown.rule) suitDensity();
    shown = world;
  });

  select("named-rule").onchange = () => configure({ rule: select("named-rule").value });
  onSubmit("rule-form", () => configure({ rule: input("set-rule").value.trim() }));
  onSubmit("size-form", () =>
    configure({
      width: input("set-width").valueAsNumber,
      height: input("set-height").valueAsNumber,
    }),
  );
  select("set-edges").onchange = () => configure({ edges: select("set-edges").value });
  input("auto-reseed").onchange = () => configure({ auto_reseed: input("auto-reseed").checked });
  onSubmit("speed-form", () => {
    const text = input("set-speed").value.trim();
    configure({ speed: Number(text) || text });
  });
  onSubmit("step-form", () =>
    actions.attempt(() =>
      edits.sendAfter({ op: "step", generations: input("steps").valueAsNumber }),
    ),
  );

  input("density").oninput = showDensity;
  onSubmit("soup-form", () =>
    actions.attempt(async () => {
      const { seed } = await change("Reseeding", {
        op: "reseed",
        density: input("density").valueAsNumber / 100,
        style: /** @type {HTMLInputElement} */ (all("[name=style]:checked")[0]).value,
        mirror: select("mirror").value,
        seed: input("seed").value ? input("seed").valueAsNumber : undefined,
      });
      setText("last-seed", `This soup's seed is ${seed}.`);
    }),
  );
  actions.add("clear-world", "control", () => change("Clearing", { op: "clear" }));
}
