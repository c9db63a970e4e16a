// Numbers, as people read them.

export const UNKNOWN = "–";

const MARKS = { exact: "", "lower-bound": "≥", inferred: "~", estimated: "?" };

/** @param {Quality} quality */
export function mark(quality) {
  return MARKS[quality];
}

/** @param {string} digits */
function grouped(digits) {
  return digits.replace(/\B(?=(\d{3})+(?!\d))/g, ",");
}

/**
 * With all its digits.
 * @param {Count | null} value
 */
export function whole(value) {
  return value === null ? UNKNOWN : grouped(String(value));
}

/**
 * To three digits, such as 27.8M.
 * @param {Count | null} value
 */
export function brief(value) {
  if (value === null || Number(value) < 10000) return whole(value);
  const rounded = Number(Number(value).toPrecision(3));
  const power = Math.floor(Math.log10(rounded) / 3);
  const suffix = ["", "k", "M", "G", "T", "P", "E"][power];
  return suffix ? (rounded / 1000 ** power).toPrecision(3) + suffix : rounded.toExponential(2);
}

/**
 * To one decimal, or to two digits if it is small.
 * @param {number | null} value
 */
export function decimal(value) {
  if (value === null) return UNKNOWN;
  if (value >= 1e14) return value.toExponential(3);
  return value > 0 && value < 0.1 ? value.toPrecision(2) : grouped(value.toFixed(1));
}

/**
 * Only nothing is 0%.
 * @param {number | null} share
 */
export function percent(share) {
  if (share === null) return UNKNOWN;
  if (share === 0) return "0%";
  return share < 0.0005 ? "<0.1%" : `${grouped((share * 100).toFixed(1))}%`;
}

/** @param {number | null} time In seconds. */
export function duration(time) {
  if (time === null) return UNKNOWN;
  if (time >= 1) return `${grouped(time.toFixed(time >= 100 ? 1 : 2))} s`;
  return time > 0 && time < 0.00005 ? "<0.1 ms" : `${(time * 1000).toFixed(1)} ms`;
}

/**
 * @param {Count | null} value
 * @param {string} unit
 */
export function cost(value, unit) {
  if (value === null) return UNKNOWN;
  if (unit === "seconds") return duration(Number(value));
  return typeof value === "string" || Number.isInteger(value) ? whole(value) : decimal(value);
}

/**
 * @template {Count} V
 * @param {V | null} value
 * @param {(size: V) => string} show
 */
export function signed(value, show) {
  if (value === null) return UNKNOWN;
  const size = typeof value === "string" ? value.replace("-", "") : Math.abs(value);
  const sign = ["−", "", "+"][Math.sign(Number(value)) + 1];
  return sign + show(/** @type {V} */ (size));
}

/**
 * @param {Count} value
 * @param {string} one
 */
export function counted(value, one, many = `${one}s`) {
  return `${whole(value)} ${value === 1 ? one : many}`;
}
