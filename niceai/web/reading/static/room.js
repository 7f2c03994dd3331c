// The reading room: joins the sitting to the screen.

import { counted, find, showPressed, write } from "../../static/dom.js";
import { Actions, WITHOUT_IMAGE } from "./actions.js";
import { Atlas } from "./atlas.js";
import { holds } from "../../static/box-drag.js";
import { ClipPlayer } from "../../static/clip-player.js";
import { Gestures } from "../../static/gestures.js";
import { dismissConnectionDialogs, keepInTouch } from "./heartbeat.js";
import { listen } from "./input.js";
import { OtherViews } from "./other-views.js";
import { outboxOf } from "./outbox.js";
import { PaintGate } from "./paint-gate.js";
import { Panel } from "./panel.js";
import { partsOf } from "./parts.js";
import { Sheets } from "./sheets.js";
import { Sitting } from "./sitting.js";
import { StatusBar } from "./status-bar.js";
import { Viewer } from "../../static/viewer.js";

/** @import {Command} from "./keys.js" */
/** @import {Box} from "../../static/box-drag.js" */
/** @import {Reader} from "./server.js" */

const NOTICE_MS = 4000;

export default class Room {
  #closing = new AbortController();
  #noticeTimer = 0;

  /**
   * @param {ParentNode} parent
   * @param {URL} app
   * @param {{reader: Reader, dataset: string | null, colours: string[]}} data
   */
  constructor(parent, app, { reader, dataset, colours }) {
    const { signal } = this.#closing;
    this.root = find(parent, ".room", HTMLElement);
    this.reader = reader;
    this.outbox = outboxOf(app, reader);
    this.server = this.outbox.server;
    this.parts = partsOf(this.root);
    this.sitting = new Sitting(this.outbox, signal);
    this.viewer = new Viewer(this.parts.stage);
    this.clip = new ClipPlayer(this.viewer, app, () => this.#render());
    // Before the gestures hear of it: a box is drawn on a picture that stands still.
    this.parts.stage.addEventListener("pointerdown", ({ button }) => {
      if (button === 0 && this.#drawsBox && !this.gestures.panning) this.clip.pause();
    });
    this.panel = new Panel(this.parts);
    this.statusBar = new StatusBar(this.parts);
    this.sheets = new Sheets(this.parts);
    this.atlas = new Atlas(this);
    this.actions = new Actions(this);
    this.gate = new PaintGate(() => this.sitting.token && this.say("Wait for the image: those keys were not taken."));
    this.views = new OtherViews(
      this.server,
      (bitmap) => this.#showView(bitmap),
      () => this.say("That view cannot be shown just now."),
    );
    this.gestures = new Gestures(this.viewer, {
      editable: () => this.#drawsBox && !this.gate.shut && !this.gate.backlog,
      smallest: () => this.sitting.assignment?.form.smallest_box ?? 1,
      get: () => this.box,
      set: (box) => this.#setBox(box),
    });
    colours.forEach((colour, index) => this.root.style.setProperty(`--type${index + 1}`, colour));
    this.parts.signIn.href = new URL("login", app).href;
    this.#listen(signal);
    this.#showCase();
    this.#showSaving();
    this.root.focus({ preventScroll: true });
    keepInTouch(this.sitting, dataset, signal);
    dismissConnectionDialogs(signal);
  }

  /** @param {{reader: Reader}} data */
  update({ reader }) {
    if (reader.key !== this.reader.key) location.reload();
  }

  close() {
    this.#closing.abort();
    this.views.begin(null);
    this.sitting.close();
    this.clip.close();
    this.viewer.close();
  }

  /** The box on the view, and in a clip the frame, that is on the screen. */
  get box() {
    const { box, frame } = this.#boxed;
    return this.clip.shows(frame) ? box : null;
  }

  /** @returns {{box: Box | null, frame: number | null}} */
  get #boxed() {
    const { shown } = this.views;
    const view = this.#current?.details.views[shown];
    const own = shown === 0 && !view?.given_box ? this.#current?.draft.answer : null;
    const box = view?.given_box ?? own?.box ?? null;
    const poster = box || view?.marker ? view?.clip?.poster : null;
    return { box, frame: (box && own?.frame) ?? poster ?? null };
  }

  /** @param {string} text */
  say(text) {
    clearTimeout(this.#noticeTimer);
    write(this.parts.notice, text);
    if (text) this.#noticeTimer = setTimeout(() => this.say(""), NOTICE_MS);
  }

  get #signedOut() {
    return this.server.state === "signed-out";
  }

  /** The case on the screen. */
  get #current() {
    return this.#signedOut ? null : this.sitting.current;
  }

