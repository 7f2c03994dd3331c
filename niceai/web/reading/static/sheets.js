// The lists that open over the room: the keys, the reader's cases, and reads that were refused.

import { counted, element } from "./dom.js";
import { KEY_LIST } from "./keys.js";
import { DONE, OPEN, SKIPPED } from "./queue.js";

const CASES_A_PAGE = 600;
const STATES = { [DONE]: "done", [SKIPPED]: "left for later", [OPEN]: "not yet seen" };

function button(label, onClick, attributes = {}) {
  const made = element("button", attributes, label);
  made.addEventListener("click", onClick);
  return made;
}

export class Sheets {
  constructor({ sheet, sheetTitle, sheetBody }) {
    Object.assign(this, { sheet, sheetTitle, sheetBody });
    sheet.addEventListener("click", ({ target }) => {
      if (target === sheet || target.matches(".close")) sheet.close();
    });
  }

  get open() {
    return this.sheet.open;
  }

  close() {
    this.sheet.close();
  }

  keys() {
    const lines = KEY_LIST.flatMap(({ shown, does }) => [
      element("dt", {}, element("kbd", {}, shown)),
      element("dd", {}, does),
    ]);
    this.#show("One drag, six digits, Enter", element("dl", { class: "keys" }, ...lines));
  }

  cases({ queue, token }, onChoice, page) {
    const total = queue.tokens.length;
    page ??= Math.floor((queue.position(token) ?? Math.max(0, total - 1)) / CASES_A_PAGE);
    const first = page * CASES_A_PAGE;
    const [next] = queue.upcoming(null, 1);
    const cells = queue.tokens.slice(first, first + CASES_A_PAGE).map((each, at) => {
      const state = queue.state(each);
      const choose = () => {
        this.close();
        onChoice(each);
      };
      const cell = button(`${first + at + 1}`, choose, { "data-state": state, title: STATES[state] });
      cell.disabled = state === OPEN && each !== next;
      cell.ariaCurrent = each === token;
      return cell;
    });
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

  refusals(outbox) {
    const reasons = outbox.refused.map(({ refusal }) => refusal);
    const lines = [...new Set(reasons)].map((reason) => {
      const number = reasons.filter((each) => each === reason).length;
      return element("li", {}, `${counted(number, "read")}: ${reason}`);
    });
    const closing = (action) => () => {
      this.close();
      action();
    };
    this.#show(
      "Reads that were not accepted",
      element("ul", {}, ...lines),
      element("p", {}, "They stay on this computer, and are offered again whenever you open this page."),
      element(
        "p",
        { class: "choices" },
        button("Try again now", closing(() => outbox.retryRefused())),
        button("Delete them for good", closing(() => outbox.discard(outbox.refused))),
      ),
    );
  }

  #show(title, ...body) {
    this.sheetTitle.textContent = title;
    this.sheetBody.replaceChildren(...body);
    if (!this.open) this.sheet.showModal();
  }
}
