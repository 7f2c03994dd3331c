// The lists that open over the room: the keys, the reader's cases, reads that were refused, and news.

import { button, counted, element, within } from "../../static/dom.js";
import { KEY_LIST } from "./keys.js";
import { DONE, OPEN, SKIPPED } from "./queue.js";

/** @import {Interruption} from "./interruptions.js" */
/** @import {Command} from "./keys.js" */
/** @import {Parts} from "./parts.js" */
/** @import {Answer, Row} from "./server.js" */
/** @import {Sitting} from "./sitting.js" */

const CASES_A_PAGE = 600;
/** @type {Record<string, string>} */
const STATES = { [DONE]: "done", [SKIPPED]: "left for later", [OPEN]: "not yet seen" };

/**
 * @param {Answer} answer
 * @param {Row[]} rows
 */
function inWords({ choices, cannot_assess, suspect_type3, suspect_serrated, comment }, rows) {
  const grades = rows.map(({ name, options }) => options.find(({ value }) => value === choices[name])?.label ?? "–");
  const phrases = [
    cannot_assess ? `cannot assess (${cannot_assess})` : grades.join(" ") || "a box",
    suspect_type3 && "suspect Type 3",
    suspect_serrated && "suspect serrated",
    comment && `“${comment}”`,
  ];
  return phrases.filter(Boolean).join(", ");
}

export class Sheets {
  /** @type {((command: Command) => Command | void) | undefined} */
  #onKey;

  /** @param {Parts} parts */
  constructor({ sheet, sheetTitle, sheetBody }) {
    this.sheet = sheet;
    this.sheetTitle = sheetTitle;
    this.sheetBody = sheetBody;
    sheet.addEventListener("click", (event) => {
      // Somebody who has not yet noticed the news is still drawing boxes, and that must not close it.
      const outside = event.target === sheet && !sheet.matches("[data-kind=news]");
      if (outside || within(event, ".close")) sheet.close();
    });
    // The atlas's pictures must not outlast it, or a sign-out.
    sheet.addEventListener("close", () => this.open || sheetBody.replaceChildren());
  }

  get open() {
    return this.sheet.open;
  }

  /** The kind of the sheet that is open. */
  get showing() {
    return this.open ? this.sheet.dataset.kind : null;
  }

  close() {
    this.sheet.close();
  }

  /**
   * A key while a sheet is open. The keys that open sheets close them.
   * @param {Command} command
   * @param {KeyboardEvent} event
   * @returns {Command | void} What the room should then do.
   */
  press(command, event) {
    if (event.repeat) return;
    const own = ["atlas", "differences"].includes(command.action) && command.action === this.showing;
    if (own || ["help", "cases"].includes(command.action)) return this.close();
    return this.#onKey?.(command);
  }

  keys() {
    const lines = KEY_LIST.flatMap(({ shown, does }) => [
      element("dt", {}, element("kbd", {}, shown)),
      element("dd", {}, does),
    ]);
    this.#show("One drag, a digit for each row, Enter", element("dl", { class: "keys" }, ...lines));
  }

  /**
   * @param {Pick<Sitting, "queue" | "token">} sitting
   * @param {(token: string) => void} onChoice
   * @param {number} [page]
   */
  cases({ queue, token }, onChoice, page) {
    const total = queue.tokens.length;
    page ??= Math.floor((queue.has(token) ? queue.position(token) : Math.max(0, total - 1)) / CASES_A_PAGE);
    const first = page * CASES_A_PAGE;
    const [next] = queue.upcoming(null, 1);
    const cells = queue.tokens.slice(first, first + CASES_A_PAGE).map((each, at) => {
      const state = queue.states[first + at];
      const choose = () => {
        this.close();
        onChoice(each);
      };
      const cell = button(`${first + at + 1}`, choose, { "data-state": state, title: STATES[state] });
      cell.disabled = state === OPEN && each !== next;
      cell.ariaCurrent = String(each === token);
      return cell;
    });
    /** @type {(label: string, to: number) => HTMLElement} */
    const turn = (label, to) => button(label, () => this.cases({ queue, token }, onChoice, to));
    const pages = [];
    if (page > 0) pages.push(turn("Earlier", page - 1));
    if (first + CASES_A_PAGE < total) pages.push(turn("Later", page + 1));
    this.#show(
      "My cases",
      element("p", {}, "Blue cases are done, and can be revised. Amber ones were left for later."),
      element("div", { class: "cases" }, ...cells),
      element("p", { class: "choices" }, ...pages),
    );
  }

  /**
   * @param {Sitting} sitting
   * @param {(token: string) => void} onChoice
   */
  refusals({ outbox, queue, assignment }, onChoice) {
    /** @param {() => unknown} action */
    const closing = (action) => () => {
      this.close();
      action();
    };
    const rows = assignment?.form.rows ?? [];
    const overtaken = outbox.refused.flatMap(({ token, answer, refusal }) => {
      if (!answer || !refusal?.stored || !queue.has(token)) return [];
      const name = `case ${queue.position(token) + 1}`;
      return element(
        "li",
        {},
        `You saved ${name} in another tab or on another computer meanwhile.`,
        element("p", {}, `Saved now: ${inWords(refusal.stored, rows)}`),
        element("p", {}, `Entered here: ${inWords(answer, rows)}`),
        button(`Open ${name}`, closing(() => onChoice(token))),
      );
    });
    const others = outbox.refused.filter(({ token, refusal }) => !refusal?.stored || !queue.has(token));
    const reasons = others.map(({ refusal }) => refusal?.refusal);
    const lines = [...new Set(reasons)].map((reason) => {
      const number = reasons.filter((each) => each === reason).length;
      return element("li", {}, `${counted(number, "read")}: ${reason}`);
    });
    this.#show(
      "Reads that were not accepted",
      element("ul", {}, ...overtaken, ...lines),
      element("p", {}, "They stay on this computer, and are offered again whenever you open this page."),
      element(
        "p",
        { class: "choices" },
        others.length ? button("Try again now", closing(() => outbox.retryRefused())) : "",
        button("Delete them for good", closing(() => outbox.discard(outbox.refused))),
      ),
    );
  }

  /**
   * It takes Esc or a click, since a reader in full flow would type past anything that Enter closes.
   * @param {Interruption} news
   */
  interruption({ title, text }) {
    this.show("news", title, [element("p", {}, text), element("p", {}, button("Go on (Esc)", () => this.close()))]);
  }

  /**
   * Except in a plain list, the title takes the focus, so that a reader's next Enter presses nothing.
   * @param {string} kind
   * @param {string} title
   * @param {(Node | string)[]} body
   * @param {(command: Command) => Command | void} [onKey]
   */
  show(kind, title, body, onKey) {
    this.#onKey = onKey;
    this.sheet.dataset.kind = kind;
    this.sheetTitle.textContent = title;
    this.sheetBody.replaceChildren(...body);
    if (!this.open) this.sheet.showModal();
    if (kind !== "list") this.sheetTitle.focus();
  }

  /**
   * @param {string} title
   * @param {Node[]} body
   */
  #show(title, ...body) {
    this.show("list", title, body);
  }
}
