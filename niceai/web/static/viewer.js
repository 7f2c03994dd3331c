// Shows the image and its outlines, zoomed and panned.
//
// The canvas holds the source pixels as they are, and the SVG's units are those pixels, so a box
// never passes through screen coordinates.

import { find, setAttributes, shape } from "./dom.js";

/** @import {Box} from "./box-drag.js" */

/**
 * @typedef {{box?: Box | null, reference?: Box | null, marker?: number[] | null, adjustable?: boolean}} Outlines
 * @typedef {{clientX: number, clientY: number}} Pointer
 */

const CLOSEST = 24; // Screen pixels for one source pixel.
const BOX_MARGIN = 1.3;
const HANDLE = 7;

/** @type {(value: number, low: number, high: number) => number} */
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

export class Viewer {
  /** @type {(() => void) | null} Called after each zoom, pan or change of size. */
  onLayOut = null;
  #zoom = 1;
  #centre = [0, 0];
  /** @type {Outlines} */
  #outlines = {};
  #room = { width: 1, height: 1 };

  /** @param {HTMLElement} stage */
  constructor(stage) {
    this.stage = stage;
    this.canvas = find(stage, "canvas", HTMLCanvasElement);
    this.svg = find(stage, "svg", SVGElement);
    const boxes = ["box shadow", "box", "reference"].map((name) => shape("rect", { class: name }));
    this.svg.append(...boxes, shape("path", { class: "handles" }), shape("circle", { class: "marker" }));
    this.resizes = new ResizeObserver(([{ contentRect }]) => {
      if (contentRect.width && contentRect.height) this.#room = contentRect;
      this.#layOut();
    });
    this.resizes.observe(stage);
  }

  close() {
    this.resizes.disconnect();
  }

  get size() {
    return [this.canvas.width, this.canvas.height];
  }

  /** Screen pixels for one source pixel. */
  get scale() {
    return this.#fitScale * this.#zoom;
  }

  /** The part of the image that can be seen. */
  get area() {
    const seen = [this.#room.width, this.#room.height].map((side, axis) => Math.min(side / this.scale, this.size[axis]));
    return [...this.#centre.map((at, axis) => at - seen[axis] / 2), ...seen];
  }

  get zoomed() {
    return this.#zoom > 1;
  }

  /** @param {ImageBitmap} bitmap */
  show(bitmap) {
    const { canvas } = this;
    if (canvas.width !== bitmap.width || canvas.height !== bitmap.height) {
      [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
    }
    canvas.getContext("2d", { alpha: false })?.drawImage(bitmap, 0, 0);
    this.stage.classList.remove("blank");
    this.fit();
  }

  /**
   * Another frame of what is shown. The zoom stays.
   * @param {HTMLVideoElement} video
   */
  repaint(video) {
    this.canvas.getContext("2d", { alpha: false })?.drawImage(video, 0, 0);
  }

  blank() {
    this.stage.classList.add("blank");
  }

  /** @param {Outlines} outlines */
  outline(outlines) {
    this.#outlines = outlines;
    this.#drawOutlines();
  }

  /**
   * The point of the image under a pointer. It may lie past the edge.
   * @param {Pointer} pointer
   */
  toSource({ clientX, clientY }) {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const [columns, rows] = this.size;
    return [((clientX - left) * columns) / width, ((clientY - top) * rows) / height];
  }

  fit() {
    this.#zoom = 1;
    this.#layOut();
  }

  /** @param {Box} box */
  zoomTo(box) {
    this.showArea(box, BOX_MARGIN);
  }

  /** @param {Box} area */
  showArea([x, y, width, height], margin = 1) {
    const scale = Math.min(this.#room.width / width, this.#room.height / height) / margin;
    this.#setZoom(scale / this.#fitScale);
    this.#centre = [x + width / 2, y + height / 2];
    this.#layOut();
  }

  /**
   * Zooms about a pointer, if one is given, so that the point under it stays there.
   * @param {number} factor
   * @param {Pointer} [pointer]
   */
  zoomBy(factor, pointer) {
    const anchor = pointer ? this.toSource(pointer) : this.#centre;
    const before = this.#zoom;
    this.#setZoom(before * factor);
    this.#centre = anchor.map((at, axis) => at + ((this.#centre[axis] - at) * before) / this.#zoom);
    this.#layOut();
  }

  /**
   * Drags the image by screen pixels.
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.#centre = [this.#centre[0] - right / this.scale, this.#centre[1] - down / this.scale];
    this.#layOut();
  }

  get #fitScale() {
    return Math.min(this.#room.width / this.canvas.width, this.#room.height / this.canvas.height);
  }

  /** @param {number} zoom */
  #setZoom(zoom) {
    this.#zoom = Math.max(1, Math.min(zoom, CLOSEST / this.#fitScale));
  }

  #layOut() {
    const { scale, size } = this;
    const seen = [this.#room.width / scale, this.#room.height / scale];
    this.#centre = size.map((whole, axis) => {
      const half = Math.min(seen[axis], whole) / 2;
      return clamp(this.#centre[axis], half, whole - half);
    });
    const [x, y] = this.#centre.map((at, axis) => at - seen[axis] / 2);
    this.canvas.style.transform = `scale(${scale}) translate(${-x}px, ${-y}px)`;
    this.svg.setAttribute("viewBox", `${x} ${y} ${seen[0]} ${seen[1]}`);
    this.#drawOutlines();
    this.onLayOut?.();
  }

  #drawOutlines() {
    const { box, reference, marker, adjustable } = this.#outlines;
    /** @param {Box | null} [edges] */
    const rectangle = (edges) => edges && { x: edges[0], y: edges[1], width: edges[2], height: edges[3] };
    this.#place(".box.shadow", rectangle(box));
    this.#place(".box:not(.shadow)", rectangle(box));
    this.#place(".reference", rectangle(reference));
    this.#place(".marker", marker && { cx: marker[0], cy: marker[1], r: 5 / this.scale });
    this.#place(".handles", box && adjustable ? { d: this.#handles(box) } : null);
  }

  /**
   * @param {string} selector
   * @param {Record<string, string | number> | null} [attributes] Without any, the shape is hidden.
   */
  #place(selector, attributes) {
    const outline = find(this.svg, selector, SVGElement);
    outline.style.display = attributes ? "" : "none";
    setAttributes(outline, attributes ?? {});
  }

  /** @param {Box} box */
  #handles([x, y, width, height]) {
    const side = HANDLE / this.scale;
    /** @type {(left: number, top: number) => string} */
    const square = (left, top) => `M${left - side / 2} ${top - side / 2}h${side}v${side}h${-side}z`;
    return [x, x + width].flatMap((left) => [y, y + height].map((top) => square(left, top))).join("");
  }
}
