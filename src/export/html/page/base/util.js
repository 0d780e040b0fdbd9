// Small algorithms on numbers, arrays and strings.

/**
 * @param {number} value
 * @param {number} min
 * @param {number} max takes precedence if it is below `min`
 */
function clamp(value, min, max) {
  return Math.min(Math.max(value, min), max);
}

/**
 * Returns the largest value, and at least 0.
 * @template T
 * @param {T[]} array
 * @param {(element: T) => number | null | undefined} getValue
 */
function getMax(array, getValue) {
  return array.reduce((max, element) => Math.max(max, getValue(element) ?? 0), 0);
}

/**
 * @template T
 * @param {T[]} array
 * @param {(element: T) => number | null | undefined} getValue
 */
function getSum(array, getValue) {
  return array.reduce((sum, element) => sum + (getValue(element) ?? 0), 0);
}

/**
 * Binary search for the first index at which `predicate` holds, or `array.length`.
 * @template T
 * @param {T[]} array
 * @param {(element: T) => boolean} predicate false for a prefix of `array`, true for the rest
 */
function findLowerBound(array, predicate) {
  let [low, high] = [0, array.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (predicate(array[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * Splits a flat array of the page's data into tuples.
 * @template T
 * @param {T[]} array
 * @param {number} length of each tuple
 */
function splitTuples(array, length) {
  return Array.from({ length: array.length / length }, (_, index) =>
    array.slice(index * length, (index + 1) * length),
  );
}

/**
 * A short identifier of `text` for the URL: two 32-bit FNV-1a hashes with different multipliers.
 * @param {string} text
 */
function hashText(text) {
  let [first, second] = [0x811c9dc5, 0x811c9dc5];
  for (let index = 0; index < text.length; index++) {
    first = Math.imul(first ^ text.charCodeAt(index), 0x01000193);
    second = Math.imul(second ^ text.charCodeAt(index), 0x9e3779b1);
  }
  return (first >>> 0).toString(36) + (second >>> 0).toString(36);
}

/**
 * Returns a test that a text contains every word of `query`, in any case and order.
 * @param {string} query
 * @returns {TextMatcher | null} null if `query` has no word
 */
function createMatcher(query) {
  const words = query.toLowerCase().match(/\S+/g);
  return words && ((text) => words.every((word) => text.toLowerCase().includes(word)));
}
