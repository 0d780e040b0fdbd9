// The texts of the timeline's labels, tooltips and selection details.

const UNFINISHED_FLAGS = ITEM_FLAG.open | ITEM_FLAG.endLost | ITEM_FLAG.endsAfterRange;

/** @param {TimelineModel} model */
function getRunRangeTitle({ data: { timeline } }) {
  return timeline.from || timeline.to ? "Whole range" : "Whole run";
}

/**
 * The shortest duration that the item's log can measure, or 0 if its times are exact.
 * @param {TimelineItem} item
 */
function getResolution(item) {
  return item.row.group.source?.resolution ?? 0;
}

/** @param {TimelineItem} item */
function formatItemTitle({ site, count, flags }) {
  if (count === 1) return site.name;
  return `${formatNumber(count)} ${flags & ITEM_FLAG.mixed ? "merged" : `× ${site.name}`}`;
}

/** @param {TimelineItem} item */
function formatItemDuration(item) {
  const { begin, end, flags, details } = item;
  const resolution = getResolution(item);
  const duration = end - begin - (details?.suspended ?? 0);
  if (flags & ITEM_FLAG.instant) return "";
  if (flags & UNFINISHED_FLAGS) return `≥ ${formatTime(duration, resolution > 0)}`;
  if (duration < resolution && details?.callId == null) return `< ${formatTime(resolution)}`;
  return formatTime(duration, resolution > 0);
}

/** @param {TimelineItem} item */
function formatItemState({ flags, row }) {
  const isInstant = flags & ITEM_FLAG.instant;
  if (flags & ITEM_FLAG.open) return "Still open";
  if (flags & ITEM_FLAG.endsAfterRange) return "Ends after the selected range";
  if (flags & ITEM_FLAG.abandoned)
    return isInstant ? "An end without a begin" : "A begin without an end";
  if (flags & ITEM_FLAG.endLost) return `Its ${isInstant ? "begin" : "end"} is not in the log`;
  return row.track === "no log" ? "From the totals: no log has its trace" : "";
}

/**
 * @param {TimelineModel} model
 * @param {TimelineGroup} group
 * @param {Gap} gap
 */
function formatGapTitle({ data }, group, { recordCount }) {
  const { overwritten, lost, dropped } = data.processes.get(group.process) ?? {};
  const hasOneCause = [overwritten, lost, dropped].filter(Boolean).length === 1;
  const cause = overwritten
    ? "overwritten in the ring"
    : lost
      ? "missing from the file"
      : "dropped";
  if (recordCount === 0) return "Records may be missing";
  return `${formatCount(recordCount, "record")} ${hasOneCause ? cause : "missing"}`;
}

/**
 * @param {TimelineItem} block
 * @returns {Property[]}
 */
function getBlockProperties(block) {
  const isEstimate = getResolution(block) > 0;
  const isInstant = block.flags & ITEM_FLAG.instant;
  return [
    ["Merged", formatCount(block.count, isInstant ? "event" : "short call")],
    ["Such as", block.flags & ITEM_FLAG.mixed ? block.site.name : ""],
    ["Summed duration", !isInstant && formatTime(block.selfTime, isEstimate)],
    ["Interval", formatTime(block.end - block.begin, isEstimate)],
  ];
}

/**
 * @param {TimelineModel} model
 * @param {TimelineItem} item
 * @returns {Property[]}
 */
function getCallProperties(model, item) {
  const { details = {}, site, flags, selfTime } = item;
  const resolution = getResolution(item);
  const call = /** @type {CallRef | undefined} */ (model.data.calls[details.callId ?? -1]);
  const error = call?.error != null && ` ± ${formatTime(call.error)}`;
  const duration =
    call?.path != null ? [formatCallDuration(call), error] : formatItemDuration(item);
  /** @type {Property[]} */
  const args = splitTuples(details.args ?? [], 2).map(([key, value]) => [
    key,
    createElement("code", null, value),
  ]);
  const reach =
    flags & ITEM_FLAG.global ? "global" : flags & ITEM_FLAG.processWide ? "process" : "";
  return [
    ["Duration", duration],
    ["Self", selfTime != null && selfTime >= resolution && formatTime(selfTime, resolution > 0)],
    ["State", formatItemState(item)],
    ["Cause", findStallRow(model.data, call)?.summary],
    ["Last stage", call?.stage?.name],
    ["Suspended", formatTime(details.suspended)],
    ["Blocked", formatTime(call?.blocked, call?.isSplitEstimated)],
    ["Preempted", formatTime(call?.preempted, call?.isSplitEstimated)],
    ["Volume", formatBytes(details.volume)],
    ...args,
    ["More arguments", formatNumber(details.moreArgs)],
    ["param32", formatNumber(details.param32)],
    [isRequestSite(site) ? "Address" : "param64", details.param64],
    ["CPU", details.cpu?.toString()],
    ["On thread", details.tid?.toString()],
    ["Reach", reach],
    ["Path", call?.path?.includes(";") && call.path.replaceAll(";", " › ")],
    ["Source", formatLocation(site)],
  ];
}

