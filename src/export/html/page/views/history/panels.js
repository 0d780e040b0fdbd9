// What the History tab and the overview share: the list of changes, and small trend charts. Also
// the overview's table of recent values, for the live page.

const TREND_COLUMN_COUNT = 48;
const MAX_OVERVIEW_CHANGES = 4;
const RECENT_DURATION = 10 * NS_PER_SECOND;
const RECENT_TREND_DURATION = 48 * NS_PER_SECOND;

/** @type {DataTable<RecentRow>} */
const recentTable = new DataTable({
  id: "recent",
  pageSize: 8,
  getKey: ({ row }) => getHistoryKey(row),
});

/**
 * Bars of the p99, with those of the p50 in front, on a logarithmic scale.
 * @param {ReportData} data
 * @param {HistoryRow} row
 * @param {TimeRange} range
 */
function createTrendChart(data, row, range) {
  const columns = getHistoryColumns(data, row, range, TREND_COLUMN_COUNT).filter(
    (column) => column.p50,
  );
  const low = Math.log(Math.min(...columns.map((column) => column.p50 ?? 1)) / 1.5);
  const high = Math.max(Math.log(getMax(columns, (column) => column.p99)), low + Math.log(8));
  const bars = /** @type {const} */ (["p99", "p50"]).map((key) => {
    const vertices = columns.flatMap((column) => {
      const top = toCssPercent((high - Math.log(column[key] ?? 1)) / (high - low));
      const [left, right] = [column.from, column.to].map((ns) =>
        toCssPercent((ns - range.from) / (range.to - range.from)),
      );
      return [`${left} 100%`, `${left} ${top}`, `${right} ${top}`, `${right} 100%`];
    });
    return createElement("i", {
      class: key,
      style: { "clip-path": `polygon(0 100%, ${vertices.join()})` },
    });
  });
  return createElement("span", "trend", columns.length > 0 && bars);
}

/** @param {HistoryChange} change */
function formatChangeStep({ step }) {
  return step.replace(/ us\b/g, " µs");
}

/** @param {HistoryChange} change */
function isSlowdown({ metric, before, after }) {
  return metric !== "rate" && after > before;
}

/**
 * The factor, as "×3.0" or "÷3.0".
 * @param {HistoryChange} change
 */
function formatChangeFactor({ before, after }) {
  if (before === 0 || after === 0) return after === 0 ? "stopped" : "started";
  const factor = Math.max(after / before, before / after);
  return `${after > before ? "×" : "÷"}${factor < 9.95 ? factor.toFixed(1) : formatNumber(Math.round(factor))}`;
}

/**
 * A line for each of `changes`, in time order, that selects it in the History tab.
 * @param {ReportData} data
 * @param {HistoryChange[]} changes
 */
function createChangeList(data, changes) {
  const { rows } = /** @type {HistorySection} */ (data.history);
  /** @param {HistoryChange} change */
  const createLine = (change) => {
    const row = rows[change.row];
    const className = change.metric === "rate" ? "new" : isSlowdown(change) ? "slower" : "faster";
    const isCoarse = change.resolution > 2 * NS_PER_SECOND;
    const label = [
      createElement(
        "time",
        { title: isCoarse && `± ${formatLongDuration(change.resolution)}` },
        isCoarse && "~",
        formatWallTime(data, change.time),
      ),
      createElement("span", `badge ${className}`, formatChangeFactor(change)),
      createElement("span", "subject", createHistoryLabel(row)),
      createElement(
        "span",
        "step",
        formatChangeStep(change),
        createElement("span", "note", change.related),
      ),
    ];
    const key = `change ${getHistoryKey(row)} ${change.metric} ${change.time}`;
    return createButton(key, label, () => historyView.showChange(row, change));
  };
  return createElement(
    "div",
    "change-list",
    changes.toSorted((a, b) => a.time - b.time).map(createLine),
  );
}

/** @param {ReportData} data */
function createLargestChangesPanel(data) {
  if (!data.history?.changes.length) return null;
  const { changes, changeCount } = data.history;
  const subtitle =
    changeCount > MAX_OVERVIEW_CHANGES
      ? `The largest ${MAX_OVERVIEW_CHANGES} of ${formatNumber(changeCount)}. Click for the history`
      : "Click for the history";
  return createPanel(
    "Changes over time",
    subtitle,
    createChangeList(data, changes.slice(0, MAX_OVERVIEW_CHANGES)),
  );
}

/**
 * The latest values of each name, if the process is still running.
 * @param {ReportData} data
 */
function createRecentPanel(data) {
  const { history } = data;
  if (!report.isLive || !history || !data.run.rows.some((row) => row.ended === "running"))
    return null;
  const range = { from: Math.max(history.to - RECENT_DURATION, history.from), to: history.to };
  const trendRange = { from: history.to - RECENT_TREND_DURATION, to: history.to };
  const rows = history.rows
    .filter((row) => !row.owner)
    .map((row) => ({
      ...getRangeStats(row, range),
      row,
      site: row.site,
      isEstimate: row.isEstimate,
    }))
    .sort((a, b) => (b.avg ?? 0) * b.count - (a.avg ?? 0) * a.count);
  if (rows.length === 0) return null;
  /** @param {RecentRow} recent */
  const createLink = ({ row }) =>
    createButton(
      `recent ${getHistoryKey(row)}`,
      createHistoryLabel(row),
      () => historyView.showRow(row),
      { class: "link" },
    );
  const table = recentTable.update(rows, [
    createNameColumn(createLink),
    {
      title: `p50 and p99, last ${formatLongDuration(RECENT_TREND_DURATION)}`,
      className: "chart",
      render: ({ row }) => createTrendChart(data, row, trendRange),
    },
    createNumberColumn("Rate", (row) => row.rate, formatRate),
    createTimeColumn("p50", (row) => row.p50),
    createTimeColumn("p99", (row) => row.p99),
    createTimeColumn("p99.9", (row) => row.p999),
    createTimeColumn("Max", (row) => row.max),
  ]);
  const subtitle = `Up to ${formatWallTime(data, history.to)}. The totals below cover the whole run`;
  return createPanel("Last 10 seconds", subtitle, table);
}
