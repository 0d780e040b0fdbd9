// The Changes tab: the comparison with the base profile of --diff.

/** @type {Record<string, string>} in the order of the Verdict column */
const VERDICT_TITLES = {
  slower: "slower",
  inconclusive: "inconclusive",
  faster: "faster",
  new: "new",
  vanished: "vanished",
  same: "same",
  too_few: "too few calls",
};

/** @type {Record<Metric, string>} */
const METRIC_TITLES = { avg: "Average", p50: "p50", p90: "p90", p99: "p99", p999: "p99.9" };

/** @param {Record<string, number>} counts by verdict */
function formatVerdictCounts(counts) {
  return Object.entries(VERDICT_TITLES)
    .filter(([verdict]) => counts[verdict] > 0)
    .map(
      ([verdict, title]) =>
        `${formatNumber(counts[verdict])} ${verdict === "too_few" ? "with " : ""}${title}`,
    )
    .join(", ");
}

/** @param {number | undefined} ratio 0.1 is a rise by 10% */
function formatChange(ratio) {
  if (ratio == null) return "";
  return ratio === 0 ? "0%" : (ratio > 0 ? "+" : "−") + formatPercent(Math.abs(ratio));
}

/**
 * @param {string} title
 * @param {Metric | "count"} key
 * @returns {Column<DiffRow>}
 */
function createChangeColumn(title, key) {
  /** @param {DiffRow} row */
  const render = (row) => {
    const { base, current, change, verdict = "" } = row[key] ?? {};
    const [before, after] = [base, current].map((value) =>
      key === "count" ? formatNumber(value) : formatTime(value, row.isEstimate),
    );
    const values = before && after ? `${before} → ${after}` : before ? `was ${before}` : after;
    const attributes = { class: `change ${verdict}`, title: VERDICT_TITLES[verdict] };
    return [
      createElement("span", attributes, formatChange(change)),
      createElement("span", "note values", values),
    ];
  };
  return { title, getValue: (row) => row[key]?.change, render };
}

/** @implements {View} */
class ChangesView {
  id = "changes";
  title = "Changes";
  /** @type {DataTable<DiffRow>} */
  #table = new DataTable({
    id: "changes",
    getKey: ({ site }) => `${site.kind} ${site.name}`,
    getSearchText: (row) => `${getSiteSearchText(row.site)} ${row.verdict}`,
  });
  #panel = createElement("section", "panel");

  /** @param {ReportData} data */
  isAvailable({ diff }) {
    return diff != null;
  }

  /** @param {ReportData} data */
  render({ diff, run }) {
    if (!diff) return null;
    const metrics = /** @type {[Metric, string][]} */ (Object.entries(METRIC_TITLES));
    const table = this.#table.update(diff.rows, [
      createNameColumn((row) => createSiteLabelWithKind(row.site)),
      {
        title: "Verdict",
        className: "text",
        getValue: (row) => Object.keys(VERDICT_TITLES).indexOf(row.verdict),
        render: (row) => createElement("span", `badge ${row.verdict}`, VERDICT_TITLES[row.verdict]),
      },
      createChangeColumn("Count", "count"),
      ...metrics.map(
        ([key, title]) => diff.rows.some((row) => row[key]) && createChangeColumn(title, key),
      ),
    ]);
    setContent(this.#panel, table);
    const baseNotes = diff.base.notes.map((note) => `Base: ${note}`);
    const legend = "A change in bold is the metric on which the verdict rests.";
    const hasLegend = diff.rows.some((row) => metrics.some(([key]) => row[key]?.verdict));
    const notes = [...(hasLegend ? [legend] : []), ...diff.notes, ...baseNotes];
    return [
      createNoteList(diff.base.problems, "problems"),
      createElement("p", "conclusion", diff.conclusion),
      diff.rows.length > 0 && this.#panel,
      createElement(
        "div",
        "side-by-side",
        createMetadataPanel("Metadata of the base", diff.base.rows),
        createMetadataPanel("Metadata of the new run", run.rows),
      ),
      createSectionNotes({ ...diff, notes }, "more names"),
    ];
  }

  /** @param {ReportData} data */
  getCard({ diff }) {
    if (!diff) return null;
    const counts = diff.verdictCounts;
    const verdict = ["slower", "inconclusive"].find((each) => counts[each] > 0);
    const row = diff.rows.find((each) => each.verdict === verdict);
    const fallback = counts.same || counts.faster ? "None slower" : "Not compared";
    return {
      id: "changes",
      label: "Against the base",
      value: verdict ? `${formatNumber(counts[verdict])} ${verdict}` : fallback,
      subject: row && createSiteLabel(row.site),
      note: formatVerdictCounts(counts),
      onclick: () => report.navigate(this),
      isAlert: verdict === "slower",
    };
  }
}

report.addView(new ChangesView());
