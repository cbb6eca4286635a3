// Sends edits in the order that they were made, and remembers how to take them back.
//
// The server can rewind only everybody's work at once. So taking back an edit is a further edit, which
// restores the cells that it touched. That makes sense only until the world runs on.
import { confine, piecesOf, wrap } from "../base/geometry.js";
import { Signal } from "../base/signal.js";

/** @import { Point, Rect } from "../base/geometry.js" */
/** @import { Api } from "../net/api.js" */
/** @import { Command, Connection } from "../net/connection.js" */
/** @import { Picture } from "../net/picture.js" */

/**
 * @typedef {{ cells: Point[], state: number, revision: number }} Batch
 * @typedef {object} Undo
 * @property {Command[]} commands
 * @property {{ rects: Rect[], patterns: string[] }} [left] What they overwrite, as the edit left it.
 */

const CELLS_PER_COMMAND = 2000;
const MAX_UNDO_CELLS = 2 ** 22;
const MAX_UNDO_BYTES = 900_000;
const MAX_UNDO_STEPS = 100;

/** @type {(cells: Point[], state: number) => Command[]} */
const drawCommands = (cells, state) =>
  Array.from({ length: Math.ceil(cells.length / CELLS_PER_COMMAND) }, (_, i) => ({
    op: "draw",
    state,
    cells: cells
      .slice(i * CELLS_PER_COMMAND, (i + 1) * CELLS_PER_COMMAND)
      .flatMap(({ x, y }) => [x, y]),
  }));

export class Edits {
  /** @type {Batch[]} Drawn cells that no frame has confirmed yet. */
  pending = [];
  onChange = new Signal();
  #connection;
  #api;
  #picture;
  #report;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** @type {(Undo | null)[]} Null for an edit that was too large to remember. */
  #undo = [];

  /**
   * @param {{ connection: Connection, api: Api, picture: Picture }} parts
   * @param {(error: unknown) => void} report
   */
  constructor({ connection, api, picture }, report) {
    this.#connection = connection;
    this.#api = api;
    this.#picture = picture;
    this.#report = report;
    let era = "";
    picture.onFrame.on(({ generation }) => {
      const { width, height, rule } = picture.world ?? {};
      const now = `${generation} ${width} ${height} ${rule}`;
      if (now !== era) this.forget();
      era = now;
      this.#dropConfirmed();
    });
  }

  get canUndo() {
    return this.#undo.length > 0;
  }

  /** The world has moved on, or been replaced. */
  forget() {
    if (!this.canUndo) return;
    this.#undo = [];
    this.onChange.emit();
  }

