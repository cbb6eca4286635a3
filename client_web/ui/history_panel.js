// The History panel: scrubbing through generations, going back before a change, and checkpoints.
import { fillList, input, listItem, onSubmit, setText } from "../base/dom.js";
import { count, dimensions } from "../base/format.js";
import { throttle } from "../base/timing.js";

/** @import { App } from "../controls.js" */

/**
 * @typedef {{ revision: number, op: string, first: number, last: number }} Revision
 * @typedef {{ name: string, generation: number, width: number, height: number, rule: string,
 *   saved: number }} Checkpoint
 */

const REFRESH_INTERVAL_MS = 500;
const CHANGES_LISTED = 12;
/** Commands after which the generations before are another world's. */
const BEGINNINGS = ["start", "reseed", "load", "restore"];
/** A run of these is many revisions, but one change to a person. */
const REPEATED = ["draw", "rewind", "step"];

/** @type {Record<string, string | undefined>} */
const CHANGES = {
  reseed: "Reseeded",
  config: "Settings changed",
  step: "Stepped",
  clear: "Cleared",
  paste: "Pasted",
  draw: "Drawn on",
  fill: "Filled",
  rewind: "Rewound",
  restore: "Restored",
  load: "File opened",
};

/** @param {App} app */
export function setUpHistory({ api, connection, picture, actions, panels, change }) {
  const slider = input("scrub");
  const name = input("checkpoint-name");
  let scrubbing = false;
  /** @type {(label: string, command: import("../net/connection.js").Command) => Promise<void>} */
  const run = (label, command) => actions.attempt(() => change(label, command).then(load));

  /** @param {Revision[]} revisions */
  function showRevisions(revisions) {
    const beginning = revisions.map(({ op }) => BEGINNINGS.includes(op)).lastIndexOf(true);
    const current = revisions.slice(Math.max(beginning, 0));
    if (!scrubbing && current.length > 0) {
      const first = current.reduce((low, revision) => Math.min(low, revision.first), Infinity);
      const last = current.reduce((high, revision) => Math.max(high, revision.last), 0);
      Object.assign(slider, { min: first, max: last, value: picture.frame?.generation });
      setText("scrub-first", count(first));
      setText("scrub-last", count(last));
      setText("scrub-at", count(slider.valueAsNumber));
    }

    const changes = revisions
      .map(({ op }, index) => ({ op, before: revisions[index - 1] }))
      .filter(({ op, before }) => before && !(op === before.op && REPEATED.includes(op)));
    fillList("changes", changes.slice(-CHANGES_LISTED).reverse(), ({ op, before }) =>
      listItem(CHANGES[op] ?? op, `after generation ${count(before.last)}`, {
        "Go back": () =>
          run("Rewinding", { op: "rewind", revision: before.revision, generation: before.last }),
      }),
    );
  }

  /** @param {Checkpoint} checkpoint */
  function checkpointItem(checkpoint) {
    const { name: title, generation, rule, saved } = checkpoint;
    const when = new Date(1000 * saved).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "short",
    });
    return listItem(
      title,
      `generation ${count(generation)}, ${dimensions(checkpoint)}, ${rule}, ${when}`,
      {
        Restore: () => run("Restoring", { op: "restore", name: title }),
        Delete: () =>
          confirm(`Delete “${title}” for good?`) && run("Deleting", { op: "delete", name: title }),
      },
    );
  }

  async function load() {
    if (!connection.can("watch")) return;
    const { revisions, checkpoints } = await api.json("api/history");
    showRevisions(revisions);
    fillList("checkpoints", checkpoints, checkpointItem);
  }
  const refresh = panels.refresher("history", REFRESH_INTERVAL_MS, load);
  picture.onFrame.on(refresh);
  connection.onNotice.on(({ type }) => type === "event" && refresh());

  const seek = throttle(100, () =>
    actions.attempt(async () => {
      if (!picture.world?.paused) await connection.command({ op: "config", paused: true });
      const generation = slider.valueAsNumber;
      try {
        await change("Rewinding", { op: "rewind", generation });
      } finally {
        scrubbing = slider.valueAsNumber !== generation;
      }
    }),
  );
  slider.oninput = () => {
    scrubbing = true;
    setText("scrub-at", count(slider.valueAsNumber));
    seek();
  };

  onSubmit("checkpoint-form", () =>
    actions.attempt(async () => {
      await change("Saving", { op: "save", name: name.value.trim() });
      name.value = "";
      await load();
    }),
  );
}
