// The boxing screen. Like the reading room, it fetches its frames and saves its boxes itself.

import { partsOf } from "../../reading/static/parts.js";
import { Prefetch } from "../../reading/static/prefetch.js";
import { Refusal } from "../../reading/static/server.js";
import { Viewer } from "../../static/viewer.js";
import { counted, find, write } from "../../static/dom.js";
import { boxesOutboxOf, BoxingServer, saveOf } from "./boxing-server.js";
import { FrameDraft } from "./frame-draft.js";
import { listen, listenOnImage } from "./input.js";
import { paint } from "./paint.js";
import { Pile } from "./pile.js";
import { Sheet } from "./sheet.js";

/** @import {Entry} from "../../reading/static/outbox.js" */
/** @import {Box} from "../../static/box-drag.js" */
/** @import {Reader} from "../../reading/static/server.js" */
/** @import {BoxedFrame, Frame, Listing, Picture, Save, ScoredBox} from "./boxing-server.js" */
/** @import {BoxingAction} from "./input.js" */

/** @typedef {{turn: Frame[], marked: number[], boxed: BoxedFrame[], entry: Entry | null}} Step */

const SETTLE_MS = 350; // So that a double Enter cannot accept what nobody has seen.
const REFRESH_MS = 15_000;
const RETRY_MS = 1000;
const FRAMES_AHEAD = 6;

export default class Boxing {
  pile = new Pile();
  /** @type {Listing | null} */
  listing = null;
  /** @type {Frame[] | null} What is on the screen, or on its way there. */
  turn = null;
  shown = false;
  /** @type {FrameDraft | null} */
  draft = null;
  /** The next click or drag is for a further polyp. */
  adding = false;
  /** @type {Step[]} */
  history = [];
  /** @type {string[] | null} A title and a text. */
  failure = null;
  done = 0;
  total = 0;
  /** @type {Step | null} Undone, and to be shown as it was left. */
  #again = null;
  /** @type {WeakMap<Frame, FrameDraft>} A frame keeps its boxes from a sheet to its own turn, and through an undo. */
  #drafts = new WeakMap();
  #settledAt = Infinity;
  #closing = new AbortController();