  get #drawsBox() {
    return this.sitting.editable && Boolean(this.#current?.draft.needsBox) && this.views.shown === 0;
  }

  /** @param {AbortSignal} signal */
  #listen(signal) {
    const { sitting, parts, root } = this;
    listen(this, (command) => this.#command(command), signal);
    sitting.addEventListener("case", () => this.#showCase());
    sitting.addEventListener("queue", () => this.#showQueue());
    sitting.addEventListener("interrupted", () => {
      // With no case to follow, the curtain says it.
      if (sitting.interruption && sitting.token) this.sheets.interruption(sitting.interruption);
    });
    this.outbox.on("refused", () => this.say("A read was not accepted. The amber button above says why."), signal);
    this.outbox.addEventListener("change", () => this.#showSaving(), { signal });
    this.server.addEventListener("change", () => this.#connectionChanged(), { signal });
    parts.comment.addEventListener("input", () => {
      if (sitting.editable && sitting.current) sitting.current.draft.answer.comment = parts.comment.value;
      this.#render();
    });
    parts.datasets.addEventListener("change", () => {
      root.focus();
      const { dataset = "", asks } = sitting.assignment?.offers[parts.datasets.selectedIndex] ?? {};
      // The page decides whether such work is done here or on the boxing screen.
      if (asks === "boxes") return location.assign(`?${new URLSearchParams({ dataset })}`);
      sitting.load(parts.datasets.value).catch(() => {
        parts.datasets.value = sitting.dataset ?? "";
        this.say("Another dataset needs the server, which cannot be reached.");
      });
    });
    addEventListener("pagehide", () => sitting.keepDraft(), { signal });
    for (const sign of ["visibilitychange", "pointermove", "wheel"]) {
      document.addEventListener(sign, () => sitting.stopwatch.touch(), { signal, passive: true });
    }
  }

  /** @param {Command} command */
  #command({ action, value, row }) {
    if (this.#signedOut || !this.sitting.assignment) return;
    const run = () => {
      this.sitting.stopwatch.touch();
      this.say("");
      this.actions[action](value, row);
      this.#render();
    };
    if (this.gate.shut && WITHOUT_IMAGE.has(action)) run();
    else this.gate.pass(run);
  }

  /** @param {Box | null} box */
  #setBox(box) {
    if (!this.#current) return;
    const { draft, details } = this.#current;
    const [{ marker }] = details.views;
    // A click on another frame of a clip must not wipe the box.
    if (!box && !this.box) return;
    draft.answer.box = box;
    if (this.clip.frame !== null) draft.answer.frame = box ? this.clip.frame : undefined;
    this.viewer.stage.classList.remove("bare");
    const misses = box && marker && this.clip.shows(null) && !holds(box, marker);
    this.say(misses ? "This image holds several polyps. The dot marks the one meant." : "");
    this.#render();
  }

  #connectionChanged() {
    if (this.#signedOut !== this.root.classList.contains("signed-out")) {
      this.root.classList.toggle("signed-out", this.#signedOut);
      this.sheets.close();
      if (this.sitting.assignment) this.sitting.go(this.sitting.token);
    }
    this.#showSaving();
  }

  #showCase() {
    const { sitting, viewer, gate, root } = this;
    this.gestures.stop();
    this.gestures.panning = false;
    this.actions.reset();
    viewer.stage.classList.remove("bare");
    delete root.dataset.painted;
    this.views.begin(this.#current);
    if (this.#current) {
      const { token, bitmap } = this.#current;
      this.#show(bitmap);
      root.dataset.drawn = token;
      sitting.stopwatch.start();
      gate.openOncePainted(() => (root.dataset.painted = token));
    } else {
      this.clip.close();
      viewer.blank();
      delete root.dataset.drawn;
      const decoding = !this.#signedOut && !sitting.failure && sitting.prefetch.details(sitting.token);
      if (decoding) gate.hold();
      else gate.close();
    }
    this.#showQueue();
  }

  /** @param {ImageBitmap} bitmap */
  #showView(bitmap) {
    this.gestures.stop();
    this.#show(bitmap);
    this.#render();
  }

  /** @param {ImageBitmap} bitmap */
  #show(bitmap) {
    this.viewer.show(bitmap);
    this.clip.open(this.#current?.details.views[this.views.shown].clip, this.#boxed.frame);
  }

  #showQueue() {
    const { sitting } = this;
    if (sitting.assignment) {
      this.panel.build(sitting.assignment.form);
      this.statusBar.showProgress(sitting);
      this.root.classList.toggle("empty", sitting.queue.tokens.length === 0);
    }
    this.#render();
  }

  #showSaving() {
    this.statusBar.showSaving(this.outbox);
    this.#showCurtain();
  }

  #render() {
    const { sitting, actions, parts, viewer } = this;
    const { token = "", draft = null, details, unseen } = this.#current ?? {};
    const reference = details?.reference ?? null;
    const marker = details?.views[this.views.shown].marker;
    const overtaken = unseen || this.outbox.refusedFor(token).some(({ refusal }) => refusal?.stored);
    const editable = Boolean(draft) && sitting.editable;
    const { askingReason, complained } = actions;
    this.panel.render(draft, { editable, askingReason, complained, overtaken, reference });
    viewer.outline({
      box: this.box,
      adjustable: this.#drawsBox,
      marker: marker && this.clip.shows(null) && !holds(this.box, marker) ? marker : null,
      reference: this.views.shown === 0 && this.clip.shows(reference?.frame) ? reference?.box : null,
    });
    this.clip.mark(reference?.frame ?? this.#boxed.frame);
    showPressed(parts.panning, this.gestures.panning);
    showPressed(parts.outline, viewer.stage.classList.contains("bare"));
    this.statusBar.showView(details?.views ?? [], this.views.shown);
    parts.atlas.hidden = !sitting.assignment?.form.rows.length;
    parts.atlas.classList.toggle("new", this.atlas.isNew);
    write(parts.atlasName, this.atlas.isNew ? "New guidance" : "Atlas");
    parts.differences.hidden = !sitting.practising;
    parts.undo.hidden = !(draft?.saved && draft.changed);
    this.#showCurtain();
  }

  #showCurtain() {
    const { parts } = this;
    const [title, text] = this.#current ? [] : this.#whyNoImage();
    parts.curtain.hidden = !title;
    parts.signIn.hidden = !this.#signedOut;
    write(parts.curtainTitle, title ?? "");
    write(parts.curtainText, text ?? "");
  }

