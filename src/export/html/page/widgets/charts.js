// Bars, histograms and waterfall charts, built from elements.

const BINS_PER_OCTAVE = 4; // as in html/sections/fields.c
const MIN_HISTOGRAM_BINS = 20;

/** @param {number} bin */
function getBinStart(bin) {
  return 2 ** (bin / BINS_PER_OCTAVE);
}

/**
 * A horizontal bar.
 * @param {number} ratio of the cell's width
 * @param {string} color
 */
function createMeter(ratio, color) {
  const style = { width: toCssPercent(ratio), background: color };
  return createElement("span", "meter", createElement("i", { style }));
}

/**
 * Adjacent vertical bars as one clipped element, which is cheaper than an element for each.
 * @param {number[]} heights from 0 to 1
 * @param {Record<string, string>} style
 */
function createBarPolygon(heights, style) {
  const vertices = heights.flatMap((height, index) =>
    [index, index + 1].map((x) => [x / heights.length, 1 - height].map(toCssPercent).join(" ")),
  );
  const polygon = `polygon(0 100%, ${vertices.join()}, 100% 100%)`;
  return createElement("i", { style: { ...style, "clip-path": polygon } });
}

/**
 * Heights from 0 to 1 on a logarithmic scale, so that a count of 1 shows beside a million.
 * @param {number[]} counts
 */
function getLogHeights(counts) {
  const max = Math.log(Math.max(...counts) + 1);
  return counts.map((count) => count && 0.06 + (0.94 * Math.log(count + 1)) / max);
}

/**
 * A column of small histograms on a common axis, or false if no row has one.
 * @template {CallStats} Row
 * @param {Row[]} rows
 * @returns {Column<Row> | false}
 */
function createSparklineColumn(rows) {
  const endBin = getMax(rows, ({ histogram }) => histogram && histogram[0] + histogram.length - 1);
  const binCount = getMax(rows, ({ histogram }) => histogram && endBin - histogram[0]);
  /** @param {Row} row */
  const render = ({ histogram }) => {
    if (!histogram) return null;
    const [firstBin, ...counts] = histogram;
    const left = toCssPercent(1 - (endBin - firstBin) / binCount);
    const width = toCssPercent(counts.length / binCount);
    const bars = createBarPolygon(getLogHeights(counts), { left, width });
    return createElement("span", "sparkline", bars);
  };
  const tooltip = `From ${formatBinRange(endBin - binCount, endBin)}, on logarithmic scales`;
  return endBin > 0 && { title: "Latency", tooltip, className: "chart", render };
}

/**
 * @param {number} firstBin
 * @param {number} endBin is excluded
 */
function formatBinRange(firstBin, endBin) {
  return `${formatTime(getBinStart(firstBin))} to ${formatTime(getBinStart(endBin))}`;
}

/**
 * @param {CallStats} stats
 * @param {string} noun what the histogram counts
 */
function createHistogram(stats, noun) {
  if (!stats.histogram) return null;
  const paddingCount = Math.max(Math.ceil((MIN_HISTOGRAM_BINS - stats.histogram.length) / 2), 1);
  const padding = Array(paddingCount).fill(0);
  const firstBin = stats.histogram[0] - paddingCount;
  const counts = [...padding, ...stats.histogram.slice(1), ...padding];
  const totalCount = getSum(counts, (count) => count);
  /** @param {number} ns */
  const getX = (ns) => (Math.log2(Math.max(ns, 1)) * BINS_PER_OCTAVE - firstBin) / counts.length;

  const bars = getLogHeights(counts).map((height, index) => {
    const tooltip = getTooltipAttributes(() =>
      createTooltipText(formatBinRange(firstBin + index, firstBin + index + 1), [
        stats.isEstimate && "~",
        `${formatCount(counts[index], noun)}, ${formatPercent(counts[index] / totalCount)}`,
      ]),
    );
    const bar = createElement("i", { style: { height: toCssPercent(height) } });
    return createElement("span", tooltip, bar);
  });
  const mantissas = counts.length > 28 ? [1] : [1, 2, 5];
  const ticks = Array.from({ length: 16 }, (_, power) => mantissas.map((m) => m * 10 ** power))
    .flat()
    .filter((ns) => getX(ns) > 0.03 && getX(ns) < 0.97)
    .map((ns) =>
      createElement("span", { style: { left: toCssPercent(getX(ns)) } }, formatTimestamp(ns, ns)),
    );
  const percentileLines = /** @type {const} */ (["p50", "p99"]).map((name) => {
    const attributes = { class: name, style: { left: toCssPercent(getX(stats[name] ?? 0)) } };
    return stats[name] != null && createElement("b", attributes, createElement("span", null, name));
  });
  const label = `Histogram from ${formatTime(stats.min)} to ${formatTime(stats.max)}`;
  const caption = `Number of ${noun}s by duration. Both scales are logarithmic.`;
  return createElement(
    "figure",
    { class: "histogram", role: "img", "aria-label": label },
    createElement("div", "bars", bars, percentileLines),
    createElement("div", "ticks", ticks),
    createElement("figcaption", "note", caption),
  );
}

/**
 * Consecutive stages, each on its own line.
 * @param {WaterfallStage[]} stages
 * @param {number} totalDuration the time that the full width represents
 * @param {boolean} [isEstimate]
 */
function createWaterfall(stages, totalDuration, isEstimate) {
  let elapsed = 0;
  const lines = stages.map(({ label, color, duration, note }) => {
    const left = toCssPercent(elapsed / totalDuration);
    const style = { left, width: toCssPercent(duration / totalDuration), background: color };
    elapsed += duration;
    return createElement(
      "li",
      null,
      createElement("span", "stage", label),
      createElement("span", "bar-area", createElement("i", { style })),
      createElement("span", "time", formatTime(duration, isEstimate)),
      createElement("span", "note", note),
    );
  });
  return createElement("ol", "waterfall", lines);
}
