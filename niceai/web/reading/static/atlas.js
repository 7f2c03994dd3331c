// The atlas: the study's guidance for a row, and agreed examples of each grade beside the polyp in hand.

import { button, counted, element } from "../../static/dom.js";
import { Shelf } from "../../static/shelf.js";

/** @import {Command} from "./keys.js" */
/** @import Room from "./room.js" */
/** @import {Box} from "../../static/box-drag.js" */
/** @import {Row} from "./server.js" */

/**
 * @typedef {{token: string, box: Box | null, frame: number | null, alone: boolean}} Example
 * @typedef {{examples: Record<string, Example[][]>, unanswered: number}} Examples
 */

const TILE = 420;
const MARGIN = 1.25;

/**
 * Draws the square round a box, or with no box the whole picture.
 * @param {HTMLCanvasElement} canvas
 * @param {ImageBitmap | HTMLCanvasElement} picture
 * @param {Box | null} box
 */
function drawTile(canvas, picture, box) {
  const [x, y, width, height] = box ?? [0, 0, picture.width, picture.height];
  const side = Math.max(width, height) * (box ? MARGIN : 1);
  const context = canvas.getContext("2d");
  if (!context) return;
  context.imageSmoothingQuality = "high";
  context.drawImage(picture, x + (width - side) / 2, y + (height - side) / 2, side, side, 0, 0, TILE, TILE);
}

/** @param {string} label */
const tile = (label) => element("canvas", { width: TILE, height: TILE, role: "img", "aria-label": label });

export class Atlas {
  /** @type {Examples | string} Or why there are none just now. */
  #found = "";
  #index = 0;
  /** @type {Map<string, Promise<Blob>>} */
  #files = new Map();
  /** @type {Shelf<number>} */
  #seen = new Shelf("localStorage", "niceai.guidance.");
  /** The version of the guidance that the reader last opened. */
  #opened = 0;

  /** @param {Room} room */
  constructor(room) {
    this.room = room;
    this.#opened = this.#seen.get(room.reader.key) ?? 0;
  }

  /** The study has guidance that this reader has not yet opened here. */
  get isNew() {
    return (this.#form?.guidance ?? 0) > this.#opened;
  }

  async open() {
    const { sitting, server, sheets, reader } = this.room;
    const form = this.#form;
    if (!form?.rows.length) return;
    this.#seen.put(reader.key, (this.#opened = form.guidance));
    this.#found = "Fetching the examples…";
    this.#files.clear();
    this.#show(sitting.current?.draft.cursor ?? 0);
    // Afresh each time: a dataset may have been reopened, or a patient erased.
    this.#found = await server.json("atlas").catch(() => "The examples need the server, which cannot be reached.");
    if (sheets.showing === "atlas") this.#show(this.#index);
  }

  get #form() {
    return this.room.sitting.assignment?.form;
  }

  /** @param {number} index */
  #show(index) {
    const { sheets, sitting, viewer, box } = this.room;
    const { rows = [], guidance, general_guidance } = this.#form ?? {};
    this.#index = Math.max(0, Math.min(rows.length - 1, index));
    const row = rows[this.#index];
    const tabs = rows.map(({ label }, at) => button(label, () => this.#show(at), { "aria-pressed": String(at === this.#index) }));
    const own = tile("The polyp in hand");
    if (sitting.current) drawTile(own, viewer.canvas, box);
    const columns = this.#columns(row);
    const inHand = sitting.current && columns.length ? element("figure", {}, element("figcaption", {}, "In hand"), own) : "";
    const version = guidance ? `The study's guidance, version ${guidance}.` : "";
    const body = [
      element("nav", {}, ...tabs),
      element("p", { class: "written" }, row.criteria),
      element("div", { class: "examples" }, inHand, ...columns),
      element("p", { class: "written" }, general_guidance ? `In general: ${general_guidance}` : ""),
      element("small", {}, `${this.#source(row)} ${version} `),
      element("small", { class: "for-keys" }, "↑ ↓ show another row, and a digit answers this one."),
    ];
    sheets.show("atlas", `${row.label}: ${row.wording}`, body, (command) => this.#press(command));
  }

  /**
   * @param {Command} command
   * @returns {Command | void} What the room should then do.
   */
  #press({ action, value }) {
    if (action === "move" || action === "nudge") this.#show(this.#index + (value === 1 ? -1 : 1));
    if (action !== "choose" || this.room.actions.askingReason) return;
    this.room.sheets.close();
    return { action, value, row: this.#index };
  }

  /** @param {Row} row */
  #columns(row) {
    const examples = typeof this.#found === "string" ? null : this.#found.examples[row.name];
    if (!examples) return [];
    return row.options.map(({ meaning }, at) => {
      const tiles = examples[at].map((example) => this.#example(example, `An example of ${meaning}`));
      const caption = element("figcaption", {}, element("kbd", {}, `${at + 1}`), ` ${meaning}`);
      return element("figure", {}, caption, ...(tiles.length ? tiles : [element("p", {}, "No example")]));
    });
  }

  /**
   * @param {Example} example
   * @param {string} label
   */
  #example({ token, box, frame, alone }, label) {
    const canvas = tile(label);
    const figure = element("div", {}, canvas, alone ? element("small", {}, "One adjudicator's") : "");
    const path = `images/${token}${frame === null ? "" : `/0/${frame}`}`;
    const file = this.#files.get(path) ?? this.room.server.request(path).then((response) => response.blob());
    this.#files.set(path, file);
    file
      .then((blob) => createImageBitmap(blob))
      .then((bitmap) => {
        drawTile(canvas, bitmap, box);
        bitmap.close();
        canvas.dataset.drawn = "";
      })
      .catch(() => figure.replaceChildren(element("p", {}, "It cannot be shown")));
    return figure;
  }

  /** @param {Row} row */
  #source(row) {
    if (typeof this.#found === "string") return this.#found;
    const { examples, unanswered } = this.#found;
    if (["diagnosis", "high_confidence"].includes(row.name)) return "This row is your own judgement, so it has no examples.";
    const more = unanswered ? ` ${counted(unanswered, "practice case")} can join them once you have answered.` : "";
    return `${examples[row.name] ? "These are" : "No examples yet. They come from"} agreed practice cases.${more}`;
  }
}
