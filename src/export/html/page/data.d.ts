// The page's data: the JSON that html/sections/ and html/timeline/ write, after decodeData() has
// replaced each site index by its Site. Times are nanoseconds. An unknown value is missing.

/** A string holds what a double cannot: an integer beyond 2^53, "inf" or "nan". */
type ExactNumber = number | string;

interface Site {
  name: string;
  kind: string;
  file: string;
  line: number;
  function: string;
  domain: string;
  /** 0xRRGGBB, if the program has set one. */
  color: number | null;
  /** The offset in `name` of the word in which it differs from the most similar name. */
  suffixStart?: number;
  /** Whether another row of the summary has this name. */
  sharesName?: boolean;
  /** Caches getSiteKey(). */
  key?: string;
  /** Caches getSiteColors(). */
  colors?: { fill: string; text: string };
}

interface Section<Row> {
  rows: Row[];
  omittedCount?: number;
  notes: string[];
}

interface Estimate {
  isEstimate?: boolean;
  /** The standard error of the total or duration, if the times are estimates. */
  error?: number;
  /** The same for the self time, which can be an estimate although the other times are exact. */
  selfError?: number;
}

interface CallStats extends Estimate {
  count: number;
  total?: number;
  self?: number;
  avg?: number;
  min?: number;
  p50?: number;
  p99?: number;
  p999?: number;
  max?: number;
  selfIsMinimum?: boolean;
  /** From a sampled log: the count and the sums are lower bounds. */
  isPartial?: boolean;
  countIsEstimate?: boolean;
  suspended?: number;
  overhead?: number;
  volume?: number;
  allocations?: number;
  allocated?: number;
  mismatched?: number;
  /** The index of the first bin, then the count in each bin. See getBinStart(). */
  histogram?: number[];
}

interface SummaryRow extends CallStats {
  site: Site;
  /** Of a phase: its scope. */
  owner?: Site;
  /** Of a request's NEW: the requests that began there. */
  request?: RequestRow;
}

interface Stage extends CallStats {
  site: Site;
  /** The average time in this stage of the requests near the median, and of the slowest 1%. */
  median: number;
  tail: number;
  /** This stage's share of the difference between the two, from 0 to 1. */
  excessShare?: number;
  /** Whether it has the largest share. */
  isLeader?: boolean;
}

interface SizeRow extends CallStats {
  /** The number of significant bits of param32. */
  bits: number;
}

interface RequestRow extends CallStats {
  site: Site;
  median: number;
  tail: number;
  tailCount: number;
  /** Whether the data proves that the leading stage has the largest share. */
  isDecided?: boolean;
  /** The requests that are so slow that they were excluded from the tail. */
  outlierCount?: number;
  conclusion: string;
  stages: Stage[];
  /** Includes the omitted stages. */
  stageCount: number;
  sizes: SizeRow[];
}

/** A slow or open call or request. The timeline has an item for each. */
interface CallRef extends Estimate {
  /** The index in ReportData.calls. */
  id: number;
  site: Site;
  begin: number;
  duration: number;
  durationIsMinimum?: boolean;
  process: number;
  thread: string;
  isSlowestOfName?: boolean;
  /** Of a finished call: the names of its callers and its own, joined by ";". */
  path?: string;
  blocked?: number;
  preempted?: number;
  /** Only the sum of `blocked` and `preempted` was measured. */
  isSplitEstimated?: boolean;
  /** Of an open scope: 0 for the outermost. */
  depth?: number;
  /** Of an open request or span. */
  address?: string;
  stage?: Site;
}

interface NativeFrame {
  name: string;
  location: string;
  isInlined?: boolean;
}

/** A stall, or a slow request that has inherited the causes of stalls. */
interface StallRow extends Omit<CallRef, "id"> {
  /** A request has none: it is also among the slowest calls. */
  id?: number;
  path: string;
  /** The time in stalls of the calls inside it, which `causeTimes` excludes. */
  nested?: number;
  usual?: number;
  /** An index in `causeTimes` and in stalls.causeSites. */
  cause: number;
  causeTimes: number[];
  detail: string;
  summary: string;
  holderSummary?: string;
  /** Innermost first. */
  frames: NativeFrame[];
}

/** A thread that was blocked at the end of its process. */
interface WaitRow {
  process: number;
  tid: number;
  thread: string;
  /** A lower bound. */
  duration: number;
  cause: number;
  detail: string;
  isDeadlocked?: boolean;
}

interface OpenStack {
  process: number;
  thread: string;
  tid?: number;
  /** Outermost first. */
  scopes: CallRef[];
}

interface ProcessMetadata {
  title: string;
  /** Pairs of a key and a value. */
  metadata: string[];
}

interface ProcessRow extends ProcessMetadata {
  index: number;
  host: string;
  program: string;
  command: string;
  mode: string;
  modeVariable: string;
  hasLog?: boolean;
  clock: string;
  hasEstimates?: boolean;
  ended: string;
  duration: number;
  durationIsMinimum?: boolean;
  isTruncated?: boolean;
  threadCount: number;
  recordCount: number;
  /** Missing in UCX's files, which do not count overwritten records. */
  overwritten?: number;
  /** Records that are missing because the file is damaged. */
  lost: number;
  dropped: number;
  mismatched: number;
  /** Pairs of a begin and an end. */
  pauses: number[];
  /** Caches getPauses(). */
  pauseRanges?: TimeRange[];
  omittedPauseCount?: number;
  /** Whether the last pause lasts to the end. */
  isPaused?: boolean;
}

interface CounterRow {
  site: Site;
  count: number;
  min: ExactNumber;
  max: ExactNumber;
  last: ExactNumber;
}

/** `source` and `destination` count blocks of ranks. */
interface MessagesRow {
  source: number;
  destination: number;
  count: number;
  bytes: number;
  wait: number;
}

