// The geometry of the timeline: the vertical positions of groups and rows, and the time scale.

const MINIMAP_HEIGHT = 18;
const HEADER_HEIGHT = MINIMAP_HEIGHT + 24;
const ROW_HEIGHT = 20;
const GROUP_PADDING = 5;
const MIN_GROUP_HEIGHT = 40;
const COUNTER_HEIGHT = 56;
const HIT_TOLERANCE_PIXELS = 3;

/** Positions are pixels from the top of the first group. */
class TimelineLayout {
  /** @type {GroupBox[]} from the top */
  boxes = [];
  /** @type {Map<TimelineRow, number>} the top of each visible row, in the order on screen */
  rowTops = new Map();
  height = 0;

  /**
   * @param {TimelineModel} model
   * @param {TextMatcher | null} matches selects groups by their title and subtitle
   * @param {string[]} pins the groups to put first: "ID", or "ID.ROW" to show only that row
   */
  constructor(model, matches, pins) {
    /** @type {Map<TimelineGroup, TimelineRow[]>} */
    const pinnedRows = new Map();
    for (const [id, rowIndex] of pins.map((pin) => pin.split("."))) {
      const group = model.groupById.get(id);
      const row = group?.rows[Number(rowIndex)];
      if (group) pinnedRows.set(group, row ? [row] : group.rows);
    }
    for (const group of new Set([...pinnedRows.keys(), ...model.groupById.values()])) {
      if (matches?.(`${group.title} ${group.subtitle}`) === false) continue;
      const rows = pinnedRows.get(group) ?? group.rows;
      const minHeight = group.counter ? COUNTER_HEIGHT : MIN_GROUP_HEIGHT;
      const height = Math.max(rows.length * ROW_HEIGHT + 2 * GROUP_PADDING, minHeight);
      rows.forEach((row, index) =>
        this.rowTops.set(row, this.height + GROUP_PADDING + index * ROW_HEIGHT),
      );
      this.boxes.push({ group, rows, top: this.height, height });
      this.height += height;
    }
  }

  /** @param {TimelineGroup | undefined} group */
  getBox(group) {
    return this.boxes.find((box) => box.group === group);
  }
}

/** Converts between times and x coordinates of the canvas. */
class TimeScale {
  /**
   * @param {Scene} scene
   * @param {TimeRange} [range] the times at the edges of the area right of the titles
   */
  constructor({ width, titleWidth, ...scene }, { from, to } = scene.range) {
    this.left = titleWidth;
    this.from = from;
    this.nsPerPixel = (to - from) / (width - titleWidth);
  }

  /** @param {number} time */
  toX(time) {
    return this.left + (time - this.from) / this.nsPerPixel;
  }

  /** @param {number} x */
  toTime(x) {
    return this.from + (x - this.left) * this.nsPerPixel;
  }
}

/**
 * Finds what is at a point of the canvas.
 * @param {Scene} scene
 * @param {{offsetX: number, offsetY: number}} point
 * @returns {{group?: TimelineGroup, range?: TimeRange, item?: TimelineItem}} `range` is the times
 *   near the point, and is missing over the titles
 */
function hitTest(scene, { offsetX, offsetY }) {
  const { boxes, rowTops } = scene.layout;
  const y = offsetY - HEADER_HEIGHT + scene.scrollTop;
  const box = boxes[findLowerBound(boxes, ({ top, height }) => top + height > y)];
  if (!box || offsetY < HEADER_HEIGHT) return {};
  const { group, rows } = box;
  if (offsetX < scene.titleWidth) return { group };
  const scale = new TimeScale(scene);
  const [time, tolerance] = [scale.toTime(offsetX), HIT_TOLERANCE_PIXELS * scale.nsPerPixel];
  const range = { from: time - tolerance, to: time + tolerance };
  if (group.counter) {
    const { items } = rows[0];
    const item = items[findLowerBound(items, ({ begin }) => begin > range.to) - 1];
    return { group, range, item: item && getValueEndTime(item) >= range.from ? item : undefined };
  }
  const row = rows.findLast((each) => (rowTops.get(each) ?? 0) <= y);
  const item =
    row && y < (rowTops.get(row) ?? 0) + ROW_HEIGHT ? findNearestItem(row, time) : undefined;
  return { group, range, item: item && getDistance(item, time) <= tolerance ? item : undefined };
}
