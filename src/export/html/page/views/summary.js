// The Summary tab: a row for each site, which expands to its histogram and other statistics.

// A longer name may be elided in its row, so the details repeat it.
const MAX_UNREPEATED_NAME_LENGTH = 30;

/**
 * @param {SummaryRow} row
 * @param {string} [text] the formatted self time
 */
function formatSelfTime(row, text = formatTime(row.self, row.selfError != null)) {
  return ((row.selfIsMinimum || row.isPartial) && row.self != null ? "≥ " : "") + text;
}

/** @param {SummaryRow} row */
function renderSummaryDetails(row) {
  const { site, request, total = 0, overhead = 0, volume = 0, allocations = 0 } = row;
  const throughput = total > 0 && `, ${formatBytes((volume * 1e9) / total)}/s`;
  const allocated = `${formatBytes(row.allocated) || "0 B"} in ${formatCount(allocations, "call")}`;
  const showStages = () => request && requestsView.showRow(request);
  const stagesKey = `stages ${getSiteKey(site)}`;
  const properties = createPropertyList([
    ["Domain", site.domain],
    ["Phase of", row.owner?.name],
    ...getTimingProperties(row),
    ["Self", formatSelfTime(row, formatTimeWithError(row.self, row.selfError))],
    ["Suspended", formatTime(row.suspended)],
    [
      "Profiler overhead",
      overhead > 0 && total > 0 && `${formatPercent(overhead / total)} of the total`,
    ],
    ["Volume", volume > 0 && [formatBytes(volume), throughput]],
    ["Allocated", allocations > 0 && allocated],
    ["Mismatched", formatNumber(row.mismatched)],
    ["Name", site.name.length > MAX_UNREPEATED_NAME_LENGTH && site.name],
    ["Source", formatFullLocation(site)],
    ["Slowest", createSlowestLinks(report.data, site)],
    [
      "Lifetimes",
      request && createButton(stagesKey, "See the stages", showStages, { class: "chip" }),
    ],
  ]);
  const histogram = createHistogram(row, request ? "request" : "call");
  return createElement("div", "split", properties, histogram);
}

/** @param {SummaryRow} row */
function renderSummaryName({ site, owner }) {
  return [createSiteLabelWithKind(site), createLocationLabel(site, owner && `of ${owner.name}, `)];
}

/** @implements {View} */
class SummaryView {
  id = "summary";
  title = "Summary";
  /** @type {Column<SummaryRow>[]} added by a server's script */
  extraColumns = [];
  /** @type {DataTable<SummaryRow>} */
  #table = new DataTable({
    id: "summary",
    sortBy: "Total",
    getKey: (row) => getSiteKey(row.site),
    getSearchText: (row) => getSiteSearchText(row.site),
    renderDetails: renderSummaryDetails,
  });
  #panel = createElement("section", "panel");

  /** @param {ReportData} data */
  render(data) {
    const { rows, notes } = data.summary;
    if (isReportEmpty(data)) return createEmptyState(...explainEmptyReport(data));
    if (rows.length === 0) return createEmptyState("No call has finished", notes.join(" "));
    const table = this.#table.update(rows, [
      createNameColumn(renderSummaryName),
      createCountColumn(),
      createTotalColumn(),
      rows.some((row) => row.error != null) &&
        createNumberColumn(
          "±",
          (row) => row.error,
          (ns) => formatTime(ns),
          "The standard error of the total",
        ),
      rows.some((row) => row.self != null) &&
        createNumberColumn(
          "Self",
          (row) => row.self,
          (_, row) => formatSelfTime(row),
          "Time outside nested scopes",
        ),
      createTimeColumn("Average", (row) => row.avg),
      ...createDistributionColumns(rows),
      rows.some((row) => row.volume) &&
        createNumberColumn("Volume", (row) => row.volume, formatBytes),
      rows.some((row) => row.allocations) &&
        createNumberColumn("Allocated", (row) => row.allocated, formatBytes),
      ...this.extraColumns,
    ]);
    setContent(this.#panel, table);
    return [
      this.#panel,
      createSectionNotes(data.summary, "sites with small totals and no slow call"),
    ];
  }

  /** @param {SummaryRow} row */
  showRow(row) {
    report.navigate(this, () => this.#table.reveal(row, row.site.name));
    this.#table.focusRow(row);
  }
}

const summaryView = report.addView(new SummaryView());
