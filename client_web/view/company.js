// Other viewers: their cursors, and following one who leads.
import { nearest, wrap } from "../base/geometry.js";
import { Signal } from "../base/signal.js";
import { throttle } from "../base/timing.js";

/** @import { Point } from "../base/geometry.js" */
/** @import { Connection, Cursor } from "../net/connection.js" */
/** @import { Picture } from "../net/picture.js" */
/** @import { Camera, Pose } from "./camera.js" */
/** @import { Screen } from "./screen.js" */

/** The protocol allows ten a second. */
const SEND_INTERVAL_MS = 110;
const GLIDE_SECONDS = 0.1;

export class Company {
  /** @type {(Pose & { name: string }) | null} */
  leader = null;
  following = false;
  leading = false;
  showCursors = true;
  /** The leader, or whether we follow or lead, changed. */
  onChange = new Signal();
  #connection;
  #camera;
  #picture;
  #screen;
  /** @type {(Cursor & { shown: Point })[]} */
  #cursors = [];
  /** @type {Point | null} */
  #pointer = null;

  /** @param {{ connection: Connection, camera: Camera, picture: Picture, screen: Screen }} parts */
  constructor({ connection, camera, picture, screen }) {
    this.#connection = connection;
    this.#camera = camera;
    this.#picture = picture;
    this.#screen = screen;
    connection.onNotice.on((notice) => {
      if (notice.type === "cursors") this.#setCursors(notice.cursors);
      if (notice.type === "lead") this.#setLeader(notice);
      if (notice.type === "welcome" && this.leading) this.lead(connection.can("control"));
    });
    connection.onReset.on(() => {
      this.#setCursors([]);
      this.#setLeader({});
    });
    camera.onSteer.on(() => this.following && this.follow(false));
    camera.onMove.on(() => this.leading && this.#sendLead());
    screen.onAnimate.on((seconds) => this.#placeCursors(seconds));
  }

  /** @param {Point | null} place Where our own pointer is, in cells. */
  point(place) {
    if (!place && !this.#pointer) return;
    this.#pointer = place;
    this.#sendCursor();
  }

  /** @param {boolean} leading */
  lead(leading) {
    this.leading = leading;
    if (leading) this.following = false;
    this.#sendLead();
    this.onChange.emit();
  }

  /** @param {boolean} following */
  follow(following) {
    this.following = following;
    if (following && this.leader) this.#camera.moveTo(this.leader, GLIDE_SECONDS);
    this.onChange.emit();
  }

  #sendCursor = throttle(SEND_INTERVAL_MS, () => {
    const { world, frame } = this.#picture;
    if (!world || !frame || !this.#connection.can("watch")) return;
    this.#connection.send({ op: "cursor", ...(this.#pointer && wrap(world, this.#pointer)) });
  });

  #sendLead = throttle(SEND_INTERVAL_MS, () => {
    if (!this.#connection.can("control")) return;
    this.#connection.send({ op: "lead", ...(this.leading && this.#camera.goal) });
  });

  /** @param {Partial<Cursor & Pose>} notice */
  #setLeader({ viewer, name = "", x = 0, y = 0, zoom }) {
    if (viewer === this.#connection.me.viewer) return;
    const began = !this.leader;
    this.leader = zoom === undefined ? null : { name, x, y, zoom };
    if (this.leader) this.leading = false;
    this.follow(this.leader !== null && (began || this.following));
  }

  /** @param {Cursor[]} cursors */
  #setCursors(cursors) {
    const others = cursors.filter(({ viewer }) => viewer !== this.#connection.me.viewer);
    if (others.length + this.#cursors.length > 0) this.#screen.redraw();
    this.#cursors = others.map((cursor) => ({
      ...cursor,
      shown: this.#cursors.find(({ viewer }) => viewer === cursor.viewer)?.shown ?? cursor,
    }));
  }

  /** @param {number} seconds */
  #placeCursors(seconds) {
    const { world } = this.#picture;
    const camera = this.#camera;
    if (!world) return;
    this.#screen.look.cursors = (this.showCursors ? this.#cursors : []).map((cursor) => {
      const from = nearest(world, cursor.shown, cursor);
      const [dx, dy] = [from.x - cursor.x, from.y - cursor.y];
      const arrived = camera.reducedMotion || Math.hypot(dx, dy) * camera.zoom < 1;
      const left = arrived ? 0 : Math.exp(-seconds / GLIDE_SECONDS);
      cursor.shown = { x: cursor.x + dx * left, y: cursor.y + dy * left };
      if (!arrived) this.#screen.redraw();
      return { ...cursor, ...camera.toScreen(cursor.shown) };
    });
  }
}