interface MessagesSection extends Section<MessagesRow> {
  rankCount: number;
  /** The number of ranks in a block. */
  blockSize: number;
  isEstimate?: boolean;
}

interface RanksRow extends Estimate {
  site: Site;
  min: number;
  mean: number;
  max: number;
  /** A process index. */
  slowest: number;
  /** Whether the straggler verdict rests on this row. */
  isStraggler?: boolean;
  /** Pairs of a process index and a total, for the processes that ran the scope. */
  totals: number[];
}

type Metric = "avg" | "p50" | "p90" | "p99" | "p999";

interface Change {
  base?: number;
  current?: number;
  /** 0.1 is a rise by 10%. */
  change?: number;
  /** The row's verdict, if it rests on this metric. */
  verdict?: string;
}

interface DiffRow extends Estimate, Partial<Record<Metric, Change>> {
  site: Site;
  verdict: string;
  count: Change;
}

interface HistoryRow {
  /** One of the sites with the series' name. */
  site: Site;
  /** Of a stage: its request. */
  owner?: Site;
  isEstimate?: boolean;
  /** Whether its intervals are wider than in the profile. */
  isMerged?: boolean;
  /**
   * Varints in base64. For each interval: the time since the previous one's end, its duration, the
   * count, total and maximum, and the number of bins. Then for each bin: the difference of its
   * bucket (model/histogram.h) from the previous one, and its weight, within 2%.
   */
  encoded: string;
  /** Caches getIntervals(). */
  intervals?: HistoryInterval[];
}

interface HistoryChange {
  /** An index in the section's rows. */
  row: number;
  metric: "p50" | "p99" | "rate";
  /** The new level lasts from `time` to `end`. */
  time: number;
  end: number;
  /** The uncertainty of `time`. */
  resolution: number;
  before: number;
  after: number;
  /** The parts of its sentence: "p50 rose from 1.0 to 3.0 ms", and ", which explains ..." or "". */
  step: string;
  related: string;
}

interface HistorySection extends Section<HistoryRow>, TimeRange {
  /** Largest first. */
  changes: HistoryChange[];
  /** Includes the omitted changes. */
  changeCount: number;
  /** The series that have enough calls to show a change. */
  testedCount: number;
}

/** In preorder. A depth of 1 is a child of the root. */
type TreeRow = [
  site: number,
  depth: number,
  inclusiveTime: number,
  count: number,
  total: number,
  self: number,
  error?: number,
  selfError?: number,
];

interface ItemDetails {
  /** A CallRef's id. */
  callId?: number;
  param32?: number;
  param64?: string;
  /** Pairs of a key and a value. */
  args?: string[];
  moreArgs?: number;
  volume?: number;
  suspended?: number;
  cpu?: number;
  tid?: number;
  /** For each record of a request: a site index, the time since its NEW, and a group index. */
  steps?: number[];
  mayLackSteps?: boolean;
  hasMoreSteps?: boolean;
}

interface TimelineGroupData {
  process: number;
  /** This and the next three are missing in the group of a process's requests. */
  title?: string;
  tid?: number;
  start?: number;
  end?: number;
  logStart?: number;
  logEnd?: number;
  /** The shortest duration that the log can measure, if its times are not exact. */
  resolution?: number;
  /** For each gap: its begin, its end, and the number of missing records. */
  gaps: number[];
  /**
   * For each item: the time since the previous item's begin, the duration, a site index, ITEM_FLAG
   * bits, the self time, and a block's count or else an index into `details` plus 1.
   */
  rows: { track: string; items: number[] }[];
}

interface CounterSeriesData {
  site: Site;
  process: number;
  end: number;
  /** Before this time, some points are lost. */
  completeFrom: number;
  /**
   * For each point: the time since the previous one, the number of merged values, the last of them
   * and, if that number is above 1, their minimum and maximum.
   */
  points: ExactNumber[];
}

interface ReportData {
  sites: Site[];
  run: Section<ProcessRow> & {
    threadCount: number;
    end: number;
    startTimeMs?: number;
    /** The options that selected a part of the profile, or "". */
    selection: string;
    problems: string[];
  };
  summary: Section<SummaryRow>;
  /** The tree lacks calls that ended before `from`. */
  tree: Section<TreeRow> & { inclusiveTime: number; from: number };
  requests: Section<RequestRow>;
  slowest: Section<CallRef>;
  /** `scopeCount` includes the scopes of omitted stacks. */
  stacks: Section<OpenStack> & { scopeCount: number };
  /** Open requests and spans. With `isSampled`, those that were not sampled are missing. */
  inflight: Section<CallRef> & { isSampled?: boolean };
  /** `causeSites` has an index in `sites` for each cause. */
  stalls?: Section<StallRow> & { stallCount: number; causeSites: number[] };
  waits?: Section<WaitRow> & { deadlocks: string[] };
  counters: Section<CounterRow>;
  history?: HistorySection;
  ranks?: Section<RanksRow> & { conclusion: string; straggler?: number; isUndecided?: boolean };
  messages?: MessagesSection;
  diff?: Section<DiffRow> & {
    conclusion: string;
    /** Includes the omitted rows. */
    verdictCounts: Record<string, number>;
    base: Section<ProcessMetadata> & { problems: string[] };
  };
  timeline: {
    from?: number;
    to?: number;
    groups: TimelineGroupData[];
    details: ItemDetails[];
    counters: CounterSeriesData[];
    /** For each message: the sender's group, the time, the receiver's group and the duration. */
    arrows?: number[];
    notes: string[];
  };

  // Added by decodeData().
  processes: Map<number, ProcessRow>;
  calls: CallRef[];
  slowestByName: CallRef[];
}
