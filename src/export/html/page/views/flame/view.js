// The Flame graph tab, with callers above callees. Its state is in the URL, under the keys
// flame.search, flame.zoom and flame.select.

const FLAME_ROW_HEIGHT = 24;
const MIN_CELL_WIDTH = 3;
const MIN_LABELED_CELL_WIDTH = 30;

/**
 * The CSS position of a cell.
 * @param {CellPosition} position
 */
function getCellStyle({ depth, left, width }) {
  return {
    top: `${depth * FLAME_ROW_HEIGHT}px`,
    left: toCssPercent(left),
    width: toCssPercent(width),
  };
}

/** @implements {View} */
class FlameView {
  id = "flame";
  title = "Flame graph";
  /** @type {ReportData | null} the data that #root was built from */
  #data = null;
  #root = addTreeNode(null, ROOT_SITE);
  #zoomed = this.#root;
  #selected = this.#root;
  /** @type {Map<TreeNode, HTMLElement>} */
  #cells = new Map();
  #graphWidth = 0;

  #search = new SearchBox("flame.search", "Highlight", () => this.paint());
  #searchStatus = createElement("span", { class: "note", role: "status" });
  #legend = createElement("span", "note legend", createElement("i"), "Unfinished calls");
  #resetButton = createButton("flame reset", "Reset zoom", () => this.#zoomTo(this.#root));
  #graph = createElement("div", { id: "flame", role: "group", "aria-label": "Flame graph" });
  #details = createElement("div", { id: "flame-details", class: "selection" });
  #panel = createElement(
    "section",
    "panel",
    createElement(
      "div",
      "controls",
      this.#search.element,
      this.#searchStatus,
      createElement("span", "spacer"),
      this.#legend,
      this.#resetButton,
    ),
    this.#graph,
    this.#details,
    createKeyHelp({ "zoom in": ["Click", "Enter"], "zoom out": ["Esc"], move: ["← ↑ ↓ →"] }),
  );

  constructor() {
    const zoomToWidestMatch = () => this.#zoomTo(this.#findMatches()[0] ?? this.#zoomed);
    this.#search.element.addEventListener("keydown", (event) =>
      dispatchKey(event, { Enter: zoomToWidestMatch }),
    );
  }

  /** @param {ReportData} data */
  render(data) {
    if (data !== this.#data) [this.#data, this.#root] = [data, buildCallTree(data)];
    if (isReportEmpty(data)) return createEmptyState(...explainEmptyReport(data));
    if (this.#root.children.length === 0) {
      return createEmptyState(
        "No call paths",
        data.tree.notes.join(" ") || "No scope was recorded.",
      );
    }
    this.#zoomed = findNodeById(this.#root, urlState.get("flame.zoom")) ?? this.#root;
    this.#selected = findNodeById(this.#root, urlState.get("flame.select")) ?? this.#root;
    this.#legend.hidden = !hasOpenCalls(this.#root);
    return [this.#panel, createSectionNotes(data.tree, "of the narrowest call paths")];
  }

  paint() {
    if (!this.#graph.isConnected) return;
    const path = getNodePath(this.#zoomed);
    const matches = this.#search.getMatcher();
    /** @type {HTMLElement[]} */
    const mergedCells = [];
    let maxDepth = 0;
    /** @param {TreeNode} node */
    const getWidth = (node) => node.inclusiveTime / this.#zoomed.inclusiveTime;
    /** @type {(node: TreeNode, position: CellPosition) => void} */
    const addSubtree = (node, position) => {
      this.#addCell(node, position, matches?.(node.site.name) === false);
      const depth = position.depth + 1;
      let { left } = position;
      maxDepth = Math.max(maxDepth, node.children.length > 0 ? depth : position.depth);
      for (const [index, child] of node.children.entries()) {
        if (getWidth(child) * this.#graphWidth >= MIN_CELL_WIDTH) {
          addSubtree(child, { depth, left, width: getWidth(child) });
          left += getWidth(child);
        } else {
          const rest = node.children.slice(index);
          mergedCells.push(
            this.#createMergedCell(rest, { depth, left, width: getSum(rest, getWidth) }),
          );
          break;
        }
      }
    };
    this.#graphWidth = this.#graph.clientWidth;
    this.#cells.clear();
    path
      .slice(0, -1)
      .forEach((node, depth) => this.#addCell(node, { depth, left: 0, width: 1 }, true));
    addSubtree(this.#zoomed, { depth: path.length - 1, left: 0, width: 1 });
    this.#graph.style.height = `${(maxDepth + 1) * FLAME_ROW_HEIGHT}px`;
    preserveFocus(() => {
      setContent(this.#graph, [...this.#cells.values()], mergedCells);
      this.#select(this.#cells.has(this.#selected) ? this.#selected : this.#zoomed);
    });
    setContent(this.#searchStatus, matches && this.#describeMatches());
    this.#resetButton.disabled = this.#zoomed === this.#root;
  }

  focus() {
    focusByKey(this.#graph.isConnected ? "flame selected" : "tab flame", { preventScroll: true });
  }

  getKeyBindings() {
    if (!this.#graph.isConnected) return null;
    const { parent, children } = this.#selected;
    const siblings = parent?.children ?? [];
    const index = siblings.indexOf(this.#selected);
    return {
      ArrowLeft: () => this.#moveTo(siblings[index - 1]),
      ArrowRight: () => this.#moveTo(siblings[index + 1]),
      ArrowUp: () => this.#moveTo(parent),
      ArrowDown: () =>
        this.#moveTo(children.find((child) => this.#cells.has(child)) ?? children[0]),
      Enter: () => this.#zoomTo(this.#selected),
      Escape: () => this.#zoomTo(this.#zoomed.parent ?? this.#root),
      Home: () => this.#zoomTo(this.#root),
    };
  }

  /** The outermost nodes whose names match the search, widest first. */
  #findMatches() {
    const matches = this.#search.getMatcher();
    /** @type {(node: TreeNode) => TreeNode[]} */
    const findBelow = (node) =>
      node.children.flatMap((child) => (matches?.(child.site.name) ? child : findBelow(child)));
    return findBelow(this.#root).sort((a, b) => b.inclusiveTime - a.inclusiveTime);
  }

  #describeMatches() {
    const nodes = this.#findMatches();
    const share = getSum(nodes, (node) => node.inclusiveTime) / this.#root.inclusiveTime || 0;
    const advice = nodes.length > 0 ? ". Enter zooms to the widest" : "";
    return `${formatCount(nodes.length, "path")}, ${formatPercent(share)} of all${advice}`;
  }

  /**
   * @param {TreeNode} node
   * @param {CellPosition} position
   * @param {boolean} isDimmed
   */
  #addCell(node, position, isDimmed) {
    const { fill, text } = getSiteColors(node.site);
    const classes = [
      isDimmed && "dimmed",
      node.openCount > 0 && "unfinished",
      position.width * this.#graphWidth < MIN_LABELED_CELL_WIDTH && "unlabeled",
    ];
    const openShare = toCssPercent(node.openTime / node.inclusiveTime);
    const attributes = {
      type: "button",
      tabindex: -1,
      class: classes.filter(Boolean).join(" "),
      style: { ...getCellStyle(position), "--fill": fill, "--label": text, "--open": openShare },
      onclick: () => this.#zoomTo(node),
      onfocus: () => this.#select(node),
      ...getTooltipAttributes(() => describeNode(node)),
    };
    const time = [
      (node.openCount > 0 || (!node.parent && hasOpenCalls(node))) && "≥ ",
      formatTime(node.inclusiveTime, node.isEstimate),
    ];
    const label = createElement(
      "span",
      "label",
      createSiteName(node.site),
      createElement("small", null, time),
    );
    this.#cells.set(node, createElement("button", attributes, label));
  }

  /**
   * One cell for sibling nodes that are too narrow to draw.
   * @param {TreeNode[]} nodes widest first
   * @param {CellPosition} position
   */
  #createMergedCell(nodes, position) {
    const time = formatTime(
      getSum(nodes, (node) => node.inclusiveTime),
      nodes[0].isEstimate,
    );
    const label = `${formatCount(nodes.length, "narrow path")}, ${time}`;
    const attributes = {
      class: "merged",
      style: getCellStyle(position),
      onclick: () => this.#zoomTo(nodes[0]),
      ...getTooltipAttributes(() =>
        createTooltipText(label, `Click for the widest: ${nodes[0].site.name}`),
      ),
    };
    return createElement(
      "div",
      attributes,
      createElement("span", "label", createElement("span", "name", label)),
    );
  }

  /**
   * Only the selected cell is a tab stop. The arrow keys reach the others.
   * @param {TreeNode} node
   */
  #select(node) {
    this.#cells.get(this.#selected)?.setAttribute("tabindex", "-1");
    this.#cells.get(this.#selected)?.removeAttribute("data-key");
    this.#cells.get(node)?.setAttribute("tabindex", "0");
    this.#cells.get(node)?.setAttribute("data-key", "flame selected");
    this.#selected = node;
    urlState.set("flame.select", getNodeId(node));
    setContent(this.#details, describeNode(node));
  }

  /**
   * Selects `node`, and zooms to it if it has no cell.
   * @param {TreeNode | null | undefined} node
   */
  #moveTo(node) {
    if (!node) return;
    if (!this.#cells.has(node)) return this.#zoomTo(node);
    this.#select(node);
    this.#cells.get(node)?.focus();
  }

  /** @param {TreeNode} node */
  #zoomTo(node) {
    if (node !== this.#zoomed) urlState.pushEntry(this.id);
    urlState.set("flame.zoom", getNodeId(node));
    this.#zoomed = this.#selected = node;
    hideTooltip();
    this.paint();
    this.#cells.get(node)?.focus();
  }
}

report.addView(new FlameView());
