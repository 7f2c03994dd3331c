// The answer being entered for one case, and the row that the next digit goes to.

const BLANK = {
  box: null,
  choices: {},
  cannot_assess: null,
  suspect_type3: false,
  suspect_serrated: false,
  comment: "",
};

export class Draft {
  /** `saved` is the case's last read, if it has one; `answer` is where to start from, if not there. */
  constructor(rows, { needsBox, saved, answer }) {
    this.rows = rows;
    this.needsBox = needsBox;
    this.saved = saved ?? null;
    this.answer = structuredClone({ ...BLANK, ...(answer ?? saved) });
    this.cursor = Math.max(0, this.#firstEmpty());
  }

  get changed() {
    const before = { ...BLANK, ...this.saved };
    const differs = (name) => String(this.answer[name]) !== String(before[name]);
    return (
      Object.keys(BLANK).some((name) => name !== "choices" && differs(name)) ||
      this.rows.some(({ name }) => this.answer.choices[name] !== before.choices[name])
    );
  }

  /** What stands in the way of saving: "box", then the names of rows. */
  get missing() {
    if (this.answer.cannot_assess) return [];
    const rows = this.rows.filter((row) => !this.#filled(row)).map(({ name }) => name);
    return this.needsBox && !this.answer.box ? ["box", ...rows] : rows;
  }

  /** The answer as it is sent. A case that cannot be assessed carries no grades. */
  get finished() {
    const { box, choices, cannot_assess } = this.answer;
    return structuredClone({
      ...this.answer,
      box: this.needsBox ? box : null,
      choices: cannot_assess ? {} : choices,
    });
  }

  /** Chooses a row's nth option (from 1) and moves on. False if there is no such option. */
  choose(number, index = this.cursor) {
    const option = this.rows[index]?.options[number - 1];
    if (!option) return false;
    this.answer.choices[this.rows[index].name] = option.value;
    this.answer.cannot_assess = null;
    this.cursor = index + 1;
    return true;
  }

  /** As in a line of text: takes back the last thing typed. */
  erase() {
    if (this.answer.cannot_assess) {
      this.answer.cannot_assess = null;
      return;
    }
    if (!this.#filled(this.rows[this.cursor])) this.cursor = Math.max(0, this.cursor - 1);
    delete this.answer.choices[this.rows[this.cursor]?.name];
  }

  move(step) {
    this.cursor = Math.max(0, Math.min(this.rows.length - 1, this.cursor + step));
  }

  /** Raises or lowers the row in hand, which after the last digit is still the last row. */
  nudge(step) {
    this.move(0);
    const index = this.cursor;
    const row = this.rows[index];
    if (!row) return;
    const now = row.options.findIndex(({ value }) => value === this.answer.choices[row.name]);
    this.choose(now < 0 ? Math.ceil(row.options.length / 2) : now + 1 + step, index);
    this.cursor = index;
  }

  revert() {
    this.answer = structuredClone({ ...BLANK, ...this.saved });
  }

  goToFirstEmpty() {
    if (this.#firstEmpty() >= 0) this.cursor = this.#firstEmpty();
  }

  #firstEmpty() {
    return this.rows.findIndex((row) => !this.#filled(row));
  }

  #filled(row) {
    return Boolean(row?.options.some(({ value }) => value === this.answer.choices[row.name]));
  }
}
