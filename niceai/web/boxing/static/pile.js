// The frames still to box, and which come next: a sheet of the surer ones, or one by itself.

/** @import {Frame} from "./boxing-server.js" */

const SHEET = 20;

export class Pile {
  /** @type {Map<string, Frame>} */
  #frames = new Map();
  /** Saved here. A listing that was made before the save arrived still has them. */
  #taken = new Set();
  /** Not for a sheet, whatever the finder says. */
  #doubted = new Set();
  #later = new Set();
  /** @type {Frame[][]} Put in front of all the others. */
  #first = [];

  /**
   * Known frames keep their places, since their pictures have been fetched in that order.
   * @param {Frame[]} frames
   */
  update(frames) {
    const listed = new Map(frames.map((frame) => [frame.alias, frame]));
    for (const alias of this.#frames.keys()) {
      if (!listed.has(alias) && !this.#isFirst(alias)) this.#frames.delete(alias);
    }
    for (const [alias, frame] of listed) {
      if (!this.#taken.has(alias)) this.#frames.set(alias, frame);
    }
  }

  get left() {
    return this.#frames.size;
  }

  /** How many of them the finder has yet to look at. */
  get unsearched() {
    return [...this.#frames.values()].filter(({ polyps }) => polyps === null).length;
  }

  /** Every turn to come, in order. One with several frames is a sheet. */
  turns() {
    const rest = [...this.#frames.values()].filter(({ alias }) => !this.#isFirst(alias));
    const now = rest.filter(({ alias }) => !this.#later.has(alias));
    /** @param {Frame} frame */
    const isSure = ({ sure, alias }) => sure && !this.#doubted.has(alias);
    const sure = now.filter(isSure);
    const sheets = Array.from({ length: Math.ceil(sure.length / SHEET) }, (_, n) => sure.slice(n * SHEET, (n + 1) * SHEET));
    const singles = [
      ...now.filter((frame) => !isSure(frame) && frame.polyps),
      ...now.filter((frame) => !frame.polyps),
      ...[...this.#later].flatMap((alias) => this.#frames.get(alias) ?? []),
    ];
    return [...this.#first, ...sheets, ...singles.map((frame) => [frame])];
  }

  /** @param {{alias: string}[]} frames */
  take(frames) {
    this.#lift(frames);
    for (const { alias } of frames) {
      this.#taken.add(alias);
      this.#frames.delete(alias);
    }
  }

  /**
   * These come next, one at a time.
   * @param {Frame[]} frames
   */
  doubt(frames) {
    for (const frame of frames.toReversed()) {
      this.#doubted.add(frame.alias);
      this.putBack([frame]);
    }
  }

  /**
   * These are the next turn, together.
   * @param {Frame[]} frames
   */
  putBack(frames) {
    this.#lift(frames);
    for (const frame of frames) {
      this.#taken.delete(frame.alias);
      this.#frames.set(frame.alias, frame);
    }
    this.#first.unshift(frames);
  }

  /** @param {Frame} frame */
  postpone(frame) {
    this.#lift([frame]);
    this.#later.add(frame.alias);
  }

  /** @param {string} alias */
  #isFirst(alias) {
    return this.#first.some((turn) => turn.some((frame) => frame.alias === alias));
  }

  /** @param {{alias: string}[]} frames */
  #lift(frames) {
    const aliases = new Set(frames.map(({ alias }) => alias));
    for (const alias of aliases) this.#later.delete(alias);
    this.#first = this.#first.map((turn) => turn.filter(({ alias }) => !aliases.has(alias))).filter((turn) => turn.length);
  }
}
