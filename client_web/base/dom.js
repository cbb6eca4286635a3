// Small DOM helpers. Text only ever goes in as text, never as markup.

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`the page has no #${id}`);
  return /** @type {T} */ (element);
}

/** @param {string} id */
export const input = (id) => byId(id, HTMLInputElement);

/** @param {string} selector */
export const all = (selector) =>
  /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function create(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * A line of a list: a title with a remark under it, and its buttons.
 * @param {string} title
 * @param {string} remark
 * @param {Record<string, () => unknown>} buttons By label.
 */
export function listItem(title, remark, buttons) {
  const text = create("span", {}, create("bdi", {}, title), create("small", {}, remark));
  const controls = Object.entries(buttons).map(([label, onclick]) =>
    create("button", { type: "button", onclick, ariaLabel: `${label}: ${title}` }, label),
  );
  return create("li", {}, text, ...controls);
}

/**
 * Replaces a list's items, unless `data` is what it shows already. That keeps the focus in place.
 * @template T
 * @param {string} id
 * @param {T[]} data
 * @param {(entry: T) => HTMLElement} render
 */
export function fillList(id, data, render) {
  const list = byId(id);
  const key = JSON.stringify(data);
  if (shownLists.get(id) !== key) list.replaceChildren(...data.map(render));
  shownLists.set(id, key);
}
const shownLists = new Map();

/** @type {(id: string, text: string) => void} */
export function setText(id, text) {
  const element = byId(id);
  if (element.textContent !== text) element.textContent = text;
}

/** @type {(id: string, handle: () => unknown) => void} */
export function onSubmit(id, handle) {
  byId(id).onsubmit = (event) => {
    event.preventDefault();
    handle();
  };
}

/** @param {Event} event */
export const isTyping = ({ target }) =>
  target instanceof Element &&
  target.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=range])");

/** @param {HTMLCanvasElement} canvas */
export const penOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

/**
 * @param {ImageData} mask Only its alpha counts.
 * @param {string} colour
 */
export function tinted(mask, colour) {
  const { width, height } = mask;
  const pen = penOf(create("canvas", { width, height }));
  pen.putImageData(mask, 0, 0);
  Object.assign(pen, { globalCompositeOperation: "source-in", fillStyle: colour });
  pen.fillRect(0, 0, width, height);
  return pen.canvas;
}

/** @param {string} name One of the theme's custom properties. */
export const cssColour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(name);
