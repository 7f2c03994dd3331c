// The geometry of one drag: drawing, moving or resizing a box of whole source pixels.

/** @typedef {number[]} Box x, y, width and height, in pixels of the image. */

/** @typedef {(number | null)[]} Edges */

const SMALLEST_ON_SCREEN = 6; // Anything less is a click with an unsteady hand.
const STEADY = 2;

/** @type {(value: number, whole: number) => number} */
const clamp = (value, whole) => Math.max(0, Math.min(whole, Math.round(value)));

/**
 * What a pointer would take hold of, for each axis: 0 the low edge, 1 the high edge, null neither.
 * Two nulls are the inside. Null, away from the box.
 * @param {Box | null} box
 * @param {number[]} point
 * @param {number} reach
 * @returns {Edges | null}
 */
export function grip(box, point, reach) {
  if (!box) return null;
  const edges = point.map((at, axis) => {
    const [low, length] = [box[axis], box[axis + 2]];
    const inwards = Math.min(reach, length / 4); // A small box still has a middle to move it by.
    if (at < low - reach || at > low + length + reach) return undefined;
    if (at < low + inwards) return 0;
    return at > low + length - inwards ? 1 : null;
  });
  return edges.every((edge) => edge !== undefined) ? edges : null;
}

/**
 * @param {Box | null} box
 * @param {number[]} point
 */
export function holds(box, point) {
  return box !== null && point.every((at, axis) => at >= box[axis] && at <= box[axis] + box[axis + 2]);
}

/** @param {Edges | null} edges */
export function cursorFor(edges) {
  if (!edges) return "crosshair";
  const [across, down] = edges;
  if (across === null) return down === null ? "move" : "ns-resize";
  if (down === null) return "ew-resize";
  return across === down ? "nwse-resize" : "nesw-resize";
}

export class BoxDrag {
  #moved = false;

  /** @param {{box: Box | null, start: number[], edges: Edges | null, size: number[], scale: number, smallest: number}} drag */
  constructor({ box, start, edges, size, scale, smallest }) {
    this.box = box;
    this.start = start;
    this.edges = edges;
    this.size = size;
    this.scale = scale;
    this.smallest = smallest;
  }

  /**
   * The box with the pointer here. While that would be too small, the box as it was.
   * @param {number[]} point
   */
  to(point) {
    this.#moved ||= Math.hypot(point[0] - this.start[0], point[1] - this.start[1]) * this.scale > STEADY;
    if (!this.#moved) return this.box;
    const spans = point.map((at, axis) => this.#span(at, axis).sort((a, b) => a - b));
    const [width, height] = spans.map(([low, high]) => high - low);
    const smallest = Math.max(this.smallest, this.edges ? 0 : SMALLEST_ON_SCREEN / this.scale);
    return Math.min(width, height) < smallest ? this.box : [spans[0][0], spans[1][0], width, height];
  }

  /**
   * @param {number} at
   * @param {number} axis
   */
  #span(at, axis) {
    const whole = this.size[axis];
    const { box, edges } = this;
    if (!box || !edges) return [clamp(this.start[axis], whole), clamp(at, whole)];
    const [low, length] = [box[axis], box[axis + 2]];
    const shift = at - this.start[axis];
    if (edges.every((edge) => edge === null)) {
      const moved = clamp(low + shift, whole - length);
      return [moved, moved + length];
    }
    return [low, low + length].map((end, edge) => (edge === edges[axis] ? clamp(end + shift, whole) : end));
  }
}
