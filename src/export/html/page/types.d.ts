// The types that the page's scripts share, apart from those of its data.

type Content = Node | string | number | false | null | undefined | Content[];
/** A key is an attribute's name, `onEVENT` for a listener, or `style` for CSS properties. */
type Attributes = Record<string, any>;
type Property = [label: string, value: Content];
/** By KeyboardEvent.key, with letters in lower case. */
type KeyBindings = Record<string, () => void>;
type TextMatcher = (text: string) => boolean;
type Rectangle = [x: number, y: number, width: number, height: number];

interface TimeRange {
  from: number;
  to: number;
}

/** A tab. It keeps its state in `urlState`, under keys that start with its id. */
interface View {
  id: string;
  title: string;
  /** Whether the tab is shown for `data`. The default is true. */
  isAvailable?(data: ReportData): boolean;
  /** Called when the tab is opened, the data is updated, or the history entry changes. */
  render(data: ReportData): Content;
  /** Called once the content is in the document, and when the window or the theme changes. */
  paint?(): void;
  /** Called when the user opens the tab. The default focuses the tab's button. */
  focus?(): void;
  /** The keys that work while the tab is open. */
  getKeyBindings?(): KeyBindings | null;
  /** The tab's main result, for the overview. */
  getCard?(data: ReportData): Card | null;
}

interface Card {
  id: string;
  label: string;
  value: Content;
  subject?: Content;
  note: Content;
  onclick: () => void;
  isAlert?: boolean;
}

interface Column<Row> {
  title: string;
  tooltip?: string;
  /** The default is "number". */
  className?: "number" | "text" | "label" | "chart";
  /** The sort key. Without it, the column cannot be sorted. */
  getValue?: (row: Row) => any;
  render: (row: Row) => Content;
}

interface TableOptions<Row> {
  id: string;
  /** Identifies a row across updates of the data. */
  getKey: (row: Row) => string;
  /** The title of the column that is sorted in descending order by default. */
  sortBy?: string;
  pageSize?: number;
  /** Without it, the table has no search box. */
  getSearchText?: (row: Row) => string;
  /** Without it, rows do not expand. */
  renderDetails?: (row: Row) => Content;
  opensFirstRow?: boolean;
}

interface WaterfallStage {
  label: Content;
  color: string;
  duration: number;
  note?: Content;
}

// --- Overview ---

interface TopScopes {
  rows: SummaryRow[];
  /** Of the time by which they are ranked. */
  title: string;
  getTime: (row: SummaryRow) => number | undefined;
  format: (row: SummaryRow) => string;
}

// --- History ---

interface HistoryInterval extends TimeRange {
  count: number;
  total: number;
  max: number;
  /** Pairs of a bucket and its weight. */
  bins: Float64Array;
}

/** The sum of some intervals. The times are missing if no call in them was timed. */
interface HistoryStats extends TimeRange {
  count: number;
  /** Per second. */
  rate?: number;
  avg?: number;
  p50?: number;
  p99?: number;
  p999?: number;
  max?: number;
  bins: { ns: number; weight: number; cumulative: number }[];
}

interface RecentRow extends HistoryStats, Estimate {
  row: HistoryRow;
  site: Site;
}

interface ChartPane {
  top: number;
  height: number;
}

/** Everything that determines what the history's canvas shows. */
interface HistoryScene {
  data: ReportData;
  row: HistoryRow;
  range: TimeRange;
  changes: HistoryChange[];
  pauses: TimeRange[];
  width: number;
}

// --- Flame graph ---

interface TreeNode extends Estimate {
  site: Site;
  parent: TreeNode | null;
  /** By descending inclusiveTime. */
  children: TreeNode[];
  /** The node's width: the time in its finished and open calls. */
  inclusiveTime: number;
  /** This and the next two are of the finished calls. */
  count: number;
  total: number;
  self: number;
  openCount: number;
  openTime: number;
  openTimeIsMinimum?: boolean;
}

/** `left` and `width` are fractions of the graph's width. */
interface CellPosition {
  depth: number;
  left: number;
  width: number;
}

// --- Timeline ---

interface TimelineItem {
  row: TimelineRow;
  /** In row.items. */
  index: number;
  site: Site;
  begin: number;
  end: number;
  /** The latest end of this item and of those before it in the row. */
  maxEnd: number;
  flags: number;
  /** A scope's self time, or the summed durations of a block's calls. */
  selfTime: number | null;
  /** The number of merged calls or values that the item represents. */
  count: number;
  details?: ItemDetails;
  /** Of a counter. */
  point?: { last: ExactNumber; min: ExactNumber; max: ExactNumber };
}

interface TimelineRow {
  group: TimelineGroup;
  /** The kind of its items, such as "scopes" or "markers". */
  track: string;
  /** In group.rows. */
  index: number;
  items: TimelineItem[];
}

interface Gap extends TimeRange {
  /** 0 if unknown. */
  recordCount: number;
}

interface Counter {
  series: CounterSeriesData;
  /** The range of the y axis, which includes 0. */
  min: number;
  max: number;
}

interface TimelineGroup {
  /** Is the same in every snapshot of a process. */
  id: string;
  title: string;
  subtitle: string;
  process: number;
  rows: TimelineRow[];
  gaps: Gap[];
  pauses: TimeRange[];
  /** A group has either `source` or `counter`. */
  source?: TimelineGroupData;
  counter?: Counter;
}

interface TimelineModel {
  data: ReportData;
  /** In the default order on screen. */
  groupById: Map<string, TimelineGroup>;
  /** By the index in data.timeline.groups. An empty group has no entry. */
  groupByIndex: TimelineGroup[];
  runRange: TimeRange;
  logRange: TimeRange;
  itemByCallId: Map<number, TimelineItem>;
  /** The process-wide and global markers. */
  wideMarkers: TimelineItem[];
}

/** A group's position in a TimelineLayout. */
interface GroupBox {
  group: TimelineGroup;
  /** The visible ones. */
  rows: TimelineRow[];
  top: number;
  height: number;
}

/** Everything that determines what the timeline's canvas shows. */
interface Scene {
  model: TimelineModel;
  layout: TimelineLayout;
  range: TimeRange;
  width: number;
  height: number;
  titleWidth: number;
  scrollTop: number;
  selected: TimelineItem | null;
}
