// Paints a scene of the timeline: its groups, then their titles, the time axis and the minimap.

const MIN_TICK_SPACING = 110;
const MAX_MINIMAP_CALLS = 8;
const MIN_DISTINCT_ITEM_WIDTH = 3;
const MIN_LABELED_ITEM_WIDTH = 26;
const ITEM_HEIGHT = ROW_HEIGHT - 2;
const UNLABELED_TRACKS = ["scopes", "requests", "counter"];

class TimelinePainter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Scene} scene
   */
  constructor(canvas, scene) {
    this.scene = scene;
    this.surface = new CanvasSurface(canvas, scene);
    this.colors = this.surface.colors;
    this.scale = new TimeScale(scene);
    /** Converts a position in the layout to a y coordinate, when added. */
    this.offsetY = HEADER_HEIGHT - scene.scrollTop;
    this.blockHatching = this.surface.createHatching(this.colors.panel);
    this.gapHatching = this.surface.createHatching(this.colors.line);
  }

  paint() {
    const { layout, scrollTop, height, titleWidth, selected } = this.scene;
    const boxes = layout.boxes.filter(
      (box) => box.top + box.height > scrollTop && box.top < scrollTop + height,
    );
    const ticks = this.#getTicks();
    for (const { x } of ticks)
      this.surface.fillRectangle(this.colors.line, [x, 0, 1, height], 0.55);
    for (const box of boxes) this.#paintGroup(box);
    this.#paintWideMarkers(boxes);
    paintArrows(this);
    if (selected) this.#paintSelection(selected);
    this.surface.fillRectangle(this.colors.panel, [0, 0, titleWidth, height]);
    for (const box of boxes) this.#paintTitle(box);
    this.#paintHeader(ticks);
  }

  /**
   * The x coordinate and width of an interval, clipped to just outside the visible area. The width
   * is negative if the interval is not visible.
   * @param {number} from
   * @param {number} to
   */
  #getExtent(from, to) {
    const left = Math.max(this.scale.toX(from), this.scene.titleWidth - 4);
    return [left, Math.min(this.scale.toX(to), this.scene.width + 4) - left];
  }

  /** @param {TimelineRow} row */
  #getRowY(row) {
    return this.offsetY + (this.scene.layout.rowTops.get(row) ?? NaN);
  }

  #getTicks() {
    const { range, model } = this.scene;
    const minStep = this.scale.nsPerPixel * MIN_TICK_SPACING;
    const power = 10 ** Math.max(Math.floor(Math.log10(minStep)), 0);
    const step = power * ([1, 2, 5].find((mantissa) => mantissa * power >= minStep) ?? 10);
    const ticks = [];
    for (
      let time = Math.ceil(Math.max(range.from, 0) / step) * step;
      time <= range.to;
      time += step
    ) {
      const label = formatTimestamp(time, step, Math.min(range.to, model.runRange.to));
      ticks.push({ x: Math.round(this.scale.toX(time)), label });
    }
    return ticks;
  }

  /** @param {{x: number, label: string}[]} ticks */
  #paintHeader(ticks) {
    const { surface, colors } = this;
    const { width, titleWidth, height, range } = this.scene;
    const axisY = MINIMAP_HEIGHT + 13;
    surface.fillRectangle(colors.panel, [0, 0, width, HEADER_HEIGHT]);
    this.#paintMinimap();
    surface.fillText(
      colors.muted,
      `In view: ${formatTime(range.to - range.from)}`,
      12,
      axisY,
      titleWidth - 14,
    );
    for (const { x, label } of ticks) {
      surface.fillRectangle(colors.line, [
        x,
        MINIMAP_HEIGHT + 5,
        1,
        HEADER_HEIGHT - MINIMAP_HEIGHT - 5,
      ]);
      if (x + surface.measureText(label, width) + 8 < width)
        surface.fillText(colors.muted, label, x + 5, axisY, width);
    }
    surface.fillRectangle(colors.line, [0, HEADER_HEIGHT - 1, width, 1]);
    surface.fillRectangle(colors.line, [titleWidth - 1, 0, 1, height]);
  }

  /** The whole run, with the visible range and the slowest calls. */
  #paintMinimap() {
    const { surface, colors } = this;
    const { width, titleWidth, model, range } = this.scene;
    const scale = new TimeScale(this.scene, model.runRange);
    /** @type {(range: TimeRange, inset: number) => Rectangle} */
    const getRectangle = ({ from, to }, inset) => {
      const left = clamp(scale.toX(from), titleWidth, width - 3);
      return [left, inset, Math.max(scale.toX(to) - left, 3), MINIMAP_HEIGHT - 2 * inset];
    };
    surface.fillRectangle(colors.subtle, [titleWidth, 0, width, MINIMAP_HEIGHT]);
    surface.fillRectangle(colors.accent, getRectangle(range, 0), 0.3);
    for (const { begin } of model.data.slowestByName.slice(0, MAX_MINIMAP_CALLS)) {
      surface.fillRectangle(colors.danger, getRectangle({ from: begin, to: begin }, 5));
    }
    const duration = formatTime(model.runRange.to - model.runRange.from);
    const fullLabel = `${getRunRangeTitle(model)}: ${duration}`;
    const fits = surface.measureText(fullLabel, titleWidth) <= titleWidth - 14;
    const label = fits ? fullLabel : `All: ${duration}`;
    surface.fillText(colors.muted, label, 12, MINIMAP_HEIGHT / 2 + 1, titleWidth - 14);
  }

  /** @param {GroupBox} box */
  #paintTitle({ group, rows, top, height }) {
    const { surface, colors } = this;
    const { titleWidth, width } = this.scene;
    const y = this.offsetY + top;
    const labeledRows = rows.filter(
      ({ track }, index) => !UNLABELED_TRACKS.includes(track) && track !== rows[index - 1]?.track,
    );
    /** @param {number} line */
    const getMaxWidth = (line) => titleWidth - (labeledRows.includes(rows[line]) ? 64 : 18);
    // The title stays visible as long as any part of a tall group is.
    const titleY = clamp(y, HEADER_HEIGHT, y + height - MIN_GROUP_HEIGHT);
    const rowCount = rows.length < group.rows.length && `1 of ${group.rows.length} rows`;
    const subtitle = [group.subtitle, rowCount].filter(Boolean).join(", ");
    surface.fillText(colors.text, group.title, 12, titleY + 14, getMaxWidth(0), { isBold: true });
    surface.fillText(colors.muted, subtitle, 12, titleY + 29, getMaxWidth(1));
    for (const row of labeledRows) {
      const rowY = this.#getRowY(row) + ROW_HEIGHT / 2;
      surface.fillText(colors.muted, row.track, titleWidth - 7, rowY, 60, { align: "right" });
    }
    surface.fillRectangle(colors.line, [0, y + height - 1, width, 1]);
  }

  /** @param {GroupBox} box */
  #paintGroup(box) {
    const { group, rows } = box;
    const { start = -Infinity, end = Infinity } = group.source ?? {};
    this.#paintBackground(box, { from: -Infinity, to: start }, this.colors.subtle);
    this.#paintBackground(box, { from: end, to: Infinity }, this.colors.subtle);
    for (const gap of group.gaps) {
      this.#paintBackground(
        box,
        gap,
        this.gapHatching,
        formatGapTitle(this.scene.model, group, gap),
      );
    }
    for (const pause of group.pauses) {
      this.#paintBackground(
        box,
        pause,
        this.colors.paused,
        `Paused for ${formatTime(pause.to - pause.from)}`,
      );
    }
    if (group.counter) this.#paintCounter(box, group.counter);
    else for (const row of rows) this.#paintRow(row);
  }

  /**
   * @param {GroupBox} box
   * @param {TimeRange} range
   * @param {string | CanvasPattern} color
   * @param {string} [label] is drawn only if it fits
   */
  #paintBackground(box, { from, to }, color, label) {
    const [left, width] = this.#getExtent(from, to);
    const y = this.offsetY + box.top;
    if (width <= 0) return;
    this.surface.fillRectangle(color, [left, y, Math.max(width, 1), box.height]);
    if (label && this.surface.measureText(label, width) < width - 16) {
      const labelY = Math.min(y + box.height, this.scene.height) - GROUP_PADDING - ROW_HEIGHT / 2;
      this.surface.fillText(this.colors.muted, label, left + 10, labelY, width);
    }
  }

  /** @param {TimelineRow} row */
  #paintRow(row) {
    const y = this.#getRowY(row);
    if (y < 0 || y > this.scene.height) return;
    let [previousLeft, previousRight] = [NaN, NaN];
    forEachItem(row, this.scene.range, (item) => {
      // In a long log, most items cover the same pixels as the previous one.
      const left = Math.floor(Math.max(this.scale.toX(item.begin), 0));
      const right = Math.floor(Math.min(this.scale.toX(item.end), this.scene.width));
      if (left === previousLeft && right === previousRight) return;
      [previousLeft, previousRight] = [left, right];
      if (item.flags & ITEM_FLAG.instant && item.count === 1) this.#paintInstant(item, y);
      else this.#paintSlice(item, y);
    });
  }

  /**
   * @param {TimelineItem} item
   * @param {number} y
   */
  #paintInstant({ site, begin, row, index }, y) {
    const x = this.scale.toX(begin);
    const maxWidth = this.scale.toX(row.items[index + 1]?.begin ?? this.scene.range.to) - x - 10;
    this.surface.fillRectangle(getSiteColors(site).fill, [
      Math.round(x) - 1,
      y + 3,
      3,
      ITEM_HEIGHT - 6,
    ]);
    if (maxWidth > MIN_LABELED_ITEM_WIDTH) {
      const label = this.surface.elideSiteName(site, maxWidth);
      this.surface.fillText(this.colors.muted, label, x + 5, y + ROW_HEIGHT / 2, maxWidth);
    }
  }

  /**
   * @param {TimelineItem} item
   * @param {number} y
   */
  #paintSlice(item, y) {
    const { surface, colors } = this;
    const { fill, text } = getSiteColors(item.site);
    const [left, width] = this.#getExtent(item.begin, item.end);
    // Narrow items are less tall, or a sequence of them would look like one long call.
    /** @type {Rectangle} */
    const rectangle =
      width < MIN_DISTINCT_ITEM_WIDTH
        ? [Math.floor(left), y + 2, Math.ceil(width) || 1, ITEM_HEIGHT - 4]
        : [left, y, width - 1, ITEM_HEIGHT];
    const isBlock = item.flags & ITEM_FLAG.block;
    const isTranslucent = isBlock || item.row.track === "off CPU";
    const density = Math.min((item.selfTime ?? 0) / (item.end - item.begin || 1), 1);
    surface.fillRectangle(fill, rectangle, isTranslucent ? 0.35 + 0.4 * density : 1);
    if (isBlock) surface.fillRectangle(this.blockHatching, rectangle, 0.6);
    if (item.flags & (ITEM_FLAG.open | ITEM_FLAG.abandoned | ITEM_FLAG.endLost)) {
      const edgeColor = item.flags & ITEM_FLAG.endLost ? colors.muted : colors.danger;
      surface.fillRectangle(edgeColor, [left + width - 3, y, 3, ITEM_HEIGHT]);
    }
    if (width > MIN_LABELED_ITEM_WIDTH) {
      const x = Math.max(left, this.scene.titleWidth) + 5;
      const maxWidth = left + width - x - 4;
      const title =
        item.count === 1 ? surface.elideSiteName(item.site, maxWidth) : formatItemTitle(item);
      const withDuration = isBlock ? title : `${title}  ${formatItemDuration(item)}`;
      const label = surface.measureText(withDuration, maxWidth) <= maxWidth ? withDuration : title;
      surface.fillText(isTranslucent ? colors.text : text, label, x, y + ROW_HEIGHT / 2, maxWidth);
    }
  }

  /**
   * @param {GroupBox} box of a counter
   * @param {ExactNumber} value
   */
  #getCounterY({ group, top, height }, value) {
    const { min = 0, max = 0 } = group.counter ?? {};
    const ratio = (Number(value) - min) / (max - min || 1);
    return Math.round(this.offsetY + top + 7 + (height - 13) * (1 - ratio));
  }

  /**
   * A step chart. The points on one pixel become a vertical line from their minimum to maximum.
   * @param {GroupBox} box
   * @param {Counter} counter
   */
  #paintCounter(box, counter) {
    const { surface, scene } = this;
    const { fill } = getSiteColors(counter.series.site);
    const items = /** @type {Required<TimelineItem>[]} */ (box.rows[0].items);
    const first = Math.max(findLowerBound(items, ({ begin }) => begin > scene.range.from) - 1, 0);
    for (let index = first; items[index]?.begin <= scene.range.to; index++) {
      const [previous, { begin, point }] = [items[index - 1], items[index]];
      const isConnected = previous && getValueEndTime(previous) === begin;
      let min = Number(isConnected ? previous.point.last : point.last);
      let max = min;
      for (; items[index]?.begin < begin + this.scale.nsPerPixel; index++) {
        min = Math.min(min, Number(items[index].point.min));
        max = Math.max(max, Number(items[index].point.max));
      }
      const last = items[--index];
      const [left, width] = this.#getExtent(begin, getValueEndTime(last));
      const [minY, maxY, lastY, zeroY] = [min, max, last.point.last, 0].map((value) =>
        this.#getCounterY(box, value),
      );
      surface.fillRectangle(fill, [left, maxY - 1, 1.5, minY - maxY + 2]);
      if (width > 0) {
        surface.fillRectangle(fill, [left, lastY, width, zeroY - lastY], 0.3);
        surface.fillRectangle(fill, [left, lastY - 1, width, 2]);
      }
    }
  }

  /**
   * A vertical line for each process-wide or global marker, at most one per 8 pixels.
   * @param {GroupBox[]} boxes
   */
  #paintWideMarkers(boxes) {
    const { model, range } = this.scene;
    const painted = new Set();
    for (const { begin, flags, row, site } of model.wideMarkers) {
      const x = Math.round(this.scale.toX(begin));
      const process = flags & ITEM_FLAG.global ? null : row.group.process;
      if (begin < range.from || begin > range.to || painted.has(`${process} ${x >> 3}`)) continue;
      painted.add(`${process} ${x >> 3}`);
      for (const { top, height } of boxes.filter(
        ({ group }) => (process ?? group.process) === group.process,
      )) {
        this.surface.fillRectangle(
          getSiteColors(site).fill,
          [x, this.offsetY + top, 1, height],
          0.9,
        );
      }
    }
  }

  /**
   * Outlines `item`, and shades its interval in all groups.
   * @param {TimelineItem} item
   */
  #paintSelection(item) {
    const { context } = this.surface;
    const [left, width] = this.#getExtent(item.begin, item.end);
    const box = this.scene.layout.getBox(item.row.group);
    if (width < 0 || !box) return;
    const y = this.#getRowY(item.row);
    if (item.row.items[item.index + 1]?.begin < item.end) this.#paintSlice(item, y);
    this.surface.fillRectangle(
      this.colors.accent,
      [left, 0, Math.max(width, 1), this.scene.height],
      0.08,
    );
    if (item.point)
      return this.#paintPolyline([{ x: left, y: this.#getCounterY(box, item.point.last) }]);
    context.strokeStyle = this.colors.text;
    context.lineWidth = 2;
    context.strokeRect(
      left - (width < MIN_DISTINCT_ITEM_WIDTH ? 2 : 0),
      y,
      Math.max(width, 5) - 1,
      ITEM_HEIGHT,
    );
    // For a request, connects its records on the threads that wrote them.
    const points = getRequestEvents(this.scene.model, item).flatMap(({ offset, group }) => {
      const row = this.scene.layout.getBox(group)?.rows.find(({ track }) => track === "events");
      return row
        ? [{ x: this.scale.toX(item.begin + offset), y: this.#getRowY(row) + ITEM_HEIGHT }]
        : [];
    });
    this.#paintPolyline(points);
  }

  /** @param {{x: number, y: number}[]} points each gets a dot */
  #paintPolyline(points) {
    const { context } = this.surface;
    context.strokeStyle = context.fillStyle = this.colors.accent;
    context.lineWidth = 1.5;
    context.beginPath();
    for (const { x, y } of points) context.lineTo(x, y);
    context.stroke();
    for (const { x, y } of points) {
      context.beginPath();
      context.arc(x, y, 3.5, 0, 2 * Math.PI);
      context.fill();
    }
  }
}
