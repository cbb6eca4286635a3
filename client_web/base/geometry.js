/**
 * @typedef {{ x: number, y: number }} Point
 * @typedef {{ x: number, y: number, width: number, height: number }} Rect
 * @typedef {{ width: number, height: number, edges: string }} Grid
 */

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @type {(value: number, size: number) => number} */
export const modulo = (value, size) => ((value % size) + size) % size;

/** @type {(point: Point) => Point} */
export const cellOf = ({ x, y }) => ({ x: Math.floor(x), y: Math.floor(y) });

/** @type {(grid: Grid) => Rect} */
export const boundsOf = ({ width, height }) => ({
  x: 0 - Math.floor(width / 2),
  y: 0 - Math.floor(height / 2),
  width,
  height,
});

/** @type {(rect: Rect) => Point} */
export const centreOf = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

/** @type {(rect: Rect, point: Point) => boolean} */
export const contains = (rect, { x, y }) =>
  x >= rect.x && y >= rect.y && x < rect.x + rect.width && y < rect.y + rect.height;

/**
 * On a torus, the copy of `point` that is closest to `other`.
 * @type {(grid: Grid, point: Point, other: Point) => Point}
 */
export function nearest(grid, { x, y }, other) {
  if (grid.edges !== "torus") return { x, y };
  return {
    x: x - grid.width * Math.floor((x - other.x) / grid.width + 0.5),
    y: y - grid.height * Math.floor((y - other.y) / grid.height + 0.5),
  };
}

/**
 * On a torus, the copy of `point` that is inside the world.
 * @type {(grid: Grid, point: Point) => Point}
 */
export const wrap = (grid, point) => nearest(grid, point, centreOf(boundsOf(grid)));

/**
 * The part of `rect` that is inside the world, or null if there is none.
 * @type {(grid: Grid, rect: Rect) => Rect | null}
 */
export function clip(grid, rect) {
  const bounds = boundsOf(grid);
  const x = Math.max(rect.x, bounds.x);
  const y = Math.max(rect.y, bounds.y);
  const width = Math.min(rect.x + rect.width, bounds.x + bounds.width) - x;
  const height = Math.min(rect.y + rect.height, bounds.y + bounds.height) - y;
  return width > 0 && height > 0 ? { x, y, width, height } : null;
}

/**
 * The part of `rect` that names cells, each only once. On a torus it may cross the seams.
 * @type {(grid: Grid, rect: Rect) => Rect | null}
 */
export function confine(grid, rect) {
  if (grid.edges !== "torus") return clip(grid, rect);
  const width = Math.min(rect.width, grid.width);
  return { ...wrap(grid, rect), width, height: Math.min(rect.height, grid.height) };
}

/**
 * The cells that `rect` names, as rectangles inside the world: up to four, across a torus's seams.
 * @type {(grid: Grid, rect: Rect) => Rect[]}
 */
export function piecesOf(grid, rect) {
  const whole = confine(grid, rect);
  if (!whole) return [];
  return [whole.y, whole.y - grid.height]
    .flatMap((y) => [whole.x, whole.x - grid.width].map((x) => clip(grid, { ...whole, x, y })))
    .filter((piece) => piece !== null);
}

/**
 * The rectangle that has both cells as corners.
 * @type {(a: Point, b: Point) => Rect}
 */
export const spanning = (a, b) => ({
  x: Math.min(a.x, b.x),
  y: Math.min(a.y, b.y),
  width: Math.abs(a.x - b.x) + 1,
  height: Math.abs(a.y - b.y) + 1,
});

/**
 * An unbroken line of cells, both ends included.
 * @type {(from: Point, to: Point) => Point[]}
 */
export function line(from, to) {
  const steps = Math.max(Math.abs(to.x - from.x), Math.abs(to.y - from.y));
  return Array.from({ length: steps + 1 }, (_, step) => ({
    x: from.x + Math.round(((to.x - from.x) * step) / (steps || 1)),
    y: from.y + Math.round(((to.y - from.y) * step) / (steps || 1)),
  }));
}
