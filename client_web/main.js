// Builds the viewer's parts and joins them up.
import { causeOf } from "./base/format.js";
import { setUpClipboard } from "./edit/clipboard.js";
import { Editor } from "./edit/editor.js";
import { Edits } from "./edit/edits.js";
import { setUpFiles } from "./edit/files.js";
import { setUpOverlay } from "./edit/overlay.js";
import { loadShaders } from "./gl/programs.js";
import { setUpKeys } from "./input/keys.js";
import { setUpPointer } from "./input/pointer.js";
import { Api } from "./net/api.js";
import { Connection } from "./net/connection.js";
import { Identity } from "./net/identity.js";
import { Picture } from "./net/picture.js";
import { Watchdog } from "./net/watchdog.js";
import { Actions } from "./ui/actions.js";
import { setUpDock } from "./ui/dock.js";
import { byId, setText } from "./ui/dom.js";
import { Feed } from "./ui/feed.js";
import { setUpHistory } from "./ui/history_panel.js";
import { setUpLibrary } from "./ui/library_panel.js";
import { Look } from "./ui/look.js";
import { setUpMinimap } from "./ui/minimap.js";
import { Panels } from "./ui/panels.js";
import { setUpPeople } from "./ui/people_panel.js";
import { setUpStatus } from "./ui/status.js";
import { Tasks } from "./ui/tasks.js";
import { setUpWorldPanel } from "./ui/world_panel.js";
import { readAddress } from "./view/address.js";
import { Camera } from "./view/camera.js";
import { Company } from "./view/company.js";
import { runKiosk } from "./view/kiosk.js";
import { DEFAULT_ZOOM, Navigation, updateAddress } from "./view/navigation.js";
import { Screen } from "./view/screen.js";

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

/** @param {Identity} identity Takes any token out of the address, where it could be seen or shared. */
function takeToken(identity) {
  const { token } = readAddress(location.hash);
  if (!token) return false;
  identity.tryToken(token);
  updateAddress({ token: null });
  return true;
}

/** @param {ReturnType<typeof readAddress>} address */
function createApp({ x = 0, y = 0, zoom = DEFAULT_ZOOM, predict, kiosk }) {
  const identity = new Identity();
  takeToken(identity);
  const connection = new Connection(identity);
  connection.onNotice.on((notice) => notice.type === "welcome" && identity.settle(!notice.error));
  addEventListener("hashchange", () => {
    if (takeToken(identity)) connection.hello();
    const address = readAddress(location.hash);
    if (address.kiosk !== kiosk || address.predict !== predict) location.reload();
  });

  const api = new Api(identity);
  const camera = new Camera({ x, y, zoom });
  const picture = new Picture(connection, camera, predict);
  const watchdog = new Watchdog(connection, picture);
  const screen = new Screen(byId("cells", HTMLCanvasElement), picture, camera);
  const navigation = new Navigation(camera, picture);
  const company = new Company({ connection, camera, picture, screen });
  const feed = new Feed(connection);
  const actions = new Actions(connection, feed);
  const edits = new Edits({ connection, api, picture }, feed.fail);
  const editor = new Editor({ connection, picture, camera, edits }, feed.fail);
  const tasks = new Tasks();
  const panels = new Panels(actions);
  const look = new Look({ screen, camera, company, actions });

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

  return {
    identity,
    connection,
    api,
    camera,
    picture,
    watchdog,
    screen,
    navigation,
    company,
    feed,
    actions,
    edits,
    editor,
    tasks,
    panels,
    look,
    change,
  };
}

/** @param {string} name */
async function fetchShader(name) {
  const response = await fetch(`shaders/viewer/${name}`);
  if (!response.ok) throw new Error(`${name} could not be loaded (${response.status})`);
  return response.text();
}

async function start() {
  const shaders = loadShaders(fetchShader);
  const address = readAddress(location.hash);
  const app = createApp(address);
  setUpStatus(app);
  for (const setUp of address.kiosk ? [runKiosk] : CONTROLS) setUp(app);
  app.connection.connect();
  if (!(await app.screen.start(shaders))) {
    throw new Error(
      "this browser has no WebGL2. Turn on its hardware acceleration, or try another browser",
    );
  }
}

start().catch((error) => {
  byId("fatal").hidden = false;
  setText("fatal-text", `The world cannot be shown: ${causeOf(error)}.`);
});
