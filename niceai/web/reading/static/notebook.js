// What this browser knows better than the server did when it sent a case: the reads entered since,
// and answers that were begun and not finished. The latter survive a refresh.

export class Notebook {
  #entered = new Map();
  #begun = {};

  constructor(readerKey) {
    this.name = `niceai.begun.${readerKey}`;
    try {
      this.#begun = JSON.parse(sessionStorage.getItem(this.name)) ?? {};
    } catch {
      // Storage is switched off.
    }
  }

  /** `{answer, revision}` of a case's last read; revision 0 if it has none. */
  lastRead(token, details) {
    const own = this.#entered.get(token);
    return own && own.revision >= details.revision ? own : details;
  }

  begun(token) {
    return this.#begun[token];
  }

  entered({ token, answer, follows }, revision = follows + 1) {
    if (!answer) return;
    if (revision >= (this.#entered.get(token)?.revision ?? 0)) this.#entered.set(token, { answer, revision });
  }

  /** A refused read goes back to being an unfinished answer. */
  refused({ token, answer }) {
    this.#entered.delete(token);
    this.keep(token, answer);
  }

  keep(token, answer) {
    if (!answer && !(token in this.#begun)) return;
    if (answer) this.#begun[token] = answer;
    else delete this.#begun[token];
    try {
      sessionStorage.setItem(this.name, JSON.stringify(this.#begun));
    } catch {
      // It is still here until the page is refreshed.
    }
  }
}