  /**
   * @param {ParentNode} parent
   * @param {URL} app
   * @param {{reader: Reader, dataset: string, coordinates: boolean, enough: number}} options
   */
  constructor(parent, app, options) {
    const { reader, dataset } = options;
    const { signal } = this.#closing;
    this.app = app;
    this.options = options;
    this.root = find(parent, ".room", HTMLElement);
    this.parts = partsOf(this.root);
    this.server = new BoxingServer(app, reader, dataset);
    this.outbox = boxesOutboxOf(app, reader);
    this.prefetch = new Prefetch(this.server);
    this.sheet = new Sheet(this.parts.tiles, this.server);
    this.viewer = new Viewer(this.parts.stage);
    this.letGo = listenOnImage(this);
    listen(this, signal);

    write(this.parts.dataset, `Boxing dataset ${dataset}`);
    this.parts.signIn.href = new URL("login", app).href;
    this.parts.toFinder.setAttribute("href", new URL(`datasets?${new URLSearchParams({ dataset })}`, app).href);
    this.prefetch.addEventListener("ready", () => this.#showFrame(), { signal });
    for (const source of [this.server, this.outbox]) source.addEventListener("change", () => paint(this), { signal });
    this.outbox.on("saved", ({ entry, receipt }) => this.#onSaved(entry, /** @type {any} */ (receipt).overtaken), signal);
    // Boxes that were left unsent last time are not asked for again.
    for (const entry of [...this.outbox.refused, ...this.outbox.waiting]) {
      if (!saveOf(entry).undoes) this.pile.take(saveOf(entry).frames);
    }
    this.root.focus({ preventScroll: true });
    paint(this);
    this.#keepRefreshing();
  }

  close() {
    this.#closing.abort();
    this.prefetch.want([]);
    this.viewer.close();
  }

  get onSheet() {
    return (this.turn?.length ?? 0) > 1;
  }

  /**
   * @param {BoxingAction} action
   * @param {number} value The place of a frame on the sheet, or of a polyp in the frame.
   */
  run(action, value) {
    const { draft, turn } = this;
    const settled = performance.now() >= this.#settledAt;
    this.#say("");
    if (action === "undo") this.#undo();
    else if (action === "drop") this.#dropRefused();
    else if (action === "later" && turn && !this.onSheet) this.#postpone(turn[0]);
    else if (!turn || !this.shown) return;
    else if (action === "mark") this.sheet.toggle(value);
    else if (action === "accept" && this.onSheet && settled) this.#acceptSheet(turn);
    else if (!draft) return;
    else if (action === "accept" && !draft.polyps.length) this.#say("There is no box. If there is no polyp, press N.");
    else if (action === "accept" && settled) this.#save(turn, [draft.boxed]);
    else if (action === "none" && settled) this.#save(turn, [{ ...draft.boxed, polyps: [] }]);
    else if (action === "add") this.adding = !this.adding;
    else if (action === "remove") draft.remove(value);
    else if (action === "zoom") this.#zoom(draft);
    else if (action === "reset") {
      draft.reset();
      this.adding = false;
    }
    paint(this);
  }

  /**
   * @param {number[]} point
   * @param {boolean} adds
   */
  click(point, adds) {
    if (!this.draft) return;
    /** @type {ScoredBox[]} */
    const candidates = /** @type {any} */ (this.prefetch.details(this.draft.frame.alias)) ?? [];
    if (this.draft.click(point, candidates, adds || this.adding)) this.#changed();
    else this.#say(`${this.draft.frame.polyps ? "The finder has no other box there. " : ""}Drag a box round the polyp.`);
  }

  /**
   * @param {Box} box
   * @param {boolean} adds
   */
  draw(box, adds) {
    this.draft?.draw(box, adds || this.adding);
    this.#changed();
  }

  /** Whoever has changed a box has seen the frame, so Enter counts at once. */
  #changed() {
    this.adding = false;
    this.#settledAt = 0;
    this.#say("");
    paint(this);
  }

  /** @param {FrameDraft} draft */
  #zoom({ polyps }) {
    if (this.viewer.zoomed || !polyps.length) this.viewer.fit();
    else this.viewer.zoomTo(polyps[polyps.length - 1].box);
  }

