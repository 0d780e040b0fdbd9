// What profile_ctl serve adds to the report: periodic updates, and controls for the process.
// A control shows only the state that the server has confirmed, never a pending change.

const POLL_INTERVAL_MS = 1000;
// After an update, wait this many times its duration, which bounds the load on the host.
const UPDATE_BACKOFF_FACTOR = 4;
// The server is not responding if a request is pending for this long plus twice the last update.
const RESPONSE_TIMEOUT_MS = 2000;

/**
 * @typedef {object} ProcessState the response to GET state
 * @property {boolean} running
 * @property {boolean} paused
 * @property {string} filter
 * @property {[name: string, domain: string][]} off the sites that the filter disables
 */

/** Sends requests to the server, and detects that it does not respond. */
class ServerConnection {
  /** How long the last update took. The server handles one request at a time. */
  updateDurationMs = 0;
  #overdueCount = 0;
  #onStatusChange;
  #onError;

  /**
   * @param {() => void} onStatusChange is called when isResponding() changes
   * @param {(message: string) => void} onError gets the body of an error response
   */
  constructor(onStatusChange, onError) {
    this.#onStatusChange = onStatusChange;
    this.#onError = onError;
  }

  isResponding() {
    return this.#overdueCount === 0;
  }

  /**
   * Returns the response's body, or null on an error. An overdue request is not aborted, because
   * a stopped server still executes it when it continues.
   * @param {string} path
   * @param {RequestInit} [options]
   */
  async request(path, options) {
    let isOverdue = false;
    const markOverdue = () => {
      isOverdue = true;
      this.#overdueCount++;
      this.#onStatusChange();
    };
    const timer = setTimeout(markOverdue, RESPONSE_TIMEOUT_MS + 2 * this.updateDurationMs);
    try {
      const response = await fetch(path, options);
      const body = await response.text();
      if (!response.ok) this.#onError(body);
      return response.ok ? body : null;
    } catch {
      return null;
    } finally {
      clearTimeout(timer);
      if (isOverdue && --this.#overdueCount === 0) this.#onStatusChange();
    }
  }

  /** @param {string} path */
  async getJson(path) {
    return JSON.parse((await this.request(path)) ?? "null");
  }
}

class LiveControls {
  /** @type {ProcessState | null | undefined} undefined at first, and null without a connection */
  #state;
  /** @type {Set<string>} state.off, each as JSON */
  #disabledSites = new Set();
  #isFilterEdited = false;
  /** Incremented when a change starts and ends, so that a state read meanwhile is discarded. */
  #generation = 0;
  #server = new ServerConnection(
    () => this.#render(),
    (message) => this.#showError(message),
  );

