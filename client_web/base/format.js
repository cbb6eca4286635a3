// The first of these costs the page 10 ms, so they are made when they are needed.
/** @type {Intl.NumberFormat | undefined} */
let whole;
/** @type {Intl.NumberFormat | undefined} */
let short;

/** @param {number} value */
export const count = (value) =>
  (whole ??= new Intl.NumberFormat("en", { maximumFractionDigits: 0 })).format(value);

/** @param {number} value Shown in at most five characters, such as 0.25, 60 or 12.5K. */
export function brief(value) {
  short ??= new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
  return short.format(value >= 10 ? Math.round(value) : +value.toFixed(2));
}

/** @param {{ width: number, height: number }} box */
export const dimensions = ({ width, height }) => `${count(width)} × ${count(height)}`;

/** @param {number} bytesPerSecond */
export function bandwidth(bytesPerSecond) {
  const kilobits = bytesPerSecond / 125;
  return kilobits < 999.5 ? `${count(kilobits)} kbit/s` : `${(kilobits / 1000).toFixed(1)} Mbit/s`;
}

/** @param {unknown} error */
export const causeOf = (error) => (error instanceof Error ? error.message : String(error));
