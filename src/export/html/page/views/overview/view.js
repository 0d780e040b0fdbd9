// The Overview tab: a card for each main result, the notes that qualify them, and their tables.

/**
 * @param {TopScopes} scopes
 * @returns {Card | null}
 */
function getTopCard({ rows: [row], title, format }) {
  if (!row) return null;
  const median = row.p50 != null && `, median ${formatTime(row.p50, row.isEstimate)}`;
  return {
    id: "top",
    label: `Most ${title.toLowerCase()} time`,
    value: format(row),
    subject: createSiteLabel(row.site),
    note: [markIfPartial(row, formatCount(row.count, "call")), median],
    onclick: () => summaryView.showRow(row),
  };
}

/**
 * @param {ReportData} data
 * @returns {Card}
 */
function getLossCard(data) {
  const { run, stacks, inflight } = data;
  const diedCount = run.rows.filter((row) => row.ended === "died").length;
  const openCount = stacks.scopeCount + inflight.rows.length + (inflight.omittedCount ?? 0);
  const overwrittenCount = getSum(run.rows, (row) => row.overwritten);
  const lostCount = getSum(run.rows, (row) => row.lost);
  const isLossUnknown = run.rows.some((row) => row.overwritten == null);
  /** @type {(count: number, suffix: string) => string | false} */
  const describe = (count, suffix) => count > 0 && `${formatNumber(count)} ${suffix}`;
  const damage = run.rows.some((row) => row.isTruncated) ? "Truncated file" : "Damaged file";
  const findings = [
    run.problems.length > 0 && damage,
    run.rows.length === 1 ? diedCount > 0 && "Died" : describe(diedCount, "died"),
    describe(openCount, "still open"),
    describe(
      getSum(run.rows, (row) => row.dropped),
      "dropped",
    ),
    describe(
      getSum(run.rows, (row) => row.mismatched),
      "mismatched",
    ),
  ].filter(Boolean);
  const notes = [
    lostCount > 0 && `${formatCount(lostCount, "record")} missing from the file`,
    overwrittenCount > 0 && `${formatCount(overwrittenCount, "record")} overwritten in the ring`,
    isLossUnknown && "UCX's profiler does not count the records that it loses",
    inflight.isSampled && "Only sampled requests and spans are tracked",
  ].filter(Boolean);
  // Open calls are normal in a process that continues to run.
  const isRunning = run.rows.every((row) => row.ended === "running" || row.ended === "snapshot");
  const details = "#stacks button, #inflight-table button, #processes-table button";
  const fallback = isLossUnknown ? "Unknown" : inflight.isSampled ? "None seen" : "Nothing";
  return {
    id: "loss",
    label: "Lost or still open",
    value: findings[0] || (overwrittenCount ? "Older log" : fallback),
    subject: findings.slice(1).join(", "),
    note: notes.join("; ") || (findings.length === 0 && "No record dropped, and nothing left open"),
    onclick: () => /** @type {HTMLElement | null} */ (document.querySelector(details))?.focus(),
    isAlert: findings.length > (isRunning && openCount > 0 ? 1 : 0),
  };
}

report.addView({
  id: "overview",
  title: "Overview",

  render(data) {
    const topScopes = findTopScopes(data);
    const viewCards = report.getViews().map((view) => view.getCard?.(data));
    const cards = [getTopCard(topScopes), ...viewCards, getLossCard(data)];
    const openPanels = [createStacksPanel(data), createInflightPanel(data)];
    const hasDied = data.run.rows.some((process) => process.ended === "died");
    const isEmpty = isReportEmpty(data);
    return [
      createNoteList(data.run.problems, "problems"),
      createRecentPanel(data),
      !isEmpty &&
        createElement(
          "div",
          "cards",
          cards.map((card) => card && createCard(card)),
        ),
      isEmpty && createEmptyState(...explainEmptyReport(data)),
      createStallDigest(data),
      // Where a dead process stopped matters more than what it had finished.
      hasDied && openPanels[0],
      createLargestChangesPanel(data),
      createWaitPanel(data),
      createNoteList([...data.run.notes, ...data.summary.notes]),
      createElement("div", "side-by-side", createTopPanel(topScopes), createSlowestPanel(data)),
      openPanels.slice(hasDied ? 1 : 0),
      createCounterPanel(data),
      createProcessPanel(data),
      createMetadataPanel("Metadata", data.run.rows),
    ];
  },
});
