// The timeline's visible time range. The URL's key timeline.range holds one of:
//   (nothing)  the time that the logs cover
//   run        the whole run
//   last_N     the last N nanoseconds of the run
//   FROM_TO    a fixed range, in nanoseconds
// All but the last follow a running process.

const MIN_RANGE_NS = 20;
const RANGE_MARGIN = 1 / 50; // of the run, before and after it

/**
 * Moves and resizes `range` to lie within the run and its margins.
 * @param {TimelineModel} model
 * @param {TimeRange} range
 */
function clampRange({ runRange }, range) {
  const margin = (runRange.to - runRange.from) * RANGE_MARGIN;
  const [min, max] = [runRange.from - margin, runRange.to + margin];
  const duration = clamp(range.to - range.from, MIN_RANGE_NS, max - min);
  const from = clamp((range.from + range.to - duration) / 2, min, max - duration);
  return { from, to: from + duration };
}

/**
 * @param {TimelineModel} model
 * @returns {TimeRange}
 */
function getVisibleRange(model) {
  const [first, second] = urlState.get("timeline.range")?.split("_") ?? [];
  const [from, to, end] = [Number(first), Number(second), model.runRange.to];
  if (first === "run") return model.runRange;
  if (first === "last" && to > 0)
    return clampRange(model, { from: Math.max(end - to, model.runRange.from), to: end });
  return from < to && Number.isFinite(to - from) ? clampRange(model, { from, to }) : model.logRange;
}

/**
 * @param {TimelineModel} model
 * @param {TimeRange} range if it covers the run, it follows the run from now on
 */
function setVisibleRange(model, range) {
  const { from, to } = clampRange(model, range);
  const coversRun = from <= model.runRange.from && to >= model.runRange.to;
  urlState.set("timeline.range", coversRun ? "run" : `${Math.round(from)}_${Math.round(to)}`);
}

function isRangeFixed() {
  return /^-?\d/.test(urlState.get("timeline.range") ?? "");
}

/**
 * Moves the visible range to the end of the run, where it stays as the run grows.
 * @param {TimelineModel} model
 */
function followRunEnd(model) {
  const { from, to } = getVisibleRange(model);
  urlState.set("timeline.range", `last_${Math.round(to - from)}`);
}
