// Drawing primitives for a canvas, in CSS pixels and in the colors of the current theme.

const THEME_COLOR_NAMES = [
  "panel",
  "subtle",
  "line",
  "text",
  "muted",
  "accent",
  "danger",
  "paused",
];
const MIN_CHARACTER_WIDTH = 3;

class CanvasSurface {
  /**
   * Resizes and clears `canvas`.
   * @param {HTMLCanvasElement} canvas
   * @param {{width: number, height: number}} size
   */
  constructor(canvas, { width, height }) {
    const style = getComputedStyle(canvas);
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.textBaseline = "middle";
    this.context.font = this.font = `11.5px ${style.fontFamily}`;
    this.colors = Object.fromEntries(
      THEME_COLOR_NAMES.map((name) => [name, style.getPropertyValue(`--${name}`)]),
    );
  }

  /**
   * A pattern of diagonal lines.
   * @param {string} color
   */
  createHatching(color) {
    const tile = createElement("canvas", { width: 8, height: 8 });
    const context = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
    context.strokeStyle = color;
    context.stroke(new Path2D("M-2 2L2-2M0 8L8 0M6 10L10 6"));
    return /** @type {CanvasPattern} */ (this.context.createPattern(tile, "repeat"));
  }

  /**
   * @param {string | CanvasPattern} color
   * @param {Rectangle} rectangle
   * @param {number} [alpha]
   */
  fillRectangle(color, rectangle, alpha = 1) {
    this.context.fillStyle = color;
    this.context.globalAlpha = alpha;
    this.context.fillRect(...rectangle);
    this.context.globalAlpha = 1;
  }

  /**
   * Returns Infinity for a text that has too many characters to fit in `maxWidth`.
   * @param {string} text
   * @param {number} maxWidth
   */
  measureText(text, maxWidth) {
    if (text.length * MIN_CHARACTER_WIDTH > maxWidth) return Infinity;
    return this.context.measureText(escapeControls(text)).width;
  }

  /**
   * Returns `text`, or as much of its start as fits in `maxWidth` with an ellipsis.
   * @param {string} text
   * @param {number} maxWidth
   */
  elideText(text, maxWidth) {
    const start = text.slice(0, Math.max(maxWidth / MIN_CHARACTER_WIDTH, 0));
    const width = this.context.measureText(escapeControls(start)).width;
    if (start === text && width <= maxWidth) return text;
    const length = Math.min((start.length * maxWidth) / width, start.length) - 2;
    return length >= 2 ? `${start.slice(0, length).trimEnd()}…` : "";
  }

  /**
   * Like elideText(), but keeps the part that tells the site's name from similar names.
   * @param {Site} site
   * @param {number} maxWidth
   */
  elideSiteName({ name, suffixStart }, maxWidth) {
    if (suffixStart == null || this.measureText(name, maxWidth) <= maxWidth) return name;
    const suffix = name.slice(suffixStart);
    const prefixWidth = maxWidth - Math.min(this.measureText(suffix, maxWidth), 0.8 * maxWidth);
    return (this.elideText(name.slice(0, suffixStart), prefixWidth) || "…") + suffix;
  }

  /**
   * Draws `text`, elided to `maxWidth`.
   * @param {string} color
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} maxWidth
   * @param {{isBold?: boolean, align?: CanvasTextAlign}} [options]
   */
  fillText(color, text, x, y, maxWidth, { isBold = false, align = "left" } = {}) {
    const { context } = this;
    if (isBold) context.font = `600 ${this.font}`;
    context.fillStyle = color;
    context.textAlign = align;
    context.fillText(escapeControls(this.elideText(text, maxWidth)), x, y);
    if (isBold) context.font = this.font;
  }
}
