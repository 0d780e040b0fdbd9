// Buttons, search boxes, panels, notes, property lists and the tooltip.

/**
 * @param {string} key is unique in the page, for preserveFocus()
 * @param {Content} label
 * @param {() => void} onclick
 * @param {Attributes} [attributes]
 */
function createButton(key, label, onclick, attributes) {
  const standard = { type: "button", "data-key": key, onclick };
  return createElement("button", { ...standard, ...attributes }, label);
}

/** A search input whose text is stored in the URL. */
class SearchBox {
  /**
   * @param {string} key in the URL
   * @param {string} label
   * @param {() => void} onChange
   */
  constructor(key, label, onChange) {
    this.key = key;
    this.element = createElement("input", {
      type: "search",
      placeholder: `${label}  ( / )`,
      "aria-label": label,
      "data-key": key,
      spellcheck: "false",
      oninput: () => {
        this.setQuery(this.element.value);
        onChange();
      },
    });
  }

  /** @param {string} query */
  setQuery(query) {
    urlState.set(this.key, query || null);
  }

  /** Shows the URL's query in the input, and returns the matcher for it. */
  getMatcher() {
    const query = urlState.get(this.key) ?? "";
    if (this.element.value !== query) this.element.value = query;
    return createMatcher(query);
  }
}

/** @param {Content} text */
function createNote(text) {
  return text ? createElement("p", "note", text) : null;
}

/**
 * @param {string[]} notes duplicates are shown once
 * @param {string} [className]
 */
function createNoteList(notes, className = "") {
  const items = [...new Set(notes)].map((note) => createElement("li", null, note));
  return items.length > 0 && createElement("ul", `notes ${className}`, items);
}

/**
 * The notes of a section, after the number of its rows that are not in the page.
 * @param {{notes: string[], omittedCount?: number}} section
 * @param {string} omittedRows describes those rows
 */
function createSectionNotes({ notes, omittedCount }, omittedRows) {
  const omission = `To limit the page's size, ${formatNumber(omittedCount)} ${omittedRows} are omitted.`;
  return createNoteList(omittedCount ? [omission, ...notes] : notes);
}

/**
 * @param {Content} title
 * @param {Content} subtitle
 * @param {Content[]} content
 */
function createPanel(title, subtitle, ...content) {
  const heading = [createElement("h2", null, title), createNote(subtitle)];
  return createElement("section", "panel", createElement("div", "heading", heading), content);
}

/**
 * @param {string} title
 * @param {Content} advice
 */
function createEmptyState(title, advice) {
  const heading = createElement("h2", null, title);
  return createElement("section", "panel empty", heading, createNote(advice));
}

/** @param {Card} card */
function createCard({ id, label, value, subject, note, onclick, isAlert }) {
  const content = Object.entries({ label, value, subject, note }).map(([className, part]) =>
    createElement("span", className, part),
  );
  const attributes = { id: `${id}-card`, class: isAlert ? "card alert" : "card" };
  return createButton(`${id} card`, content, onclick, attributes);
}

/** @param {Property[]} properties those without a value are omitted */
function createPropertyList(properties) {
  const pairs = properties
    .filter(([, value]) => value)
    .map(([label, value]) => [createElement("dt", null, label), createElement("dd", null, value)]);
  return createElement(
    "dl",
    "properties",
    pairs.map((pair) => createElement("div", null, pair)),
  );
}

/** @param {Record<string, string[]>} keysByAction */
function createKeyHelp(keysByAction) {
  const items = Object.entries(keysByAction).map(([action, keys]) => {
    const keyLabels = keys.map((key) => [createElement("kbd", null, key), " "]);
    return createElement("span", null, keyLabels, action);
  });
  return createElement("p", "note key-help", items);
}

/**
 * @param {{clientX: number, clientY: number}} pointer
 * @param {Content} content
 */
function showTooltip({ clientX, clientY }, content) {
  const tooltip = getElement("tooltip");
  setContent(tooltip, content);
  tooltip.hidden = false;
  const { width, height } = tooltip.getBoundingClientRect();
  const x = Math.min(clientX + 14, document.documentElement.clientWidth - width - 8);
  const y = clientY + 18 + height > innerHeight ? clientY - height - 12 : clientY + 18;
  tooltip.style.transform = `translate(${Math.max(x, 0)}px, ${Math.max(y, 0)}px)`;
}

function hideTooltip() {
  getElement("tooltip").hidden = true;
}

/**
 * Returns the attributes that give an element a tooltip.
 * @param {(event: PointerEvent) => Content} getContent
 */
function getTooltipAttributes(getContent) {
  /** @param {PointerEvent} event */
  const onpointermove = (event) => showTooltip(event, getContent(event));
  return { onpointermove, onpointerleave: hideTooltip };
}

/**
 * The content of a simple tooltip.
 * @param {Content} title
 * @param {Content} note
 */
function createTooltipText(title, note) {
  return [createElement("b", null, title), createNote(note)];
}
