// A sortable, searchable table with expandable rows. Its state is in the URL, under the keys
// ID.search, ID.sort, ID.open and ID.rows.

const DEFAULT_PAGE_SIZE = 100;

/** @template Row */
class DataTable {
  /** @type {Row[]} */
  #rows = [];
  /** @type {Column<Row>[]} */
  #columns = [];
  /** @type {string[]} the keys of the rows on screen, from the top */
  #visibleKeys = [];
  /** @type {string[] | null} the rows that are expanded while the URL names none */
  #defaultOpenIds = null;
  /** @type {{row: Row, query: string} | null} what the next update() must show */
  #pendingReveal = null;

  /** @param {TableOptions<Row>} options */
  constructor(options) {
    this.options = options;
    this.search = new SearchBox(`${options.id}.search`, "Search", () => this.#render());
    this.status = createElement("span", { class: "note", role: "status" });
    this.table = createElement("table", { id: `${options.id}-table` });
    this.footer = createElement("div", "table-footer");
    this.element = createElement(
      "div",
      null,
      options.getSearchText && createElement("div", "controls", this.search.element, this.status),
      createElement("div", "scroller", this.table),
      this.footer,
    );
  }

  /**
   * Renders new rows, and returns the table's element. During a live update with the pointer over
   * the table, the rows on screen keep their positions, so that a click hits the intended row.
   * @param {Row[]} rows
   * @param {(Column<Row> | false)[]} columns
   */
  update(rows, columns) {
    this.#rows = rows;
    this.#columns = columns.filter((column) => column !== false);
    if (this.options.opensFirstRow && rows.length > 0) {
      this.#defaultOpenIds ??= [this.#getRowId(rows[0])];
    }
    if (this.#pendingReveal) this.#bringIntoPage(this.#pendingReveal);
    this.#pendingReveal = null;
    this.#render(report.isUpdating && this.table.matches(":hover"));
    return this.element;
  }

  /**
   * Makes `row` the only expanded row, from the next update() on.
   * @param {Row} row
   * @param {string} query is searched for if `row` is not on the first page
   */
  reveal(row, query) {
    this.search.setQuery("");
    this.#setState("open", [this.#getRowId(row)]);
    this.#pendingReveal = { row, query };
  }

  /**
   * Focuses a row, and scrolls to it and its details.
   * @param {Row} row
   */
  focusRow(row) {
    focusByKey(this.#getFocusKey(row), { preventScroll: true });
    const rowElement = document.activeElement?.closest("tr");
    rowElement?.nextElementSibling?.scrollIntoView({ block: "nearest" });
    rowElement?.scrollIntoView({ block: "nearest" });
  }

  /** @param {{row: Row, query: string}} reveal */
  #bringIntoPage({ row, query }) {
    const isInPage = () => this.#selectRows().indexOf(row) < this.#getLimit();
    if (!isInPage()) this.search.setQuery(query);
    if (!isInPage()) this.#setState("rows", this.#selectRows().indexOf(row) + 1);
  }

  /**
   * @param {string} name
   * @param {Parameters<UrlState["set"]>[1]} value
   */
  #setState(name, value) {
    urlState.set(`${this.options.id}.${name}`, value);
  }

  #getLimit() {
    const pageSize = this.options.pageSize ?? DEFAULT_PAGE_SIZE;
    return Math.max(urlState.getNumber(`${this.options.id}.rows`) ?? 0, pageSize);
  }

