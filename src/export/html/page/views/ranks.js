// The Ranks tab: each scope's total time in each process.

const MAX_LISTED_RANKS = 10;
const MAX_BARS = { small: 130, large: 350 };
const MAX_SEPARATED_BARS = 48;
const MIN_BAR_HEIGHT = 0.03;

/**
 * The total of every process in the report, which is 0 for one that never ran the scope.
 * @param {RanksRow} row
 */
function getRankTotals(row) {
  const totals = new Map(splitTuples(row.totals, 2).map(([process, total]) => [process, total]));
  return report.data.run.rows.map(({ index }) => ({
    process: index,
    total: totals.get(index) ?? 0,
  }));
}

/**
 * A bar for each process. Beyond MAX_BARS, a bar shows the maximum of adjacent processes.
 * @param {RanksRow} row
 * @param {"small" | "large"} size
 */
function createRankChart(row, size) {
  const totals = getRankTotals(row);
  const heights = Array(Math.min(totals.length, MAX_BARS[size])).fill(MIN_BAR_HEIGHT);
  totals.forEach(({ total }, index) => {
    const bar = Math.floor((index * heights.length) / totals.length);
    heights[bar] = Math.max(heights[bar], total / row.max || 0);
  });
  const tooltip = getTooltipAttributes(({ clientX }) => {
    const { left, width } = chart.getBoundingClientRect();
    const index = Math.floor(((clientX - left) / width) * totals.length);
    const { process, total } = totals[clamp(index, 0, totals.length - 1)];
    return createTooltipText(
      getProcessTitle(report.data, process),
      formatTime(total, row.isEstimate),
    );
  });
  const slowestIndex = totals.findIndex(({ process }) => process === row.slowest);
  const slowestBar = {
    class: row.isStraggler ? "straggler" : "slowest",
    style: {
      left: toCssPercent(slowestIndex / totals.length),
      width: toCssPercent(1 / totals.length),
    },
  };
  const attributes = {
    class: `sparkline rank-chart ${size} ${totals.length <= MAX_SEPARATED_BARS ? "separated" : ""}`,
    style: { "--count": totals.length },
    ...tooltip,
  };
  const bars = createBarPolygon(heights, { left: "0", width: "100%" });
  /** @type {HTMLElement} */
  const chart = createElement("span", attributes, bars, createElement("i", slowestBar));
  return chart;
}

/** @param {RanksRow} row */
function renderRanksDetails(row) {
  const totals = getRankTotals(row);
  /** @param {{process: number}} total */
  const getTitle = ({ process }) => getProcessTitle(report.data, process);
  /** @type {Property[]} */
  const slowest = totals
    .toSorted((a, b) => b.total - a.total)
    .slice(0, MAX_LISTED_RANKS)
    .map((rank) => [getTitle(rank), formatTime(rank.total, row.isEstimate)]);
  const axisLabels = [totals[0], totals[totals.length - 1]].map((rank) =>
    createElement("span", null, getTitle(rank)),
  );
  return createElement(
    "div",
    "split",
    createElement(
      "div",
      null,
      createElement(
        "h3",
        null,
        `The slowest of ${formatCount(totals.length, "process", "processes")}`,
      ),
      createPropertyList([
        ["Error of max", row.error != null && `± ${formatTime(row.error)}`],
        ...slowest,
      ]),
    ),
    createElement(
      "figure",
      null,
      createRankChart(row, "large"),
      createElement("figcaption", "note axis-labels", axisLabels),
    ),
  );
}

/** @implements {View} */
class RanksView {
  id = "ranks";
  title = "Ranks";
  /** @type {DataTable<RanksRow>} */
  #table = new DataTable({
    id: "ranks",
    sortBy: "Max − mean",
    opensFirstRow: true,
    getKey: ({ site }) => `${site.kind} ${site.name}`,
    getSearchText: (row) => getSiteSearchText(row.site),
    renderDetails: renderRanksDetails,
  });
  #panel = createElement("section", "panel");

  /** @param {ReportData} data */
  isAvailable({ ranks }) {
    return ranks != null && ranks.rows.length > 0;
  }

  /** @param {ReportData} data */
  render(data) {
    const { ranks } = data;
    if (!ranks) return null;
    const table = this.#table.update(ranks.rows, [
      createNameColumn((row) => createSiteLabelWithKind(row.site)),
      createTimeColumn("Min", (row) => row.min),
      createTimeColumn("Mean", (row) => row.mean),
      createTimeColumn("Max", (row) => row.max),
      createTimeColumn("Max − mean", (row) => row.max - row.mean),
      createTextColumn("Slowest", (row) => getProcessTitle(data, row.slowest)),
      {
        title: "Total in each process",
        className: "chart",
        render: (row) => createRankChart(row, "small"),
      },
    ]);
    setContent(this.#panel, table);
    return [
      createElement("p", "conclusion", ranks.conclusion),
      this.#panel,
      createSectionNotes(ranks, "scopes with a smaller imbalance"),
    ];
  }

  /** @param {ReportData} data */
  getCard(data) {
    const { ranks } = data;
    if (!ranks || (ranks.straggler == null && !ranks.isUndecided)) return null;
    const row = ranks.rows.find(({ isStraggler }) => isStraggler);
    const onclick = () => {
      report.navigate(this, () => row && this.#table.reveal(row, row.site.name));
      if (row) this.#table.focusRow(row);
    };
    return {
      id: "straggler",
      label: "Straggler",
      value: ranks.straggler == null ? "Undecided" : getProcessTitle(data, ranks.straggler),
      note: ranks.conclusion,
      onclick,
      isAlert: ranks.straggler != null,
    };
  }
}

report.addView(new RanksView());
