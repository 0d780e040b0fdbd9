// The Stalls tab, and the overview's sentences on stalls and its panel of blocked threads.

const STALL_DIGEST_SIZE = 3;

/** @type {DataTable<WaitRow>} */
const waitTable = new DataTable({
  id: "waits",
  pageSize: OVERVIEW_PAGE_SIZE,
  getKey: (row) => `${row.process} ${row.tid}`,
});

/**
 * @param {ReportData} data
 * @param {number} cause
 */
function getCauseSite({ sites, stalls }, cause) {
  return sites[stalls?.causeSites[cause] ?? 0];
}

/**
 * @template {{cause: number}} Row
 * @param {ReportData} data
 * @returns {Column<Row>}
 */
function createCauseColumn(data) {
  return {
    title: "Cause",
    className: "text",
    getValue: (row) => getCauseSite(data, row.cause).name,
    render: (row) => createElement("span", null, createSiteLabel(getCauseSite(data, row.cause))),
  };
}

/**
 * The row of the stall or slow request that `call` is, or undefined.
 * @param {ReportData} data
 * @param {Pick<CallRef, "site" | "begin" | "process"> | undefined} call
 */
function findStallRow({ stalls }, call) {
  return call && stalls?.rows.find((row) => isSameCall(row, call));
}

/** @param {Pick<CallRef, "site" | "begin" | "process">[]} calls two of them */
function isSameCall(...[first, second]) {
  return (
    first.site === second.site && first.begin === second.begin && first.process === second.process
  );
}

/** @param {ReportData} data */
function createDeadlockList({ waits }) {
  return createNoteList(waits?.deadlocks ?? [], "problems");
}

/**
 * The deadlocks, and a sentence on the longest stall of each of a few names.
 * @param {ReportData} data
 */
function createStallDigest(data) {
  const stalls = (data.stalls?.rows ?? []).filter((row) => !isRequestSite(row.site));
  const sentences = [...Map.groupBy(stalls, (row) => row.site.name).values()]
    .slice(0, STALL_DIGEST_SIZE)
    .map(([row]) => {
      const prefix = data.processes.size > 1 && `In ${getProcessTitle(data, row.process)}, `;
      return createElement("div", null, prefix, row.summary);
    });
  const attributes = { id: "stall-digest", class: "conclusion" };
  return [
    createDeadlockList(data),
    sentences.length > 0 && createElement("div", attributes, sentences),
  ];
}

/** @param {ReportData} data */
function createWaitPanel(data) {
  const { waits } = data;
  if (!waits?.rows.length) return null;
  const table = waitTable.update(waits.rows, [
    createTextColumn("Thread", (row) => formatThread(data, row)),
    createNumberColumn(
      "Blocked",
      (row) => row.duration,
      (ns) => `≥ ${formatTime(ns)}`,
    ),
    createCauseColumn(data),
    createTextColumn("Waits for", (row) => (row.isDeadlocked ? "deadlock: " : "") + row.detail),
  ]);
  const notes = createSectionNotes(waits, "more threads");
  return createPanel("Blocked threads", "What each was waiting for at the end", table, notes);
}

/** @param {NativeFrame[]} frames */
function createNativeStack(frames) {
  const rows = frames.map(({ name, location, isInlined }) =>
    createElement(
      "tr",
      null,
      createElement("td", null, name, isInlined && createElement("span", "note", " inlined")),
      createElement("td", "note", location),
    ),
  );
  return createElement(
    "div",
    "call-stack native-stack",
    createElement("h3", null, "Native stack", createElement("span", "note", " innermost first")),
    createElement("table", null, createElement("tbody", null, rows)),
  );
}

/** @param {StallRow} row */
function getStallKey({ process, begin, site }) {
  return `${process} ${begin} ${getSiteKey(site)}`;
}

/** @implements {View} */
class StallsView {
  id = "stalls";
  title = "Stalls";
  /** @type {DataTable<StallRow>} */
  #table = new DataTable({
    id: "stalls",
    opensFirstRow: true,
    getKey: getStallKey,
    getSearchText: (row) => {
      const cause = getCauseSite(report.data, row.cause).name;
      const functions = row.frames.map((frame) => frame.name);
      return [getSiteSearchText(row.site), cause, row.detail, row.thread, ...functions].join(" ");
    },
    renderDetails: (row) => this.#renderDetails(report.data, row),
  });
  #panel = createElement("section", "panel");

  /** @param {ReportData} data */
  isAvailable({ stalls }) {
    return stalls != null;
  }

  /** @param {ReportData} data */
  render(data) {
    const { stalls } = data;
    if (!stalls) return null;
    const table = this.#table.update(stalls.rows, [
      createNameColumn((row) => createSiteLabelWithKind(row.site)),
      createNumberColumn(
        "Duration",
        (row) => row.duration,
        (_, row) => formatCallDuration(row),
      ),
      createNumberColumn(
        "Usual",
        (row) => row.usual,
        (ns) => formatTime(ns),
        "Three quarters of the site's calls took at most this",
      ),
      createCauseColumn(data),
      createTextColumn("Evidence", (row) => row.detail),
      createNumberColumn(
        "Start",
        (row) => row.begin,
        (ns) => formatTime(ns),
      ),
      createTextColumn("Thread", (row) => formatThread(data, row)),
    ]);
    setContent(this.#panel, table);
    return [
      createDeadlockList(data),
      stalls.rows.length > 0
        ? this.#panel
        : createEmptyState("No stalls", "No call was unusually long for its site."),
      createSectionNotes(stalls, "shorter stalls"),
    ];
  }

  /**
   * @param {ReportData} data
   * @param {StallRow} row
   */
  #renderDetails(data, row) {
    const shares = row.causeTimes
      .map((duration, cause) => ({ duration, site: getCauseSite(data, cause) }))
      .filter(({ duration }) => duration > 0)
      .sort((a, b) => b.duration - a.duration)
      .map(({ duration, site }) => ({
        label: createSiteLabel(site),
        color: getSiteColors(site).fill,
        duration,
      }));
    const call =
      data.calls[row.id ?? -1] ?? data.slowest.rows.find((other) => isSameCall(other, row));
    const explanation = createElement(
      "div",
      "explanation",
      createElement("p", "conclusion", row.summary, " ", row.holderSummary),
      createWaterfall(shares, row.duration - (row.nested ?? 0), false),
      createPropertyList([
        ["Evidence", row.detail],
        ["In nested stalls", formatTime(row.nested)],
        ["Path", row.path.includes(";") && row.path.replaceAll(";", " › ")],
        ["Source", formatLocation(row.site)],
      ]),
      call && createCallLink(call, "Show on the timeline", "chip"),
    );
    const stack = row.frames.length > 0 && createNativeStack(row.frames);
    return createElement("div", "side-by-side", explanation, stack);
  }

  /** @param {ReportData} data */
  getCard(data) {
    const row = data.stalls?.rows.find(({ site }) => !isRequestSite(site));
    if (!row) return null;
    const stallCount = formatCount(data.stalls?.stallCount ?? 0, "stall");
    return {
      id: "stalls",
      label: "Longest stall",
      value: formatCallDuration(row),
      subject: createSiteLabel(row.site),
      note: `Cause: ${getCauseSite(data, row.cause).name}. ${stallCount} in all`,
      onclick: () => report.navigate(this),
      isAlert: (data.waits?.deadlocks.length ?? 0) > 0,
    };
  }
}

report.addView(new StallsView());
