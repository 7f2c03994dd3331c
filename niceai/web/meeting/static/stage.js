// The picture: a case's views with everybody's boxes, zoomed, played, drawn on and pointed at.

import { find, shape } from "../../static/dom.js";
import { ClipPlayer } from "../../static/clip-player.js";
import { Gestures } from "../../static/gestures.js";
import { Viewer } from "../../static/viewer.js";

/** @import {Outlook} from "./link.js" */
/** @import {Box} from "../../static/box-drag.js" */
/** @import {Framed, View} from "./content.js" */

/**
 * @typedef {object} Owner
 * @property {() => void} changed Something is shown differently.
 * @property {() => void} handled The person at this screen has zoomed, panned or stepped.
 * @property {() => boolean} draws A drag draws the box, instead of panning.
 * @property {(box: Box | null, frame: number | null) => void} drawn
 */

const SMALLEST_BOX = 4;
const RETRY_MS = 1000;
/** So far can a clip that is playing fall behind the chair's, in seconds, before it jumps. */
const DRIFT = 0.3;

export class Stage {
  /** Which of the lesion's views. The first is the case's own. */
  view = 0;
  bare = false;
  /** @type {number[] | null} This screen's pointer, in pixels of the image. */
  pointer = null;
  /** The alias of the view whose image is on the screen. */
  painted = "";
  /** @type {View[]} */
  #views = [];
  /** @type {string[]} */
  #coming = [];
  /** @type {Map<string, Promise<{bitmap: ImageBitmap, copy: string | null}>>} */
  #images = new Map();
  #wanted = "";
  /** @type {(Framed & {colour?: string})[]} */
  #boxes = [];
  /** @type {Framed} */
  #chosen = { box: null, frame: null };
  /** @type {Outlook | null} The chair's, while this screen keeps to it. */
  #kept = null;
  #placing = false;
  #handling = false;
  #area = "";
  #lastFrame = "";

