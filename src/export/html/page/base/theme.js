// The light or dark theme: the user's stored choice, or else the system's.

const THEME_STORAGE_KEY = "ucsprof.theme";

class Theme {
  #systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  /** @type {string | null} */
  #choice = null;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#useStorage((storage) => (this.#choice = storage.getItem(THEME_STORAGE_KEY)));
    this.#systemIsDark.addEventListener("change", () => this.#apply());
    getElement("theme").addEventListener("click", () => this.#toggle());
    this.#apply();
  }

  /** @param {(storage: Storage) => void} access */
  #useStorage(access) {
    try {
      access(localStorage);
    } catch {
      // The browser blocks storage, so the choice lasts until the page is closed.
    }
  }

  #isDark() {
    return this.#choice ? this.#choice === "dark" : this.#systemIsDark.matches;
  }

  /** Choosing the system's current theme follows the system again. */
  #toggle() {
    const isDark = !this.#isDark();
    const choice = isDark === this.#systemIsDark.matches ? null : isDark ? "dark" : "light";
    this.#choice = choice;
    this.#useStorage((storage) =>
      choice ? storage.setItem(THEME_STORAGE_KEY, choice) : storage.removeItem(THEME_STORAGE_KEY),
    );
    this.#apply();
  }

  #apply() {
    document.documentElement.dataset.theme = this.#isDark() ? "dark" : "light";
    setContent(getElement("theme"), this.#isDark() ? "Light theme" : "Dark theme");
    this.#onChange();
  }
}
