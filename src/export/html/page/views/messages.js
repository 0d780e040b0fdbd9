// The Messages tab: the communication matrix as heat maps, and as a table.

const MATRIX_SIZE = 320;
const MATRIX_MARGIN = 38;
const MAX_MATRIX_LABELS = 8;
const MIN_CELL_OPACITY = 0.1;

/** @type {{key: "wait" | "bytes" | "count", title: string, format: (value: number) => string}[]} */
const MATRIX_METRICS = [
  { key: "wait", title: "Wait", format: (value) => formatTime(value) },
  { key: "bytes", title: "Bytes", format: (value) => formatBytes(value) || "0 B" },
  { key: "count", title: "Count", format: (value) => formatNumber(value) },
];

/**
 * @param {MessagesSection} messages
 * @param {number} block
 */
function formatRankBlock({ blockSize, rankCount }, block) {
  const [first, last] = [block * blockSize, Math.min((block + 1) * blockSize, rankCount) - 1];
  return first === last ? `rank ${first}` : `ranks ${first} to ${last}`;
}

/**
 * @param {MessagesSection} messages
 * @param {MessagesRow} row
 */
function formatRankPair(messages, { source, destination }) {
  return `${formatRankBlock(messages, source)} → ${formatRankBlock(messages, destination)}`;
}

/** @param {MessagesSection} messages */
function getMatrixCellSize({ rankCount, blockSize }) {
  return MATRIX_SIZE / Math.ceil(rankCount / blockSize);
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {MessagesSection} messages
 * @param {"wait" | "bytes" | "count"} key
 */
function paintMatrix(canvas, messages, key) {
  const side = MATRIX_MARGIN + MATRIX_SIZE;
  const surface = new CanvasSurface(canvas, { width: side, height: side });
  const { colors } = surface;
  const cellSize = getMatrixCellSize(messages);
  const paintedSize = cellSize > 8 ? cellSize - 1 : cellSize;
  const max = getMax(messages.rows, (row) => row[key]);
  surface.fillRectangle(colors.subtle, [MATRIX_MARGIN, MATRIX_MARGIN, MATRIX_SIZE, MATRIX_SIZE]);
  for (const row of messages.rows.filter((each) => each[key] > 0)) {
    const [x, y] = [row.destination, row.source].map((block) => MATRIX_MARGIN + block * cellSize);
    const opacity = MIN_CELL_OPACITY + ((1 - MIN_CELL_OPACITY) * row[key]) / max;
    const color = key === "wait" ? colors.danger : colors.accent;
    surface.fillRectangle(color, [x, y, paintedSize, paintedSize], opacity);
  }
  const blockCount = Math.ceil(messages.rankCount / messages.blockSize);
  for (let block = 0; block < blockCount; block += Math.ceil(blockCount / MAX_MATRIX_LABELS)) {
    const [label, center] = [
      `${block * messages.blockSize}`,
      MATRIX_MARGIN + (block + 0.5) * cellSize,
    ];
    surface.fillText(colors.muted, label, center, MATRIX_MARGIN - 9, 40, { align: "center" });
    surface.fillText(colors.muted, label, MATRIX_MARGIN - 4, center, 40, { align: "right" });
  }
  surface.fillText(colors.muted, "destination →", MATRIX_MARGIN, 10, MATRIX_SIZE);
}

/** @implements {View} */
class MessagesView {
  id = "messages";
  title = "Messages";
  /** @type {DataTable<MessagesRow>} */
  #table = new DataTable({
    id: "messages",
    sortBy: "Wait",
    getKey: ({ source, destination }) => `${source} ${destination}`,
    getSearchText: (row) => (report.data.messages ? formatRankPair(report.data.messages, row) : ""),
  });
  #panel = createElement("section", "panel");
  #canvases = MATRIX_METRICS.map(({ key }) =>
    createElement("canvas", {
      id: `messages-${key}`,
      role: "img",
      "aria-label": `Heat map of ${key} by source and destination`,
      ...getTooltipAttributes((event) => this.#createTooltip(event)),
    }),
  );

  /** @param {ReportData} data */
  isAvailable({ messages }) {
    return messages != null;
  }

  /** @param {{offsetX: number, offsetY: number}} point */
  #createTooltip({ offsetX, offsetY }) {
    const { messages } = report.data;
    if (!messages) return null;
    const [destination, source] = [offsetX, offsetY].map((offset) =>
      Math.floor((offset - MATRIX_MARGIN) / getMatrixCellSize(messages)),
    );
    const row = messages.rows.find(
      (each) => each.source === source && each.destination === destination,
    );
    if (!row) return null;
    const values = MATRIX_METRICS.map(({ key, title, format }) => `${title} ${format(row[key])}`);
    return createTooltipText(formatRankPair(messages, row), values.join(", "));
  }

  /** @param {ReportData} data */
  render({ messages }) {
    if (!messages) return null;
    const table = this.#table.update(messages.rows, [
      createTextColumn("Source → destination", (row) => formatRankPair(messages, row)),
      createNumberColumn("Count", (row) => row.count),
      createNumberColumn("Bytes", (row) => row.bytes, formatBytes),
      createNumberColumn(
        "Wait",
        (row) => row.wait,
        (ns) => formatTime(ns, messages.isEstimate),
      ),
    ]);
    const figures = MATRIX_METRICS.map(({ key, title, format }, index) => {
      const caption = `${title}: up to ${format(getMax(messages.rows, (row) => row[key]))}`;
      return createElement(
        "figure",
        null,
        createElement("h3", null, caption),
        this.#canvases[index],
      );
    });
    const subtitle = "A row is a source. Wait is how long the destination waited for it.";
    setContent(this.#panel, table);
    return [
      createPanel("Communication matrix", subtitle, createElement("div", "matrices", figures)),
      this.#panel,
      createSectionNotes(messages, "pairs"),
    ];
  }

  paint() {
    const { messages } = report.data;
    if (!messages) return;
    MATRIX_METRICS.forEach(({ key }, index) => paintMatrix(this.#canvases[index], messages, key));
  }
}

report.addView(new MessagesView());
