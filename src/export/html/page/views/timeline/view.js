// The Timeline tab: its controls, zoom, scrolling and selection. Its state is in the URL, under the
// keys timeline.search, timeline.range, timeline.scroll, timeline.select and timeline.pin.

const ZOOM_STEP = 1.6;
const PAN_STEP = 0.2;
const MAX_TITLE_WIDTH = 200;
const DETAILS_HEIGHT = 200;
const MIN_CANVAS_HEIGHT = 260;

/**
 * Returns the advice for a report without a log, or null if it has a log.
 * @param {ReportData} data
 */
function getMissingLogAdvice({ run }) {
  if (run.rows.some((process) => process.hasLog)) return null;
  return `To see every call, record with ${run.rows[0].modeVariable}=log,accum.`;
}

/** @param {ReportData} data */
function getTimelineNotes(data) {
  const { groups, notes } = data.timeline;
  const advice = getMissingLogAdvice(data);
  const pauseCount = getSum(data.run.rows, (process) => process.omittedPauseCount);
  return [
    advice && `Without a log, only the slowest calls and the open ones are drawn. ${advice}`,
    !advice &&
      groups.some((group) => group.resolution) &&
      "With the fast clock, the log has the order of short calls, but not their durations.",
    pauseCount > 0 &&
      `The profile has the times of only the latest pauses. Not marked: ${formatCount(pauseCount, "earlier pause")}.`,
    ...notes,
  ].filter((note) => typeof note === "string");
}

/** @implements {View} */
class TimelineView {
  id = "timeline";
  title = "Timeline";
  /** These two are null until the first render(). */
  #model = /** @type {TimelineModel} */ (/** @type {unknown} */ (null));
  #layout = /** @type {TimelineLayout} */ (/** @type {unknown} */ (null));
  /** @type {TimelineItem | null} */
  #selected = null;
  #paintRequest = 0;
  #paintedScrollTop = 0;

