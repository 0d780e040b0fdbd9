// The overview's tables: top scopes, slowest calls, counters and processes.

const OVERVIEW_PAGE_SIZE = 8;

/** @type {DataTable<SummaryRow>} */
const topTable = new DataTable({ id: "top", getKey: (row) => getSiteKey(row.site) });
/** @type {DataTable<CallRef>} */
const slowestTable = new DataTable({
  id: "slowest",
  sortBy: "Duration",
  pageSize: OVERVIEW_PAGE_SIZE,
  getKey: ({ site }) => `${site.kind} ${site.name}`,
});
/** @type {DataTable<CounterRow>} */
const counterTable = new DataTable({
  id: "counters",
  pageSize: OVERVIEW_PAGE_SIZE,
  getKey: (row) => getSiteKey(row.site),
});
/** @type {DataTable<ProcessRow>} */
const processTable = new DataTable({
  id: "processes",
  pageSize: OVERVIEW_PAGE_SIZE,
  getKey: (row) => row.title,
});

/**
 * Returns `section` without the notes that the overview already shows at its top.
 * @param {ReportData} data
 * @param {Section<unknown>} section
 */
function withoutRunNotes({ run, summary }, section) {
  const shownNotes = [...run.notes, ...summary.notes];
  return { ...section, notes: section.notes.filter((note) => !shownNotes.includes(note)) };
}

/**
 * Ranks scopes by self time if the profile has it, so that wrappers do not come first.
 * @param {ReportData} data
 * @returns {TopScopes}
 */
function findTopScopes({ summary }) {
  const hasSelf = summary.rows.some((row) => row.self != null);
  const getTime = (/** @type {SummaryRow} */ row) => (hasSelf ? row.self : row.total);
  const rows = summary.rows
    .filter((row) => getTime(row) != null && !isRequestSite(row.site))
    .sort((a, b) => (getTime(b) ?? 0) - (getTime(a) ?? 0));
  return {
    rows: rows.slice(0, OVERVIEW_PAGE_SIZE),
    title: hasSelf ? "Self" : "Total",
    getTime,
    format: (row) => (hasSelf ? formatSelfTime(row) : formatTotalTime(row)),
  };
}

/** @param {TopScopes} scopes */
function createTopPanel({ rows, title, getTime, format }) {
  if (rows.length === 0) return null;
  const maxTime = getMax(rows, getTime);
  /** @param {SummaryRow} row */
  const createLink = (row) => {
    const key = `top ${getSiteKey(row.site)}`;
    const label = [
      createSiteLabelWithKind(row.site),
      row.site.sharesName && createLocationLabel(row.site),
    ];
    return createButton(key, label, () => summaryView.showRow(row), { class: "link" });
  };
  const table = topTable.update(rows, [
    createNameColumn(createLink),
    {
      title: "",
      className: "chart",
      render: (row) => createMeter((getTime(row) ?? 0) / maxTime, getSiteColors(row.site).fill),
    },
    createNumberColumn(title, getTime, (_, row) => format(row)),
    createCountColumn("Calls"),
  ]);
  return createPanel("Top scopes", `By ${title.toLowerCase()} time`, table);
}

/**
 * The columns of a table of calls: the name, `middleColumns`, the start and the thread.
 * @param {ReportData} data
 * @param {(Column<CallRef> | false)[]} middleColumns
 * @returns {(Column<CallRef> | false)[]}
 */
function createCallColumns(data, middleColumns) {
  return [
    createNameColumn((call) => createCallLink(call, createSiteLabelWithKind(call.site))),
    ...middleColumns,
    createNumberColumn(
      "Start",
      (call) => call.begin,
      (ns) => formatTime(ns),
    ),
    createTextColumn("Thread", (call) => formatThread(data, call)),
  ];
}

/** @param {ReportData} data */
function createSlowestPanel(data) {
  const rows = data.slowestByName;
  const notes = createNoteList(withoutRunNotes(data, data.slowest).notes);
  if (rows.length === 0) return notes && createPanel("Slowest calls", null, notes);
  const columns = createCallColumns(data, [createTimeColumn("Duration", (call) => call.duration)]);
  const subtitle = "One for each name. Click to see its trace";
  return createPanel("Slowest calls", subtitle, slowestTable.update(rows, columns), notes);
}

/** @param {ReportData} data */
function createCounterPanel(data) {
  const { rows } = data.counters;
  if (rows.length === 0) return null;
  /** @type {(title: string, key: "min" | "max" | "last") => Column<CounterRow>} */
  const createValueColumn = (title, key) =>
    createNumberColumn(
      title,
      (row) => toComparable(row[key]),
      (_, row) => formatNumber(row[key]),
    );
  const table = counterTable.update(rows, [
    createNameColumn(),
    createNumberColumn("Values", (row) => row.count),
    createValueColumn("Min", "min"),
    createValueColumn("Max", "max"),
    createValueColumn("Last", "last"),
  ]);
  const notes = createSectionNotes(withoutRunNotes(data, data.counters), "more counters");
  return createPanel("Counters", null, table, notes);
}

/** @param {ProcessRow} process */
function getPausedTime(process) {
  return getSum(getPauses(process), ({ from, to }) => to - from);
}

/** @param {ReportData} data */
function createProcessPanel({ run: { rows, omittedCount } }) {
  /** @type {(title: string, getValue: (row: ProcessRow) => any) => Column<ProcessRow> | false} */
  const createOptionalColumn = (title, getValue) =>
    rows.some(getValue) && createNumberColumn(title, getValue);
  /** @type {(ns: number, isMinimum?: boolean) => string} */
  const formatDuration = (ns, isMinimum) => (isMinimum ? "≥ " : "") + formatTime(ns);
  const table = processTable.update(rows, [
    { ...createTextColumn("Process", (row) => row.title), getValue: (row) => row.index },
    createTextColumn("Host", (row) => row.host),
    createTextColumn("Command", (row) => row.command),
    createTextColumn("Mode", (row) => row.mode),
    createTextColumn("Clock", (row) => row.clock),
    createTextColumn("Ended", (row) => row.ended),
    createNumberColumn(
      "Duration",
      (row) => row.duration,
      (ns, row) => formatDuration(ns, row.durationIsMinimum),
    ),
    rows.some(getPausedTime) &&
      createNumberColumn("Paused", getPausedTime, (ns, row) =>
        formatDuration(ns, row.omittedPauseCount != null),
      ),
    createNumberColumn("Threads", (row) => row.threadCount),
    createOptionalColumn("Records", (row) => row.recordCount),
    createOptionalColumn("Overwritten", (row) => row.overwritten),
    createOptionalColumn("Lost to damage", (row) => row.lost),
    createOptionalColumn("Dropped", (row) => row.dropped),
    createOptionalColumn("Mismatched", (row) => row.mismatched),
  ]);
  const notes = createSectionNotes({ notes: [], omittedCount }, "more processes");
  return createPanel("Processes", null, table, notes);
}
