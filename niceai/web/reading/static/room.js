// The reading room: joins the sitting to the screen.

import { Actions, WITHOUT_IMAGE } from "./actions.js";
import { holds } from "./box-drag.js";
import { counted, parts, write } from "./dom.js";
import { Gestures } from "./gestures.js";
import { dismissConnectionDialogs, keepInTouch } from "./heartbeat.js";
import { listen } from "./input.js";
import { Outbox } from "./outbox.js";
import { PaintGate } from "./paint-gate.js";
import { Panel } from "./panel.js";
import { Server } from "./server.js";
import { Sheets } from "./sheets.js";
import { Sitting } from "./sitting.js";
import { StatusBar } from "./status-bar.js";
import { Viewer } from "./viewer.js";

const NOTICE_MS = 4000;

// An outbox outlives its room, so that it goes on sending while the reader is on another page.
const outboxes = new Map();

export class Room {
  #closing = new AbortController();
  #noticeTimer;

  constructor(root, base, { reader, dataset }) {
    const { signal } = this.#closing;
    if (!outboxes.has(reader.key)) outboxes.set(reader.key, new Outbox(new Server(base, reader)));
    this.root = root;
    this.reader = reader;
    this.outbox = outboxes.get(reader.key);
    this.server = this.outbox.server;
    this.parts = parts(root);
    this.sitting = new Sitting(this.server, this.outbox, signal);
    this.viewer = new Viewer(this.parts.stage);
    this.panel = new Panel(this.parts);
    this.statusBar = new StatusBar(this.parts);
    this.sheets = new Sheets(this.parts);
    this.actions = new Actions(this);
    this.gate = new PaintGate(() => this.sitting.token && this.say("Wait for the image: those keys were not taken."));
    this.gestures = new Gestures(this.viewer, {
      editable: () => this.sitting.editable && this.#draft.needsBox && !this.gate.shut && !this.gate.backlog,
      smallest: () => this.sitting.setting.form.smallest_box,
      get: () => this.#draft.answer.box,
      set: (box) => this.#setBox(box),
    });
    this.parts.signIn.href = new URL("../login", base);
    this.#listen(signal);
    this.#showCase();
    this.#showSaving();
    root.focus({ preventScroll: true });
    keepInTouch(this.sitting, dataset, signal);
    dismissConnectionDialogs(signal);
  }

  close() {
    this.#closing.abort();
    this.sitting.close();
    this.viewer.close();
  }

  say(text) {
    clearTimeout(this.#noticeTimer);
    write(this.parts.notice, text);
    if (text) this.#noticeTimer = setTimeout(() => this.say(""), NOTICE_MS);
  }

  get #signedOut() {
    return this.server.state === "signed-out";
  }

