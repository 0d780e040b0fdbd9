// The timeline's model. A group is a thread, a process's requests, or a counter. It has rows, and a
// row has items in time order.

const ITEM_FIELD_COUNT = 6;

// As in html/timeline/.
const ITEM_FLAG = {
  block: 1,
  mixed: 2,
  open: 4,
  abandoned: 8,
  endLost: 16,
  endsAfterRange: 32,
  instant: 64,
  processWide: 128,
  global: 256,
};

/**
 * @param {TimelineModel} model
 * @param {TimelineRow} row
 * @param {number[]} fields ITEM_FIELD_COUNT for each item; see TimelineGroupData
 */
function decodeItems(model, row, fields) {
  const { sites, timeline } = model.data;
  let begin = 0;
  let maxEnd = 0;
  for (let offset = 0; offset < fields.length; offset += ITEM_FIELD_COUNT) {
    const flags = fields[offset + 3];
    const isBlock = flags & ITEM_FLAG.block;
    begin += fields[offset];
    maxEnd = Math.max(maxEnd, begin + fields[offset + 1]);
    /** @type {TimelineItem} */
    const item = {
      row,
      index: row.items.length,
      site: sites[fields[offset + 2]],
      begin,
      end: begin + fields[offset + 1],
      maxEnd,
      flags,
      selfTime: fields[offset + 4],
      count: isBlock ? fields[offset + 5] : 1,
      details:
        isBlock || !fields[offset + 5] ? undefined : timeline.details[fields[offset + 5] - 1],
    };
    row.items.push(item);
    if (item.details?.callId != null) model.itemByCallId.set(item.details.callId, item);
    if (flags & (ITEM_FLAG.processWide | ITEM_FLAG.global)) model.wideMarkers.push(item);
  }
}

/**
 * @param {TimelineModel} model
 * @param {string} key identifies the group within its process
 * @param {Pick<TimelineGroup, "title" | "subtitle" | "process" | "source">} fields
 */
function addGroup(model, key, fields) {
  const { data } = model;
  const processTitle = getProcessTitle(data, fields.process);
  const subtitleParts = [data.processes.size > 1 && processTitle, fields.subtitle];
  const baseId = hashText(`${processTitle} ${key}`);
  let id = baseId;
  // Tracks can share a name, and threads a tid.
  for (let ordinal = 2; model.groupById.has(id); ordinal++) id = `${baseId}-${ordinal}`;
  /** @type {TimelineGroup} */
  const group = {
    ...fields,
    id,
    subtitle: subtitleParts.filter(Boolean).join(", "),
    rows: [],
    gaps: [],
    pauses: getPauses(data.processes.get(fields.process)),
  };
  model.groupById.set(id, group);
  return group;
}

/**
 * @param {TimelineGroup} group
 * @param {string} track
 */
function addRow(group, track) {
  /** @type {TimelineRow} */
  const row = { group, track, index: group.rows.length, items: [] };
  group.rows.push(row);
  return row;
}

/**
 * @param {TimelineModel} model
 * @param {TimelineGroupData} source
 */
function addCallGroup(model, source) {
  const { process, tid, start = 0, logStart = 0 } = source;
  const name = source.title ?? (source.rows[0]?.track === "spans" ? "Open spans" : "Requests");
  const tidLabel = tid ? `tid ${tid}` : "";
  const [title, subtitle] = name === `${tid}` ? [tidLabel, ""] : [name, tidLabel];
  const group = addGroup(model, tidLabel || name, { title, subtitle, process, source });
  // UCX's profiler does not record whether its ring has wrapped.
  if (model.data.processes.get(process)?.overwritten == null && logStart > start) {
    group.gaps.push({ from: start, to: logStart, recordCount: 0 });
  }
  for (const [from, to, recordCount] of splitTuples(source.gaps, 3)) {
    group.gaps.push({ from, to, recordCount });
  }
  for (const { track, items } of source.rows) decodeItems(model, addRow(group, track), items);
  return group;
}

/**
 * Adds a group with one row, whose items are the counter's points.
 * @param {TimelineModel} model
 * @param {CounterSeriesData} series
 */
function addCounterGroup(model, series) {
  const { site, process, points: fields } = series;
  const group = addGroup(model, `counter ${site.name}`, {
    title: site.name,
    subtitle: "",
    process,
  });
  const row = addRow(group, "counter");
  let [min, max] = [0, 0];
  for (let offset = 0, time = 0; offset < fields.length;) {
    const count = Number(fields[offset + 1]);
    const last = fields[offset + 2];
    const point =
      count > 1
        ? { last, min: fields[offset + 3], max: fields[offset + 4] }
        : { last, min: last, max: last };
    time += Number(fields[offset]);
    const times = { begin: time, end: time, maxEnd: time };
    row.items.push({
      row,
      index: row.items.length,
      site,
      ...times,
      flags: ITEM_FLAG.instant,
      selfTime: null,
      count,
      point,
    });
    [min, max] = [Math.min(min, Number(point.min)), Math.max(max, Number(point.max))];
    offset += count > 1 ? 5 : 3;
  }
  group.counter = { series, min, max };
  group.subtitle = [group.subtitle, `${formatCompact(min)} to ${formatCompact(max)}`]
    .filter(Boolean)
    .join(", ");
}

