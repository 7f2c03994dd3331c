// A sheet of small pictures with their proposals. The next sheet's are fetched ahead.

import { element, showPressed } from "../../static/dom.js";

/** @import {Box} from "../../static/box-drag.js" */
/** @import {BoxingServer, Frame, Picture} from "./boxing-server.js" */
/** @import {FrameDraft} from "./frame-draft.js" */

/** @typedef {Map<string, Picture>} Pictures */

/** The left of the keyboard has the sheet's shape: four rows of five. */
export const TILE_KEYS = [..."12345qwertasdfgzxcvb"];
const CLOSE_UP = 240;
const SMALL = 0.3; // Of the frame's height. Such a box is also shown close up.

export class Sheet {
  /** @type {Set<number>} The places of the frames that are marked as wrong. */
  marked = new Set();
  /** @type {Map<string, Promise<Pictures>>} */
  #fetched = new Map();
  /** @type {FrameDraft[]} */
  drafts = [];
  /** @type {Pictures} */
  #pictures = new Map();

  /**
   * @param {HTMLElement} grid
   * @param {BoxingServer} server
   */
  constructor(grid, server) {
    this.grid = grid;
    this.server = server;
  }

  /**
   * The pictures of the first of these sheets. Those of any that is not among them are let go.
   * @param {Frame[][]} sheets
   */
  fetch(sheets) {
    /** @type {Promise<Pictures>[]} */
    const coming = [];
    const kept = sheets.map((frames) => {
      const aliases = frames.map(({ alias }) => alias);
      const name = aliases.join();
      // One sheet after another, so that the first does not wait for the second.
      const pictures = this.#fetched.get(name) ?? Promise.allSettled([...coming]).then(() => this.server.pictures(aliases));
      pictures.catch(() => this.#fetched.delete(name));
      coming.push(pictures);
      return /** @type {const} */ ([name, pictures]);
    });
    this.#fetched = new Map(kept);
    return coming[0];
  }

  /**
   * @param {FrameDraft[]} drafts
   * @param {Pictures} pictures
   * @param {number[]} marked
   */
  show(drafts, pictures, marked) {
    [this.drafts, this.#pictures, this.marked] = [drafts, pictures, new Set(marked)];
    this.repaint();
  }

  repaint() {
    const tiles = this.drafts.map((draft, place) => tile(draft, place, this.#pictures.get(draft.frame.alias)?.bitmap));
    this.grid.replaceChildren(...tiles);
    tiles.forEach((_, place) => this.#mark(place, this.marked.has(place)));
  }

  /** @param {number} place */
  toggle(place) {
    if (place < this.drafts.length) this.#mark(place, !this.marked.has(place));
  }

  /**
   * Removes the box under the point, or else gives a box to the polyp there. Where the finder has
   * none to give, the frame is marked.
   * @param {number} place
   * @param {number[]} point
   */
  giveOrRemove(place, point) {
    const draft = this.drafts[place];
    const under = draft.placeAt(point);
    if (under >= 0) draft.remove(under);
    else if (!draft.click(point, this.#pictures.get(draft.frame.alias)?.candidates ?? [], true)) this.marked.add(place);
    this.repaint();
  }

  /**
   * A box that touches no other is for a further polyp.
   * @param {number} place
   * @param {Box | null} box Without one, the drag was a click.
   */
  draw(place, box) {
    const draft = this.drafts[place];
    if (!box) this.toggle(place);
    else draft.draw(box, !draft.touches(box));
    this.repaint();
  }

  /**
   * A frame without a picture or a box stays marked: there is nothing to accept.
   * @param {number} place
   * @param {boolean} wrong
   */
  #mark(place, wrong) {
    const { frame, polyps } = this.drafts[place];
    if (wrong || !polyps.length || !this.#pictures.has(frame.alias)) this.marked.add(place);
    else this.marked.delete(place);
    showPressed(this.grid.children[place], this.marked.has(place));
  }
}

/**
 * @param {FrameDraft} draft
 * @param {number} place
 * @param {ImageBitmap} [picture]
 */
function tile({ frame: { alias, size }, polyps }, place, picture) {
  const label = `Frame ${place + 1} is wrong`;
  const attributes = { "data-action": "mark", "data-value": place, "data-alias": alias, "aria-label": label };
  const button = element("button", { ...attributes, "aria-pressed": "false" });
  button.dataset.boxes = JSON.stringify(polyps.map(({ box }) => box));
  if (picture) {
    const boxes = polyps.map(({ box }) => box.map((edge) => (edge * picture.width) / size[0]));
    button.append(drawn(picture, boxes, [0, 0, picture.width, picture.height], 1, "whole"));
    const [x, y, width, height] = boxes.at(-1) ?? [0, 0, Infinity, Infinity];
    if (Math.max(width, height) < SMALL * picture.height) {
      const side = 1.8 * Math.max(width, height);
      const around = [x + (width - side) / 2, y + (height - side) / 2, side, side];
      const covers = boxes.some((box) => box[0] + box[2] > 0.75 * picture.width && box[1] + box[3] > 0.55 * picture.height);
      button.append(drawn(picture, boxes, around, CLOSE_UP / side, covers ? "close-up left" : "close-up"));
    }
  }
  button.append(element("kbd", {}, TILE_KEYS[place].toUpperCase()));
  return button;
}

/**
 * @param {ImageBitmap} picture
 * @param {number[][]} boxes In pixels of the picture, as is the part to draw.
 * @param {number[]} part
 * @param {number} scale
 * @param {string} name
 */
function drawn(picture, boxes, [x, y, width, height], scale, name) {
  const canvas = element("canvas", { class: name, width: Math.round(width * scale), height: Math.round(height * scale) });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false }));
  context.setTransform(scale, 0, 0, scale, -x * scale, -y * scale);
  context.drawImage(picture, 0, 0);
  context.strokeStyle = "#5dff8f";
  context.lineWidth = 4 / scale;
  for (const [left, top, across, down] of boxes) context.strokeRect(left, top, across, down);
  return canvas;
}
