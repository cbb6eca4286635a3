// Builds everything that surrounds the picture, and joins it up.
import { setUpClipboard } from "./edit/clipboard.js";
import { Editor } from "./edit/editor.js";
import { Edits } from "./edit/edits.js";
import { setUpFiles } from "./edit/files.js";
import { setUpOverlay } from "./edit/overlay.js";
import { setUpKeys } from "./input/keys.js";
import { setUpPointer } from "./input/pointer.js";
import { Api } from "./net/api.js";
import { Watchdog } from "./net/watchdog.js";
import { Actions } from "./ui/actions.js";
import { setUpDock } from "./ui/dock.js";
import { Feed } from "./ui/feed.js";
import { setUpHistory } from "./ui/history_panel.js";
import { setUpLibrary } from "./ui/library_panel.js";
import { setUpMinimap } from "./ui/minimap.js";
import { Panels } from "./ui/panels.js";
import { setUpPeople } from "./ui/people_panel.js";
import { setUpStatus } from "./ui/status.js";
import { Tasks } from "./ui/tasks.js";
import { setUpWorldPanel } from "./ui/world_panel.js";
import { runKiosk } from "./view/kiosk.js";

/** @import { Display } from "./main.js" */
/** @typedef {ReturnType<typeof createApp>} App */

const CONTROLS = [
  setUpDock,
  setUpMinimap,
  setUpOverlay,
  setUpPointer,
  setUpKeys,
  setUpClipboard,
  setUpFiles,
  setUpWorldPanel,
  setUpLibrary,
  setUpHistory,
  setUpPeople,
];

/** @param {Display} display */
function createApp(display) {
  const { identity, connection, camera, picture } = display;
  const api = new Api(identity);
  const watchdog = new Watchdog(connection, picture);
  const feed = new Feed(connection);
  const actions = new Actions(connection, feed);
  const edits = new Edits({ connection, api, picture }, feed.fail);
  const editor = new Editor({ connection, picture, camera, edits }, feed.fail);
  const tasks = new Tasks();
  const panels = new Panels(actions);

  /**
   * Sends a command that may take a while, and after which our edits cannot be taken back.
   * @param {string} label
   * @param {import("./net/connection.js").Command} command
   */
  const change = (label, command) =>
    tasks.track(label, async () => {
      const reply = await edits.sendAfter(command);
      if (!["save", "delete", "config"].includes(command.op)) edits.forget();
      return reply;
    });

  return { ...display, api, watchdog, feed, actions, edits, editor, tasks, panels, change };
}

/**
 * @param {Display} display It may be showing the world already.
 * @param {boolean} kiosk
 */
export function addControls(display, kiosk) {
  document.body.classList.remove("loading");
  const app = createApp(display);
  for (const setUp of [setUpStatus, ...(kiosk ? [runKiosk] : CONTROLS)]) setUp(app);
  app.connection.announce();
  app.picture.announce();
  app.company.onChange.emit();
}
