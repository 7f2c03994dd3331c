// This tab's connection to the meeting. The server's half is link.py.
//
// It is a component of its own, so that somebody who looks at the agenda stays in the meeting.

import { find, write } from "../../static/dom.js";
import { forgetOrphanedDrafts } from "./orphaned-drafts.js";

/** @import {Trigger} from "../../static/mount.js" */
/** @import {Box} from "../../static/box-drag.js" */
/** @import {CaseContent, Grades} from "./content.js" */

/**
 * The shapes are those of `niceai/study/meeting`, which documents the fields.
 * @typedef {{id: number, alias: string, voted: string[], waiting: string[], asks_me: boolean, has_mine: boolean}} Revote
 * @typedef {{choices: Grades, box: Box | null, frame: number | null, reason: string, excluding: boolean, cursor: number}} SharedDraft
 * @typedef {{view: number, area: Box | null, bare: boolean, pointer: number[] | null, frame: number | null, playing: boolean}} Outlook
 * @typedef {Outlook & {alias: string, revision: number, coming: string[], place: string, reasons: string,
 *   recorded: string, hide_names: boolean, draft: SharedDraft | null}} ChairsView
 */

const SILENCE_MS = 10_000; // The server speaks every two seconds.
const RETRY_MS = 1000;
const GAP_MS = 50; // Between two views, however fast the pointer moves.

/** Fires "change" with any news, "room" when told how the meeting stands, and "refusal". */
class Link extends EventTarget {
  /** @type {{stamp: string, revote: Revote | null, revotesShown: number} | null} Null while not connected. */
  room = null;
  /** @type {CaseContent | null} The case that the chair last showed. */
  followed = null;
  /** @type {ChairsView | null} */
  view = null;
  /** @type {ChairsView | null} It outlasts the chair's connection, for whoever takes over. */
  lastView = null;
  /** Why there is no connection, once one has failed. */
  trouble = "";
  hideNames = false;
  /** @type {WebSocket | null} */
  #socket = null;
  #timer = 0;
  /** @type {ChairsView | null} */
  #led = null;
  #sent = "null";
  #gap = 0;

  /** @param {URL} url */
  open(url) {
    this.#drop();
    const socket = (this.#socket = new WebSocket(url));
    const retry = () => {
      this.#drop();
      this.trouble = "The connection to the meeting is lost. Trying again…";
      this.#timer = setTimeout(() => this.open(url), RETRY_MS);
      this.dispatchEvent(new Event("change"));
    };
    this.#timer = setTimeout(retry, SILENCE_MS);
    socket.onclose = retry;
    socket.onmessage = ({ data }) => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(retry, SILENCE_MS);
      this.#hear(JSON.parse(data));
    };
  }

  close() {
    this.#drop();
    this.followed = this.lastView = null;
    this.trouble = "";
  }

  /**
   * False if there is no connection.
   * @param {{kind: string} & Record<string, unknown>} request
   */
  send(request) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(JSON.stringify(request));
    return true;
  }

  /** @param {ChairsView | null} view What the chair's screen shows now. */
  lead(view) {
    this.#led = view;
    const text = JSON.stringify(view);
    if (this.#gap || text === this.#sent) return;
    // On a slow line, a later view replaces this one instead of queueing behind it.
    if (!this.#socket?.bufferedAmount) {
      this.#sent = text;
      this.send({ kind: "lead", view });
    }
    this.#gap = setTimeout(() => {
      this.#gap = 0;
      this.lead(this.#led);
    }, GAP_MS);
  }

  /** @param {Record<string, any>} news */
  #hear(news) {
    if (news.error) this.dispatchEvent(new CustomEvent("refusal", { detail: news.error }));
    if (news.over) this.close();
    this.trouble = news.over ?? "";
    if ("case" in news) this.followed = news.case;
    if ("view" in news) [this.view, this.lastView] = [news.view, news.view ?? this.lastView];
    if (news.room) {
      this.room = news.room;
      // In answer to the server, not on a timer: a browser slows the timers of a hidden tab.
      this.send({ kind: "here", hide_names: this.hideNames });
      if (this.#led) this.send({ kind: "lead", view: this.#led });
      this.dispatchEvent(new Event("room"));
    }
    this.dispatchEvent(new Event("change"));
  }

  #drop() {
    clearTimeout(this.#timer);
    if (this.#socket) this.#socket.onclose = this.#socket.onmessage = null;
    this.#socket?.close();
    this.#socket = this.room = this.view = null;
  }
}

export const link = new Link();

/** Drawing the page again would close a dialog, or cut short the saving of a decision. */
const BUSY = '[role=dialog], [data-test-script-state]:not([data-test-script-state="notRunning"])';
const BUSY_MS = 100;

/** The component that holds the link. Streamlit can mount the next before it closes the last. */
let holder = /** @type {LinkKeeper | null} */ (null);

export default class LinkKeeper {
  #url = "";
  #stamp = "";
  #later = 0;
  /** @type {Trigger} */
  #trigger = () => {};
  #closing = new AbortController();

  /**
   * @param {ParentNode} parent
   * @param {URL} app
   */
  constructor(parent, app) {
    this.app = app;
    const { signal } = this.#closing;
    link.addEventListener("room", () => this.#catchUp(), { signal });
    link.addEventListener("change", () => write(find(parent, "p", HTMLElement), link.trouble), { signal });
  }

  /**
   * @param {{address: Record<string, string>, stamp: string, hideNames: boolean}} data
   * @param {Trigger} trigger
   */
  update({ address, stamp, hideNames }, trigger) {
    const url = new URL(`meeting/link?${new URLSearchParams(address)}`, this.app.href.replace(/^http/, "ws"));
    if (url.href !== this.#url) {
      link.close();
      link.open(url);
    }
    if (stamp !== this.#stamp) forgetOrphanedDrafts(this.app);
    // The page knows what the link does not, so it has just made a change. The others must hear.
    if (stamp !== this.#stamp && stamp !== link.room?.stamp) link.send({ kind: "changed" });
    clearTimeout(this.#later);
    [holder, this.#url, this.#stamp, this.#trigger, link.hideNames] = [this, url.href, stamp, trigger, hideNames];
  }

  close() {
    this.#closing.abort();
    clearTimeout(this.#later);
    if (holder === this) link.close();
  }

  #catchUp() {
    clearTimeout(this.#later);
    if (!link.room || link.room.stamp === this.#stamp) return;
    if (document.querySelector(BUSY)) this.#later = setTimeout(() => this.#catchUp(), BUSY_MS);
    else this.#trigger("stale", Date.now());
  }
}
