// This person's vote in a re-vote. It starts empty, and stays in this tab until it is sent.

/** @import {Revote} from "./link.js" */
/** @import {Grades, Row} from "./content.js" */

export class Ballot {
  /** @type {Grades} */
  grades = {};
  /** The row that the next digit goes to. */
  cursor = 0;
  /** What was last sent. */
  #sent = "{}";

  /** @param {Revote} revote */
  constructor({ id }) {
    this.id = id;
  }

  get changed() {
    return JSON.stringify(this.grades) !== this.#sent;
  }

  /**
   * The first row that still needs an answer, or -1.
   * @param {Row[]} rows
   */
  missing(rows) {
    return rows.findIndex(({ key, asked }) => asked && !(key in this.grades));
  }

  /** @param {{grades: Grades}} changes */
  change({ grades }) {
    this.grades = grades;
  }

  /** The request that casts it. */
  cast() {
    this.#sent = JSON.stringify(this.grades);
    return { kind: "vote", revote: this.id, choices: this.grades };
  }
}
