// The overview's panels of what had not ended: each thread's stack, then requests and spans.

const STACKS_PER_PAGE = 6;
const MAX_VISIBLE_SCOPES = 8;

/** @type {DataTable<CallRef>} */
const inflightTable = new DataTable({
  id: "inflight",
  sortBy: "Age",
  pageSize: OVERVIEW_PAGE_SIZE,
  getKey: (call) => `${call.process} ${call.address} ${getSiteKey(call.site)}`,
});

/** @param {CallRef} scope */
function createScopeRow(scope) {
  const label = [createSiteLabelWithKind(scope.site), createLocationLabel(scope.site)];
  return createElement(
    "tr",
    null,
    createElement("td", "label", createCallLink(scope, label)),
    createElement("td", "number", formatCallDuration(scope)),
  );
}

/**
 * One thread's open scopes, innermost first.
 * @param {ReportData} data
 * @param {OpenStack} stack
 */
function createStack(data, stack) {
  const id = hashText(`${stack.process} ${stack.tid} ${stack.thread}`);
  const expandedIds = urlState.getList("stacks.open") ?? [];
  const scopes = stack.scopes.toReversed();
  const visibleScopes = expandedIds.includes(id) ? scopes : scopes.slice(0, MAX_VISIBLE_SCOPES);
  const hiddenCount = scopes.length - visibleScopes.length;
  const expand = () => {
    urlState.set("stacks.open", [...expandedIds, id]);
    report.render();
  };
  const expandLabel = `Show ${formatCount(hiddenCount, "outer scope")}`;
  const tid = stack.tid != null && stack.thread !== `${stack.tid}` && ` tid ${stack.tid}`;
  return createElement(
    "div",
    "call-stack",
    createElement("h3", null, formatThread(data, stack), createElement("span", "note", tid)),
    createElement("table", null, createElement("tbody", null, visibleScopes.map(createScopeRow))),
    hiddenCount > 0 && createButton(`stack ${id}`, expandLabel, expand, { class: "chip" }),
  );
}

/** @param {ReportData} data */
function createStacksPanel(data) {
  const { rows } = data.stacks;
  if (rows.length === 0) return null;
  const limit = Math.max(urlState.getNumber("stacks.rows") ?? 0, STACKS_PER_PAGE);
  const showMore = () => {
    urlState.set("stacks.rows", 4 * limit);
    report.render();
  };
  const moreLabel = `Show more threads (${formatNumber(rows.length - limit)})`;
  const stacks = rows.slice(0, limit).map((stack) => createStack(data, stack));
  return createPanel(
    "Open scopes",
    "Each thread's stack, innermost scope first, and how long each had been open",
    createElement("div", { id: "stacks" }, stacks),
    rows.length > limit &&
      createElement("div", "table-footer", createButton("stacks more", moreLabel, showMore)),
    createSectionNotes(withoutRunNotes(data, data.stacks), "more threads' stacks"),
  );
}

/** @param {ReportData} data */
function createInflightPanel(data) {
  const { rows } = data.inflight;
  if (rows.length === 0) return createNoteList(withoutRunNotes(data, data.inflight).notes);
  const columns = createCallColumns(data, [
    rows.some((call) => call.stage) &&
      createTextColumn("Last stage", (call) => call.stage?.name ?? ""),
    createNumberColumn(
      "Age",
      (call) => call.duration,
      (_, call) => formatCallDuration(call),
    ),
  ]);
  return createPanel(
    "Open requests and spans",
    null,
    inflightTable.update(rows, columns),
    createSectionNotes(withoutRunNotes(data, data.inflight), "younger requests and spans"),
  );
}
