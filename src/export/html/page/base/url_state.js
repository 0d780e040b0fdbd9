// The state of the user interface, stored in the URL's fragment as `#TAB?KEY=VALUE&...`. Views read
// it when they render, so a reload, Back and a copied link all restore the same page.

// Browsers refuse more than about 100 history updates in 10 s, so a token bucket limits them.
const MAX_URL_WRITE_BURST = 50;
const URL_WRITE_INTERVAL_MS = 200;

class UrlState {
  viewId = "";
  #parameters = new URLSearchParams();
  /** The time at which the token bucket is full again. */
  #refillTime = 0;
  #isDirty = false;
  #timer = 0;

  /** Reads the URL, and discards changes that were not written yet. */
  load() {
    const [viewId, ...query] = location.hash.slice(1).split("?");
    this.viewId = viewId;
    this.#parameters = new URLSearchParams(query.join("?"));
    this.#isDirty = false;
  }

  /** @param {string} key */
  get(key) {
    return this.#parameters.get(key);
  }

  /**
   * Returns null if the value is missing, or is not a finite number.
   * @param {string} key
   */
  getNumber(key) {
    const value = Number(this.get(key) || NaN);
    return Number.isFinite(value) ? value : null;
  }

  /**
   * Returns the words of a value that set() got as an array, or null if it is missing.
   * @param {string} key
   */
  getList(key) {
    return this.get(key)?.split(" ").filter(Boolean) ?? null;
  }

  /**
   * Changes a value in the current history entry.
   * @param {string} key
   * @param {string | number | string[] | null} value null removes the key
   */
  set(key, value) {
    const text = Array.isArray(value) ? value.join(" ") : (value?.toString() ?? null);
    if (text === this.get(key)) return;
    if (text === null) this.#parameters.delete(key);
    else this.#parameters.set(key, text);
    if (!this.#isDirty) queueMicrotask(() => this.#writeThrottled());
    this.#isDirty = true;
  }

  /**
   * Adds a history entry. Back returns to the state before this call.
   * @param {string} viewId
   */
  pushEntry(viewId) {
    this.#write();
    this.viewId = viewId;
    this.#updateHistory("pushState");
  }

  /** @param {"pushState" | "replaceState"} method */
  #updateHistory(method) {
    const query = this.#parameters.size > 0 ? `?${this.#parameters}` : "";
    try {
      history[method](null, "", `#${this.viewId}${query}`);
    } catch {
      // A key that is held down can exceed the browser's limit. The next write catches up.
    }
  }

  #write() {
    if (!this.#isDirty) return;
    this.#isDirty = false;
    this.#refillTime = Math.max(this.#refillTime, performance.now()) + URL_WRITE_INTERVAL_MS;
    this.#updateHistory("replaceState");
  }

  #writeThrottled() {
    const burstDuration = MAX_URL_WRITE_BURST * URL_WRITE_INTERVAL_MS;
    const delay = this.#refillTime - burstDuration - performance.now();
    clearTimeout(this.#timer);
    if (delay > 0) this.#timer = setTimeout(() => this.#write(), delay);
    else this.#write();
  }
}

const urlState = new UrlState();
