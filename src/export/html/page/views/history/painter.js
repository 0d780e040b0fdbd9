// Paints one name's percentiles, heat map and rate above a common time axis.

const CHART_LEFT = 68;
const CHART_RIGHT = 16;
const PANE_TITLE_HEIGHT = 36;
const TITLE_OFFSET = 17;
const TIME_AXIS_HEIGHT = 26;
const PANE_HEIGHTS = { percentiles: 150, heatMap: 130, rate: 64 };
const MIN_COLUMN_WIDTH = 3;
const HEAT_ROW_HEIGHT = 4;
const MIN_TIME_TICK_SPACING = 84;
const PERCENTILE_TITLES = /** @type {const} */ ({ p999: "p99.9", p99: "p99", p50: "p50" });
// RGB colors from the fewest calls to the most. Both ends differ clearly from the theme's panel.
const HEAT_COLORS = {
  light: [
    [203, 222, 250],
    [111, 155, 232],
    [37, 99, 216],
    [20, 36, 99],
  ],
  dark: [
    [35, 54, 92],
    [52, 100, 190],
    [104, 178, 240],
    [232, 246, 255],
  ],
};

/**
 * @param {number[][]} stops
 * @param {number} position from 0 to 1
 */
function interpolateColor(stops, position) {
  const scaled = clamp(position, 0, 1) * (stops.length - 1);
  const index = Math.min(Math.floor(scaled), stops.length - 2);
  const channels = stops[index].map(
    (channel, each) => channel + (stops[index + 1][each] - channel) * (scaled - index),
  );
  return `rgb(${channels.map(Math.round).join(" ")})`;
}

/**
 * A logarithmic scale for durations from `min` to `max`, with at least a factor of 4 between them.
 * @param {number} min
 * @param {number} max
 * @param {ChartPane} pane
 */
function createDurationScale(min, max, { top, height }) {
  const [low, high] = [Math.log10(Math.max(min, 1)), Math.log10(Math.max(max, 1))];
  const padding = Math.max((high - low) * 0.08, (Math.log10(4) - (high - low)) / 2);
  const decades = high - low + 2 * padding;
  /** @param {number} ns */
  const getY = (ns) => top + height * ((high + padding - Math.log10(Math.max(ns, 1))) / decades);
  const mantissas = height / decades > 60 ? [1, 2, 5] : height / decades > 40 ? [1, 3] : [1];
  const powerStep = Math.ceil(18 / (height / decades));
  const ticks = Array.from({ length: 16 }, (_, index) => 10 ** (index * powerStep))
    .flatMap((power) => mantissas.map((mantissa) => mantissa * power))
    .map((ns) => ({ y: getY(ns), label: formatTimestamp(ns, ns) }))
    .filter(({ y }) => y >= top && y <= top + height);
  return { getY, ticks };
}

class HistoryPainter {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {HistoryScene} scene
   */
  constructor(canvas, scene) {
    let bottom = 0;
    const [percentiles, heatMap, rate] = Object.values(PANE_HEIGHTS).map((height) => {
      bottom += PANE_TITLE_HEIGHT + height;
      return { top: bottom - height, height };
    });
    this.scene = scene;
    this.panes = { percentiles, heatMap, rate };
    this.bottom = bottom;
    this.plotWidth = Math.max(scene.width - CHART_LEFT - CHART_RIGHT, 1);
    this.columns = getHistoryColumns(
      scene.data,
      scene.row,
      scene.range,
      this.plotWidth / MIN_COLUMN_WIDTH,
    );
    this.timeTicks = getWallTimeTicks(
      scene.data,
      scene.range,
      this.plotWidth / MIN_TIME_TICK_SPACING,
    );
    this.surface = new CanvasSurface(canvas, {
      width: scene.width,
      height: bottom + TIME_AXIS_HEIGHT,
    });
    this.style = getComputedStyle(canvas);
  }

  /** @param {number} ns */
  getX(ns) {
    const { from, to } = this.scene.range;
    return CHART_LEFT + clamp((ns - from) / (to - from), 0, 1) * this.plotWidth;
  }

  /** @param {number} x */
  getTime(x) {
    const { from, to } = this.scene.range;
    return from + clamp((x - CHART_LEFT) / this.plotWidth, 0, 1) * (to - from);
  }

