// Formats times, counts, sizes and ratios. An unknown value gives "".

/** @type {[nanoseconds: number, symbol: string][]} */
const TIME_UNITS = [
  [1, "ns"],
  [1e3, "µs"],
  [1e6, "ms"],
  [1e9, "s"],
];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
// 21 is the maximum, and gives the shortest digits that identify the double.
const NUMBER_FORMAT = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 21 });

/** @param {number} value from 1 to 1,000 */
function formatThreeDigits(value) {
  return value.toFixed(value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

/** @param {number} ns */
function getTimeUnit(ns) {
  return TIME_UNITS.findLast(([size]) => ns >= size * 0.9995) ?? TIME_UNITS[0];
}

/**
 * @param {number | null | undefined} ns
 * @param {boolean} [isEstimate]
 */
function formatTime(ns, isEstimate) {
  if (ns == null) return "";
  const [size, symbol] = getTimeUnit(ns);
  const digits = size === 1 ? Math.round(ns) : formatThreeDigits(ns / size);
  return `${isEstimate ? "~" : ""}${digits} ${symbol}`;
}

/**
 * @param {number | null | undefined} ns
 * @param {number | null | undefined} error the standard error, if `ns` is an estimate
 */
function formatTimeWithError(ns, error) {
  if (ns == null || error == null) return formatTime(ns);
  return `${formatTime(ns, true)} ± ${formatTime(error)}`;
}

/**
 * Formats a time since the start of the run.
 * @param {number} ns
 * @param {number} resolution two timestamps this far apart get different digits
 * @param {number} [magnitude] the time that selects the unit
 */
function formatTimestamp(ns, resolution, magnitude = ns) {
  const [size, symbol] = getTimeUnit(Math.max(magnitude, resolution));
  const decimals = Math.ceil(Math.log10(size / Math.max(resolution, 1)) - 1e-9);
  return `${(ns / size).toFixed(Math.max(decimals, 0))} ${symbol}`;
}

/** @param {ExactNumber | null | undefined} value */
function formatNumber(value) {
  if (typeof value === "number") return NUMBER_FORMAT.format(value);
  return value && /^-?\d+$/.test(value) ? NUMBER_FORMAT.format(BigInt(value)) : (value ?? "");
}

/**
 * Converts `value` to a type that `<` compares exactly.
 * @param {ExactNumber} value
 */
function toComparable(value) {
  if (typeof value === "number") return value;
  return /^-?\d+$/.test(value) ? BigInt(value) : Number(value.replace("inf", "Infinity"));
}

/** @param {number} value */
function formatCompact(value) {
  return value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 });
}

/**
 * @param {number} count
 * @param {string} noun
 * @param {string} [plural]
 */
function formatCount(count, noun, plural = `${noun}s`) {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

/** @param {number | null | undefined} bytes 0 gives "" too */
function formatBytes(bytes) {
  if (!bytes) return "";
  const exponent = clamp(Math.floor(Math.log2(bytes) / 10), 0, BYTE_UNITS.length - 1);
  const digits = exponent === 0 ? Math.round(bytes) : formatThreeDigits(bytes / 1024 ** exponent);
  return `${digits} ${BYTE_UNITS[exponent]}`;
}

/** @param {number} ratio 1 is 100% */
function formatPercent(ratio) {
  if (ratio > 0 && ratio < 0.001) return "<0.1%";
  return `${(ratio * 100).toFixed(ratio < 0.0995 ? 1 : 0)}%`;
}

/** @param {number} ratio is clamped to between 0 and 1 */
function toCssPercent(ratio) {
  return `${(clamp(ratio || 0, 0, 1) * 100).toFixed(4)}%`;
}
