// Fetches the coming cases and decodes the nearest, so that Enter has nothing to wait for.

import { Refusal } from "./server.js";

const DECODED = 4; // A decoded frame is 5 to 30 MB; the others stay compressed.
const AT_ONCE = 2; // A browser has six connections to a server. Saves must always find one free.
const RETRY_MS = 1000;

/** Fires "ready" when a case has been decoded, or has turned out not to be available. */
export class Prefetch extends EventTarget {
  #cases = new Map();
  #wanted = [];
  #fetching = 0;

  constructor(server) {
    super();
    this.server = server;
  }

  /** `{details, bitmap}` or `{failure}`; undefined while the case is on its way. */
  get(token) {
    const held = this.#cases.get(token);
    return held?.bitmap || held?.failure ? held : undefined;
  }

  /** Known once the image has been fetched too, which leaves only the decoding. */
  details(token) {
    return this.#cases.get(token)?.details;
  }

  /** The cases to keep at hand, most urgent first. All others are let go. */
  want(tokens) {
    this.#wanted = [...new Set(tokens.filter(Boolean))];
    for (const [token, held] of this.#cases) {
      const rank = this.#wanted.indexOf(token);
      if (rank < 0) this.#cases.delete(token);
      if (rank < 0 || rank >= DECODED) {
        held.bitmap?.close();
        held.bitmap = null;
      }
    }
    this.#work();
  }

  #work() {
    this.#wanted.forEach((token, rank) => {
      const held = this.#cases.get(token);
      if (!held) {
        if (rank === 0 || this.#fetching < AT_ONCE) this.#fetch(token);
      } else if (rank < DECODED && held.blob && !held.bitmap && !held.decoding && !held.failure) {
        this.#decode(held);
      }
    });
  }

  async #fetch(token) {
    const held = {};
    this.#cases.set(token, held);
    this.#fetching++;
    try {
      [held.details, held.blob] = await Promise.all([this.server.details(token), this.server.image(token)]);
    } catch (error) {
      if (error instanceof Refusal) {
        held.failure = error.message;
        this.dispatchEvent(new Event("ready"));
      } else {
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        if (this.#cases.get(token) === held) this.#cases.delete(token);
      }
    }
    this.#fetching--;
    this.#work();
  }

  async #decode(held) {
    held.decoding = true;
    try {
      held.bitmap = await createImageBitmap(held.blob);
    } catch {
      held.failure = "This image could not be displayed. Tell the coordinator.";
    }
    held.decoding = false;
    this.dispatchEvent(new Event("ready"));
  }
}
