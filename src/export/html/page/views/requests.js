// The Requests tab: lifetimes, and the stages of a median request beside those of the slowest 1%.

const MIN_SHOWN_EXCESS_SHARE = 0.005;

/**
 * The range of the values of param32 that have `bits` significant bits.
 * @param {number} bits
 */
function formatSizeRange(bits) {
  if (bits < 2) return `${bits}`;
  return `${formatNumber(2 ** (bits - 1))} to ${formatNumber(2 ** bits - 1)}`;
}

/** @param {Stage} stage */
function formatExcessShare(stage) {
  return `${formatPercent(stage.excessShare ?? 0)} of the excess`;
}

/**
 * @param {RequestRow} row
 * @param {"median" | "tail"} key
 * @param {string} title
 */
function createStageWaterfall(row, key, title) {
  const stages = row.stages.map((stage) => ({
    label: createSiteLabel(stage.site),
    color: getSiteColors(stage.site).fill,
    duration: stage[key],
    note:
      key === "tail" &&
      (stage.excessShare ?? 0) >= MIN_SHOWN_EXCESS_SHARE &&
      createElement(
        "span",
        stage.isLeader && row.isDecided ? "worse" : null,
        formatExcessShare(stage),
      ),
  }));
  const heading = createElement("h3", null, `${title}: ${formatTime(row[key], row.isEstimate)}`);
  return createElement("div", key, heading, createWaterfall(stages, row[key], row.isEstimate));
}

/** @implements {View} */
class RequestsView {
  id = "requests";
  title = "Requests";
  /** @type {DataTable<RequestRow>} */
  #table = new DataTable({
    id: "requests",
    sortBy: "Total",
    opensFirstRow: true,
    getKey: (row) => getSiteKey(row.site),
    getSearchText: (row) => getSiteSearchText(row.site),
    renderDetails: (row) => this.#renderDetails(row),
  });
  /** @type {Map<string, DataTable<any>>} the tables inside expanded rows, by id */
  #nestedTables = new Map();
  #panel = createElement("section", "panel");

  /** @param {ReportData} data */
  isAvailable(data) {
    return data.requests.rows.length > 0;
  }

  /** @param {ReportData} data */
  render({ requests }) {
    const table = this.#table.update(requests.rows, [
      createNameColumn(({ site }) => [createSiteLabel(site), createLocationLabel(site)]),
      createCountColumn(),
      createTotalColumn(),
      createTimeColumn("Average", (row) => row.avg),
      ...createDistributionColumns(requests.rows),
    ]);
    setContent(this.#panel, table);
    return [this.#panel, createSectionNotes(requests, "kinds of request with smaller totals")];
  }

  /**
   * The card for the request whose tail exceeds its median by the most time, preferring one
   * whose cause is decided.
   * @param {ReportData} data
   */
  getCard({ requests }) {
    /** @param {RequestRow} row */
    const getExcess = (row) => row.tail - row.median;
    const [row] = requests.rows
      .filter(({ stages }) => stages.some((stage) => stage.isLeader))
      .sort((a, b) => Number(!a.isDecided) - Number(!b.isDecided) || getExcess(b) - getExcess(a));
    const stage = row?.stages.find(({ isLeader }) => isLeader);
    if (!stage) return null;
    const [tail, median] = [row.tail, row.median].map((ns) => formatTime(ns, row.isEstimate));
    const name = row.site.name + (row.site.sharesName ? ` at ${formatLocation(row.site)}` : "");
    const outliers = row.outlierCount && `, without ${formatCount(row.outlierCount, "outlier")}`;
    return {
      id: "tail",
      label: "Stage behind the tail",
      value: row.isDecided ? stage.site.name : "Undecided",
      subject: row.isDecided ? formatExcessShare(stage) : "Too few slow requests",
      note: [`The slowest 1% of ${name} take ${tail}, against ${median}`, outliers],
      onclick: () => this.showRow(row),
    };
  }

  /** @param {RequestRow} row */
  showRow(row) {
    report.navigate(this, () => this.#table.reveal(row, row.site.name));
    this.#table.focusRow(row);
  }

  /**
   * @template {CallStats} Row
   * @param {string} id
   * @param {Row[]} rows
   * @param {Column<Row>} labelColumn its value identifies a row
   */
  #renderNestedTable(id, rows, labelColumn) {
    const getKey = (/** @type {Row} */ row) => `${labelColumn.getValue?.(row)}`;
    const table = this.#nestedTables.get(id) ?? new DataTable({ id, getKey });
    this.#nestedTables.set(id, table);
    return table.update(rows, [
      labelColumn,
      createCountColumn(),
      ...createDistributionColumns(rows),
    ]);
  }

  /** @param {RequestRow} row */
  #renderDetails(row) {
    const id = hashText(getSiteKey(row.site));
    const sizes = row.sizes.toSorted((a, b) => a.bits - b.bits);
    /** @type {Column<SizeRow>} */
    const sizeColumn = {
      title: "Size (param32)",
      className: "label",
      getValue: ({ bits }) => bits,
      render: ({ bits }) => formatSizeRange(bits),
    };
    const omission =
      row.stageCount > row.stages.length &&
      ` Only the first ${row.stages.length} of ${row.stageCount} are shown.`;
    const properties = createPropertyList([
      ...getTimingProperties(row),
      ["Source", formatFullLocation(row.site)],
      ["Slowest", createSlowestLinks(report.data, row.site)],
    ]);
    return createElement(
      "div",
      "rows",
      createElement("p", "conclusion", row.conclusion),
      createElement(
        "div",
        "split even",
        createStageWaterfall(row, "median", "A median request"),
        createStageWaterfall(row, "tail", `The slowest 1% (${formatNumber(row.tailCount)})`),
      ),
      createNote(["A stage is named after the record that ends it.", omission]),
      createElement("div", "split", properties, createHistogram(row, "request")),
      this.#renderNestedTable(`stages-${id}`, row.stages, {
        ...createNameColumn(),
        title: "Stage",
      }),
      sizes.length > 1 && this.#renderNestedTable(`sizes-${id}`, sizes, sizeColumn),
    );
  }
}

const requestsView = report.addView(new RequestsView());
