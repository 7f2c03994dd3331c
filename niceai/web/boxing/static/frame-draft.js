// One frame's boxes while somebody works on them, and what a click or a drag does to them.

import { holds } from "../../static/box-drag.js";

/** @import {Box} from "../../static/box-drag.js" */
/** @import {Frame, Polyp, ScoredBox} from "./boxing-server.js" */

const SAME_POLYP = 0.5; // Intersection over union, as the server has it.
const MUCH_THE_SAME = 0.7;

/** @type {(one: Box, other: Box) => number} */
function overlap(one, other) {
  const [across, down] = [0, 1].map((axis) => {
    const end = Math.min(one[axis] + one[axis + 2], other[axis] + other[axis + 2]);
    return Math.max(0, end - Math.max(one[axis], other[axis]));
  });
  return (across * down) / (one[2] * one[3] + other[2] * other[3] - across * down);
}

export class FrameDraft {
  /** @type {Polyp[]} */
  polyps = [];
  /** @type {Box[]} Those that clicks have replaced. A further click passes over them. */
  #turnedDown = [];

  /** @param {Frame} frame */
  constructor(frame) {
    this.frame = frame;
    this.reset();
  }

  reset() {
    this.polyps = [];
    this.#turnedDown = [];
    for (const scored of (this.frame.polyps ?? []).toReversed()) this.#put(scored.slice(0, 4), false, 0, 0);
  }

  /** As it is saved. */
  get boxed() {
    return { alias: this.frame.alias, polyps: [...this.polyps], shown: this.frame.polyps ?? [] };
  }

  /**
   * Gives the polyp under the point a box: the surest that has not been turned down. False if there is none.
   * @param {number[]} point
   * @param {ScoredBox[]} candidates
   * @param {boolean} adds A further polyp, beside the others.
   */
  click(point, candidates, adds) {
    const there = candidates.map((scored) => scored.slice(0, 4)).filter((box) => holds(box, point));
    const under = this.placeAt(point);
    const place = adds ? this.polyps.length : under >= 0 ? under : this.#leastSure;
    /** @type {(box: Box, others: Box[], least: number) => boolean} */
    const isNew = (box, others, least) => others.every((other) => overlap(box, other) <= least);
    const kept = this.polyps.filter((_, each) => each !== place).map(({ box }) => box);
    const free = there.filter((box) => isNew(box, kept, SAME_POLYP));
    const present = this.polyps.slice(place, place + 1).map(({ box }) => box);
    let box = free.find((each) => isNew(each, [...this.#turnedDown, ...present], MUCH_THE_SAME));
    if (!box) [box, this.#turnedDown] = [free.find((each) => isNew(each, present, MUCH_THE_SAME)), []];
    if (!box) return false;
    this.#turnedDown.push(...present);
    this.#put(box, false, place, 1);
    return true;
  }

  /**
   * A box drawn by hand takes the place of the one that it overlaps most.
   * @param {Box} box
   * @param {boolean} adds
   */
  draw(box, adds) {
    const overlaps = this.polyps.map((polyp) => overlap(polyp.box, box));
    const most = Math.max(0, ...overlaps);
    this.#put(box, true, adds ? this.polyps.length : most ? overlaps.indexOf(most) : this.#leastSure, 1);
  }

  /**
   * Of the box under this point, or -1.
   * @param {number[]} point
   */
  placeAt(point) {
    return this.polyps.findLastIndex(({ box }) => holds(box, point));
  }

  /** @param {Box} box */
  touches(box) {
    return this.polyps.some((polyp) => overlap(polyp.box, box) > 0);
  }

  /** @param {number} place */
  remove(place) {
    this.polyps.splice(place, 1);
  }

  get #leastSure() {
    return Math.max(0, this.polyps.length - 1);
  }

  /**
   * Any other box on the same polyp goes.
   * @param {Box} box
   * @param {boolean} drawn
   * @param {number} place
   * @param {number} replaces How many boxes at that place.
   */
  #put(box, drawn, place, replaces) {
    this.polyps = this.polyps
      .toSpliced(place, replaces, { box, drawn })
      .filter((polyp) => polyp.box === box || overlap(polyp.box, box) <= SAME_POLYP);
  }
}
