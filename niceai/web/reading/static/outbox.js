// Reads wait here, in the browser's storage, until the server says that they are on its disk.
//
// Each entry has a storage key of its own, so two tabs never overwrite each other's list. Both may
// send the same entry: the server knows it by its key and stores it once.

const PREFIX = "niceai.outbox.";
const BATCH = 25;
const RETRY_MS = 1000;

function randomKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function storageKeys() {
  try {
    return Object.keys(localStorage).filter((name) => name.startsWith(PREFIX));
  } catch {
    return []; // Storage is switched off.
  }
}

/**
 * Fires "change" when its contents change, "elsewhere" for an entry made in another tab, and
 * "saved" or "refused" with the entry and the server's receipt.
 */
export class Outbox extends EventTarget {
  #entries = new Map();
  #inMemoryOnly = new Set();
  #sending = false;
  #retry;

  constructor(server) {
    super();
    this.server = server;
    this.prefix = `${PREFIX}${server.reader.key}.`;
    for (const name of storageKeys().filter((name) => name.startsWith(this.prefix))) {
      const entry = JSON.parse(localStorage.getItem(name));
      if (entry) this.#entries.set(entry.key, entry);
    }
    addEventListener("storage", (event) => this.#follow(event));
    addEventListener("online", () => this.send());
    addEventListener("beforeunload", (event) => {
      if (this.#inMemoryOnly.size) event.preventDefault();
    });
  }

  /** Entries still to be sent, oldest first. One without an answer is a skip. */
  get waiting() {
    return this.#inOrder().filter((entry) => !entry.refusal);
  }

  get refused() {
    return this.#inOrder().filter((entry) => entry.refusal);
  }

  /** False while closing the tab would lose something. */
  get durable() {
    return this.#inMemoryOnly.size === 0;
  }

  /** How many entries other readers have left in this browser. */
  get othersWaiting() {
    return storageKeys().filter((name) => !name.startsWith(this.prefix)).length;
  }

  add(contents) {
    const order = Math.max(0, ...this.#inOrder().map((entry) => entry.order)) + 1;
    const entry = { ...contents, key: randomKey(), entered: Date.now(), order };
    this.#entries.set(entry.key, entry);
    try {
      localStorage.setItem(this.prefix + entry.key, JSON.stringify(entry));
    } catch {
      this.#inMemoryOnly.add(entry.key);
    }
    if (entry.answer) this.discard(this.refused.filter(({ token }) => token === entry.token));
    this.send();
    this.#fire("change");
    return entry;
  }

  discard(entries) {
    for (const { key } of entries) {
      this.#entries.delete(key);
      if (!this.#inMemoryOnly.delete(key)) localStorage.removeItem(this.prefix + key);
    }
    if (entries.length) this.#fire("change");
  }

  /** A refusal may not last: a locked dataset can be reopened. */
  retryRefused() {
    for (const entry of this.refused) delete entry.refusal;
    return this.send();
  }

  async send() {
    if (this.#sending) return;
    this.#sending = true;
    clearTimeout(this.#retry);
    try {
      while (this.waiting.length) await this.#sendBatch(this.waiting.slice(0, BATCH));
    } catch {
      this.#retry = setTimeout(() => this.send(), RETRY_MS);
    } finally {
      this.#sending = false;
      this.#fire("change");
    }
  }

  async #sendBatch(batch) {
    const now = Date.now();
    const receipts = await this.server.save(
      // An age, not a time: this computer's clock may be wrong.
      batch.map(({ entered, order, ...rest }) => ({ ...rest, age: Math.max(0, now - entered) / 1000 })),
    );
    batch.forEach((entry, index) => {
      const receipt = receipts[index];
      if (receipt.refusal && entry.answer) entry.refusal = receipt.refusal;
      else this.discard([entry]);
      if (entry.answer) this.#fire(receipt.refusal ? "refused" : "saved", { entry, receipt });
    });
  }

  #follow({ key, newValue }) {
    if (!key?.startsWith(this.prefix)) return;
    if (newValue === null) {
      this.#entries.delete(key.slice(this.prefix.length));
    } else {
      const entry = JSON.parse(newValue);
      this.#entries.set(entry.key, entry);
      this.#fire("elsewhere", { entry });
      // The tab that made it sends it, unless that tab is closed first.
      clearTimeout(this.#retry);
      this.#retry = setTimeout(() => this.send(), RETRY_MS);
    }
    this.#fire("change");
  }

  #inOrder() {
    return [...this.#entries.values()].sort((a, b) => a.order - b.order);
  }

  #fire(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