/**
 * @param {TimelineItem} item a counter's point
 * @param {TimeRange} [range] the points in it count toward the minimum and maximum too
 * @returns {Property[]}
 */
function getPointProperties(item, range) {
  const items = new Set([item]);
  if (range) forEachItem(item.row, range, (other) => items.add(other));
  const values = [...items]
    .flatMap(({ point }) => (point ? [point.min, point.max] : []))
    .sort((a, b) => (toComparable(a) < toComparable(b) ? -1 : 1));
  const count = getSum([...items], (each) => each.count);
  const extremes = `${formatNumber(values[0])} to ${formatNumber(values.at(-1))}`;
  return [
    ["Value", formatNumber(item.point?.last)],
    ["Range", count > 1 && `${extremes}, in ${formatCount(count, "value")}`],
    ["Source", formatLocation(item.site)],
  ];
}

/**
 * @param {TimelineModel} model
 * @param {TimelineItem} item
 * @param {TimeRange} [range] the times under the pointer
 */
function describeItem(model, item, range) {
  const { group, track } = item.row;
  const resolution = getResolution(item);
  const start = formatTimestamp(
    item.begin,
    Math.max((item.end - item.begin) / 1000, resolution / 2, 1),
  );
  const properties = item.point
    ? getPointProperties(item, range)
    : item.flags & ITEM_FLAG.block
      ? getBlockProperties(item)
      : getCallProperties(model, item);
  const hasSite = item.point != null || (item.count === 1 && track !== "off CPU");
  return [
    createElement("h3", null, hasSite ? createSiteLabelWithKind(item.site) : formatItemTitle(item)),
    createPropertyList([
      ...properties,
      ["At", (resolution > 0 ? "~" : "") + start],
      [
        "Thread",
        group.source?.title != null && [group.title, group.subtitle && ` (${group.subtitle})`],
      ],
    ]),
  ];
}

/**
 * The stages of a request, or null for any other item.
 * @param {TimelineModel} model
 * @param {TimelineItem} item
 */
function createRequestWaterfall(model, item) {
  const { details, flags } = item;
  if (!details?.steps) return null;
  const events = getRequestEvents(model, item).filter(({ site }) => site.kind !== "request_new");
  if (events.length === 0 && !(flags & ITEM_FLAG.open)) {
    const row = model.data.requests.rows.find(({ site }) => site === item.site);
    const showTail = () => row && requestsView.showRow(row);
    const link = createButton("tail stages", "See those of the slowest 1%", showTail, {
      class: "chip",
    });
    return createNote(["No log has this request's stages. ", row && link]);
  }
  const duration = item.end - item.begin;
  /** @type {WaterfallStage[]} */
  const stages = events.map(({ site, offset, group }, index) => ({
    label: createSiteLabel(site),
    color: getSiteColors(site).fill,
    duration: offset - (events[index - 1]?.offset ?? 0),
    note: group?.title,
  }));
  if (events.at(-1)?.site.kind !== "request_free") {
    const missing = details.hasMoreSteps ? "(later stages)" : "(not in the log)";
    stages.push({
      label: flags & ITEM_FLAG.open ? "(not freed)" : missing,
      color: "var(--line)",
      duration: duration - (events.at(-1)?.offset ?? 0),
    });
  }
  const warning =
    details.mayLackSteps &&
    "Some threads' records of this interval are lost. A missing stage counts toward the next one.";
  return createElement(
    "div",
    null,
    createWaterfall(stages, duration, getResolution(item) > 0),
    createNote(warning),
  );
}

/**
 * The tooltip for the result of hitTest(), or null.
 * @param {TimelineModel} model
 * @param {ReturnType<typeof hitTest>} hit
 * @returns {Content}
 */
function describeHit(model, { group, range, item }) {
  if (item) return describeItem(model, item, range);
  if (!group) return null;
  if (!range) return createTooltipText(group.title, group.subtitle);
  /** @param {TimeRange} other */
  const overlaps = (other) => other.from <= range.to && range.from <= other.to;
  const [pause, gap] = [group.pauses.find(overlaps), group.gaps.find(overlaps)];
  if (pause)
    return createTooltipText(
      "Paused",
      `Recording was paused for ${formatTime(pause.to - pause.from)}.`,
    );
  if (!gap) return null;
  const note = `The log has no records of these ${formatTime(gap.to - gap.from)}.`;
  return createTooltipText(formatGapTitle(model, group, gap), note);
}
