// Shows the world, and then loads the controls, which the first picture need not wait for.
import { byId, setText } from "./base/dom.js";
import { causeOf } from "./base/format.js";
import { sleep } from "./base/timing.js";
import { Connection } from "./net/connection.js";
import { Identity } from "./net/identity.js";
import { Picture } from "./net/picture.js";
import { readAddress } from "./view/address.js";
import { Camera } from "./view/camera.js";
import { Company } from "./view/company.js";
import { Look } from "./view/look.js";
import { DEFAULT_ZOOM, Navigation, updateAddress } from "./view/navigation.js";
import { Screen } from "./view/screen.js";

/** @typedef {ReturnType<typeof createDisplay>} Display */

/** The longest that the controls wait for the first picture. */
const HEAD_START_MS = 50;

/** @param {Identity} identity Takes any token out of the address, where it could be seen or shared. */
function takeToken(identity) {
  const { token } = readAddress(location.hash);
  if (!token) return false;
  identity.tryToken(token);
  updateAddress({ token: null });
  return true;
}

/** @param {ReturnType<typeof readAddress>} address */
function createDisplay({ x = 0, y = 0, zoom = DEFAULT_ZOOM, predict, kiosk }) {
  const identity = new Identity();
  takeToken(identity);
  const connection = new Connection(identity);
  connection.onNotice.on((notice) => notice.type === "welcome" && identity.settle(!notice.error));
  addEventListener("hashchange", () => {
    if (takeToken(identity)) connection.hello();
    const address = readAddress(location.hash);
    if (address.kiosk !== kiosk || address.predict !== predict) location.reload();
  });

  const camera = new Camera({ x, y, zoom });
  const picture = new Picture(connection, camera, predict);
  connection.connect();
  const screen = new Screen(byId("cells", HTMLCanvasElement), picture, camera);
  const navigation = new Navigation(camera, picture);
  const company = new Company({ connection, camera, picture, screen });
  const look = new Look({ screen, camera, company });
  return { identity, connection, camera, picture, screen, navigation, company, look };
}

async function start() {
  const address = readAddress(location.hash);
  const display = createDisplay(address);
  display.screen.start((name) => byId(name).textContent ?? "");
  const painted = new Promise((resolve) => display.picture.onFrame.on(resolve))
    .then(() => new Promise(requestAnimationFrame))
    .then(() => sleep(0));
  await Promise.race([painted, sleep(HEAD_START_MS)]);
  document.head.append(byId("later-files", HTMLTemplateElement).content);
  const { addControls } = await import("./controls.js").catch((error) => {
    // If the server went away meanwhile, a wall display has nobody to reload it.
    const { connection } = display;
    connection.onChange.on(() => connection.status === "online" && location.reload());
    throw new Error(`the page did not load in full, so reload it (${causeOf(error)})`);
  });
  addControls(display, address.kiosk);
}

start().catch((error) => {
  byId("fatal").hidden = false;
  setText("fatal-text", `The world cannot be shown: ${causeOf(error)}.`);
});
