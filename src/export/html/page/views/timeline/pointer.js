// Mouse and touch input on the timeline's canvas.

const WHEEL_LINE_PIXELS = 30;
const WHEEL_PIXELS_PER_E_FOLD = 300;

class TimelinePointer {
  /** @type {{x: number, y: number, scene: Scene, isOnMinimap: boolean, hasMoved: boolean} | null} */
  #drag = null;
  #canvas;
  #view;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {TimelineView} view
   */
  constructor(canvas, view) {
    this.#canvas = canvas;
    this.#view = view;
    canvas.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => this.#onPointerDown(event));
    canvas.addEventListener("pointermove", (event) => this.#onPointerMove(event));
    canvas.addEventListener("pointerup", (event) => this.#onPointerUp(event));
    canvas.addEventListener("pointercancel", () => (this.#drag = null));
    canvas.addEventListener("pointerleave", hideTooltip);
    canvas.addEventListener("dblclick", () => view.zoomToSelection());
  }

  /**
   * Zooms or pans. Over the titles, the wheel scrolls as usual.
   * @param {WheelEvent} event
   */
  #onWheel(event) {
    const scene = this.#view.getScene();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PIXELS;
    if (event.offsetX < scene.titleWidth) return;
    event.preventDefault();
    if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      this.#view.pan(((event.deltaX || event.deltaY) * unit) / scene.width);
    } else {
      const factor = Math.exp((event.deltaY * unit) / WHEEL_PIXELS_PER_E_FOLD);
      this.#view.zoom(factor, new TimeScale(scene).toTime(event.offsetX));
    }
  }

  /** @param {PointerEvent} event */
  #onPointerDown(event) {
    if (event.button !== 0) return;
    const scene = this.#view.getScene();
    const isOnMinimap = event.offsetY < MINIMAP_HEIGHT && event.offsetX >= scene.titleWidth;
    this.#drag = { x: event.offsetX, y: event.offsetY, scene, isOnMinimap, hasMoved: isOnMinimap };
    this.#canvas.setPointerCapture(event.pointerId);
    if (isOnMinimap) this.#onPointerMove(event);
  }

  /** @param {PointerEvent} event */
  #onPointerMove(event) {
    const drag = this.#drag;
    if (!drag) return this.#updateTooltip(event);
    const { range, model, width, titleWidth, scrollTop } = drag.scene;
    const [deltaX, deltaY] = [event.offsetX - drag.x, event.offsetY - drag.y];
    drag.hasMoved ||= Math.hypot(deltaX, deltaY) > HIT_TOLERANCE_PIXELS;
    if (drag.isOnMinimap) {
      this.#view.centerOn(new TimeScale(drag.scene, model.runRange).toTime(event.offsetX));
    } else if (drag.hasMoved) {
      this.#view.pan(-deltaX / (width - titleWidth), range);
      this.#view.scrollTo(scrollTop - deltaY);
    }
  }

  /** @param {PointerEvent} event */
  #onPointerUp(event) {
    if (this.#drag?.hasMoved === false) {
      this.#view.select(hitTest(this.#view.getScene(), event).item ?? null);
    }
    this.#drag = null;
  }

  /** @param {PointerEvent} event */
  #updateTooltip(event) {
    const scene = this.#view.getScene();
    const hit = hitTest(scene, event);
    const content = describeHit(scene.model, hit);
    this.#canvas.style.cursor = hit.item ? "pointer" : "";
    if (content) showTooltip(event, content);
    else hideTooltip();
  }
}