  /**
   * @param {HTMLElement} element
   * @param {URL} app
   * @param {Owner} owner
   */
  constructor(element, app, owner) {
    this.element = element;
    this.app = app;
    this.owner = owner;
    this.viewer = new Viewer(element);
    this.viewer.onLayOut = () => this.#laidOut();
    this.clip = new ClipPlayer(this.viewer, app, () => this.#placing || owner.changed());
    this.clip.bar.addEventListener("pointerdown", () => owner.handled());
    this.#listen();
  }

  close() {
    this.viewer.close();
    this.clip.close();
    this.#wanted = "";
  }

  /** @returns {Outlook} */
  get outlook() {
    const { view, bare, pointer, viewer, clip } = this;
    const area = viewer.zoomed && this.painted ? viewer.area : null;
    return { view, area, bare, pointer, frame: clip.frame, playing: clip.playing };
  }

  /**
   * @param {View[]} views
   * @param {string[]} coming The cases whose images to fetch ahead.
   */
  show(views, coming) {
    if (views[0].alias !== this.#views[0]?.alias) this.view = 0;
    [this.#views, this.#coming] = [views, coming];
    this.flip(this.view);
  }

  /** @param {number} view */
  flip(view) {
    this.view = this.#views[view] ? view : 0;
    const { alias, copy } = this.#views[this.view];
    if (this.#wanted === `${alias} ${copy}`) return;
    this.#wanted = `${alias} ${copy}`;
    this.painted = "";
    this.pointer = null;
    this.gestures?.stop();
    this.clip.close();
    this.viewer.blank();
    this.#load(this.#views[this.view], this.#wanted);
  }

  /**
   * Keeps to the chair's view, zoom and frame. With null, the screen is its own again.
   * @param {Outlook | null} outlook
   */
  keepTo(outlook) {
    if (!this.#kept) this.#lastFrame = "";
    this.#kept = outlook;
    if (!outlook) return;
    this.bare = outlook.bare;
    this.flip(outlook.view);
    if (!this.painted) return;
    this.#placing = true;
    if (outlook.area) this.viewer.showArea(outlook.area);
    else this.viewer.fit();
    this.#keepToFrame(outlook);
    this.#placing = false;
  }

  /** To all the boxes, and back. */
  toggleZoom() {
    const boxes = [...this.#visible(), this.#chosen].flatMap(({ box }) => (box ? [box] : []));
    if (this.viewer.zoomed || !boxes.length) return this.viewer.fit();
    const [[left, right], [top, bottom]] = [0, 1].map((axis) => [
      Math.min(...boxes.map((box) => box[axis])),
      Math.max(...boxes.map((box) => box[axis] + box[axis + 2])),
    ]);
    this.viewer.zoomTo([left, top, right - left, bottom - top]);
  }

  /**
   * @param {(Framed & {colour?: string})[]} readers
   * @param {Framed} chosen
   * @param {number[] | null} pointer The chair's.
   */
  outline(readers, chosen, pointer) {
    const other = this.view > 0;
    this.#boxes = other ? [{ box: this.#views[this.view].box, frame: null, colour: "white" }] : readers;
    this.#chosen = other ? { box: null, frame: null } : chosen;
    const shapes = (this.bare ? [] : this.#visible()).map(({ box, colour }) => {
      const [x, y, width, height] = /** @type {Box} */ (box);
      return shape("rect", { x, y, width, height, stroke: colour ?? "white" });
    });
    find(this.element, ".outlines", SVGElement).replaceChildren(...shapes);
    const { box, frame } = this.#chosen;
    const shown = !this.bare && this.clip.shows(frame) ? box : null;
    this.viewer.outline({ box: shown, marker: pointer, adjustable: this.owner.draws() });
    this.clip.mark(box ? frame : null);
  }

  #visible() {
    return this.#boxes.filter(({ box, frame }) => box && this.clip.shows(frame));
  }

  /** @param {Outlook} outlook */
  #keepToFrame({ frame, playing }) {
    const { clip } = this;
    const source = this.#views[this.view].clip;
    if (!source || frame === null || clip.frame === null) return;
    const apart = Math.abs(clip.frame - frame);
    const adrift = Math.min(apart, source.last - source.first + 1 - apart) > DRIFT * source.rate;
    // The chair's frame is only news when it has just arrived.
    const news = `${frame} ${playing}` !== this.#lastFrame;
    this.#lastFrame = `${frame} ${playing}`;
    if (playing ? news && adrift : news || clip.playing) clip.seek(frame);
    if (playing) clip.play();
  }

  /**
   * @param {View} view
   * @param {string} wanted
   */
  async #load(view, wanted) {
    try {
      let image = await this.#fetch(view.alias);
      // Something may have been blacked out since it was fetched ahead.
      if (image.copy !== view.copy) {
        this.#images.delete(view.alias);
        image = await this.#fetch(view.alias);
      }
      if (wanted !== this.#wanted) return;
      this.#placing = true;
      this.viewer.show(image.bitmap);
      this.clip.open(view.clip, this.#chosen.box ? this.#chosen.frame : null);
      this.#placing = false;
    } catch {
      setTimeout(() => wanted === this.#wanted && this.#load(view, wanted), RETRY_MS);
      return;
    }
    this.painted = view.alias;
    this.#lastFrame = "";
    this.owner.changed();
    const ahead = [view.alias, ...this.#coming, ...this.#views.slice(0, 2).map(({ alias }) => alias)];
    for (const alias of this.#images.keys()) if (!ahead.includes(alias)) this.#images.delete(alias);
    for (const alias of ahead) this.#fetch(alias).catch(() => {});
  }

  /** @param {string} alias */
  #fetch(alias) {
    const get = async () => {
      const answer = await fetch(new URL(`meeting/views/${encodeURIComponent(alias)}`, this.app));
      const file = new Blob([await answer.arrayBuffer()]);
      return { bitmap: await createImageBitmap(file), copy: answer.headers.get("x-copy") };
    };
    const image = this.#images.get(alias) ?? get();
    this.#images.set(alias, image);
    image.catch(() => this.#images.delete(alias));
    return image;
  }

  #laidOut() {
    const [before, area] = [this.#area, String(this.viewer.area)];
    this.#area = area;
    if (this.#placing || area === before) return;
    // Otherwise the window has changed size, and the chair's area has to be fitted to it anew.
    if (this.#handling) this.owner.handled();
    else if (this.#kept) this.keepTo(this.#kept);
    this.owner.changed();
  }

  #listen() {
    const { element, owner, clip } = this;
    /** @param {PointerEvent} event */
    const point = (event) => {
      this.pointer = this.painted ? this.viewer.toSource(event).map(Math.round) : null;
      owner.changed();
    };
    const gestures = /** @type {const} */ (["wheel", "pointermove"]);
    for (const type of gestures) element.addEventListener(type, () => (this.#handling = true), { passive: true });
    element.addEventListener("pointerdown", () => owner.draws() && clip.playing && clip.pause());
    this.gestures = new Gestures(this.viewer, {
      editable: () => owner.draws() && this.painted !== "",
      get: () => (clip.shows(this.#chosen.frame) ? this.#chosen.box : null),
      set: (box) => box && owner.drawn(box, clip.frame),
      smallest: () => SMALLEST_BOX,
    });
    for (const type of gestures) element.addEventListener(type, () => (this.#handling = false), { passive: true });
    element.addEventListener("pointerdown", point);
    element.addEventListener("pointermove", point);
    // A finger leaves as soon as it is lifted, and what it pointed at stays marked.
    element.addEventListener("pointerleave", (event) => {
      if (event.pointerType !== "touch") this.pointer = null;
      owner.changed();
    });
  }
}
