// The decision being made on one case. It is kept in the browser's storage until it is recorded or
// undone, so it outlives another page, a reload and a restart of the server.

import { Shelf } from "../../static/shelf.js";

/** @import {Box} from "../../static/box-drag.js" */
/** @import {CaseData, Grades} from "./content.js" */

/**
 * @typedef {object} Entered
 * @property {Grades} grades
 * @property {Box | null} box
 * @property {number | null} frame
 * @property {number} revote The one whose votes the grades started from, or 0.
 * @property {string} reason
 * @property {boolean} excluding Enter excludes the case, instead of agreeing the grades.
 * @property {number} after The revision that the recorder saw, or 0.
 * @property {boolean} sent It is with the server, which has not answered.
 */

export class DecisionDraft {
  /** The row that the next digit goes to. */
  cursor = 0;
  /** The recorder has been told of somebody else's decision, and that moving on keeps it. */
  overtaken = false;
  /** @type {Shelf<Entered>} */
  #shelf;
  #start;

  /** @param {Pick<CaseData, "shelf" | "alias" | "grades" | "box" | "frame" | "revision" | "revote">} data */
  constructor({ shelf, alias, grades, box, frame, revision, revote }) {
    this.alias = alias;
    this.#shelf = new Shelf("localStorage", `niceai.meeting.${shelf}.`);
    this.#start = { grades, box, frame, revote, reason: "", excluding: false, after: revision, sent: false };
    const kept = this.#shelf.get(alias);
    // After the last case of a list, no screen is left to hear that the decision was recorded.
    const recorded = kept?.sent && kept.after < revision;
    /** @type {Entered} */
    this.entered = kept && !recorded ? { ...this.#start, ...kept, sent: false } : structuredClone(this.#start);
    // Grades that were typed before a re-vote give way to its votes. The box and the reason stay.
    if (this.entered.revote !== revote) Object.assign(this.entered, { grades, revote });
    this.keep();
  }

  get grades() {
    return this.entered.grades;
  }

  get changed() {
    const { grades, box, frame, reason, excluding } = this.entered;
    const regraded = Object.keys(grades).some((name) => grades[name] !== this.#start.grades[name]);
    const reboxed = String(box) !== String(this.#start.box) || frame !== this.#start.frame;
    return regraded || reboxed || reason.trim() !== "" || excluding;
  }

  /** The dataset's other cases that have unsaved changes. */
  get others() {
    return this.#shelf.names().filter((alias) => alias !== this.alias && !this.#shelf.get(alias)?.sent);
  }

  /** @param {Partial<Entered>} changes */
  change(changes) {
    Object.assign(this.entered, changes);
    this.keep();
  }

  keep() {
    if (this.changed) this.#shelf.put(this.alias, this.entered);
    else this.forget();
  }

  /** @param {string} [alias] */
  forget(alias = this.alias) {
    this.#shelf.remove(alias);
  }
}
