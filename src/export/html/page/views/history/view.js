// The History tab: the list of names, and the zoom and selection of the charts. Its state is in the
// URL, under the keys history.name, history.search, history.last, history.zoom and history.select.

const HISTORY_WINDOW_SECONDS = [60, 600, 3600, SECONDS_PER_DAY, 7 * SECONDS_PER_DAY];
const LIVE_WINDOW_SECONDS = 60;
// Further names have no trend chart until the search narrows the list, which bounds the decoding.
const MAX_TREND_CHARTS = 40;

/**
 * @param {string} key
 * @returns {TimeRange | null}
 */
function getUrlRange(key) {
  const [from, to] = (urlState.getList(key) ?? []).map(Number);
  return from < to && Number.isFinite(to - from) ? { from, to } : null;
}

/**
 * @param {string} key
 * @param {TimeRange | null} range
 */
function setUrlRange(key, range) {
  urlState.set(key, range && [range.from, range.to].map((ns) => ns.toFixed(0)));
}

/** @implements {View} */
class HistoryView {
  id = "history";
  title = "History";
  /** The row that is shown while the URL names none. It stays the same across live updates. */
  #defaultRowId = "";
  #chart = new HistoryChart((range) => this.#select(range));
  #search = new SearchBox("history.search", "Names", () => this.#renderNames());
  #names = createElement("div", { id: "history-names" });
  #controls = createElement("div", "controls");
  #details = createElement("div", { id: "history-details" });
  #keyHelp = createKeyHelp({
    select: ["Drag", "← →"],
    extend: ["Shift ← →"],
    "zoom to it": ["Enter"],
    clear: ["Esc"],
    "whole run": ["Home"],
    "other names": ["N P"],
  });
  #layout = createElement(
    "div",
    "history",
    createElement(
      "section",
      "panel",
      createElement("div", "controls", this.#search.element),
      this.#names,
    ),
    createElement(
      "section",
      "panel",
      this.#controls,
      this.#chart.element,
      this.#details,
      this.#keyHelp,
    ),
  );

  constructor() {
    this.#keyHelp.id = "history-keys";
    // The page's key bindings do not tell Shift apart.
    this.#chart.element.addEventListener("keydown", (event) => {
      if (!event.shiftKey) return;
      dispatchKey(event, {
        ArrowLeft: () => this.#step(-1, true),
        ArrowRight: () => this.#step(1, true),
      });
    });
  }

  /** @param {ReportData} data */
  isAvailable(data) {
    return (data.history?.rows.length ?? 0) > 0;
  }

  get #history() {
    return /** @type {HistorySection} */ (report.data.history);
  }

  /** @param {ReportData} data */
  render(data) {
    const { changes, changeCount, testedCount } = this.#history;
    const isTruncated = changeCount > changes.length;
    const noChange =
      testedCount > 0
        ? "No change of p50, p99 or rate stands out from the noise."
        : "Undecided: finding a change takes at least 4 s and 20 calls of one name.";
    const subtitle = isTruncated
      ? `The largest ${changes.length} of ${formatNumber(changeCount)}`
      : "Click one to select it";
    this.#renderNames();
    return [
      this.#layout,
      changes.length > 0
        ? createPanel("Changes over time", subtitle, createChangeList(data, changes))
        : createNoteList([noChange]),
      createSectionNotes(
        {
          ...this.#history,
          notes: this.#getRow().isMerged
            ? [
                "To limit the page's size, this name has wider intervals than in the profile. Export again with --name, --from or --to for more detail.",
              ]
            : [],
        },
        "names with small totals",
      ),
    ];
  }

  paint() {
    const [data, row] = [report.data, this.#getRow()];
    const changes = this.#history.changes.filter(
      (change) => this.#history.rows[change.row] === row,
    );
    const pauses = data.run.rows.length === 1 ? getPauses(data.run.rows[0]) : [];
    this.#chart.paint({ data, row, range: this.#getVisibleRange(), changes, pauses });
    this.#renderSelection();
  }

  focus() {
    focusByKey("history-chart", { preventScroll: true });
  }

  getKeyBindings() {
    return {
      ArrowLeft: () => this.#step(-1, false),
      ArrowRight: () => this.#step(1, false),
      Enter: () => this.#zoomToSelection(),
      Escape: () => this.#select(null),
      Home: () => this.#showLast(0),
      n: () => this.#stepThroughNames(1),
      p: () => this.#stepThroughNames(-1),
    };
  }

  /**
   * @param {ReportData} data
   * @returns {Card | null}
   */
  getCard(data) {
    const { changes, rows } = this.#history;
    const change = changes.find(isSlowdown);
    if (!change) return null;
    return {
      id: "history",
      label: "Largest slowdown",
      value: formatChangeFactor(change),
      subject: createSiteLabel(rows[change.row].site),
      note: `${formatChangeStep(change)} at ${formatWallTime(data, change.time)}`,
      onclick: () => this.showChange(rows[change.row], change),
    };
  }

  /** @param {HistoryRow} row */
  showRow(row) {
    report.navigate(this, () => urlState.set("history.name", hashText(getHistoryKey(row))));
  }

  /**
   * Selects the time at the new level, and shows some time on both sides of it.
   * @param {HistoryRow} row
   * @param {HistoryChange} change
   */
  showChange(row, { time, end }) {
    const { from, to } = this.#history;
    const margin = Math.max(2 * (end - time), 60 * NS_PER_SECOND);
    const isShort = to - from > 4 * margin;
    report.navigate(this, () => {
      urlState.set("history.name", hashText(getHistoryKey(row)));
      urlState.set("history.last", 0);
      setUrlRange("history.select", { from: time, to: end });
      setUrlRange("history.zoom", isShort ? { from: time - margin, to: end + margin } : null);
    });
    this.#layout.scrollIntoView({ block: "nearest" });
  }

  #getRow() {
    const { rows } = this.#history;
    const id = urlState.get("history.name") ?? this.#defaultRowId;
    const row = rows.find((each) => hashText(getHistoryKey(each)) === id) ?? rows[0];
    this.#defaultRowId ||= hashText(getHistoryKey(row));
    return row;
  }

  /** How much of the end of the run is shown without a zoom; 0 for all of it. */
  #getLastSeconds() {
    return urlState.getNumber("history.last") ?? (report.isLive ? LIVE_WINDOW_SECONDS : 0);
  }

  /** @returns {TimeRange} */
  #getVisibleRange() {
    const { from, to } = this.#history;
    const zoom = getUrlRange("history.zoom");
    if (zoom && zoom.from < to && zoom.to > from) {
      return { from: Math.max(zoom.from, from), to: Math.min(zoom.to, to) };
    }
    const seconds = this.#getLastSeconds();
    return { from: seconds > 0 ? Math.max(to - seconds * NS_PER_SECOND, from) : from, to };
  }

  #getListedRows() {
    const matches = this.#search.getMatcher();
    const { rows } = this.#history;
    // A stage follows its request. The order of names does not depend on the live data.
    const getText = (/** @type {HistoryRow} */ { site, owner }) =>
      `${(owner ?? site).name} ${owner ? site.name : ""}`;
    const listed = rows.filter((row) => !matches || matches(`${getText(row)} ${row.site.domain}`));
    return report.isLive ? listed.sort((a, b) => getText(a).localeCompare(getText(b))) : listed;
  }

  #renderNames() {
    const { rows, changes } = this.#history;
    const [current, range] = [this.#getRow(), this.#getVisibleRange()];
    const buttons = this.#getListedRows().map((row, index) => {
      const changeCount = changes.filter((change) => rows[change.row] === row).length;
      const label = [
        createElement(
          "span",
          "subject",
          createHistoryLabel(row),
          createElement("span", "spacer"),
          changeCount > 0 && createElement("span", "badge new", formatCount(changeCount, "change")),
        ),
        index < MAX_TREND_CHARTS && createTrendChart(report.data, row, range),
      ];
      return createButton(`history ${getHistoryKey(row)}`, label, () => this.showRow(row), {
        "aria-current": row === current && "true",
      });
    });
    const { scrollTop } = this.#names;
    setContent(
      this.#names,
      buttons,
      buttons.length === 0 && createNote("No name matches the search."),
    );
    this.#names.scrollTop = scrollTop;
  }

  #renderSelection() {
    const [data, row, selection] = [report.data, this.#getRow(), getUrlRange("history.select")];
    const duration = this.#history.to - this.#history.from;
    const windows = HISTORY_WINDOW_SECONDS.filter((seconds) => seconds * NS_PER_SECOND < duration);
    const shownSeconds = windows.includes(this.#getLastSeconds()) ? this.#getLastSeconds() : 0;
    const windowButtons = [...windows, 0].map((seconds) => {
      const label =
        seconds === 0
          ? "Whole run"
          : seconds === 60
            ? "1 min"
            : formatLongDuration(seconds * NS_PER_SECOND);
      return createButton(`history last ${seconds}`, label, () => this.#showLast(seconds), {
        "aria-pressed": String(seconds === shownSeconds && !getUrlRange("history.zoom")),
        title: seconds > 0 && `The last ${label}`,
      });
    });
    this.#chart.showSelection(selection && getRangeStats(row, selection));
    preserveFocus(() => {
      setContent(
        this.#controls,
        createElement("h2", "subject", createHistoryLabel(row)),
        createElement("span", "spacer"),
        selection &&
          createButton("history zoom", "Zoom to selection", () => this.#zoomToSelection()),
        selection && createButton("history clear", "Clear", () => this.#select(null)),
        createElement("span", "segmented", windowButtons),
      );
      setContent(this.#details, createRangeDetails(data, row, this.#getVisibleRange(), selection));
    });
  }

  /** @param {TimeRange | null} range */
  #select(range) {
    setUrlRange("history.select", range);
    this.#renderSelection();
  }

  /**
   * Selects the column next to the selection, or the last one.
   * @param {1 | -1} direction
   * @param {boolean} isExtending
   */
  #step(direction, isExtending) {
    const selection = getUrlRange("history.select");
    // A millisecond is far above the rounding of times, and far below the width of a column.
    const edge = selection && (direction > 0 ? selection.to + 1e6 : selection.from - 1e6);
    const column = this.#chart.findColumn(edge ?? Infinity);
    const { from, to } = (isExtending && selection) || column;
    this.#select({ from: Math.min(from, column.from), to: Math.max(to, column.to) });
  }

  /** @param {1 | -1} direction */
  #stepThroughNames(direction) {
    const rows = this.#getListedRows();
    const row = rows.at((rows.indexOf(this.#getRow()) + direction) % rows.length);
    if (row) this.showRow(row);
    this.#names.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }

  #zoomToSelection() {
    const selection = getUrlRange("history.select");
    if (!selection) return;
    report.navigate(this, () => {
      setUrlRange("history.zoom", getRangeStats(this.#getRow(), selection));
      setUrlRange("history.select", null);
    });
  }

  /** @param {number} seconds 0 for the whole run */
  #showLast(seconds) {
    report.navigate(this, () => {
      urlState.set("history.last", seconds);
      setUrlRange("history.zoom", null);
    });
  }
}

const historyView = report.addView(new HistoryView());
