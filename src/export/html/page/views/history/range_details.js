// The statistics and the slowest calls of the range that is selected in the History tab.

const MAX_RANGE_CALLS = 5;

/**
 * A line of statistics for each period.
 * @param {HistoryRow} row
 * @param {[title: string, stats: HistoryStats][]} periods
 */
function createPeriodTable(row, periods) {
  const properties = periods.map(([, stats]) => getHistoryProperties(stats, row.isEstimate));
  const head = properties[0].map(([label]) =>
    createElement("th", { class: "number", scope: "col" }, label),
  );
  const lines = periods.map(([title], index) =>
    createElement(
      "tr",
      null,
      createElement("th", { scope: "row" }, title),
      properties[index].map(([, value]) => createElement("td", "number", value)),
    ),
  );
  const table = createElement(
    "table",
    { id: "history-stats" },
    createElement("thead", null, createElement("tr", null, createElement("td"), head)),
    createElement("tbody", null, lines),
  );
  return createElement("div", "scroller", table);
}

/**
 * The profile_dump options that print the trace of the slowest call of `site` in `range`.
 * @param {ReportData} data
 * @param {Site} site
 * @param {TimeRange} range
 */
function formatTraceCommand(data, site, { from, to }) {
  /** @param {number} ns */
  const formatBound = (ns) =>
    formatDateTime(data, ns).replace(" ", "T") + (formatUtcOffset(data, ns) || "Z");
  const name = /^[\w.:/-]+$/.test(site.name)
    ? site.name
    : `'${site.name.replaceAll("'", "'\\''")}'`;
  return `profile_dump --trace=${name} --from=${formatBound(from)} --to=${formatBound(to + 998e6)} FILE`;
}

/**
 * Links to the slowest calls that ended in `range`. Those of a stage are its slowest requests.
 * @param {ReportData} data
 * @param {HistoryRow} row
 * @param {HistoryStats} range
 */
function createRangeCalls(data, row, range) {
  const site = row.owner ?? row.site;
  const calls = data.slowest.rows
    .filter((call) => call.site.name === site.name && call.site.kind === site.kind)
    .filter(({ begin, duration }) => begin + duration >= range.from && begin + duration <= range.to)
    .sort((a, b) => b.duration - a.duration);
  const links = calls.slice(0, MAX_RANGE_CALLS).map((call) => {
    const time = createElement("span", "note", ` at ${formatWallTime(data, call.begin)}`);
    return createCallLink(call, [formatCallDuration(call), time], "chip");
  });
  const noun = isRequestSite(site) ? "requests" : "calls";
  const advice = createNote([
    `The page has no single ${noun} of this range. If the profile has some, this prints the slowest: `,
    createElement("code", null, formatTraceCommand(data, site, range)),
  ]);
  return createElement(
    "div",
    { id: "history-calls" },
    createElement("span", "note", `Slowest ${noun}`),
    links.length > 0 ? createElement("span", "chips", links) : advice,
  );
}

/**
 * @param {ReportData} data
 * @param {HistoryRow} row
 * @param {TimeRange} visibleRange
 * @param {TimeRange | null} selection
 */
function createRangeDetails(data, row, visibleRange, selection) {
  const stats = getRangeStats(row, selection ?? visibleRange);
  const { from: runStart, to: runEnd } = /** @type {HistorySection} */ (data.history);
  // As long a time before the selection, which ends where the selection's first interval begins.
  const before = { from: Math.max(2 * stats.from - stats.to, runStart), to: stats.from };
  /** @type {[string, HistoryStats][]} */
  const periods = [[selection ? "Selection" : "In view", stats]];
  if (selection && before.to > before.from)
    periods.push(["Just before", getRangeStats(row, before)]);
  if (stats.from > runStart || stats.to < runEnd) {
    periods.push(["Overall", getRangeStats(row, { from: runStart, to: runEnd })]);
  }
  const hint = !selection && ". Drag across the charts to select a range";
  return [
    createElement(
      "div",
      "heading",
      createElement("h3", { id: "history-range" }, formatWallRange(data, stats)),
      createNote([formatLongDuration(stats.to - stats.from), hint]),
    ),
    createPeriodTable(row, periods),
    stats.count > 0 && createRangeCalls(data, row, stats),
  ];
}
