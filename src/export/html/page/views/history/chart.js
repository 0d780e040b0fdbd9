// The history's canvas, with its tooltip and the selection of a range by dragging.

/**
 * @param {HistoryStats} stats
 * @param {boolean} [isEstimate]
 * @returns {Property[]}
 */
function getHistoryProperties(stats, isEstimate) {
  return [
    ["Calls", formatNumber(stats.count)],
    ["Rate", formatRate(stats.rate)],
    ["Average", formatTime(stats.avg, isEstimate)],
    ["p50", formatTime(stats.p50, isEstimate)],
    ["p99", formatTime(stats.p99, isEstimate)],
    ["p99.9", formatTime(stats.p999, isEstimate)],
    ["Max", formatTime(stats.max, isEstimate)],
  ];
}

class HistoryChart {
  /** @type {HistoryPainter | null} */
  #painter = null;
  /** @type {TimeRange | null} the column in which a drag began */
  #dragOrigin = null;
  /** @type {PointerEvent | null} the latest position of a pointer that is over the canvas */
  #pointer = null;
  #onSelect;
  #canvas = createElement("canvas", {
    id: "history-chart",
    tabindex: 0,
    role: "application",
    "aria-label": "Latency and rate over time",
    "aria-describedby": "history-keys",
    "data-key": "history-chart",
    onpointerdown: (/** @type {PointerEvent} */ event) => this.#beginDrag(event),
    onpointermove: (/** @type {PointerEvent} */ event) => this.#movePointer(event),
    onlostpointercapture: () => (this.#dragOrigin = null),
    onpointerleave: () => this.#movePointer(null),
  });
  #selectionBand = createElement("i", { id: "history-selection", hidden: true });
  #hoverBand = createElement("i", { id: "history-hover", hidden: true });
  element = createElement(
    "div",
    "history-chart",
    this.#canvas,
    this.#hoverBand,
    this.#selectionBand,
  );

  /** @param {(range: TimeRange) => void} onSelect */
  constructor(onSelect) {
    this.#onSelect = onSelect;
  }

  /** @param {Omit<HistoryScene, "width">} scene */
  paint(scene) {
    this.#painter = new HistoryPainter(this.#canvas, { ...scene, width: this.element.clientWidth });
    this.#painter.paint();
    if (report.isUpdating && this.#pointer) this.#showColumn(this.#pointer);
  }

  /** @param {TimeRange | null} range */
  showSelection(range) {
    this.#positionBand(this.#selectionBand, range);
  }

  /**
   * The column that contains `ns`, or the time without calls around it.
   * @param {number} ns
   * @returns {HistoryStats}
   */
  findColumn(ns) {
    const { columns, scene } = /** @type {HistoryPainter} */ (this.#painter);
    const time = clamp(ns, scene.range.from, scene.range.to - 1);
    const index = findLowerBound(columns, (column) => column.to > time);
    if (columns[index]?.from <= time) return columns[index];
    const from = columns[index - 1]?.to ?? scene.range.from;
    return getHistoryStats([], { from, to: columns[index]?.from ?? scene.range.to });
  }

  /** @param {PointerEvent} event */
  #findColumnAt({ clientX }) {
    const x = clientX - this.#canvas.getBoundingClientRect().left;
    return this.findColumn(this.#painter?.getTime(x) ?? 0);
  }

  /**
   * @param {HTMLElement} band
   * @param {TimeRange | null} range
   */
  #positionBand(band, range) {
    const painter = this.#painter;
    band.hidden =
      !painter ||
      !range ||
      range.to <= painter.scene.range.from ||
      range.from >= painter.scene.range.to;
    if (!painter || !range) return;
    const left = painter.getX(range.from);
    Object.assign(band.style, {
      left: `${left}px`,
      width: `${Math.max(painter.getX(range.to) - left, 2)}px`,
      top: `${PANE_TITLE_HEIGHT}px`,
      height: `${painter.bottom - PANE_TITLE_HEIGHT}px`,
    });
  }

  /** @param {PointerEvent} event */
  #beginDrag(event) {
    if (event.button !== 0) return;
    this.#canvas.setPointerCapture(event.pointerId);
    this.#dragOrigin = this.#findColumnAt(event);
    this.#movePointer(event);
  }

  /** @param {PointerEvent | null} event null if the pointer has left */
  #movePointer(event) {
    this.#pointer = event;
    if (event && !this.#dragOrigin) return this.#showColumn(event);
    this.#hoverBand.hidden = true;
    hideTooltip();
    if (event && this.#dragOrigin) {
      const { from, to } = this.#findColumnAt(event);
      this.#onSelect({
        from: Math.min(from, this.#dragOrigin.from),
        to: Math.max(to, this.#dragOrigin.to),
      });
    }
  }

  /** @param {PointerEvent} event */
  #showColumn(event) {
    const { data, row, changes } = /** @type {HistoryPainter} */ (this.#painter).scene;
    const column = this.#findColumnAt(event);
    this.#positionBand(this.#hoverBand, column);
    showTooltip(event, [
      createElement("b", null, formatWallRange(data, column)),
      createPropertyList(getHistoryProperties(column, row.isEstimate)),
      changes
        .filter(({ time }) => time >= column.from && time < column.to)
        .map((change) => createNote(formatChangeStep(change))),
    ]);
  }
}