  /**
   * @param {Command} command
   * @param {Rect} rect All that it can change.
   */
  change(command, rect) {
    return this.#inTurn(async () => {
      const { world } = this.#picture;
      const rects = world?.paused ? piecesOf(world, rect) : [];
      const before = await this.#patternsIn(rects);
      await this.#connection.command(command);
      if (rects.length === 0) return;
      const patterns = before && (await this.#patternsIn(rects));
      if (!before || !patterns) return this.#remember(null);
      const commands = rects.map(({ x, y }, i) => ({
        op: "paste",
        mode: "copy",
        x,
        y,
        pattern: before[i],
      }));
      this.#remember({ commands, left: { rects, patterns } });
    });
  }

  /**
   * Sends a command after the edits made so far, which may be waiting to learn what they overwrite.
   * Otherwise Play could overtake a stamp, which would then land some generations late.
   * @param {Command} command
   */
  async sendAfter(command) {
    await this.#queue;
    return this.#connection.command(command);
  }

  /**
   * Starts a stroke of the pen or the eraser.
   * @param {number} state
   */
  stroke(state) {
    const stateOf = this.#picture.world?.paused ? this.#statesNow() : null;
    /** @type {Map<number, Point[]>} */
    const overwritten = new Map();
    const visited = new Set();
    /** @type {Batch | null} */
    let unsent = null;
    let sent = false;

    const flush = () =>
      this.#inTurn(async () => {
        const batch = unsent;
        unsent = null;
        if (!batch) return;
        let revision = 0; // so a refused batch vanishes
        try {
          for (const command of drawCommands(batch.cells, state)) {
            ({ revision } = await this.#connection.command(command));
            sent = true;
          }
        } finally {
          batch.revision = revision;
          this.#dropConfirmed();
        }
      });

    return {
      flush,
      /** @param {Point[]} cells Shown at once, and sent by the next flush. */
      add: (cells) => {
        const { world } = this.#picture;
        for (const place of cells) {
          if (!world || !confine(world, { ...place, width: 1, height: 1 })) continue;
          const cell = wrap(world, place);
          if (visited.size === visited.add(`${cell.x} ${cell.y}`).size) continue;
          if (!unsent) this.pending.push((unsent = { cells: [], state, revision: Infinity }));
          unsent.cells.push(cell);
          const old = stateOf?.(cell) ?? 1 - state;
          if (!overwritten.has(old)) overwritten.set(old, []);
          overwritten.get(old)?.push(cell);
        }
        this.onChange.emit();
      },
      /** @param {boolean} keep Whether to send what has not gone yet. */
      end: (keep) => {
        if (!keep && unsent) [unsent.revision, unsent] = [0, null];
        this.#dropConfirmed();
        flush();
        overwritten.delete(state);
        const commands = [...overwritten].flatMap(([old, cells]) => drawCommands(cells, old));
        this.#inTurn(
          async () => stateOf && sent && commands.length > 0 && this.#remember({ commands }),
        );
      },
    };
  }

  undo() {
    return this.#inTurn(async () => {
      if (!this.#picture.world?.paused)
        throw new Error("edits can be taken back only while the world is paused");
      const undo = this.#undo.at(-1);
      if (undo === undefined) throw new Error("you have no edit to take back");
      if (undo === null)
        throw new Error("that edit is too large to take back, but History can rewind it");
      const { commands, left } = undo;
      const intact = !left || `${await this.#patternsIn(left.rects)}` === `${left.patterns}`;
      for (const command of intact ? commands : []) await this.#connection.command(command);
      this.#undo.pop();
      this.onChange.emit();
      if (!intact) throw new Error("somebody has worked there since, so that edit stays");
    });
  }

  /**
   * @param {Rect[]} rects
   * @returns {Promise<string[] | null>} Their cells as RLE, unless that is too large.
   */
  async #patternsIn(rects) {
    const patterns = [];
    for (const rect of rects) {
      if (rect.width * rect.height > MAX_UNDO_CELLS) return null;
      const cells = await this.#api.pattern(rect);
      if (cells.size > MAX_UNDO_BYTES) return null;
      patterns.push(await cells.text());
    }
    return patterns;
  }

  /** The cells on screen, with our own unconfirmed drawing over them. */
  #statesNow() {
    const snapshot = this.#picture.snapshot();
    const drawn = new Map(
      this.pending.flatMap(({ cells, state }) => cells.map(({ x, y }) => [`${x} ${y}`, state])),
    );
    return (/** @type {Point} */ cell) => drawn.get(`${cell.x} ${cell.y}`) ?? snapshot(cell);
  }

  /** @param {Undo | null} undo */
  #remember(undo) {
    this.#undo = [...this.#undo.slice(1 - MAX_UNDO_STEPS), undo];
    this.onChange.emit();
  }

  #dropConfirmed() {
    const shown = this.#picture.frame?.revision ?? 0;
    if (this.pending.every(({ revision }) => revision > shown)) return;
    this.pending = this.pending.filter(({ revision }) => revision > shown);
    this.onChange.emit();
  }

  /** @param {() => Promise<unknown>} work */
  #inTurn(work) {
    return (this.#queue = this.#queue.then(work).catch(this.#report));
  }
}