  #status = createElement("span", { id: "live-status", class: "badge", role: "status" });
  #error = createElement("p", { id: "live-error", role: "alert", hidden: true });
  #pauseButton = createButton(
    "live-pause",
    "Pause",
    () => this.#sendChange(this.#state?.paused ? "resume" : "pause"),
    {
      title: "Stop or start recording. The program continues to run.",
    },
  );
  #followInput = createElement("input", {
    id: "live-follow",
    type: "checkbox",
    checked: true,
    onchange: () => this.#followInput.checked && timelineView.resumeFollowing(),
  });
  #filterInput = createElement("input", {
    type: "text",
    placeholder: "Filter, such as -poll*",
    title: "The syntax of PROFILE_FILTER. Enter applies it.",
    "aria-label": "Filter",
    "data-key": "live-filter",
    spellcheck: "false",
    oninput: () => (this.#isFilterEdited = true),
    onkeydown: (/** @type {KeyboardEvent} */ event) =>
      dispatchKey(event, { Enter: () => this.#applyFilter(), Escape: () => this.#revertFilter() }),
  });

  /** Adds the controls to the page, which must not be rendered yet. */
  constructor() {
    report.isLive = true;
    report.toolbar.append(
      this.#status,
      this.#pauseButton,
      this.#filterInput,
      createElement(
        "label",
        { title: "Update the page with new data" },
        this.#followInput,
        "Follow",
      ),
      createElement("a", { id: "live-download", href: "snapshot", download: true }, "Download"),
    );
    report.toolbar.parentElement?.after(this.#error);
    summaryView.extraColumns.push({
      title: "Record",
      render: ({ site }) => this.#createSwitch(site),
    });
    this.#render();
  }

  /** Returns once the page shows the final data of a process that has ended. */
  async poll() {
    await this.#refreshState();
    for (let nextUpdateTime = 0; ;) {
      await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
      if (document.hidden) continue;
      await this.#refreshState();
      const startTime = performance.now();
      if (!this.#state || !this.#followInput.checked || startTime < nextUpdateTime) continue;
      const hasEnded = !this.#state.running;
      const json = await this.#server.getJson("data");
      if (json !== null && this.#followInput.checked) {
        report.update(json);
        if (hasEnded) return;
      }
      // The limit keeps one request to a stopped server from delaying updates after it continues.
      const maxDuration = RESPONSE_TIMEOUT_MS + 2 * this.#server.updateDurationMs;
      this.#server.updateDurationMs = Math.min(performance.now() - startTime, maxDuration);
      nextUpdateTime = performance.now() + UPDATE_BACKOFF_FACTOR * this.#server.updateDurationMs;
    }
  }

  #getStatus() {
    if (!this.#server.isResponding()) return "Not responding";
    if (this.#state === undefined) return "Connecting";
    if (this.#state === null) return "Disconnected";
    if (!this.#state.running) return "Ended";
    return this.#state.paused ? "Paused" : "Recording";
  }

  #canControl() {
    return this.#server.isResponding() && this.#state?.running === true;
  }

  #render() {
    const status = this.#getStatus();
    // A screen reader announces every change of a status, also to the same text.
    if (this.#status.textContent !== status) this.#status.textContent = status;
    this.#status.dataset.state = status.toLowerCase();
    const action = this.#state?.paused ? "Resume" : "Pause";
    if (this.#pauseButton.textContent !== action) this.#pauseButton.textContent = action;
    this.#pauseButton.disabled = this.#filterInput.disabled = !this.#canControl();
    if (this.#state && !this.#isFilterEdited) this.#filterInput.value = this.#state.filter;
    for (const input of document.querySelectorAll("input")) {
      if (input.dataset.site) this.#renderSwitch(input);
    }
  }

  /** @param {HTMLInputElement} input */
  #renderSwitch(input) {
    input.checked = !this.#disabledSites.has(input.dataset.site ?? "");
    input.disabled = !this.#canControl();
  }

  /** @param {string} message "" hides the error */
  #showError(message) {
    setContent(this.#error, message);
    this.#error.hidden = message === "";
  }

  async #refreshState() {
    const generation = this.#generation;
    /** @type {ProcessState | null} */
    const state = await this.#server.getJson("state");
    if (generation !== this.#generation) return;
    this.#state = state;
    if (state) this.#disabledSites = new Set(state.off.map((site) => JSON.stringify(site)));
    this.#render();
  }

  /**
   * @param {string} path
   * @param {string} [body]
   * @param {() => void} [onSuccess]
   */
  async #sendChange(path, body, onSuccess) {
    this.#generation++;
    this.#showError("");
    if ((await this.#server.request(path, { method: "POST", body })) !== null) onSuccess?.();
    this.#generation++;
    await this.#refreshState();
  }

  #applyFilter() {
    this.#sendChange("filter", this.#filterInput.value, () => (this.#isFilterEdited = false));
  }

  #revertFilter() {
    this.#isFilterEdited = false;
    this.#showError("");
    this.#render();
  }

  /** @param {Site} site */
  #createSwitch(site) {
    const { name, domain, kind } = site;
    if (kind === "request_free") {
      const title = "The filter does not apply to the end of a request, so that none stays open";
      return createElement("span", { class: "note", title }, "always");
    }
    const onchange = () => {
      this.#sendChange("switch", JSON.stringify({ name, domain, on: input.checked }));
      this.#renderSwitch(input);
    };
    /** @type {HTMLInputElement} */
    const input = createElement("input", {
      type: "checkbox",
      role: "switch",
      "aria-label": `Record ${name}`,
      "data-key": `live-switch ${getSiteKey(site)}`,
      "data-site": JSON.stringify([name, domain]),
      onchange,
    });
    this.#renderSwitch(input);
    return input;
  }
}

const liveControls = new LiveControls();
report.ready.then(() => liveControls.poll());
