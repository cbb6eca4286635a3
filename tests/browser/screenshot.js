// Takes the README's picture: node tests/browser/screenshot.js docs/screenshot.png
import { connect } from "../support/client.js";
import { startServer, until } from "../support/server.js";
import { launchChromium, openPage } from "./viewer.js";

const CURSORS = [
  { x: -110, y: 20 },
  { x: 20, y: -60 },
];

const server = await startServer(["--seed", 3, "--paused"]);
await server.command({ op: "step", generations: 40 });
const browser = await launchChromium();
const viewer = await openPage(browser, server, "zoom=4&theme=aurora", {
  viewport: { width: 1440, height: 810 },
  deviceScaleFactor: 1.5,
});
await viewer.click("Patterns");
await viewer.field("Search patterns").fill("spaceship");
await viewer.page.focus("#cells");
await viewer.press("Enter");

const guests = await Promise.all(CURSORS.map(() => connect(server, { view: {}, decode: false })));
await until(() => guests[0].frame?.generation >= 230);
guests.forEach((guest, index) => guest.send({ op: "cursor", ...CURSORS[index] }));
await until(() => guests[0].frame.generation >= 260);
await viewer.page.screenshot({ path: process.argv[2] });

await Promise.all([browser.close(), ...guests.map((guest) => guest.close())]);
await server.stop();