  paint() {
    const timedColumns = this.columns.filter((column) => column.bins.length > 0);
    this.#paintPercentiles(timedColumns);
    this.#paintHeatMap(timedColumns);
    this.#paintRate();
    this.#paintChanges();
    for (const { ns, label } of this.timeTicks) {
      const x = this.getX(ns);
      if (x > this.scene.width - 28) continue;
      this.surface.fillText(this.surface.colors.muted, label, x, this.bottom + 14, 200, {
        align: "center",
      });
    }
  }

  /**
   * Paints a pane's title, its grid and the pauses of recording.
   * @param {ChartPane} pane
   * @param {string} title
   * @param {{y: number, label: string}[]} ticks
   */
  #paintFrame({ top, height }, title, ticks) {
    const { surface, plotWidth } = this;
    const { line, muted, text, paused } = surface.colors;
    for (const { from, to } of this.scene.pauses) {
      surface.fillRectangle(paused, [
        this.getX(from),
        top,
        this.getX(to) - this.getX(from),
        height,
      ]);
    }
    surface.fillText(text, title, 16, top - TITLE_OFFSET, plotWidth, { isBold: true });
    for (const { y, label } of ticks) {
      surface.fillRectangle(line, [CHART_LEFT, Math.round(y), plotWidth, 1], 0.55);
      surface.fillText(muted, label, CHART_LEFT - 8, y, CHART_LEFT, { align: "right" });
    }
    for (const { ns } of this.timeTicks) {
      surface.fillRectangle(line, [Math.round(this.getX(ns)), top, 1, height], 0.55);
    }
    surface.fillRectangle(line, [CHART_LEFT, top + height, plotWidth, 1]);
  }

  /**
   * Returns a line through the columns, which is flat across a wide one, and open where there were
   * no calls.
   * @param {HistoryStats[]} columns
   * @param {(column: HistoryStats) => number} getY
   */
  #traceLine(columns, getY) {
    const path = new Path2D();
    columns.forEach((column, index) => {
      const [left, right, y] = [this.getX(column.from), this.getX(column.to), getY(column)];
      const inset = Math.min((right - left) / 2, 4);
      const joinsPrevious = index > 0 && left - this.getX(columns[index - 1].to) < 1;
      const joinsNext =
        index + 1 < columns.length && this.getX(columns[index + 1].from) - right < 1;
      path[joinsPrevious ? "lineTo" : "moveTo"](joinsPrevious ? left + inset : left, y);
      path.lineTo(joinsNext ? right - inset : Math.max(right, left + 1), y);
    });
    return path;
  }

  /**
   * @param {string} color
   * @param {Path2D} path
   */
  #strokePath(color, path) {
    const { context } = this.surface;
    Object.assign(context, {
      strokeStyle: color,
      lineWidth: 1.5,
      lineJoin: "round",
      lineCap: "round",
    });
    context.stroke(path);
  }

  /** @param {HistoryStats[]} columns */
  #paintPercentiles(columns) {
    const pane = this.panes.percentiles;
    const max = getMax(columns, (column) => column.p999);
    const min = columns.reduce((low, column) => Math.min(low, column.p50 ?? low), max);
    const { getY, ticks } = createDurationScale(min, max, pane);
    this.#paintFrame(pane, "Latency", columns.length > 0 ? ticks : []);
    let legendX = this.scene.width - CHART_RIGHT;
    for (const key of /** @type {const} */ (["p999", "p99", "p50"])) {
      const color = this.style.getPropertyValue(`--${key}`);
      const title = PERCENTILE_TITLES[key];
      this.#strokePath(
        color,
        this.#traceLine(columns, (column) => getY(column[key] ?? 0)),
      );
      legendX -= this.surface.measureText(title, 100);
      this.surface.fillText(
        this.surface.colors.muted,
        title,
        legendX,
        pane.top - TITLE_OFFSET,
        100,
      );
      this.surface.fillRectangle(color, [legendX - 18, pane.top - TITLE_OFFSET - 2, 13, 3]);
      legendX -= 32;
    }
  }

  /**
   * A cell's color is its calls per second, so that it does not depend on the column's width.
   * @param {HistoryStats[]} columns
   */
  #paintHeatMap(columns) {
    const { surface } = this;
    const pane = this.panes.heatMap;
    const max = getMax(columns, (column) => column.bins.at(-1)?.ns);
    const min = columns.reduce((low, column) => Math.min(low, column.bins[0].ns), max);
    const { getY, ticks } = createDurationScale(min, max, pane);
    // A row is at least an eighth of an octave, which is two buckets of the profile.
    const rowHeight = Math.max(Math.ceil((getY(256) - getY(512)) / 8), HEAT_ROW_HEIGHT);
    const cells = columns.flatMap((column) => {
      const seconds = Math.max((column.to - column.from) / NS_PER_SECOND, 1);
      const rows = Map.groupBy(column.bins, ({ ns }) =>
        Math.floor((getY(ns) - pane.top) / rowHeight),
      );
      return [...rows].map(([row, bins]) => {
        return { column, row, level: Math.log(getSum(bins, (bin) => bin.weight) / seconds) };
      });
    });
    const high = cells.reduce((level, cell) => Math.max(level, cell.level), -Infinity);
    const low = cells.reduce((level, cell) => Math.min(level, cell.level), high - 1);
    const stops = HEAT_COLORS[document.documentElement.dataset.theme === "dark" ? "dark" : "light"];
    const palette = Array.from({ length: 64 }, (_, index) => interpolateColor(stops, index / 63));
    this.#paintFrame(pane, "Calls by latency", columns.length > 0 ? ticks : []);
    for (const { column, row, level } of cells) {
      const [left, right] = [column.from, column.to].map((ns) => Math.round(this.getX(ns)));
      const top = pane.top + row * rowHeight;
      const height = Math.min(rowHeight, pane.top + pane.height - top);
      const color = palette[Math.round((63 * (level - low)) / (high - low))];
      surface.fillRectangle(color, [left, top, Math.max(right - left, 1), height]);
    }
    const legendRight = this.scene.width - CHART_RIGHT - surface.measureText("many", 100);
    const [legendLeft, y] = [legendRight - 6 - palette.length, pane.top - TITLE_OFFSET];
    palette.forEach((color, index) =>
      surface.fillRectangle(color, [Math.round(legendLeft) + index, y - 4, 1, 7]),
    );
    surface.fillText(surface.colors.muted, "few", legendLeft - 6, y, 100, { align: "right" });
    surface.fillText(surface.colors.muted, "many", legendRight, y, 100);
  }

  #paintRate() {
    const pane = this.panes.rate;
    const columns = this.columns.filter((column) => column.rate != null);
    const max = getMax(columns, (column) => column.rate) || 1;
    const power = 10 ** Math.floor(Math.log10(max));
    const limit = power * ([1, 1.5, 2, 3, 4, 6, 8].find((factor) => factor * power >= max) ?? 10);
    /** @param {number} rate */
    const getY = (rate) => pane.top + pane.height * (1 - rate / limit);
    const ticks = [0, limit / 2, limit].map((rate) => ({
      y: getY(rate),
      label: formatCompact(rate),
    }));
    const color = this.style.getPropertyValue("--rate");
    this.#paintFrame(pane, "Calls per second", ticks);
    for (const column of columns) {
      const [left, right] = [column.from, column.to].map((ns) => Math.round(this.getX(ns)));
      const top = getY(column.rate ?? 0);
      this.surface.fillRectangle(color, [left, top, right - left, getY(0) - top], 0.18);
    }
    this.#strokePath(
      color,
      this.#traceLine(columns, (column) => getY(column.rate ?? 0)),
    );
  }

  /** Marks each change of this name in the pane of its metric. */
  #paintChanges() {
    const { context, colors } = this.surface;
    const { from, to } = this.scene.range;
    for (const change of this.scene.changes.filter(({ time }) => time >= from && time <= to)) {
      const { top, height } = change.metric === "rate" ? this.panes.rate : this.panes.percentiles;
      const x = Math.round(this.getX(change.time)) + 0.5;
      context.fillStyle = context.strokeStyle = colors.text;
      context.lineWidth = 1;
      context.setLineDash([2, 4]);
      context.stroke(new Path2D(`M${x} ${top}v${height}`));
      context.setLineDash([]);
      context.fill(new Path2D(`M${x} ${top + 3}l-4 -6h8z`));
    }
  }
}
