// The kinds of column that tables share.

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => any} getValue
 * @param {(value: any, row: Row) => Content} [format]
 * @param {string} [tooltip]
 * @returns {Column<Row>}
 */
function createNumberColumn(title, getValue, format = formatNumber, tooltip) {
  return { title, tooltip, getValue, render: (row) => format(getValue(row), row) };
}

/**
 * @template {Estimate} Row
 * @param {string} title
 * @param {(row: Row) => number | null | undefined} getValue
 * @returns {Column<Row>}
 */
function createTimeColumn(title, getValue) {
  return createNumberColumn(title, getValue, (ns, row) => formatTime(ns, row.isEstimate));
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string} getText
 * @returns {Column<Row>}
 */
function createTextColumn(title, getText) {
  return {
    title,
    className: "text",
    getValue: (row) => getText(row).toLowerCase(),
    render: (row) => createElement("span", { title: escapeControls(getText(row)) }, getText(row)),
  };
}

/**
 * @template {{site: Site}} Row
 * @param {(row: Row) => Content} [render]
 * @returns {Column<Row>}
 */
function createNameColumn(render = (row) => createSiteLabel(row.site)) {
  const getValue = (/** @type {Row} */ row) => row.site.name.toLowerCase();
  return { title: "Name", className: "label", getValue, render };
}

/**
 * @param {CallStats} stats
 * @param {string} text a count or a sum of `stats`
 */
function markIfPartial(stats, text) {
  return stats.isPartial && text ? `≥ ${text}` : text;
}

/** @param {CallStats} stats */
function formatCallCount(stats) {
  return markIfPartial(stats, (stats.countIsEstimate ? "~" : "") + formatNumber(stats.count));
}

/** @param {CallStats} stats */
function formatTotalTime(stats) {
  return markIfPartial(stats, formatTime(stats.total, stats.isEstimate));
}

/**
 * @template {CallStats} Row
 * @returns {Column<Row>}
 */
function createCountColumn(title = "Count") {
  return { title, getValue: (row) => row.count, render: formatCallCount };
}

/**
 * @template {CallStats} Row
 * @returns {Column<Row>}
 */
function createTotalColumn() {
  return { title: "Total", getValue: (row) => row.total, render: formatTotalTime };
}

/**
 * The percentile columns for which some row has a value, and the histograms.
 * @template {CallStats} Row
 * @param {Row[]} rows
 * @returns {(Column<Row> | false)[]}
 */
function createDistributionColumns(rows) {
  const keys = /** @type {const} */ ({ p50: "p50", p99: "p99", "p99.9": "p999", Max: "max" });
  const columns = Object.entries(keys).map(
    ([title, key]) =>
      rows.some((row) => row[key] != null) &&
      createTimeColumn(title, (/** @type {Row} */ row) => row[key]),
  );
  return [...columns, createSparklineColumn(rows)];
}

/**
 * The count and times of a row, for its details.
 * @param {CallStats} stats
 * @returns {Property[]}
 */
function getTimingProperties(stats) {
  const { isEstimate } = stats;
  return [
    ["Count", formatCallCount(stats)],
    ["Total", markIfPartial(stats, formatTimeWithError(stats.total, stats.error))],
    ["Average", formatTime(stats.avg, isEstimate)],
    ["Min", formatTime(stats.min, isEstimate)],
    ["p50", formatTime(stats.p50, isEstimate)],
    ["p99", formatTime(stats.p99, isEstimate)],
    ["p99.9", formatTime(stats.p999, isEstimate)],
    ["Max", formatTime(stats.max, isEstimate)],
  ];
}