  /** @param {Frame} frame */
  #postpone(frame) {
    this.pile.postpone(frame);
    this.#advance();
  }

  /** @param {Frame[]} frames */
  #acceptSheet(frames) {
    const { marked } = this.sheet;
    this.pile.doubt(frames.filter((_, place) => marked.has(place)));
    const right = frames.filter((_, place) => !marked.has(place));
    const boxed = right.map((frame) => this.#draftOf(frame).boxed);
    this.#save(frames, boxed);
  }

  /** @param {Frame} frame */
  #draftOf(frame) {
    const draft = this.#drafts.get(frame) ?? new FrameDraft(frame);
    this.#drafts.set(frame, draft);
    return draft;
  }

  /**
   * @param {Frame[]} turn
   * @param {BoxedFrame[]} boxed
   */
  #save(turn, boxed) {
    const entry = boxed.length ? this.#send({ dataset: this.options.dataset, frames: boxed }) : null;
    this.history.push({ turn, boxed, entry, marked: [...this.sheet.marked] });
    this.pile.take(boxed);
    this.done += boxed.length;
    this.#advance();
  }

  #undo() {
    const step = this.history.pop();
    if (!step) return this.#say("There is nothing to take back.");
    const { entry, boxed, turn } = step;
    if (entry?.refusal) this.outbox.discard([entry]);
    else if (entry) this.#send({ dataset: this.options.dataset, frames: boxed, undoes: entry.key });
    this.done -= boxed.length;
    this.pile.putBack(turn);
    this.#advance(step);
    this.#say(`Taken back: ${counted(boxed.length, "frame")}.`);
  }

  /** The page is loaded again, which asks for their frames anew. */
  #dropRefused() {
    if (!confirm("Delete the boxes that were not accepted, for good?")) return;
    this.outbox.discard(this.outbox.refused);
    location.reload();
  }

  /** @param {Save} save */
  #send(save) {
    return this.outbox.add({ token: save.frames[0].alias, answer: /** @type {any} */ (save) });
  }

  /**
   * @param {Entry} entry
   * @param {number} overtaken
   */
  #onSaved(entry, overtaken) {
    if (!overtaken) return;
    const what = saveOf(entry).undoes ? "Not taken back" : "Not saved";
    this.#say(`${what}: ${counted(overtaken, "frame")} that somebody has boxed or changed meanwhile. Their work stands.`);
    this.#refresh();
  }

  /** @param {Step | null} [again] */
  #advance(again = null) {
    this.letGo();
    this.viewer.blank();
    this.parts.tiles.replaceChildren();
    delete this.root.dataset.painted;
    [this.shown, this.adding, this.draft, this.failure] = [false, false, null, null];
    [this.#settledAt, this.#again] = [Infinity, again];
    const turns = this.pile.turns();
    this.turn = turns[0] ?? null;
    const singles = turns.filter(({ length }) => length === 1);
    this.prefetch.want(singles.slice(0, FRAMES_AHEAD).map(([{ alias }]) => alias));
    const pictures = this.sheet.fetch(turns.filter(({ length }) => length > 1).slice(0, 2));
    if (this.onSheet) this.#showSheet(turns[0], pictures);
    else this.#showFrame();
    paint(this);
  }

  /**
   * @param {Frame[]} frames
   * @param {Promise<Map<string, Picture>>} coming
   */
  async #showSheet(frames, coming) {
    const pictures = await coming.catch(() => new Promise((resolve) => setTimeout(() => resolve(null), RETRY_MS)));
    if (this.turn !== frames || this.#closing.signal.aborted) return;
    if (!pictures) return this.#advance(this.#again);
    const drafts = frames.map((frame) => this.#draftOf(frame));
    this.sheet.show(drafts, pictures, this.#again?.marked ?? []);
    this.#onShown(frames);
  }

  #showFrame() {
    const { turn } = this;
    const held = turn && !this.onSheet && !this.shown ? this.prefetch.get(turn[0].alias) : undefined;
    if (!turn || !held) return;
    if (!held.bitmap) {
      this.failure = ["This frame cannot be shown", `${held.failure} Press L for the next.`];
      return paint(this);
    }
    this.viewer.show(held.bitmap);
    this.draft = this.#draftOf(turn[0]);
    this.#onShown(turn);
  }

  /** @param {Frame[]} turn */
  #onShown(turn) {
    this.shown = true;
    paint(this);
    // A frame is painted after its callbacks and before the next task.
    const painted = () => {
      if (this.turn !== turn) return;
      if (this.#settledAt) this.#settledAt = performance.now() + SETTLE_MS;
      this.root.dataset.painted = turn.map(({ alias }) => alias).join(" ");
    };
    requestAnimationFrame(() => setTimeout(painted));
  }

  /** Picks up the finder's new proposals, and drops what others have boxed. */
  async #keepRefreshing() {
    while (!this.#closing.signal.aborted) {
      this.outbox.retryRefused();
      await this.#refresh();
      await new Promise((resolve) => setTimeout(resolve, this.server.state === "offline" ? RETRY_MS : REFRESH_MS));
    }
  }

  async #refresh() {
    try {
      this.listing = await this.server.listing();
    } catch (error) {
      if (error instanceof Refusal) {
        this.pile.update([]);
        [this.turn, this.draft, this.failure] = [null, null, ["You cannot box this dataset now", error.message]];
      }
      return paint(this);
    }
    this.pile.update(this.listing.frames);
    this.total = Math.max(this.total, this.pile.left);
    this.done = Math.max(this.done, this.listing.done);
    if (!this.turn) this.#advance();
    else paint(this);
  }

  /** @param {string} text */
  #say(text) {
    write(this.parts.notice, text);
  }
}