  /** In the URL, the order is a column's title, after "-" if it is descending. */
  #getOrder() {
    const order = urlState.get(`${this.options.id}.sort`) ?? `-${this.options.sortBy ?? ""}`;
    return { title: order.replace(/^-/, ""), isDescending: order.startsWith("-") };
  }

  #getOpenIds() {
    return urlState.getList(`${this.options.id}.open`) ?? this.#defaultOpenIds ?? [];
  }

  /** @param {Row} row */
  #getRowId(row) {
    return hashText(this.options.getKey(row));
  }

  /** @param {Row} row */
  #getFocusKey(row) {
    return `${this.options.id} row ${this.options.getKey(row)}`;
  }

  /** The rows that match the search, sorted. Rows without a value in the sort column are last. */
  #selectRows() {
    const { getSearchText } = this.options;
    const matches = this.search.getMatcher();
    const rows =
      matches && getSearchText
        ? this.#rows.filter((row) => matches(getSearchText(row)))
        : this.#rows;
    const { title, isDescending } = this.#getOrder();
    const getValue = this.#columns.find((column) => column.title === title)?.getValue;
    if (!getValue) return rows;
    const sign = isDescending ? -1 : 1;
    return rows
      .map((row) => ({ row, value: getValue(row) }))
      .sort(({ value: a }, { value: b }) => {
        if (a == null || b == null) return Number(a == null) - Number(b == null);
        return a < b ? -sign : a > b ? sign : 0;
      })
      .map(({ row }) => row);
  }

  /**
   * Returns `rows` with those on screen first, in their order on screen.
   * @param {Row[]} rows
   */
  #keepVisibleOrder(rows) {
    const positions = new Map(this.#visibleKeys.map((key, position) => [key, position]));
    return rows
      .map((row) => ({ row, position: positions.get(this.options.getKey(row)) ?? positions.size }))
      .sort((a, b) => a.position - b.position)
      .map(({ row }) => row);
  }

  #render(keepsOrder = false) {
    const rows = keepsOrder ? this.#keepVisibleOrder(this.#selectRows()) : this.#selectRows();
    const visibleRows = rows.slice(0, this.#getLimit());
    const hiddenCount = rows.length - visibleRows.length;
    const head = this.#columns.map((column) => this.#createHeadCell(column));
    const body = visibleRows.map((row) => this.#createBodyRows(row));
    const showMore = () => {
      this.#setState("rows", visibleRows.length + Math.max(visibleRows.length, DEFAULT_PAGE_SIZE));
      this.#render();
    };
    const moreLabel = `Show more (${formatNumber(hiddenCount)})`;
    this.#visibleKeys = visibleRows.map(this.options.getKey);
    preserveFocus(() => {
      setContent(
        this.table,
        createElement("thead", null, createElement("tr", null, head)),
        createElement("tbody", null, body),
      );
      setContent(
        this.status,
        rows.length < this.#rows.length && `${formatNumber(rows.length)} of `,
        formatCount(this.#rows.length, "row"),
      );
      setContent(
        this.footer,
        hiddenCount > 0 && createButton(`${this.options.id} more`, moreLabel, showMore),
        rows.length === 0 && createNote("No row matches the search."),
      );
    });
  }

  /** @param {Column<Row>} column */
  #createHeadCell({ title, tooltip, getValue, className = "number" }) {
    const order = this.#getOrder();
    const isSorted = getValue != null && title === order.title;
    const sort = () => {
      const isDescending = isSorted ? !order.isDescending : className === "number";
      this.#setState("sort", isDescending ? `-${title}` : title);
      this.#render();
    };
    const attributes = {
      scope: "col",
      class: className,
      title: tooltip,
      "aria-sort": isSorted && (order.isDescending ? "descending" : "ascending"),
    };
    const label = getValue ? createButton(`${this.options.id} sort ${title}`, title, sort) : title;
    return createElement("th", attributes, label);
  }

  /**
   * The row's element and, if it is expanded, that of its details.
   * @param {Row} row
   */
  #createBodyRows(row) {
    const cells = this.#columns.map(({ render, className = "number" }) =>
      createElement("td", className, render(row)),
    );
    const { renderDetails } = this.options;
    if (!renderDetails) return createElement("tr", null, cells);

    const openIds = this.#getOpenIds();
    const isOpen = openIds.length > 0 && openIds.includes(this.#getRowId(row));
    const toggle = () => {
      const id = this.#getRowId(row);
      const ids = isOpen ? openIds.filter((other) => other !== id) : [...openIds, id];
      this.#setState("open", ids.length > 0 || this.#defaultOpenIds ? ids : null);
      this.#render(true);
    };
    /** @param {MouseEvent} event */
    const onclick = ({ target }) => {
      const isOnControl = target instanceof Element && target.closest("button, input, label");
      if (!isOnControl && !getSelection()?.toString()) toggle();
    };
    const expander = { class: "expander", "aria-expanded": String(isOpen) };
    const label = [...cells[0].childNodes];
    cells[0].append(createButton(this.#getFocusKey(row), label, toggle, expander));
    const details = isOpen && createElement("td", { colspan: cells.length }, renderDetails(row));
    return [
      createElement("tr", { class: "expandable", onclick }, cells),
      details && createElement("tr", "details", details),
    ];
  }
}
