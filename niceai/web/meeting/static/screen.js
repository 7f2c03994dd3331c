// The meeting's screen. The keys and the unsaved decision live in the browser, because a round trip
// for each key loses keys.

import { find } from "../../static/dom.js";
import { Ballot } from "./ballot.js";
import { DecisionDraft } from "./decision-draft.js";
import { Following } from "./following.js";
import { listen } from "./input.js";
import { act } from "./keys.js";
import { link } from "./link.js";
import { paint } from "./paint.js";
import { Stage } from "./stage.js";

/** @import {Trigger} from "../../static/mount.js" */
/** @import {CaseData, Framed, Grades, Reply} from "./content.js" */
/** @import {ChairsView} from "./link.js" */

const SETTLE_MS = 400; // So that a double Enter cannot decide a case that nobody has seen.
const PATIENCE_MS = 10000;
const LONGEST_LINE = 400;

export default class MeetingScreen {
  following = new Following();
  /** @type {Ballot | null} */
  #ballot = null;
  /** The place of the draft's box in `data.boxes`, where two may be the same. */
  choice = -1;
  message = "";
  /** Keys go to the reason until Esc. */
  writing = false;
  /** A drag on the image draws the box. */
  drawing = false;
  /** For the server's answer. */
  waiting = false;
  /** @type {Trigger} */
  #trigger = () => {};
  /** @type {{id: string, kind: string, outcome?: string} | null} */
  #sent = null;
  /** @type {ChairsView | null} The last chair's case and draft, until this screen has taken them up. */
  #inherited = null;
  #patience = 0;
  #settling = 0;
  #ready = false;
  #closing = new AbortController();

