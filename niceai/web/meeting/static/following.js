// What a member's screen takes from the chair's, and what it has been turned away to look at.

import { link } from "./link.js";

/** @import {ChairsView} from "./link.js" */
/** @import {CaseData} from "./content.js" */

export class Following {
  /** The member has gone to another case, and stays there until they come back. */
  elsewhere = false;
  /** The case whose picture the member has taken in hand. The chair's next case ends that. */
  #handled = "";

  /**
   * What to show: the chair's case, or else the page's own.
   * @param {CaseData} own
   * @returns {CaseData}
   */
  caseFor(own) {
    const { followed, lastView } = link;
    if (!own.follows) this.comeBack();
    if (this.#handled !== followed?.alias) this.#handled = "";
    if (!own.follows || this.elsewhere || !followed) return own;
    const { place = "", reasons = "", recorded = "", coming = [] } = lastView?.alias === followed.alias ? lastView : {};
    return { ...own, ...followed, place, reasons, recorded, coming };
  }

  /**
   * The chair's view, if it is of the case on the screen.
   * @param {CaseData} data
   * @returns {ChairsView | null}
   */
  viewOf(data) {
    return data.follows && link.view?.alias === data.alias ? link.view : null;
  }

  get astray() {
    return this.elsewhere || this.#handled !== "";
  }

  /** @param {CaseData} data */
  takeInHand(data) {
    if (data.follows) this.#handled = data.alias;
  }

  comeBack() {
    this.elsewhere = false;
    this.#handled = "";
  }
}
