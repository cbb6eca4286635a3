// The Patterns panel. The server parses each pattern, so that the page needs to know no format.
import { byId, create, cssColour, input, onSubmit, penOf } from "../base/dom.js";
import { paintShape } from "../edit/overlay.js";

/** @import { Shape } from "../edit/stamp.js" */
/** @import { App } from "../controls.js" */

/**
 * @typedef {object} Entry
 * @property {string} name
 * @property {string} kind
 * @property {string} rule
 * @property {string} rle
 * @property {string} description
 * @property {string | null} discoverer
 * @property {number | null} year
 * @property {number} [period]
 */

const THUMBNAIL_PIXELS = 128;

/** @type {(entry: Entry) => string} */
const patternOf = ({ rule, rle }) => `x = 0, y = 0, rule = ${rule}\n${rle}`;

/** @type {(canvas: HTMLCanvasElement, shape: Shape) => void} */
function drawThumbnail(canvas, shape) {
  const pen = penOf(canvas);
  const fitting = Math.min((THUMBNAIL_PIXELS - 16) / Math.max(shape.width, shape.height), 18);
  const scale = fitting >= 2 ? Math.floor(fitting) : fitting;
  const [width, height] = [shape.width * scale, shape.height * scale];
  const [x, y] = [width, height].map((size) => Math.round((THUMBNAIL_PIXELS - size) / 2));
  pen.reset();
  pen.imageSmoothingEnabled = scale < 1;
  pen.drawImage(paintShape(shape, cssColour("--accent")), x, y, width, height);
  for (let at = 0; scale >= 6 && at < Math.max(width, height); at += scale) {
    pen.clearRect(x + at - 1, y, 2, height);
    pen.clearRect(x, y + at - 1, width, 2);
  }
}

/** @param {App} app */
export function setUpLibrary({ connection, editor, actions, panels, look }) {
  /** @type {{ entry: Entry, item: HTMLElement, thumbnail: HTMLCanvasElement, shape?: Shape }[]} */
  let cards = [];
  const search = input("search");

  /** @type {(name: string, pattern: string) => Promise<void>} */
  const pickUp = (name, pattern) =>
    actions.attempt(async () => {
      await editor.pickUp(name, pattern);
      // On a phone the panel covers the place where the stamp is.
      if (byId("library").offsetWidth > innerWidth / 2) panels.open("");
      byId("cells").focus();
    });

  /** @param {Entry} entry */
  function createCard(entry) {
    const { name, kind, period, description, discoverer, year } = entry;
    const thumbnail = create("canvas", { width: THUMBNAIL_PIXELS, height: THUMBNAIL_PIXELS });
    const text = create(
      "span",
      {},
      create("b", {}, name),
      create(
        "small",
        { className: "kind" },
        period && period > 1 ? `${kind}, period ${period}` : kind,
      ),
      create("span", {}, description),
      create("small", {}, [discoverer, year].filter(Boolean).join(", ")),
    );
    const button = create(
      "button",
      { onclick: () => pickUp(name, patternOf(entry)) },
      thumbnail,
      text,
    );
    return { entry, thumbnail, item: create("li", {}, button) };
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/);
    for (const { item, entry } of cards) {
      const text = `${item.textContent} ${entry.rule}`.toLowerCase();
      item.hidden = !words.every((word) => text.includes(word));
    }
    byId("no-match").hidden = cards.some(({ item }) => !item.hidden);
  }

  async function show() {
    if (cards.length === 0) {
      const response = await fetch(new URL("../library.json", import.meta.url));
      cards = (await response.json()).map(createCard);
      byId("patterns").replaceChildren(...cards.map(({ item }) => item));
      filter();
    }
    for (const card of connection.can("watch") ? cards : []) {
      card.shape ??= await editor.parse(patternOf(card.entry));
      drawThumbnail(card.thumbnail, card.shape);
    }
  }

  search.oninput = filter;
  panels.onOpen.on((name) => {
    if (name !== "library") return;
    // On a touch screen, focus would raise a keyboard over the list.
    if (matchMedia("(pointer: fine)").matches) search.focus();
    actions.attempt(show);
  });
  look.onTheme.on(() => panels.current === "library" && actions.attempt(show));
  onSubmit("own-pattern", () =>
    pickUp("Your pattern", byId("own-text", HTMLTextAreaElement).value),
  );
}