  /**
   * @param {ParentNode} parent
   * @param {URL} app
   * @param {CaseData} data
   */
  constructor(parent, app, data) {
    this.root = find(parent, ".screen", HTMLElement);
    this.reason = find(parent, ".reason input", HTMLInputElement);
    /** The page's own case. `data` is the one that is shown, which may be the chair's. */
    this.own = this.data = data;
    this.draft = new DecisionDraft(data);
    this.stage = new Stage(this.part(".stage"), app, {
      changed: () => this.#draw(),
      handled: () => this.takeInHand(),
      draws: () => this.drawing && !this.waiting && this.stage.view === 0,
      drawn: (box, frame) => this.edit(() => this.draft.change({ box, frame })),
    });
    const { signal } = this.#closing;
    listen(this, signal);
    link.addEventListener("change", () => this.#show(null), { signal });
    link.addEventListener("refusal", (event) => (this.message = /** @type {CustomEvent} */ (event).detail), { signal });
    this.#fillWindow();
    this.restart();
  }

  close() {
    this.#closing.abort();
    this.stage.close();
    link.lead(null);
  }

  /** The re-vote that is under way on this case, for somebody in the meeting. */
  get revote() {
    const { data } = this;
    const revote = link.room?.revote;
    return revote?.alias === data.alias && (data.editable || data.follows) ? revote : null;
  }

  /** This person's vote in it, if they have one. */
  get ballot() {
    const { revote } = this;
    if (!revote?.asks_me) return null;
    if (this.#ballot?.id !== revote.id) this.#ballot = new Ballot(revote);
    return this.#ballot;
  }

  /** Whatever takes the digits. */
  get entry() {
    return this.revote ? this.ballot : this.data.editable ? this.draft : null;
  }

  /**
   * The decision in the last column: this chair's draft, the chair's, or where the case stands.
   * @returns {Framed & {grades: Grades, reason?: string, excluding?: boolean}}
   */
  get shown() {
    const theirs = this.following.viewOf(this.data)?.draft;
    return this.data.editable ? this.draft.entered : theirs ? { ...theirs, grades: theirs.choices } : this.data;
  }

  /** @param {string} selector */
  part(selector) {
    return find(this.root, selector, HTMLElement);
  }

  /**
   * @param {CaseData} own
   * @param {Trigger} trigger
   */
  update(own, trigger) {
    const promoted = own.editable && this.own.follows;
    const reply = own.reply?.id === this.#sent?.id ? own.reply : null;
    [this.own, this.#trigger] = [own, trigger];
    if (reply && this.#sent?.kind === "step") this.following.elsewhere = own.alias !== link.followed?.alias;
    if (promoted || reply?.gone) this.#inherited = promoted ? link.lastView : null;
    if (own.editable || !own.follows) link.followed = link.lastView = null;
    this.#show(reply);
    if (promoted && this.#inherited) this.send({ kind: "open", to: this.#inherited.alias });
  }

  /** @param {Reply | null} reply */
  #show(reply) {
    const revote = link.room?.revote;
    // A member who is looking at another case is needed for the vote.
    if (revote?.asks_me && revote.id !== this.#ballot?.id) this.following.elsewhere = false;
    const previous = this.data;
    const data = (this.data = this.following.caseFor(this.own));
    const moved = data.alias !== previous.alias;
    const switched = moved || data.editable !== previous.editable;
    const revoted = data.revote !== previous.revote;
    if ((switched || revoted) && (data.editable || this.message !== data.notStarted)) this.message = "";
    if (reply) this.#answered(reply);
    // A server that was restarted has forgotten which tab had the chair, and ignores what was sent.
    else if (this.waiting && previous.editable && !data.editable) this.#answered({ error: data.notStarted });
    // Only being told of a conflict moves somebody's work on to the other person's revision.
    const inUse = this.draft.changed || this.draft.overtaken || this.draft.entered.sent;
    if (switched || revoted || reply?.saved || (data.revision !== previous.revision && !inUse)) this.restart();
    if (this.#inherited?.alias === data.alias) this.#inherit(this.#inherited);
    // A refusal has to be seen before Enter can overrule it, and so do the votes.
    if (moved || revoted || reply?.error) this.#unsettle();
    this.stage.show(data.views, data.coming);
    this.#draw();
  }

  /** @param {ChairsView} view */
  #inherit({ draft, revision }) {
    this.#inherited = null;
    if (!draft || revision !== this.data.revision) return;
    const { choices, box, frame, reason, excluding } = draft;
    this.draft.change({ grades: choices, box, frame, reason, excluding, after: revision });
    this.reason.value = reason;
  }

  #draw() {
    const { data, stage, following } = this;
    const view = following.viewOf(data);
    // Hiding the names puts the readers in another order.
    const { box, frame } = this.shown;
    /** @param {Framed} [each] */
    const isChosen = (each) => each !== undefined && String(each.box) === String(box) && each.frame === frame;
    if (!isChosen(data.boxes[this.choice])) this.choice = data.boxes.findIndex(isChosen);
    if (this.revote) this.writing = this.drawing = false;
    stage.keepTo(following.astray ? null : view);
    stage.outline(data.columns, { box, frame }, view?.view === stage.view ? view.pointer : null);
    if (stage.painted) this.#settling ||= setTimeout(() => this.#setReady(true), SETTLE_MS);
    paint(this);
    link.lead(data.editable && !this.#inherited ? this.#viewToShare() : null);
  }

  /** @returns {ChairsView} */
  #viewToShare() {
    const { alias, revision, coming, place, reasons, recorded, hideNames } = this.data;
    const { grades, box, frame, reason, excluding } = this.draft.entered;
    /** @param {string} text */
    const short = (text, most = LONGEST_LINE) => [...text].slice(0, most).join("");
    const draft = { choices: grades, box, frame, reason: short(reason, 1000), excluding, cursor: this.draft.cursor };
    const words = { place, reasons: short(reasons), recorded: short(recorded), hide_names: hideNames };
    return { alias, revision, coming, ...words, ...this.stage.outlook, draft };
  }

  /**
   * Runs a change to the grades or the box, if they can be changed now.
   * @param {() => void} change
   */
  edit(change) {
    if (this.waiting) return;
    if (this.draft.entered.excluding && !this.revote) {
      this.message = "This case is about to be excluded. Press Esc to keep it.";
    } else {
      this.writing = false;
      change();
    }
    this.#focus();
    this.#draw();
  }

  /**
   * Chooses a row's nth option, counting from 1.
   * @param {number} number
   * @param {number} [index]
   */
  grade(number, index = this.entry?.cursor ?? -1) {
    const { entry } = this;
    const row = this.data.rows[index];
    const option = row?.options[number - 1];
    if (!entry || !option) return;
    entry.change({ grades: { ...entry.grades, [row.key]: option.value } });
    entry.cursor = index + 1;
    if (this.revote) this.message = "";
  }

  /** @param {number} choice */
  choose(choice) {
    if (!this.data.boxes[choice]) return;
    const { box, frame } = this.data.boxes[choice];
    this.choice = choice;
    this.draft.change({ box, frame });
    if (frame !== null && this.stage.view === 0) this.stage.clip.seek(frame);
  }

  typed() {
    this.draft.change({ reason: this.reason.value });
    this.message = "";
    this.#draw();
  }

  /**
   * True if the key is one of ours.
   * @param {string} key
   */
  press(key) {
    if (!act(this, key)) return false;
    this.#focus();
    this.#show(null);
    return true;
  }

  takeInHand() {
    this.following.takeInHand(this.data);
    this.stage.keepTo(null);
  }

  /** @param {string} outcome */
  decide(outcome) {
    const { meeting, notBlind } = this.data;
    // The last vote can come in a moment before this screen has the votes.
    if (!this.#ready || (link.room && link.room.revotesShown !== meeting?.revotesShown)) return;
    const { grades, box, frame, reason, after } = this.draft.entered;
    if (outcome === "excluded" && !reason.trim()) {
      this.message = "Type the reason for excluding the case.";
      return;
    }
    this.draft.change({ sent: true });
    const seen = { after, blind: !notBlind, quorate: Boolean(meeting?.quorate), choice: Math.max(0, this.choice) };
    this.send({ kind: "decide", outcome, grades, box, frame, reason, ...seen });
  }

  /**
   * Over the link, which answers with how the meeting then stands.
   * @param {{kind: string} & Record<string, unknown>} request
   */
  ask(request) {
    this.message = link.send(request) ? "" : "There is no connection, so that was not sent. Try again.";
  }

  /**
   * To the page, which answers with a `Reply`.
   * @param {{kind: string, outcome?: string} & Record<string, unknown>} action
   */
  send(action) {
    this.#sent = { id: `${Date.now()} ${Math.random()}`, kind: action.kind, outcome: action.outcome };
    this.#wait(true);
    this.#patience = setTimeout(() => {
      this.#wait(false);
      this.#inherited = null;
      this.draft.change({ sent: false });
      this.message = "The server has not answered, so nothing is confirmed. Try again.";
      this.#draw();
    }, PATIENCE_MS);
    this.#trigger("action", { id: this.#sent.id, alias: this.data.alias, ...action });
  }

  /** @param {boolean} waiting */
  #wait(waiting) {
    clearTimeout(this.#patience);
    this.waiting = this.reason.readOnly = waiting;
  }

  /** @param {Partial<Reply>} reply */
  #answered({ error, conflict, saved, gone }) {
    const { draft, data } = this;
    draft.change({ sent: false });
    if (conflict && draft.alias === data.alias) {
      draft.change({ after: data.revision });
      draft.overtaken = true;
    }
    // A deferral records no grades, so those typed so far wait for the case's next turn.
    if (saved && this.#sent?.outcome === "deferred") {
      draft.change({ after: draft.entered.after + 1, reason: "", excluding: false });
    } else if (saved) {
      draft.forget();
    }
    if (gone) draft.forget(gone);
    this.#sent = null;
    this.#wait(false);
    this.message = error ?? "";
  }

  restart() {
    this.draft = new DecisionDraft(this.data);
    this.reason.value = this.draft.entered.reason;
    this.writing = this.data.editable && this.draft.entered.excluding;
    this.drawing = false;
    this.choice = -1;
    // The chair's moving on must not take the keyboard from a member who is in a dialog.
    if (!document.querySelector("[role=dialog]")) this.#focus();
  }

  #focus() {
    (this.writing ? this.reason : this.root).focus({ preventScroll: true });
  }

  /** Nothing is decided until the image has been on the screen for a moment. */
  #unsettle() {
    clearTimeout(this.#settling);
    this.#settling = 0;
    this.#setReady(false);
  }

  /** @param {boolean} ready */
  #setReady(ready) {
    this.#ready = ready;
    this.root.dataset.ready = String(ready);
  }

  /** The page's own controls above take one line or two, as the window's width allows. */
  #fillWindow() {
    const page = document.querySelector('[data-testid="stMainBlockContainer"]') ?? document.body;
    const resizes = new ResizeObserver(() => {
      const top = this.root.getBoundingClientRect().top - page.getBoundingClientRect().top;
      requestAnimationFrame(() => this.root.style.setProperty("--top", `${Math.ceil(top)}px`));
    });
    resizes.observe(page);
    this.#closing.signal.addEventListener("abort", () => resizes.disconnect());
  }
}
