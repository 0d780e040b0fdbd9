// Paints the messages between ranks as arrows over the timeline.

const ARROW_FIELD_COUNT = 4;
const MAX_PAINTED_ARROWS = 600;
const ARROWHEAD_LENGTH = 6;

/**
 * The layout position of the innermost scope of `box` at `time`, or else of its first row.
 * @param {TimelineLayout} layout
 * @param {GroupBox} box
 * @param {number} time
 */
function getArrowY(layout, { rows, top }, time) {
  const row = rows.findLast(
    (each) =>
      each.track === "scopes" &&
      each.items.length > 0 &&
      getDistance(findNearestItem(each, time), time) <= 0,
  );
  return (layout.rowTops.get(row ?? rows[0]) ?? top) + ROW_HEIGHT / 2;
}

/** @param {TimelinePainter} painter */
function paintArrows({ scene, surface, scale, offsetY }) {
  const { model, layout, range } = scene;
  const fields = model.data.timeline.arrows;
  if (!fields) return;
  const boxByGroup = new Map(layout.boxes.map((box) => [box.group, box]));
  const visible = [];
  for (let offset = 0; offset < fields.length; offset += ARROW_FIELD_COUNT) {
    const [begin, end] = [fields[offset + 1], fields[offset + 1] + fields[offset + 3]];
    if (begin > range.to || end < range.from) continue;
    const source = boxByGroup.get(model.groupByIndex[fields[offset]]);
    const destination = boxByGroup.get(model.groupByIndex[fields[offset + 2]]);
    if (!source || !destination) continue;
    const [upper, lower] =
      source.top < destination.top ? [source, destination] : [destination, source];
    if (offsetY + upper.top < scene.height && lower.top + lower.height > scene.scrollTop)
      visible.push({ source, destination, begin, end });
  }
  if (visible.length > MAX_PAINTED_ARROWS) {
    const text = `Zoom in to see the arrows of ${formatCount(visible.length, "message")}`;
    surface.fillText(surface.colors.text, text, scene.width - 8, scene.height - 9, scene.width, {
      align: "right",
    });
    return;
  }
  const path = new Path2D();
  for (const { source, destination, begin, end } of visible) {
    const [fromX, fromY] = [scale.toX(begin), offsetY + getArrowY(layout, source, begin)];
    const [toX, toY] = [scale.toX(end), offsetY + getArrowY(layout, destination, end)];
    const angle = Math.atan2(toY - fromY, toX - fromX);
    path.moveTo(fromX, fromY);
    path.lineTo(toX, toY);
    for (const side of [angle - 0.45, angle + 0.45]) {
      path.moveTo(toX, toY);
      path.lineTo(toX - ARROWHEAD_LENGTH * Math.cos(side), toY - ARROWHEAD_LENGTH * Math.sin(side));
    }
  }
  surface.context.strokeStyle = surface.colors.text;
  surface.context.lineWidth = 1;
  surface.context.stroke(path);
}
