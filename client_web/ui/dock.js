// The controls that are always at hand: playing, tools, zoom, and the bars for a selection or stamp.
import { all, byId, input, setText } from "../base/dom.js";
import { brief, count, dimensions } from "../base/format.js";
import { throttle } from "../base/timing.js";
import { isPen } from "../edit/editor.js";
import { changeAddress } from "../view/address.js";

/** @import { App } from "../controls.js" */

const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 240, 480, 960, 4000];

/** @type {Record<string, string>} */
const TASK_LABELS = {
  rewind: "Rewinding",
  restore: "Restoring a checkpoint",
  save: "Saving",
  export: "Exporting",
  write: "Writing cells",
};

/** @param {App} app */
export function setUpDock(app) {
  setUpPlaying(app);
  setUpTools(app);
  const { actions, camera, navigation, editor, panels, screen, look } = app;
  actions.add("zoom-in", "none", () => camera.zoomStep(1));
  actions.add("zoom-out", "none", () => camera.zoomStep(-1));
  actions.add("zoom-one", "none", () => camera.steer({ ...camera.goal, zoom: 1 }));
  actions.add("fit", "none", () => navigation.fit());
  actions.add("fit-world", "none", () => navigation.fitWorld());
  actions.add("next-theme", "none", look.nextTheme);
  actions.add("grid", "none", () => byId("show-grid").click());
  actions.add("kiosk", "none", () => (location.hash = changeAddress(location.hash, { kiosk: "" })));
  actions.add("help", "none", () => {
    // The dialog needs somewhere to hand the focus back to.
    if (document.activeElement === document.body) screen.canvas.focus();
    byId("help", HTMLDialogElement).showModal();
  });
  actions.add("escape", "none", () => {
    if (editor.cancel()) return;
    if (panels.current) panels.open("");
    else if (!byId("task").hidden) byId("task-cancel").click();
    else editor.setTool("pan");
  });

  // After a click, Space and Enter should work the world rather than press that button again.
  for (const button of all(".bar button")) {
    button.addEventListener("click", ({ detail }) => {
      if (detail > 0 && document.activeElement === button) screen.canvas.focus();
    });
  }
}

/** @param {App} app */
function setUpPlaying({ actions, connection, picture, edits, tasks, change }) {
  // Keys can be quicker than frames, so what was last asked for counts until the server shows it.
  /** @type {{ paused?: boolean, speed?: number | "max" }} */
  let asked = {};
  let askedRevision = 0;
  const unconfirmed = () => ((picture.frame?.revision ?? 0) < askedRevision ? asked : {});
  const settings = () => ({ ...picture.world, ...unconfirmed() });
  // A restarted server may count revisions afresh.
  connection.onReset.on(() => (askedRevision = 0));
  async function configure(/** @type {typeof asked} */ fields) {
    const mine = { ...unconfirmed(), ...fields };
    [asked, askedRevision] = [mine, Infinity];
    let revision = 0;
    try {
      ({ revision } = await edits.sendAfter({ op: "config", ...fields }));
    } finally {
      if (asked === mine) askedRevision = revision;
    }
  }
  const speed = () => Number(settings().speed) || Infinity;

  actions.add("play", "control", () => configure({ paused: !settings().paused }));
  actions.add("faster", "control", () =>
    configure({ speed: SPEEDS.find((next) => next > speed()) ?? "max" }),
  );
  actions.add("slower", "control", () =>
    configure({ speed: SPEEDS.filter((next) => next < speed()).at(-1) ?? SPEEDS[0] }),
  );
  actions.add("step", "control", () => {
    const pausing = settings().paused || configure({ paused: true });
    return Promise.all([pausing, edits.sendAfter({ op: "step" })]);
  });
  let backwards = Promise.resolve();
  actions.add("step-back", "control", () => {
    backwards = backwards.then(() =>
      actions.attempt(async () => {
        const { generation } = await edits.sendAfter({ op: "config", paused: true });
        if (generation === 0) throw new Error("this is generation 0; History can go back further");
        await change("Rewinding", { op: "rewind", generation: generation - 1 });
      }),
    );
  });
  actions.add("cancel-step", "control", () => connection.command({ op: "cancel" }));

  picture.onWorld.on(({ paused, speed: shown, task, steps_left: left, steps_total: total }) => {
    const play = byId("play");
    play.ariaLabel = paused ? "Play" : "Pause";
    play.querySelector("use")?.setAttribute("href", paused ? "#i-play" : "#i-pause");
    setText("speed", shown === "max" ? "max" : `${brief(shown)}/s`);
    const cancel =
      task === "step" && connection.can("control") ? () => actions.run("cancel-step") : undefined;
    const label = TASK_LABELS[task] ?? `Stepping: ${count(left)} generations to go`;
    tasks.set("step", left > 0 ? { label, share: 1 - left / total, cancel } : null);
  });
}

/** @param {App} app */
function setUpTools({ actions, editor, edits, picture, change }) {
  for (const tool of /** @type {const} */ (["pan", "draw", "erase", "select"])) {
    actions.add(`tool-${tool}`, isPen(tool) ? "draw" : "none", () =>
      editor.setTool(tool),
    );
  }
  actions.add("act", "watch", () => editor.act());
  actions.add("undo", "draw", () => edits.undo());
  actions.add("select-all", "watch", () => editor.selectAll());
  actions.add("clear-selection", "draw", () => editor.clear());
  actions.add("fill-selection", "draw", () =>
    editor.fill(input("density").valueAsNumber / 100),
  );
  actions.add("place", "draw", (keep) => editor.place(keep));
  actions.add("turn-right", "none", () => editor.adjustStamp((stamp) => stamp.turn(1)));
  actions.add("turn-left", "none", () => editor.adjustStamp((stamp) => stamp.turn(-1)));
  actions.add("flip-x", "none", () => editor.adjustStamp((stamp) => stamp.mirror("x")));
  actions.add("flip-y", "none", () => editor.adjustStamp((stamp) => stamp.mirror("y")));
  actions.add("use-stamp-rule", "control", () =>
    change("Changing the rule", { op: "config", rule: editor.stamp?.shape.rule }),
  );

  const show = throttle(50, () => {
    const { tool, selection, stamp } = editor;
    for (const button of all("[data-action^=tool-]")) {
      button.ariaPressed = `${button.dataset.action === `tool-${tool}`}`;
    }
    byId("undo").classList.toggle("idle", !edits.canUndo);
    byId("selection-bar").hidden = !selection || stamp !== null;
    byId("stamp-bar").hidden = !stamp;
    if (selection) setText("selection-size", dimensions(selection));
    if (stamp) setText("stamp-name", stamp.name);
    const rule = stamp?.shape.rule;
    byId("stamp-rule").hidden = !rule || rule === picture.world?.rule;
    setText("stamp-rule", `Switch to ${rule}`);
  });
  for (const signal of [editor.onChange, edits.onChange]) signal.on(show);
  show();
}
