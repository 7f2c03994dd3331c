// Requests to the reading routes, and what their outcome says about the connection.

/** @import {Box} from "../../static/box-drag.js" */
/** @import {ClipSource} from "../../static/clip-player.js" */

/**
 * The shapes are those of `niceai/study/reading`, which documents the fields.
 * @typedef {{name: string, key: string}} Reader
 * @typedef {boolean | number | string} Choice
 * @typedef {{value: Choice, label: string, meaning: string}} Option
 * @typedef {{name: string, label: string, wording: string, options: Option[], ordered: boolean, criteria: string}} Row
 * @typedef {{dataset: string, asks: "grades" | "boxes" | "diagnosis" | "practice", unfinished: boolean}} Offer
 * @typedef {{box: Box | null, frame?: number, choices: Record<string, Choice>, alone: boolean}} Reference
 * @typedef {{light: string, given_box: Box | null, marker: number[] | null, clip: ClipSource | null}} View
 *
 * @typedef {object} Form
 * @property {Row[]} rows
 * @property {boolean} gives_box
 * @property {boolean} takes_box
 * @property {number} guidance
 * @property {string} general_guidance
 * @property {string[]} reasons
 * @property {number} smallest_box
 * @property {number} longest_comment
 *
 * @typedef {object} Answer
 * @property {Box | null} box
 * @property {number | null} [frame] In a clip, the one that the box is on.
 * @property {Record<string, Choice>} choices
 * @property {string | null} cannot_assess
 * @property {boolean} suspect_type3
 * @property {boolean} suspect_serrated
 * @property {string} comment
 *
 * @typedef {object} Assignment
 * @property {string} outlook
 * @property {Offer[]} offers
 * @property {Form} form
 * @property {Offer | null} chosen
 * @property {string[]} tokens
 * @property {string} states
 * @property {number[]} seconds
 * @property {string | null} latest
 *
 * @typedef {{views: View[], stamp: string, revision: number, answer: Answer | null, reference: Reference | null}} Details
 * @typedef {{revision: number, reference: Reference | null, refusal: string | null, stored: Answer | null}} Receipt
 */

const PATIENCE_MS = 20_000;

/** The server understood, and said no. The message is for the reader. */
export class Refusal extends Error {}

/** Fires "change" when `state` does. */
export class Server extends EventTarget {
  /** @type {"online" | "offline" | "signed-out"} */
  state = "online";

  /**
   * @param {URL} app
   * @param {Reader} reader
   */
  constructor(app, reader) {
    super();
    this.base = new URL("reading/", app);
    this.reader = reader;
  }

  /**
   * @param {string | null} dataset
   * @returns {Promise<Assignment>}
   */
  queue(dataset) {
    return this.json(dataset ? `queue?${new URLSearchParams({ dataset })}` : "queue");
  }

  /**
   * Changes whenever the reader's datasets do, or what is asked of them.
   * @returns {Promise<string>}
   */
  outlook() {
    return this.json("outlook");
  }

  /**
   * @param {string} token
   * @returns {Promise<Details>}
   */
  details(token) {
    return this.json(`cases/${token}`);
  }

  /**
   * @param {string} token
   * @param {number} [view] Its place in the case's `views`. The first is the one that is graded.
   */
  async image(token, view = 0) {
    return (await this.request(`images/${token}${view ? `/${view}` : ""}`, { priority: "low" })).blob();
  }

  /**
   * @param {object[]} entries
   * @returns {Promise<Receipt[]>}
   */
  save(entries) {
    return this.json("reads", { method: "POST", body: JSON.stringify(entries), priority: "high" });
  }

  /**
   * @param {string} path
   * @param {RequestInit} [options]
   */
  async json(path, options) {
    return (await this.request(path, options)).json();
  }

  /**
   * @param {string} path
   * @param {RequestInit} [options]
   */
  async request(path, options) {
    let response;
    try {
      response = await fetch(new URL(path, this.base), {
        ...options,
        // Cookies belong to the browser, not the tab. This names whose tab is asking.
        headers: { "X-Reader": encodeURIComponent(this.reader.name) },
        redirect: "manual",
        signal: AbortSignal.timeout(PATIENCE_MS),
      });
    } catch (error) {
      this.#become("offline");
      throw error;
    }
    if (response.status === 401 || response.type === "opaqueredirect") {
      this.#become("signed-out");
    } else if (response.status === 422) {
      this.#become("online");
      throw new Refusal((await response.json()).message);
    } else {
      this.#become(response.ok ? "online" : "offline");
    }
    if (!response.ok) throw new Error(`The server answered ${response.status}.`);
    return response;
  }

  /** @param {Server["state"]} state */
  #become(state) {
    // A dropped connection does not sign anyone back in.
    if (state === this.state || (state === "offline" && this.state === "signed-out")) return;
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }
}