  get #draft() {
    return this.#signedOut ? undefined : this.sitting.current?.draft;
  }

  #listen(signal) {
    const { sitting, parts, root } = this;
    listen(this, (command) => this.#command(command), signal);
    sitting.addEventListener("case", () => this.#showCase());
    sitting.addEventListener("queue", () => this.#showQueue());
    this.outbox.addEventListener("change", () => this.#showSaving(), { signal });
    this.server.addEventListener("change", () => this.#connectionChanged(), { signal });
    parts.comment.addEventListener("input", () => {
      if (sitting.editable) sitting.current.draft.answer.comment = parts.comment.value;
      this.#render();
    });
    parts.datasets.addEventListener("change", () => {
      root.focus();
      sitting.load(parts.datasets.value).catch(() => {
        parts.datasets.value = sitting.dataset;
        this.say("Another dataset needs the server, which cannot be reached.");
      });
    });
    addEventListener("pagehide", () => sitting.keepDraft(), { signal });
    for (const sign of ["visibilitychange", "pointermove", "wheel"]) {
      document.addEventListener(sign, () => sitting.stopwatch.touch(), { signal, passive: true });
    }
  }

  #command({ action, value, row }) {
    if (this.#signedOut || !this.sitting.setting) return;
    const run = () => {
      this.sitting.stopwatch.touch();
      this.say("");
      this.actions[action](value, row);
      this.#render();
    };
    if (this.gate.shut && WITHOUT_IMAGE.has(action)) run();
    else this.gate.pass(run);
  }

  #setBox(box) {
    const { draft, details } = this.sitting.current;
    draft.answer.box = box;
    this.viewer.stage.classList.remove("bare");
    const misses = box && details.marker && !holds(box, details.marker);
    this.say(misses ? "This image holds several polyps. The dot marks the one meant." : "");
    this.#render();
  }

  #connectionChanged() {
    if (this.#signedOut !== this.root.classList.contains("signed-out")) {
      this.root.classList.toggle("signed-out", this.#signedOut);
      this.sheets.close();
      if (this.sitting.queue) this.sitting.go(this.sitting.token);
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
    if (this.#draft) {
      const { token, bitmap } = sitting.current;
      viewer.show(bitmap);
      root.dataset.drawn = token;
      sitting.stopwatch.start();
      gate.openOncePainted(() => (root.dataset.painted = token));
    } else {
      viewer.blank();
      delete root.dataset.drawn;
      const decoding = !this.#signedOut && !sitting.failure && sitting.prefetch.details(sitting.token);
      if (decoding) gate.hold();
      else gate.close();
    }
    this.#showQueue();
  }

  #showQueue() {
    const { sitting } = this;
    if (sitting.setting) {
      this.panel.build(sitting.setting.form);
      this.statusBar.showProgress(sitting);
      this.root.classList.toggle("empty", sitting.queue.tokens.length === 0);
    }
    this.#render();
  }

  #showSaving() {
    this.statusBar.showSaving(this.outbox, this.server);
    this.#showCurtain();
  }

  #render() {
    const { sitting, actions, parts, viewer } = this;
    const draft = this.#draft ?? null;
    const details = draft && sitting.current.details;
    const editable = Boolean(draft) && sitting.editable;
    const { askingReason, complained } = actions;
    this.panel.render(draft, { editable, askingReason, complained, reference: details?.reference });
    viewer.outline({
      box: details?.given_box ?? draft?.answer.box,
      adjustable: editable && draft.needsBox,
      marker: details?.marker && !holds(draft.answer.box, details.marker) ? details.marker : null,
      reference: details?.reference?.box,
    });
    parts.panning.ariaPressed = this.gestures.panning;
    parts.outline.ariaPressed = viewer.stage.classList.contains("bare");
    parts.undo.hidden = !(draft?.saved && draft.changed);
    this.#showCurtain();
  }

  #showCurtain() {
    const { parts } = this;
    const [title, text] = this.#draft ? [] : this.#whyNoImage();
    parts.curtain.hidden = !title;
    parts.signIn.hidden = !this.#signedOut;
    write(parts.curtainTitle, title ?? "");
    write(parts.curtainText, text ?? "");
  }

  #whyNoImage() {
    const { sitting, server, outbox, reader } = this;
    const unsaved = outbox.waiting.filter(({ answer }) => answer).length;
    const kept = unsaved ? `Kept on this computer until then: ${counted(unsaved, "unsaved read")}.` : "";
    if (this.#signedOut) return [`${reader.name} is signed out`, `Sign in as ${reader.name} to carry on. ${kept}`];
    if (sitting.failure) return ["This case cannot be shown", `${sitting.failure} Leave it for later to go on.`];
    if (server.state === "offline" && (sitting.token || !sitting.setting)) {
      return ["Waiting for the server", `Grading goes on by itself when the server is back. ${kept}`];
    }
    if (sitting.token || !sitting.setting) return ["Loading…"];
    if (!sitting.queue.tokens.length) {
      return ["Nothing to grade just now", "A dataset is here from when it is assigned to you until it is locked."];
    }
    const others = sitting.setting.offers.filter(({ dataset, unfinished }) => unfinished && dataset !== sitting.dataset);
    const more = others.length ? ` There is more in dataset ${others[0].dataset}: choose it at the top left.` : "";
    const revise = sitting.practising ? "" : "Until the dataset is locked, you can revise any case from My cases.";
    return [`You have finished dataset ${sitting.dataset}`, revise + more];
  }
}
