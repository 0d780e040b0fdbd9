// The page's frame: its heading, tabs and global keys. Each file in views/ adds a tab with
// report.addView(), and profile_ctl serve supplies new data with report.update().

const MAX_PROGRAMS_IN_TITLE = 3;

/** @param {ReportData} data */
function renderHeading(data) {
  const { run } = data;
  const programs = [...new Set(run.rows.map((row) => row.program))].filter(Boolean);
  const ellipsis = programs.length > MAX_PROGRAMS_IN_TITLE ? ", …" : "";
  const title = programs.slice(0, MAX_PROGRAMS_IN_TITLE).join(", ") + ellipsis;
  const processCount = run.rows.length + (run.omittedCount ?? 0);
  const properties = [
    processCount > 1 && formatCount(processCount, "process", "processes"),
    formatCount(run.threadCount, "thread"),
    run.end < 120e9 ? formatTime(run.end) : formatLongDuration(run.end),
    [...new Set(run.rows.map((row) => row.mode))].join(" and "),
    run.rows.some((row) => row.hasEstimates) && "sampled: ~ marks estimates",
    run.startTimeMs && `${formatDateTime(data, 0)} UTC${formatUtcOffset(data, 0)}`,
  ];
  document.title = escapeControls(`${title} · ucsprof`);
  setContent(getElement("program"), title);
  setContent(getElement("about"), properties.filter(Boolean).join("  ·  "));
}

class Report {
  /** An empty element in the header, for a server's controls. */
  toolbar = getElement("toolbar");
  /** Null until `ready` is fulfilled. */
  data = /** @type {ReportData} */ (/** @type {unknown} */ (null));
  /** Whether a server updates the data. */
  isLive = false;
  /** Whether the current render is for new data, and not for an action of the user. */
  isUpdating = false;
  /** @type {View[]} */
  #views = [];
  /** @type {View | null} */
  #currentView = null;
  #isPointerDown = false;
  /** @type {any} data that arrived during a click, which rendering it would cancel */
  #deferredData = null;
  /** Fulfilled once the page is rendered. The other scripts run while the data is inflated. */
  ready = this.#start();

  async #start() {
    new Theme(() => this.#paint());
    try {
      this.data = decodeData(await inflateJson(getElement("data").textContent));
    } catch (error) {
      const advice = "The file is incomplete, or the browser is older than 2025.";
      setContent(getElement("view"), createEmptyState("The report cannot be read", advice));
      throw error;
    }
    this.#addListeners();
    this.#restoreFromUrl();
  }

  /**
   * Adds a tab after the existing ones.
   * @template {View} T
   * @param {T} view
   */
  addView(view) {
    this.#views.push(view);
    return view;
  }

  /** The views that have a tab for the current data. */
  getViews() {
    return this.#views.filter((view) => view.isAvailable?.(this.data) ?? true);
  }

  /**
   * Opens a tab in a new history entry.
   * @param {View} view
   * @param {() => void} [changeState] sets the view's state in that entry, before it is rendered
   */
  navigate(view, changeState) {
    const isOtherView = view !== this.#currentView;
    if (isOtherView || changeState) urlState.pushEntry(view.id);
    changeState?.();
    this.render();
    if (isOtherView) scrollTo(0, 0);
    if (view.focus) view.focus();
    else focusByKey(`tab ${view.id}`);
  }

  /** Renders the tab that the URL names, or the first tab. */
  render() {
    const views = this.getViews();
    const view = views.find(({ id }) => id === urlState.viewId) ?? views[0];
    this.#currentView = view;
    urlState.viewId = view.id;
    if (!this.isUpdating) hideTooltip();
    preserveFocus(() => {
      renderHeading(this.data);
      setContent(
        getElement("tabs"),
        views.map((each) => this.#createTab(each)),
      );
      getElement("view").setAttribute("aria-labelledby", `tab-${view.id}`);
      setContent(getElement("view"), view.render(this.data));
      this.#paint();
    });
  }

  /**
   * Renders new data, and keeps the state of the user interface.
   * @param {any} json the output of html_write_data(), parsed; it is modified
   */
  update(json) {
    this.#deferredData = this.#isPointerDown ? json : null;
    if (this.#isPointerDown) return;
    this.data = decodeData(json);
    this.isUpdating = true;
    try {
      this.render();
    } finally {
      this.isUpdating = false;
    }
  }

  #paint() {
    this.#currentView?.paint?.();
  }

  #restoreFromUrl() {
    urlState.load();
    this.render();
  }

  /** @param {View} view */
  #createTab(view) {
    const isSelected = view === this.#currentView;
    return createButton(`tab ${view.id}`, view.title, () => this.navigate(view), {
      id: `tab-${view.id}`,
      role: "tab",
      "aria-selected": String(isSelected),
      "aria-controls": "view",
      tabindex: isSelected ? 0 : -1,
    });
  }

  #addListeners() {
    // The timeout lets the click event that follows pointerup be dispatched first.
    const onPointerRelease = () =>
      setTimeout(() => {
        this.#isPointerDown = false;
        if (this.#deferredData) this.update(this.#deferredData);
      });
    addEventListener("pointerdown", (event) => (this.#isPointerDown = event.button === 0));
    for (const type of ["pointerup", "pointercancel", "blur"]) {
      addEventListener(type, onPointerRelease);
    }
    addEventListener("popstate", () => this.#restoreFromUrl());
    addEventListener("resize", () => this.#paint());
    // A scroll bar that appears changes the width without a resize event.
    new ResizeObserver(() => this.#paint()).observe(getElement("tabs"));
    addEventListener("scroll", hideTooltip);
    addEventListener("keydown", (event) => this.#onKeyDown(event));
    getElement("tabs").addEventListener("keydown", (event) => this.#onTabListKeyDown(event));
  }

  /** @param {KeyboardEvent} event */
  #onTabListKeyDown(event) {
    const views = this.getViews();
    const current = views.findIndex((view) => view === this.#currentView);
    /** @param {number} index wraps around */
    const selectTab = (index) => {
      const view = views[(index + views.length) % views.length];
      this.navigate(view);
      focusByKey(`tab ${view.id}`);
    };
    dispatchKey(event, {
      ArrowLeft: () => selectTab(current - 1),
      ArrowRight: () => selectTab(current + 1),
      Home: () => selectTab(0),
      End: () => selectTab(-1),
    });
  }

  /**
   * Handles the keys of the page and of the current view, whichever element has the focus.
   * @param {KeyboardEvent} event
   */
  #onKeyDown(event) {
    const target = event.target instanceof Element ? event.target : document.body;
    if (target.matches("input:not([type=checkbox])")) return;
    if (event.key === "Enter" && target.matches("button, a")) return;
    const tabKeys = this.getViews().map((view, index) => [index + 1, () => this.navigate(view)]);
    dispatchKey(event, {
      ...Object.fromEntries(tabKeys),
      "/": () => this.#focusSearch(),
      ...this.#currentView?.getKeyBindings?.(),
    });
  }

  #focusSearch() {
    /** @returns {HTMLInputElement | null} */
    const findInput = () => getElement("view").querySelector("input[type=search]");
    if (!findInput()) this.navigate(summaryView);
    findInput()?.focus();
    findInput()?.select();
  }
}

const report = new Report();
