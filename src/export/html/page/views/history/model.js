// Decodes the history, and computes the statistics of any range of its intervals.

const NS_PER_SECOND = 1e9;
const HISTOGRAM_BITS = 7; // as in model/histogram.h
const HISTORY_QUANTILES = /** @type {const} */ ({ p50: 0.5, p99: 0.99, p999: 0.999 });
// A shorter time, at the start or the end of the run, gives no usable rate.
const MIN_RATE_DURATION = 0.25 * NS_PER_SECOND;

/** The weight of each bucket while getHistoryStats() runs; otherwise all are 0. */
const bucketWeights = new Float64Array(64 << HISTOGRAM_BITS);

/**
 * The midpoint of a histogram bucket, in nanoseconds.
 * @param {number} bucket
 */
function getBucketValue(bucket) {
  const shift = Math.max((bucket >> HISTOGRAM_BITS) - 1, 0);
  return (bucket - (shift << HISTOGRAM_BITS)) * 2 ** shift + Math.floor(2 ** shift / 2);
}

/**
 * The intervals of `row`, which are decoded when they are first needed.
 * @param {HistoryRow} row
 */
function getIntervals(row) {
  if (row.intervals) return row.intervals;
  const bytes = atob(row.encoded);
  let offset = 0;
  const readVarint = () => {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = bytes.charCodeAt(offset++);
      value += (byte & 127) * scale;
      if (!(byte >= 128)) return value;
    }
  };
  row.intervals = [];
  for (let to = 0; offset < bytes.length;) {
    const from = to + readVarint();
    to = from + readVarint();
    const [count, total, max] = [readVarint(), readVarint(), readVarint()];
    const bins = new Float64Array(2 * readVarint());
    for (let index = 0, bucket = 0; index < bins.length; index += 2) {
      bins[index] = bucket += readVarint();
      bins[index + 1] = readVarint();
    }
    row.intervals.push({ from, to, count, total, max, bins });
  }
  return row.intervals;
}

/**
 * The intervals of `row` that overlap `range`.
 * @param {HistoryRow} row
 * @param {TimeRange} range
 */
function selectIntervals(row, { from, to }) {
  const intervals = getIntervals(row);
  return intervals.slice(
    findLowerBound(intervals, (interval) => interval.to > from),
    findLowerBound(intervals, (interval) => interval.from >= to),
  );
}

/**
 * Adds up `intervals`. The result covers them and `range`.
 * @param {HistoryInterval[]} intervals
 * @param {TimeRange} range
 * @returns {HistoryStats}
 */
function getHistoryStats(intervals, range) {
  const from = Math.min(range.from, intervals[0]?.from ?? Infinity);
  const to = Math.max(range.to, intervals.at(-1)?.to ?? 0);
  const count = getSum(intervals, (interval) => interval.count);
  const rate = to - from >= MIN_RATE_DURATION ? (count * NS_PER_SECOND) / (to - from) : undefined;
  /** @type {HistoryStats} */
  const stats = { from, to, count, rate, bins: [] };
  const buckets = [];
  for (const { bins } of intervals) {
    for (let index = 0; index < bins.length; index += 2) {
      if (bucketWeights[bins[index]] === 0) buckets.push(bins[index]);
      bucketWeights[bins[index]] += bins[index + 1];
    }
  }
  if (buckets.length === 0) return stats;
  let weightSum = 0;
  for (const bucket of buckets.sort((a, b) => a - b)) {
    const weight = bucketWeights[bucket];
    stats.bins.push({ ns: getBucketValue(bucket), weight, cumulative: (weightSum += weight) });
    bucketWeights[bucket] = 0;
  }
  stats.avg = getSum(intervals, (interval) => interval.total) / Math.max(count, 1);
  stats.max = getMax(intervals, (interval) => interval.max);
  for (const key of /** @type {const} */ (["p50", "p99", "p999"])) {
    const rank = HISTORY_QUANTILES[key] * weightSum - 1e-6;
    const { ns } = stats.bins[findLowerBound(stats.bins, (bin) => bin.cumulative >= rank)];
    stats[key] = Math.min(ns, stats.max || ns);
  }
  return stats;
}

/**
 * The statistics of `row` in `range`, widened to whole intervals.
 * @param {HistoryRow} row
 * @param {TimeRange} range
 */
function getRangeStats(row, range) {
  return getHistoryStats(selectIntervals(row, range), range);
}

/**
 * Merges the intervals in `range` into at most about `maxCount` columns. The columns are aligned in
 * wall-clock time, so that they keep their values while a live range moves.
 * @param {ReportData} data
 * @param {HistoryRow} row
 * @param {TimeRange} range
 * @param {number} maxCount
 */
function getHistoryColumns(data, row, range, maxCount) {
  const width = chooseTimeStep((range.to - range.from) / maxCount);
  const offset = ((data.run.startTimeMs ?? 0) * 1e6) % width;
  /** @param {HistoryInterval} interval */
  const getColumn = ({ from, to }) => Math.floor(((from + to) / 2 + offset) / width);
  const groups = [...Map.groupBy(selectIntervals(row, range), getColumn)];
  let previousEnd = range.from;
  // A column also takes the time without calls around its intervals, which counts for its rate.
  return groups.map(([column, intervals], index) => {
    const nextStart = groups[index + 1]?.[1][0].from ?? range.to;
    const stats = getHistoryStats(intervals, {
      from: Math.max(column * width - offset, previousEnd),
      to: Math.min((column + 1) * width - offset, nextStart),
    });
    previousEnd = stats.to;
    return stats;
  });
}

/** @param {HistoryRow} row */
function getHistoryKey({ site, owner }) {
  return owner ? `stage ${owner.name} ${site.name}` : `${site.kind} ${site.name}`;
}

/**
 * A series' name, and whether it is a request, a stage or another kind than a scope.
 * @param {HistoryRow} row
 */
function createHistoryLabel({ site, owner }) {
  if (!owner) return createSiteLabelWithKind(site);
  const text = `stage of ${owner.name}`;
  return [
    createSiteLabel(site),
    createElement("span", { class: "location", title: escapeControls(text) }, text),
  ];
}

/** @param {number | undefined} rate per second */
function formatRate(rate) {
  return rate == null ? "" : `${formatCompact(rate)}/s`;
}
