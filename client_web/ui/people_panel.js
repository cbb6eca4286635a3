// The People panel: this viewer's name and role, leading, and a controller's say over the others.
import { byId, fillList, input, listItem, onSubmit, setText } from "../base/dom.js";
import { count } from "../base/format.js";
import { copyText } from "../edit/clipboard.js";
import { changeAddress, poseFields, readAddress } from "../view/address.js";
import { LOCKED } from "./actions.js";

/** @import { App } from "../controls.js" */
/** @import { Role } from "../net/connection.js" */

const REFRESH_INTERVAL_MS = 1000;
const VIEWERS_LISTED = 100;

/** @type {Record<Role, string>} */
const RIGHTS = {
  none: "This world is private, so watching it needs a link.",
  watch:
    "You can watch, select and copy. To draw or steer, ask whoever runs this world for a link.",
  draw: "You can draw and place patterns. Playing and settings need the control link.",
  control: "You can change everything.",
};
/** @type {Record<string, string>} */
const LINKS = {
  watch: "Can only look",
  draw: "Can draw and place patterns",
  control: "Can change everything",
};

/** @param {App} app */
export function setUpPeople(app) {
  setUpSelf(app);
  setUpLeading(app);
  setUpModeration(app);
}

/** @param {App} app */
function setUpSelf({ connection, identity, camera, actions, feed }) {
  let wasLocked = false;
  connection.onNotice.on((notice) => {
    if (notice.type !== "welcome") return;
    const { role, locked, name } = notice;
    const barred = role === "draw" && locked;
    if (role === "draw" && locked !== wasLocked)
      feed.say(`Drawing is ${locked ? "locked" : "open again"}`);
    wasLocked = locked;
    setText("rights", barred ? LOCKED : RIGHTS[role]);
    setText("role", barred ? "Drawing locked" : "Watching only");
    byId("role-bar").hidden = role !== "watch" && !barred;
    byId("token-form").hidden = role === "control";
    byId("moderation").hidden = role !== "control";
    input("name").placeholder = name;
    input("lock").checked = locked;
  });

  input("name").value = identity.name;
  onSubmit("name-form", () => {
    identity.rename(input("name").value.trim());
    connection.hello();
  });
  onSubmit("token-form", () => {
    const text = input("token").value.trim();
    identity.tryToken(text.includes("#") ? readAddress(text.slice(text.indexOf("#"))).token : text);
    input("token").value = "";
    connection.hello();
  });
  actions.add("copy-place", "none", () => {
    if (copyText(linkWith(poseFields(camera.goal)))) feed.say("Copied a link to this place");
  });
}

/** @param {Record<string, string | number>} fields */
const linkWith = (fields) => new URL(changeAddress("", fields), location.href).href;

/** @param {App} app */
function setUpLeading({ company, actions }) {
  input("lead").onchange = () => company.lead(input("lead").checked);
  actions.add("follow", "none", () =>
    company.leading ? company.lead(false) : company.follow(!company.following),
  );
  company.onChange.on(() => {
    const { leader, leading, following } = company;
    input("lead").checked = leading;
    byId("lead-bar").hidden = !leader && !leading;
    setText("lead-text", leading ? "Everybody follows your view" : `${leader?.name} is leading`);
    setText("lead-button", leading ? "Stop leading" : following ? "Stop following" : "Follow");
  });
}

/** @param {App} app */
function setUpModeration({ connection, identity, picture, actions, panels, feed }) {
  /** @param {string} role */
  async function replaceLink(role) {
    if (!confirm(`Replace the ${role} link? Everybody who came by the old one loses its rights.`))
      return;
    const { token } = await connection.command({ op: "replace_token", role });
    feed.say(`The old ${role} link no longer works`);
    if (role !== "control") return refresh();
    identity.tryToken(token);
    connection.connect();
  }

  /** @param {{ viewer: number, name: string, role: string }} entry */
  function viewerItem({ viewer, name, role }) {
    if (viewer === connection.me.viewer) return listItem(name, `${role}, you`, {});
    const remove = () =>
      actions.attempt(() => connection.command({ op: "remove", viewer }).then(refresh));
    return listItem(name, role, { Remove: remove });
  }

  const refresh = panels.refresher("people", REFRESH_INTERVAL_MS, async () => {
    if (!connection.can("control")) return;
    const { tokens } = await connection.command({ op: "links" });
    fillList(
      "links",
      Object.keys(LINKS).map((role) => [role, tokens[role]]),
      ([role, token]) =>
        listItem(`${role[0].toUpperCase()}${role.slice(1)} link`, LINKS[role], {
          Copy: () => copyText(linkWith({ token })) && feed.say(`Copied the ${role} link`),
          Replace: () => actions.attempt(() => replaceLink(role)),
        }),
    );
    /** @type {{ viewer: number, name: string, role: string }[]} */
    const viewers = (await connection.command({ op: "viewers" })).viewers;
    const wanted = input("find-viewer").value.toLowerCase();
    const found = viewers.filter(({ name }) => name.toLowerCase().includes(wanted));
    byId("find-viewer").hidden = !wanted && viewers.length <= 8;
    setText("viewer-count", `Here now: ${count(viewers.length)}`);
    fillList("viewer-list", found.slice(0, VIEWERS_LISTED), viewerItem);
  });
  connection.onChange.on(refresh);
  input("find-viewer").oninput = refresh;
  let viewers = 0;
  picture.onFrame.on((frame) => {
    if (frame.viewers !== viewers) refresh();
    viewers = frame.viewers;
  });
  input("lock").onchange = () =>
    actions.attempt(() => connection.command({ op: "lock", locked: input("lock").checked }));
}