/**
 * The time that the logs cover, extended to the end of the run if calls are still open.
 * @param {ReportData} data
 * @param {TimeRange} runRange
 */
function getLogRange({ timeline: { groups }, stacks, inflight }, runRange) {
  const to = Math.min(
    getMax(groups, (group) => group.logEnd),
    runRange.to,
  );
  const duration = getMax(groups, (group) => to - Math.max(group.logStart ?? to, runRange.from));
  const hasOpenCalls = stacks.rows.length + inflight.rows.length > 0;
  return duration > 0 ? { from: to - duration, to: hasOpenCalls ? runRange.to : to } : runRange;
}

/** @param {ReportData} data */
function buildTimelineModel(data) {
  const { groups, counters, from = 0, to = Infinity } = data.timeline;
  const runRange = { from, to: Math.max(Math.min(to, data.run.end), from + 1) };
  const seriesByProcess = Map.groupBy(counters, (series) => series.process);
  /** @type {TimelineModel} */
  const model = {
    data,
    groupById: new Map(),
    groupByIndex: [],
    runRange,
    logRange: getLogRange(data, runRange),
    itemByCallId: new Map(),
    wideMarkers: [],
  };
  groups.forEach((source, index) => {
    if (source.rows.length + source.gaps.length > 0) {
      model.groupByIndex[index] = addCallGroup(model, source);
    }
    // The group without a title holds the requests, and is the last one of its process.
    if (source.title == null) {
      for (const series of seriesByProcess.get(source.process) ?? [])
        addCounterGroup(model, series);
    }
  });
  return model;
}

/**
 * The records of a request, or none for any other item.
 * @param {TimelineModel} model
 * @param {TimelineItem} item
 */
function getRequestEvents(model, { details }) {
  return splitTuples(details?.steps ?? [], 3).map(([site, offset, groupIndex]) => ({
    site: model.data.sites[site],
    offset,
    group: /** @type {TimelineGroup | undefined} */ (model.groupByIndex[groupIndex]),
  }));
}

/**
 * The time until which the value of a counter's point is known to hold: the next point, or the
 * start of a pause, in which changes are not recorded.
 * @param {TimelineItem} item
 */
function getValueEndTime({ row, index, begin }) {
  const { counter, pauses } = row.group;
  if (!counter || begin < counter.series.completeFrom) return begin;
  const pause = pauses[findLowerBound(pauses, ({ to }) => to > begin)];
  const nextTime = row.items[index + 1]?.begin ?? counter.series.end;
  return clamp(pause?.from ?? nextTime, begin, nextTime);
}

/**
 * Calls `visit` for each item of `row` that overlaps `range`.
 * @param {TimelineRow} row
 * @param {TimeRange} range
 * @param {(item: TimelineItem) => void} visit
 */
function forEachItem({ items }, { from, to }, visit) {
  const first = findLowerBound(items, (item) => item.maxEnd >= from);
  for (let index = first; items[index]?.begin <= to; index++) {
    if (items[index].end >= from) visit(items[index]);
  }
}

/**
 * @param {TimelineItem} item
 * @param {number} time
 */
function getDistance(item, time) {
  return Math.max(item.begin - time, time - item.end, 0);
}

/**
 * The item of `row` that is nearest to `time`; of several that contain it, the one painted last.
 * @param {TimelineRow} row has at least one item
 * @param {number} time
 */
function findNearestItem(row, time) {
  const nextIndex = findLowerBound(row.items, (item) => item.begin > time);
  let nearest = row.items[Math.min(nextIndex, row.items.length - 1)];
  const from = Math.min(row.items[nextIndex - 1]?.maxEnd ?? time, time);
  forEachItem(row, { from, to: time }, (item) => {
    if (getDistance(item, time) <= getDistance(nearest, time)) nearest = item;
  });
  return nearest;
}

/**
 * Identifies `item` in the URL: its group, name, start time, row and index.
 * @param {TimelineItem} item
 */
function getItemId({ row, site, begin, index }) {
  return [row.group.id, hashText(site.name), begin, row.index, index].join(".");
}

/**
 * Finds the item of getItemId(). The id may be from an earlier snapshot of a running process,
 * whose times differ slightly, because its clock was calibrated over a shorter interval.
 * @param {TimelineModel} model
 * @param {string | null} id
 */
function findItemById(model, id) {
  const [groupId, nameHash, ...numbers] = id?.split(".") ?? [];
  const [begin, rowIndex, index] = numbers.map(Number);
  const rows = model.groupById.get(groupId)?.rows ?? [];
  const tolerance = 1000 + begin / 1e5;
  /** @type {(item: TimelineItem | undefined) => boolean} */
  const isMatch = (item) =>
    item != null &&
    Math.abs(item.begin - begin) <= tolerance &&
    hashText(item.site.name) === nameHash;
  const atIndex = rows[rowIndex]?.items[index];
  if (isMatch(atIndex)) return atIndex;
  /** @type {TimelineItem[]} */
  const matches = [];
  const range = { from: begin - tolerance, to: begin + tolerance };
  for (const row of rows) forEachItem(row, range, (item) => isMatch(item) && matches.push(item));
  return matches.sort((a, b) => Math.abs(a.begin - begin) - Math.abs(b.begin - begin))[0] ?? null;
}
