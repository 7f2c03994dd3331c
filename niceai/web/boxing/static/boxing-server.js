// Requests to the boxing routes. The shapes are those of `niceai/study/boxing`.

import { Outbox } from "../../reading/static/outbox.js";
import { Server } from "../../reading/static/server.js";

/** @import {Entry} from "../../reading/static/outbox.js" */
/** @import {Box} from "../../static/box-drag.js" */
/** @import {Reader} from "../../reading/static/server.js" */

/**
 * @typedef {number[]} ScoredBox x, y, width, height and the finder's confidence.
 * @typedef {{alias: string, size: number[], polyps: ScoredBox[] | null, sure: boolean}} Frame
 * @typedef {{frames: Frame[], done: number, other_datasets: string[], smallest_box: number}} Listing
 * @typedef {{bitmap: ImageBitmap, candidates: ScoredBox[]}} Picture
 * @typedef {{box: Box, drawn: boolean}} Polyp
 * @typedef {{alias: string, polyps: Polyp[], shown: ScoredBox[]}} BoxedFrame
 * @typedef {{dataset: string, frames: BoxedFrame[], undoes?: string}} Save
 */

/** @type {Map<string, Outbox>} */
const outboxes = new Map();

/**
 * It holds the saves of every dataset, outlives its page, and goes on sending.
 * @param {URL} app
 * @param {Reader} reader
 */
export function boxesOutboxOf(app, reader) {
  const outbox = outboxes.get(reader.key) ?? new Outbox(new BoxingServer(app, reader, ""), "niceai.boxes.");
  outboxes.set(reader.key, outbox);
  return outbox;
}

/** @type {(entry: Entry) => Save} */
export const saveOf = ({ answer }) => /** @type {any} */ (answer);

/** @type {(entries: Entry[]) => number} */
export const framesIn = (entries) => entries.flatMap((entry) => saveOf(entry).frames).length;

/** Has what the reading room's `Outbox` and `Prefetch` ask of a server. */
export class BoxingServer extends Server {
  /**
   * @param {URL} app
   * @param {Reader} reader
   * @param {string} dataset
   */
  constructor(app, reader, dataset) {
    super(app, reader);
    this.base = new URL("boxing/", app);
    this.dataset = dataset;
  }

  /** @returns {Promise<Listing>} */
  listing() {
    return this.json(this.#about("queue"));
  }

  /**
   * The frame's candidates, the likeliest first.
   * @override
   * @param {string} alias
   */
  async details(alias) {
    return (await this.json(this.#about("candidates", alias)))[alias] ?? [];
  }

  /**
   * @override
   * @param {string} alias
   */
  async image(alias) {
    return (await this.request(this.#about("image", alias), { priority: "low" })).blob();
  }

  /**
   * Small pictures by alias, each with its candidates. A frame that cannot be shown has none.
   * @param {string[]} aliases
   */
  async pictures(aliases) {
    const asked = ["pictures", "candidates"].map((path) => this.json(this.#about(path, aliases.join(" "))));
    const [encoded, candidates] = await Promise.all(asked);
    const decoded = Object.entries(encoded).map(async ([alias, jpeg]) => {
      const bytes = Uint8Array.from(atob(jpeg), (byte) => byte.charCodeAt(0));
      /** @type {Picture} */
      const picture = { bitmap: await createImageBitmap(new Blob([bytes])), candidates: candidates[alias] ?? [] };
      return /** @type {const} */ ([alias, picture]);
    });
    return new Map(await Promise.all(decoded));
  }

  /**
   * @override
   * @param {any[]} entries Of the outbox, each with a `Save` as its answer.
   */
  save(entries) {
    const body = JSON.stringify(entries.map(({ key, answer }) => ({ key, ...answer })));
    return this.json("saves", { method: "POST", body, priority: "high" });
  }

  /** @param {string} path */
  #about(path, alias = "") {
    return `${path}?${new URLSearchParams({ dataset: this.dataset, alias })}`;
  }
}
