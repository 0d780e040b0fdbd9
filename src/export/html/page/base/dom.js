// Creates and updates elements. Strings always become text nodes, so markup in a name stays text.

/**
 * Replaces control characters and bidirectional formatting characters with escape sequences.
 * @param {string} text
 */
function escapeControls(text) {
  return text.replace(/[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
  });
}

/**
 * Flattens `content` to nodes, and drops null, undefined, false and "".
 * @param {Content[]} content
 * @returns {Node[]}
 */
function toNodes(content) {
  return content.flatMap((child) => {
    if (Array.isArray(child)) return toNodes(child);
    if (child instanceof Node) return [child];
    if (child == null || child === false || child === "") return [];
    return [document.createTextNode(escapeControls(String(child)))];
  });
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string | null} [attributes] a string is the class attribute
 * @param {Content[]} content
 */
function createElement(tag, attributes, ...content) {
  const element = document.createElement(tag);
  const entries = typeof attributes === "string" ? { class: attributes } : (attributes ?? {});
  for (const [name, value] of Object.entries(entries)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name !== "style") element.setAttribute(name, value === true ? "" : value);
    else for (const property in value) element.style.setProperty(property, value[property]);
  }
  element.append(...toNodes(content));
  return element;
}

/**
 * Like replaceChildren(), but a child that stays keeps its focus and its scroll position.
 * @param {Element} parent
 * @param {Content[]} content
 */
function setContent(parent, ...content) {
  const nodes = toNodes(content);
  const retained = new Set(nodes);
  for (const child of [...parent.childNodes]) if (!retained.has(child)) child.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {string} id of an element that exists */
function getElement(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Focuses the element whose `data-key` attribute is `key`, if there is one.
 * @param {string} key
 * @param {FocusOptions} [options]
 */
function focusByKey(key, options) {
  const element = document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (element instanceof HTMLElement) element.focus(options);
}

/**
 * Calls `render`, then focuses the element that has the `data-key` of the one focused before.
 * @param {() => void} render
 */
function preserveFocus(render) {
  const key = document.activeElement?.getAttribute("data-key");
  render();
  if (key != null) focusByKey(key, { preventScroll: true });
}

/**
 * Runs the handler of `event.key`, unless a modifier makes the key a shortcut of the browser.
 * @param {KeyboardEvent} event
 * @param {KeyBindings} bindings
 */
function dispatchKey(event, bindings) {
  const handler = bindings[event.key.length === 1 ? event.key.toLowerCase() : event.key];
  if (!handler || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.stopPropagation();
  handler();
}
