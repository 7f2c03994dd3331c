// One sitting at the queue: which case is in hand, and saving, skipping and moving between cases.

import { Draft } from "./draft.js";
import { Notebook } from "./notebook.js";
import { Prefetch } from "./prefetch.js";
import { DONE, OPEN, Queue } from "./queue.js";
import { Stopwatch } from "./stopwatch.js";

const AHEAD = 20; // Also how far a reader can go on without a connection.
const FETCH_AFTER_MS = 80; // The paint and the save come first.

/** Fires "queue" when its list or progress changes, and "case" when the case in hand does. */
export class Sitting extends EventTarget {
  /** The server's last word on the assignment: offers, chosen, rows and the like. */
  setting = null;
  queue = null;
  token = null;
  /** `{token, bitmap, details, draft, revision}`, once the case in hand can be shown. */
  current = null;
  stopwatch = new Stopwatch();
  #entries = [];
  #loads = 0;
  #fetchSoon = null;

  constructor(server, outbox, signal) {
    super();
    this.server = server;
    this.outbox = outbox;
    this.notebook = new Notebook(server.reader.key);
    this.prefetch = new Prefetch(server);
    for (const entry of outbox.waiting) this.notebook.entered(entry);
    this.prefetch.addEventListener("ready", () => this.#takeUp());
    outbox.addEventListener("elsewhere", ({ detail }) => this.#enteredElsewhere(detail.entry), { signal });
    outbox.addEventListener("saved", ({ detail }) => this.#saved(detail), { signal });
    outbox.addEventListener("refused", ({ detail }) => this.#refused(detail.entry), { signal });
  }

  get dataset() {
    return this.setting?.chosen?.dataset;
  }

  get practising() {
    return this.setting?.chosen?.asks === "practice";
  }

  /** An answered practice case is only looked at: its consensus is on the screen. */
  get editable() {
    return Boolean(this.current) && !(this.practising && this.current.revision > 0);
  }

  get failure() {
    return this.prefetch.get(this.token)?.failure;
  }

  close() {
    this.keepDraft();
    this.#loads++;
    clearTimeout(this.#fetchSoon);
    this.prefetch.want([]);
  }

  /** Fetches the queue afresh. The case in hand stays, unless it has gone or been answered elsewhere. */
  async load(dataset = this.dataset) {
    const load = ++this.#loads;
    // The server's list may or may not hold what was on its way while it was being made.
    const [waiting, seen] = [this.outbox.waiting, this.#entries.length];
    const setting = await this.server.queue(dataset);
    if (load !== this.#loads) return;
    const [before, wasDone] = [this.#outlook, this.queue?.state(this.token) === DONE];
    this.setting = setting;
    this.queue = new Queue(setting);
    for (const entry of [...waiting, ...this.#entries.slice(seen)]) {
      if (!entry.refusal) this.queue.note(entry);
    }
    this.#fire("queue");
    if (this.#outlook === before) return;
    const overtaken = !wasDone && this.queue.state(this.token) === DONE && !this.current?.draft.changed;
    this.prefetch.want([]); // What it holds may be out of date too.
    this.go(this.queue.has(this.token) && !overtaken ? this.token : this.queue.upcoming(null, 1)[0]);
  }

  /** With no token, the end of the queue. */
  go(token) {
    this.keepDraft();
    this.token = token ?? null;
    this.current = null;
    if (this.prefetch.get(this.token)) {
      this.#fetchSoon ??= setTimeout(() => this.#fetchAhead(), FETCH_AFTER_MS);
    } else {
      this.#fetchAhead();
    }
    if (!this.#takeUp()) this.#fire("case");
  }

  next() {
    const unanswered = this.queue.has(this.token) && this.queue.state(this.token) !== DONE;
    this.go(this.queue.upcoming(this.token, 1)[0] ?? (unanswered ? this.token : null));
  }

  /** Call with a complete draft. */
  save() {
    const { current } = this;
    const { token, draft, revision } = current;
    const { seconds } = this.stopwatch;
    if (revision === 0) this.queue.seconds.push(seconds);
    this.#note(this.outbox.add({ token, answer: draft.finished, seconds, follows: revision }));
    draft.saved = structuredClone(draft.answer);
    current.revision++;
    if (!this.practising) this.next();
  }

  skip() {
    if (this.queue.state(this.token) === OPEN) this.#note(this.outbox.add({ token: this.token }));
    this.next();
  }

  keepDraft() {
    const { token, draft } = this.current ?? {};
    if (draft) this.notebook.keep(token, draft.changed ? draft.answer : null);
  }

  get #outlook() {
    return JSON.stringify([this.setting?.form, this.queue?.tokens, this.queue?.states]);
  }

  #fetchAhead() {
    clearTimeout(this.#fetchSoon);
    this.#fetchSoon = null;
    const { queue, token } = this;
    this.prefetch.want([token, ...queue.upcoming(token, AHEAD), queue.before(token)]);
  }

  #takeUp() {
    const { token } = this;
    const held = this.prefetch.get(token);
    if (this.current || !held) return false;
    if (!held.failure) {
      const { bitmap, details } = held;
      const { answer, revision } = this.notebook.lastRead(token, details);
      const draft = new Draft(this.setting.form.rows, {
        needsBox: !details.given_box,
        saved: answer,
        answer: this.notebook.begun(token),
      });
      this.current = { token, bitmap, details, draft, revision };
    }
    this.#fire("case");
    return true;
  }

  #note(entry) {
    this.#entries.push(entry);
    this.notebook.entered(entry);
    this.queue?.note(entry);
    this.#fire("queue");
  }

  #enteredElsewhere(entry) {
    this.#note(entry);
    if (entry.token !== this.token || !entry.answer || this.current?.draft.changed) return;
    this.next();
  }

  #saved({ entry, receipt }) {
    this.notebook.entered(entry, receipt.revision);
    const details = this.prefetch.details(entry.token);
    if (details && receipt.reference) details.reference = receipt.reference;
    this.#fire("queue");
  }

  #refused(entry) {
    this.notebook.refused(entry);
    if (this.current?.token === entry.token) {
      this.current = null;
      this.go(entry.token);
    }
    if (this.setting) this.load().catch(() => {}); // Without a connection, the next heartbeat tries again.
  }

  #fire(type) {
    this.dispatchEvent(new Event(type));
  }
}