  #whyNoImage() {
    const { sitting, server, outbox, reader } = this;
    const { unsaved } = outbox;
    const kept = unsaved ? `Kept on this computer until then: ${counted(unsaved, "unsaved read")}.` : "";
    if (this.#signedOut) return [`${reader.name} is signed out`, `Sign in as ${reader.name} to carry on. ${kept}`];
    if (sitting.failure) return ["This case cannot be shown", `${sitting.failure} Leave it for later to go on.`];
    if (server.state === "offline" && (sitting.token || !sitting.assignment)) {
      return ["Waiting for the server", `Grading goes on by itself when the server is back. ${kept}`];
    }
    if (sitting.token || !sitting.assignment) return ["Loading…"];
    if (sitting.interruption) return [sitting.interruption.title, sitting.interruption.text];
    if (!sitting.queue.tokens.length) {
      return ["Nothing to grade just now", "A dataset is here from when it is assigned to you until it is locked."];
    }
    const others = sitting.assignment.offers.filter(({ dataset, unfinished }) => unfinished && dataset !== sitting.dataset);
    const more = others.length ? ` There is more in dataset ${others[0].dataset}: choose it at the top left.` : "";
    const revise = sitting.practising ? "D shows where you differ from the panel." : "Until the dataset is locked, you can revise any case from My cases.";
    return [`You have finished dataset ${sitting.dataset}`, revise + more];
  }
}
