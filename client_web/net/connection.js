// The WebSocket: who we are, commands and their replies, and coming back after a drop.
import { Signal } from "../base/signal.js";
import { takeSocket } from "./socket.js";

/**
 * @typedef {"none" | "watch" | "draw" | "control"} Role
 * @typedef {{ op: string, [field: string]: unknown }} Command
 * @typedef {{ generation: number, revision: number, [field: string]: any }} Reply
 * @typedef {{ viewer: number, name: string, x: number, y: number }} Cursor
 * @typedef {{ type: "welcome", viewer: number, name: string, role: Role, locked: boolean,
 *   message_limit: number, error?: string }} Welcome
 * @typedef {Welcome
 *   | { type: "event", name: string, text: string }
 *   | { type: "warning", text: string }
 *   | { type: "cursors", cursors: Cursor[] }
 *   | { type: "lead" } & Partial<Cursor & { zoom: number }>} Notice
 */

const ROLES = ["none", "watch", "draw", "control"];
const REMOVED = 4001;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 3000;

export class Connection {
  /** @type {"connecting" | "online" | "offline" | "removed"} */
  status = "connecting";
  /** @type {Welcome} */
  me = { type: "welcome", viewer: 0, name: "", role: "none", locked: false, message_limit: 0 };
  /** The status, the role or the lock changed. */
  onChange = new Signal();
  /** A new socket is about to open, and knows nothing of the last. */
  onReset = new Signal();
  /** It is open, and what is sent now goes right behind the hello. */
  onOpen = new Signal();
  /** @type {Signal<Notice>} */
  onNotice = new Signal();
  /** @type {Signal<ArrayBuffer>} */
  onFrames = new Signal();
  bytesReceived = 0;
  closeReason = "";

  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<number, { resolve: (reply: Reply) => void, reject: (error: Error) => void }>} */
  #waiting = new Map();
  #lastId = 0;
  #retryMs = FIRST_RETRY_MS;
  #retryTimer = 0;

  /** @param {{ token: string, name: string }} identity Read at every hello. */
  constructor(identity) {
    this.identity = identity;
  }

  /** Drops the socket, if there is one, and opens another. */
  connect() {
    this.#drop(this.status === "online" ? "connecting" : this.status);
    this.onReset.emit();
    const socket = (this.#socket = takeSocket());
    const greet = () => {
      this.hello();
      this.onOpen.emit();
    };
    if (socket.readyState === WebSocket.OPEN) queueMicrotask(greet);
    else socket.onopen = greet;
    socket.onmessage = ({ data }) => this.#receive(data);
    socket.onclose = ({ code, reason }) => {
      if (code === REMOVED) return this.#drop("removed");
      this.retryLater(reason);
    };
  }

  /** @param {string} reason Why the socket was closed, if anybody said. */
  retryLater(reason) {
    this.closeReason = reason;
    this.#drop("offline");
    // The jitter keeps a crowd from coming back in the same instant.
    this.#retryTimer = setTimeout(() => this.connect(), this.#retryMs * (0.5 + Math.random() / 2));
    this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
  }

  hello() {
    const { token, name } = this.identity;
    this.send({ op: "hello", token: token || undefined, name });
  }

  /** Says again how things stand, for listeners that came late. */
  announce() {
    this.onChange.emit();
    if (this.status === "online") this.onNotice.emit(this.me);
  }

  /** @param {Role} role */
  can(role) {
    const { me } = this;
    const held = me.role === "draw" && me.locked ? "watch" : me.role;
    return this.status === "online" && ROLES.indexOf(held) >= ROLES.indexOf(role);
  }

  /** @param {number} bytes Throws if a message that long would make the server close the socket. */
  checkSize(bytes) {
    const limit = this.me.message_limit;
    if (bytes <= limit) return;
    const advice = this.can("control") ? "open it as a file" : "a controller can open it as a file";
    throw new Error(`a paste cannot be more than ${limit / 2 ** 20} MiB; ${advice}`);
  }

  /** @param {Command} message Lost if we are offline. */
  send(message) {
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(message));
  }

  /**
   * @param {Command} command
   * @returns {Promise<Reply>} Rejects with the cause of a refusal.
   */
  command(command) {
    return new Promise((resolve, reject) => {
      if (this.status !== "online") throw new Error("not connected to the server");
      const text = JSON.stringify({ ...command, id: ++this.#lastId });
      this.checkSize(new TextEncoder().encode(text).length);
      this.#waiting.set(this.#lastId, { resolve, reject });
      this.#socket?.send(text);
    });
  }

  /** @param {string | ArrayBuffer} data */
  #receive(data) {
    if (typeof data !== "string") {
      this.bytesReceived += data.byteLength;
      this.onFrames.emit(data);
      return;
    }
    this.bytesReceived += data.length;
    const message = JSON.parse(data);
    if ("ok" in message) {
      const waiter = this.#waiting.get(message.id);
      this.#waiting.delete(message.id);
      if (message.ok) waiter?.resolve(message);
      else if (waiter) waiter.reject(new Error(message.error));
      // A private world refuses the first view, which is no news.
      else if (this.can("watch")) this.onNotice.emit({ type: "warning", text: message.error });
      return;
    }
    if (message.type === "welcome") {
      this.me = message;
      this.status = "online";
      this.closeReason = "";
      this.#retryMs = FIRST_RETRY_MS;
      this.onChange.emit();
    }
    this.onNotice.emit(message);
  }

  /** @param {Connection["status"]} status */
  #drop(status) {
    clearTimeout(this.#retryTimer);
    const socket = this.#socket;
    if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
    socket?.close();
    this.#socket = undefined;
    for (const { reject } of this.#waiting.values()) {
      reject(new Error(this.closeReason || "the connection dropped before the server answered"));
    }
    this.#waiting.clear();
    this.status = status;
    this.onChange.emit();
  }
}
