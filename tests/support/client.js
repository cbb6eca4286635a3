// A WebSocket client written from docs/protocol.md and docs/frames.md alone.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import WebSocket from "ws";
import { Picture, splitRecords } from "./picture.js";
import { until } from "./server.js";

/** Emits "frame" with each whole frame's header, "record" and "text". */
export class Client extends EventEmitter {
  picture = new Picture();
  /** Every text message so far, parsed. */
  texts = [];
  /** Binary bytes, messages and frames so far, and the number of each record by its name. */
  bytes = 0;
  messages = 0;
  frames = 0;
  records = {};
  #failure = null;
  #lastId = 0;

  /** With `decode` false it keeps no cells, which is far cheaper. `acknowledge` may be changed. */
  constructor(socket, { decode = true, acknowledge = true } = {}) {
    super();
    Object.assign(this, { socket, decode, acknowledge });
    /** Resolves to `{ code, reason }`. */
    this.closed = new Promise((resolve) => socket.on("close", (code, reason) => resolve({ code, reason: String(reason) })));
    socket.on("error", (error) => (this.socketError = error));
    socket.on("message", (data, binary) => {
      try {
        if (binary) return this.#receive(data);
        this.texts.push(JSON.parse(data));
        this.emit("text", this.texts.at(-1));
      } catch (error) {
        this.#failure ??= error;
      }
    });
  }

  get frame() {
    return this.picture.frame;
  }

  get world() {
    return this.picture.world;
  }

  get range() {
    return this.picture.range;
  }

  /** The latest `welcome`. */
  get welcome() {
    return this.texts.findLast((text) => text.type === "welcome");
  }

  #receive(message) {
    this.bytes += message.length;
    this.messages++;
    const records = splitRecords(message);
    assert.equal(records[0].name, "FRAME");
    records.forEach((record, index) => {
      const { mismatches } = this.picture;
      this.records[record.name] = (this.records[record.name] ?? 0) + 1;
      if (this.decode || ["FRAME", "WORLD", "VIEW"].includes(record.name)) this.picture.apply(record);
      this.emit("record", record);
      if (this.picture.mismatches > mismatches) this.send({ op: "resync" });
      if (record.name === "ASK") this.lastAsk = record.body.readUInt32LE();
      if (record.name === "ASK" && this.acknowledge) this.send({ op: "ack", number: this.lastAsk });
      if (index + 1 < records.length && records[index + 1].name !== "FRAME") return;
      if (this.decode) this.picture.endFrame();
      this.frames++;
      this.emit("frame", this.frame);
    });
  }

  send(message) {
    this.socket.send(JSON.stringify(message));
  }

  /** until(), which also fails if the server broke the protocol. */
  until(check, what = String(check), seconds = undefined) {
    const guarded = () => {
      if (this.#failure) throw this.#failure;
      return check();
    };
    return until(guarded, what, seconds);
  }

  /** The first text, from number `from` on, that has this `type` or passes this test. */
  text(wanted, from = 0) {
    const passes = typeof wanted === "string" ? (text) => text.type === wanted : wanted;
    return this.until(() => this.texts.slice(from).find(passes), `the text ${wanted}`);
  }

  /** Resolves to the `welcome`. */
  hello(fields = {}) {
    this.send({ op: "hello", ...fields });
    return this.text("welcome", this.texts.length);
  }

  /** `{ x, y, width, height, level, predict, overview }`; by default, full HD about the origin. */
  view(fields = {}) {
    this.send({ op: "view", x: -960, y: -540, width: 1920, height: 1080, ...fields });
  }

  /** The reply, whether or not it is a refusal. */
  tryCommand(command) {
    const id = ++this.#lastId;
    this.send({ ...command, id });
    return this.text((text) => text.id === id, this.texts.length);
  }

  /** The reply. Throws on a refusal. */
  async command(command) {
    const reply = await this.tryCommand(command);
    assert.ok(reply.ok, `${command.op} was refused: ${reply.error}`);
    return reply;
  }

  /** Waits for the frame that a reply or /api/world describes. The world should be paused. */
  reach({ generation, revision }) {
    return this.until(
      () => this.frame?.generation === generation && this.frame.revision === revision,
      () => `generation ${generation}, revision ${revision}; the frame is ${JSON.stringify(this.frame)}`,
    );
  }

  /** Waits until it holds `area` (by default the whole world) at `level`. See Picture.cells(). */
  cells(area, level = 0) {
    return this.until(() => this.range?.level === level && this.picture.cells(area), "the view's tiles");
  }

  close() {
    this.socket.terminate();
    return this.closed;
  }
}

/**
 * Connects to a server (or a ws: URL) and says hello, as a guest unless there is a `token`.
 * Options: `token`, `name`, `view` (sent at once), `hello: false`, those of Client, and `socket`
 * for the options of `ws`.
 */
export async function connect(server, { token, name, view, hello = true, socket, ...options } = {}) {
  const client = new Client(new WebSocket(server.wsUrl ?? server, socket), options);
  await once(client.socket, "open");
  if (hello) await client.hello({ token: token ?? undefined, name });
  if (view) client.view(view);
  return client;
}

/** connect(), closed when the test `t` ends. */
export async function join(t, server, options) {
  const client = await connect(server, options);
  t.after(() => client.close());
  return client;
}
