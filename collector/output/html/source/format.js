// Quantities as people read them.

/** @type {[number, string][]} */
const TIME_UNITS = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"], [1, "ns"]];

/** @param {number} ns */
const timeUnit = (ns) => TIME_UNITS.find(([size]) => ns >= size * 0.9995) ?? TIME_UNITS[3];

/** @param {number} value */
export function threeDigits(value) {
  return value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

/** @param {number} ns */
export function duration(ns) {
  const [size, unit] = timeUnit(ns);
  return `${size === 1 ? Math.round(ns) : threeDigits(ns / size)} ${unit}`;
}

/**
 * A point in time, with the digits that tell it from one `step` away.
 * @param {number} ns @param {number} step @param {number} [largest] chooses the unit
 */
export function instant(ns, step, largest = ns) {
  const [size, unit] = timeUnit(largest);
  const digits = Math.ceil(Math.log10(size / Math.max(step, 1)) - 1e-9);
  return `${(ns / size).toFixed(Math.max(digits, 0))} ${unit}`;
}

/** @param {number} value */
export function count(value) {
  return Math.round(value).toLocaleString("en-US");
}

/** @param {number} value @param {string} noun */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** @param {number} value */
export function compact(value) {
  return value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
}

/** @param {number} share @param {number} whole */
export function percent(share, whole) {
  const value = whole > 0 ? (100 * share) / whole : 0;
  if (value > 0 && value < 0.1) return "<0.1%";
  return `${value.toFixed(value === 0 || value >= 9.95 ? 0 : 1)}%`;
}

/** @param {string} text @param {boolean | number} estimated */
export function marked(text, estimated) {
  return estimated ? `~${text}` : text;
}
