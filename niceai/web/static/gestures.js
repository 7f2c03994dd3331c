// Mouse, pen and fingers on the image: one draws the box, the others zoom and pan.

import { BoxDrag, cursorFor, grip } from "./box-drag.js";

/** @import {Box} from "./box-drag.js" */
/** @import {Viewer} from "./viewer.js" */

/** @type {Record<string, number>} */
const REACH = { mouse: 8, pen: 12, touch: 20 };

export class Gestures {
  panning = false;
  /** @type {Map<number, PointerEvent>} */
  #pointers = new Map();
  /** @type {BoxDrag | null} */
  #drag = null;

  /**
   * @param {Viewer} viewer
   * @param {{editable(): boolean, get(): Box | null, set(box: Box | null): void, smallest(): number}} box
   */
  constructor(viewer, box) {
    this.viewer = viewer;
    this.box = box;
    const { stage } = viewer;
    stage.addEventListener("pointerdown", (event) => this.#press(event));
    stage.addEventListener("pointermove", (event) => this.#move(event));
    stage.addEventListener("pointerup", (event) => this.#release(event));
    stage.addEventListener("pointercancel", () => this.undo());
    // Or Chromium takes a quick drag for a fling, and spends the next tap on stopping it.
    stage.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
    stage.addEventListener("contextmenu", (event) => event.preventDefault());
    stage.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  /** Lets go, so that a drag begun on one case cannot end on the next. */
  stop() {
    this.#drag = null;
    this.#pointers.clear();
  }

  undo() {
    this.#undoDrag();
    this.stop();
  }

  #undoDrag() {
    if (this.#drag) this.box.set(this.#drag.box);
    this.#drag = null;
  }

  /** @param {PointerEvent} event */
  #grip(event) {
    const reach = (REACH[event.pointerType] ?? REACH.mouse) / this.viewer.scale;
    return grip(this.box.get(), this.viewer.toSource(event), reach);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const { viewer, box } = this;
    viewer.stage.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    if (this.#pointers.size > 1) {
      this.#undoDrag(); // The first finger was the start of a pinch.
    } else if (event.button === 0 && !this.panning && box.editable()) {
      this.#drag = new BoxDrag({
        box: box.get(),
        start: viewer.toSource(event),
        edges: this.#grip(event),
        size: viewer.size,
        scale: viewer.scale,
        smallest: box.smallest(),
      });
    }
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last) {
      const draws = !this.panning && this.box.editable();
      this.viewer.stage.style.cursor = draws ? cursorFor(this.#grip(event)) : "grab";
      return;
    }
    this.#pointers.set(event.pointerId, event);
    if (this.#drag) {
      this.box.set(this.#drag.to(this.viewer.toSource(event)));
      return;
    }
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (other) {
      /** @param {PointerEvent} pointer */
      const apart = ({ clientX, clientY }) => Math.hypot(clientX - other.clientX, clientY - other.clientY);
      this.viewer.zoomBy(Math.max(1, apart(event)) / Math.max(1, apart(last)), last);
    }
    const fingers = this.#pointers.size;
    this.viewer.pan((event.clientX - last.clientX) / fingers, (event.clientY - last.clientY) / fingers);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    if (this.#drag) this.box.set(this.#drag.to(this.viewer.toSource(event)));
    this.#drag = null;
    this.#pointers.delete(event.pointerId);
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : event.deltaY * 30;
    this.viewer.zoomBy(Math.exp(-pixels / 400), event);
  }
}