  #canvas = createElement("canvas", {
    id: "timeline",
    tabindex: 0,
    role: "application",
    "aria-label": "Timeline",
    "aria-describedby": "timeline-keys",
    "data-key": "timeline",
  });
  /** As tall as all groups. The canvas sticks to the top of #scroller, and paints what is visible. */
  #content = createElement("div", null, this.#canvas);
  #scroller = createElement("div", { id: "timeline-scroller", tabindex: -1 }, this.#content);
  #rangeLabel = createElement("span", { id: "timeline-range", class: "note" });
  #details = createElement("div", {
    id: "timeline-details",
    class: "selection",
    "aria-live": "polite",
  });
  #search = new SearchBox("timeline.search", "Threads and ranks", () => this.#updateLayout());
  #runButton = createButton("timeline run", "", () => this.#setRangeMode("run"));
  #logButton = createButton("timeline log", "Log", () => this.#setRangeMode(null), {
    title: "The time that the logs cover",
  });
  #followButton = createButton("timeline follow", "Follow", () => this.#showLatest(), {
    title: "Keep the newest calls in view, at this zoom",
  });
  #unpinButton = createButton("timeline unpin", "Restore order", () => this.#setPins(null), {
    title: "The selected request and its threads were moved to the top",
  });
  #nextSlowestButton = createButton("timeline slowest", "Next slowest", () =>
    this.#stepThroughSlowest(1),
  );
  #keyHelp = createKeyHelp({
    zoom: ["Wheel", "W S"],
    pan: ["Drag", "A D"],
    select: ["← ↑ ↓ →"],
    "zoom to it": ["Enter"],
    "slowest calls": ["N P"],
    "whole run": ["Home"],
  });
  #panel = createElement(
    "section",
    "panel",
    createElement(
      "div",
      "controls",
      createButton("timeline zoom out", "−", () => this.zoom(ZOOM_STEP), {
        "aria-label": "Zoom out",
      }),
      createButton("timeline zoom in", "+", () => this.zoom(1 / ZOOM_STEP), {
        "aria-label": "Zoom in",
      }),
      [this.#runButton, this.#logButton, this.#followButton, this.#rangeLabel],
      createElement("span", "spacer"),
      [this.#unpinButton, this.#search.element, this.#nextSlowestButton],
    ),
    [this.#scroller, this.#details, this.#keyHelp],
  );

  constructor() {
    new TimelinePointer(this.#canvas, this);
    this.#keyHelp.id = "timeline-keys";
    this.#search.element.addEventListener("keydown", (event) =>
      dispatchKey(event, { Enter: () => this.focus() }),
    );
    this.#scroller.addEventListener("scroll", () => {
      // Detaching the element and paint() cause scroll events too, which arrive a frame later.
      const { isConnected, scrollTop } = this.#scroller;
      if (isConnected && scrollTop !== this.#paintedScrollTop) this.scrollTo(scrollTop);
    });
  }

  /** @param {ReportData} data */
  render(data) {
    if (this.#model?.data !== data) this.#model = buildTimelineModel(data);
    const model = this.#model;
    if (isReportEmpty(data)) return createEmptyState(...explainEmptyReport(data));
    if (model.groupById.size === 0) {
      const advice = getMissingLogAdvice(data);
      return advice
        ? createEmptyState("No log", advice)
        : createEmptyState("The log has no calls", data.timeline.notes.join(" "));
    }
    const [runDuration, logDuration] = [model.runRange, model.logRange].map(
      ({ from, to }) => to - from,
    );
    setContent(this.#runButton, getRunRangeTitle(model));
    this.#logButton.hidden = logDuration > 0.9 * runDuration;
    this.#nextSlowestButton.hidden = data.slowestByName.length === 0;
    this.select(findItemById(model, urlState.get("timeline.select")));
    this.#updateLayout();
    return [this.#panel, createNoteList(getTimelineNotes(data))];
  }

  paint() {
    cancelAnimationFrame(this.#paintRequest);
    if (!this.#canvas.isConnected) return;
    const reserved = this.#scroller.getBoundingClientRect().top + scrollY + DETAILS_HEIGHT;
    this.#scroller.style.maxHeight = `max(100vh - ${reserved}px, ${MIN_CANVAS_HEIGHT}px)`;
    // A canvas that is taller than #content would add a scroll bar while the scene is measured.
    this.#canvas.style.height = "0";
    const scene = this.getScene();
    new TimelinePainter(this.#canvas, scene).paint();
    this.#scroller.scrollTop = scene.scrollTop;
    this.#paintedScrollTop = this.#scroller.scrollTop;
    this.#updateRangeControls();
  }

  focus() {
    focusByKey(this.#canvas.isConnected ? "timeline" : "tab timeline", { preventScroll: true });
  }

  getKeyBindings() {
    if (!this.#canvas.isConnected) return null;
    const { height, scrollTop } = this.getScene();
    const pageHeight = height - HEADER_HEIGHT - ROW_HEIGHT;
    const zoomIn = () => this.zoom(1 / ZOOM_STEP);
    const zoomOut = () => this.zoom(ZOOM_STEP);
    return {
      ...{ w: zoomIn, "+": zoomIn, "=": zoomIn, s: zoomOut, "-": zoomOut },
      a: () => this.pan(-PAN_STEP),
      d: () => this.pan(PAN_STEP),
      n: () => this.#stepThroughSlowest(1),
      p: () => this.#stepThroughSlowest(-1),
      ArrowLeft: () => this.#moveSelection(-1, 0),
      ArrowRight: () => this.#moveSelection(1, 0),
      ArrowUp: () => this.#moveSelection(0, -1),
      ArrowDown: () => this.#moveSelection(0, 1),
      PageUp: () => this.scrollTo(scrollTop - pageHeight),
      PageDown: () => this.scrollTo(scrollTop + pageHeight),
      Enter: () => this.zoomToSelection(),
      Escape: () => this.select(null),
      Home: () => this.#setRangeMode("run"),
      End: () => this.#showLatest(),
    };
  }

  /** @param {ReportData} data */
  getCard(data) {
    const [call] = data.slowestByName;
    if (!call) return null;
    return {
      id: "slowest",
      label: isRequestSite(call.site) ? "Slowest request" : "Slowest call",
      value: formatCallDuration(call),
      subject: createSiteLabel(call.site),
      note: `At ${formatTime(call.begin)} on ${formatThread(data, call)}`,
      onclick: () => this.showCall(call),
    };
  }

  /** @returns {Scene} */
  getScene() {
    const { clientWidth: width, clientHeight: height } = this.#scroller;
    const maxScrollTop = Math.max(HEADER_HEIGHT + this.#layout.height - height, 0);
    return {
      model: this.#model,
      layout: this.#layout,
      range: getVisibleRange(this.#model),
      width,
      height,
      titleWidth: Math.round(Math.min(MAX_TITLE_WIDTH, width / 3)),
      scrollTop: clamp(urlState.getNumber("timeline.scroll") ?? 0, 0, maxScrollTop),
      selected: this.#selected,
    };
  }

  /**
   * Opens the timeline zoomed to `call`, with the call selected and in view.
   * @param {CallRef} call
   */
  showCall(call) {
    report.navigate(this, () => {
      this.#search.setQuery("");
      urlState.set("timeline.pin", null);
    });
    const item = this.#model.itemByCallId.get(call.id);
    if (!item) return;
    this.#pinRequestThreads(item);
    this.#reveal(item);
    this.zoomToSelection();
    this.#scroller.scrollIntoView({ block: "nearest" });
  }

  /** @param {TimelineItem | null} item */
  select(item) {
    this.#selected = item;
    urlState.set("timeline.select", item && getItemId(item));
    const properties = item && createElement("div", null, describeItem(this.#model, item));
    const waterfall = item && createRequestWaterfall(this.#model, item);
    setContent(
      this.#details,
      waterfall ? createElement("div", "split", properties, waterfall) : properties,
      !item && createNote("Click a call, or use the arrow keys, to see its details."),
    );
    this.#requestPaint();
  }

  /**
   * @param {number} factor above 1 zooms out
   * @param {number} [anchor] the time whose position does not change
   */
  zoom(factor, anchor = this.#getFocusTime()) {
    const { from, to } = getVisibleRange(this.#model);
    const scale = Math.max(factor, MIN_RANGE_NS / (to - from));
    this.#setRange({ from: anchor - (anchor - from) * scale, to: anchor + (to - anchor) * scale });
  }

  zoomToSelection() {
    if (!this.#selected) return;
    const { from, to } = getVisibleRange(this.#model);
    const { begin, end } = this.#selected;
    const margin = (end - begin) / 8 || (to - from) / 20;
    this.#setRange({ from: begin - margin, to: end + margin });
  }

  /**
   * @param {number} ratio of the range's duration; positive is later
   * @param {TimeRange} [range] the range to start from
   */
  pan(ratio, { from, to } = getVisibleRange(this.#model)) {
    this.#setRange({ from: from + ratio * (to - from), to: to + ratio * (to - from) });
  }

  /** @param {number} time */
  centerOn(time) {
    const { from, to } = getVisibleRange(this.#model);
    this.pan((time - from) / (to - from) - 0.5);
  }

  /** @param {number} scrollTop */
  scrollTo(scrollTop) {
    urlState.set("timeline.scroll", scrollTop >= 1 ? Math.round(scrollTop) : null);
    this.#requestPaint();
  }

  /** Makes a fixed range follow the running process again. */
  resumeFollowing() {
    if (this.#model && isRangeFixed()) this.#showLatest();
  }

  #requestPaint() {
    cancelAnimationFrame(this.#paintRequest);
    this.#paintRequest = requestAnimationFrame(() => this.paint());
  }

  #updateLayout() {
    const pins = urlState.getList("timeline.pin") ?? [];
    this.#layout = new TimelineLayout(this.#model, this.#search.getMatcher(), pins);
    this.#content.style.height = `${HEADER_HEIGHT + this.#layout.height}px`;
    this.#unpinButton.hidden = pins.length === 0;
    if (this.#selected && !this.#layout.rowTops.has(this.#selected.row)) this.select(null);
    this.#requestPaint();
  }

  #updateRangeControls() {
    const { from, to } = getVisibleRange(this.#model);
    const [first, last] = [from, to].map((time) =>
      formatTimestamp(Math.max(time, 0), (to - from) / 200, to),
    );
    setContent(this.#rangeLabel, `${first} to ${last}`);
    this.#followButton.hidden = !report.isLive || !isRangeFixed();
  }

  #onRangeChange() {
    hideTooltip();
    this.#updateRangeControls();
    this.#requestPaint();
  }

  /** @param {TimeRange} range */
  #setRange(range) {
    setVisibleRange(this.#model, range);
    this.#onRangeChange();
  }

  /** @param {"run" | null} mode see range.js */
  #setRangeMode(mode) {
    urlState.set("timeline.range", mode);
    this.#onRangeChange();
  }

  #showLatest() {
    followRunEnd(this.#model);
    this.#onRangeChange();
  }

  /** The middle of the selection's visible part, or else of the visible range. */
  #getFocusTime() {
    const { from, to } = getVisibleRange(this.#model);
    const begin = Math.max(this.#selected?.begin ?? from, from);
    const end = Math.min(this.#selected?.end ?? to, to);
    return begin <= end ? (begin + end) / 2 : (from + to) / 2;
  }

  /** @param {string[] | null} pins see TimelineLayout */
  #setPins(pins) {
    urlState.set("timeline.pin", pins);
    this.#updateLayout();
    if (this.#selected) this.#reveal(this.#selected);
  }

  /**
   * Scrolls so that a request and the threads that wrote its records are all visible. If they are
   * too far apart, moves them to the top.
   * @param {TimelineItem} item
   */
  #pinRequestThreads(item) {
    const { row } = item;
    const threads = new Set(
      getRequestEvents(this.#model, item).flatMap(({ group }) => group ?? []),
    );
    const boxes = [row.group, ...threads].flatMap((group) => this.#layout.getBox(group) ?? []);
    const top = Math.min(...boxes.map((box) => box.top));
    const height = getMax(boxes, (box) => box.top + box.height) - top;
    const fits = height <= this.getScene().height - HEADER_HEIGHT;
    if (threads.size === 0) return;
    this.select(item);
    if (!fits) this.#setPins([`${row.group.id}.${row.index}`, ...[...threads].map(({ id }) => id)]);
    this.scrollTo(fits ? top : 0);
  }

  /**
   * Selects `item`, and scrolls and pans as little as needed to show it.
   * @param {TimelineItem} item
   */
  #reveal(item) {
    const { range, height, scrollTop } = this.getScene();
    const box = this.#layout.getBox(item.row.group);
    const rowTop = this.#layout.rowTops.get(item.row) ?? 0;
    const visibleHeight = height - HEADER_HEIGHT;
    const [top, bottom] =
      box && box.height <= visibleHeight
        ? [box.top, box.top + box.height]
        : [rowTop - ROW_HEIGHT, rowTop + 2 * ROW_HEIGHT];
    this.select(item);
    this.scrollTo(clamp(scrollTop, bottom - visibleHeight, top));
    if (item.end < range.from || item.begin > range.to) this.centerOn(item.begin);
  }

  /** @param {1 | -1} step */
  #stepThroughSlowest(step) {
    const calls = this.#model.data.slowestByName;
    const index = calls.findIndex(({ id }) => id === this.#selected?.details?.callId);
    const call = calls[index < 0 ? 0 : (index + step + calls.length) % calls.length];
    if (call) this.showCall(call);
  }

  /**
   * Selects the neighbor in the same row, or the nearest item of an adjacent row.
   * @param {number} itemStep
   * @param {number} rowStep
   */
  #moveSelection(itemStep, rowStep) {
    const { selected, range, scrollTop } = this.getScene();
    const { rowTops } = this.#layout;
    const rows = [...rowTops.keys()];
    const row = selected
      ? rows[rows.indexOf(selected.row) + rowStep]
      : rows.find((each) => (rowTops.get(each) ?? 0) >= scrollTop);
    const item =
      selected && rowStep === 0
        ? selected.row.items[selected.index + itemStep]
        : row && findNearestItem(row, selected ? this.#getFocusTime() : range.from);
    if (item) this.#reveal(item);
  }
}

const timelineView = report.addView(new TimelineView());
