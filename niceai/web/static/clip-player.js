// Plays a clip on a viewer's canvas, so that zooming and boxes work on it as they do on a still.

import { button, element, write } from "./dom.js";

/** @import {Viewer} from "./viewer.js" */

/** @typedef {{url: string, first: number, last: number, rate: number, poster: number}} ClipSource */

/** For a list of keys. `press` takes these. */
export const CLIP_KEYS = [
  { shown: "Space", does: "In a clip: pause or play" },
  { shown: ", .", does: "One frame back or on (< > one second)" },
  { shown: "G", does: "Go to the frame with the box" },
];

const HOLD_MS = 1200; // A clip rests on its boxed frame first, to show which polyp is meant.
const STYLE = `
  .clip-bar { position: absolute; inset: auto 0.5em 0.3em; display: flex; gap: 0.4em; align-items: center; color: #eee; }
  .clip-bar[hidden], .clip-bar [hidden] { display: none; }
  .clip-bar button { padding: 0.25em 0.7em; border: 0; border-radius: 0.4em; background: #333; color: inherit; font: inherit; white-space: nowrap; }
  .clip-bar input { flex: 1; min-width: 3em; accent-color: #adadad; }
  .clip-bar output { font-variant-numeric: tabular-nums; white-space: nowrap; }
  .stage:has(+ .clip-bar:not([hidden])) { margin-bottom: 2.2em; }
  @media (pointer: coarse) {
    .clip-bar :is(button, input) { min-width: 44px; min-height: 40px; margin-block: 0; }
    .stage:has(+ .clip-bar:not([hidden])) { margin-bottom: 48px; }
  }`;

export class ClipPlayer {
  /** The frame on the screen, numbered as in the original. Null while no clip is open. */
  frame = /** @type {number | null} */ (null);
  playing = false;
  /** @type {ClipSource | null} */
  #source = null;
  /** @type {HTMLVideoElement | null} */
  #video = null;
  #wanted = 0;
  /** @type {number | null} */
  #marked = null;
  #hold = 0;
  #animation = 0;

  /**
   * @param {Viewer} viewer
   * @param {URL} app
   * @param {() => void} onChange Called when it starts or stops, and for each frame while paused.
   */
  constructor(viewer, app, onChange) {
    this.viewer = viewer;
    this.app = app;
    this.onChange = onChange;
    this.toggle = this.#button(" ", "", "Pause or play (Space)");
    this.toggle.style.width = "4.5em";
    this.toBox = this.#button("g", "", "Go to the frame with the box (G)");
    this.slider = element("input", { type: "range", tabindex: -1, "aria-label": "Frame" });
    this.place = element("output");
    const steps = [this.#button(",", "‹", "One frame back (,)"), this.#button(".", "›", "One frame on (.)")];
    this.bar = element("div", { class: "clip-bar", hidden: "" }, element("style", {}, STYLE));
    this.bar.append(this.toggle, ...steps, this.slider, this.place, this.toBox);
    this.slider.addEventListener("input", () => this.seek(Number(this.slider.value)));
    // With the focus, it would take the digits and arrows that are meant for the grades.
    this.slider.addEventListener("focus", () => setTimeout(() => this.slider.blur()));
    viewer.stage.after(this.bar);
  }

  /**
   * Loops this clip, whose poster the viewer is showing. With null, there is a still or nothing.
   * @param {ClipSource | null | undefined} source
   * @param {number | null} [marked] The frame that has a box.
   */
  open(source, marked = null) {
    if (!source && !this.#source) return;
    this.close();
    if (!source) return;
    const video = (this.#video = element("video", { playsinline: "", preload: "auto" }));
    this.#source = source;
    this.#marked = marked;
    this.frame = source.poster;
    this.#wanted = this.#within(marked ?? source.poster);
    [this.slider.min, this.slider.max] = [String(source.first), String(source.last)];
    video.muted = true;
    video.onloadedmetadata = () => this.#go();
    video.onseeked = () => this.#arrived(video);
    // Not `loop`, with which WebKit on Linux can hang for good at the clip's end.
    video.onended = () => this.playing && video.play().catch(() => {});
    video.onerror = () => this.#stop();
    video.src = new URL(source.url, this.app).href;
    this.bar.hidden = false;
    if (marked === null) this.play();
    else this.#hold = setTimeout(() => this.play(), HOLD_MS);
    this.#showBar();
  }

  close() {
    clearTimeout(this.#hold);
    cancelAnimationFrame(this.#animation);
    const video = this.#video;
    this.#video = this.#source = this.frame = null;
    this.playing = false;
    this.bar.hidden = true;
    if (!video) return;
    video.onloadedmetadata = video.onseeked = video.onended = video.onerror = null;
    video.removeAttribute("src");
    video.load(); // Ends the download.
  }

  /**
   * Whether a box on this frame belongs on the screen now. On a still, it always does.
   * @param {number | null | undefined} frame
   */
  shows(frame) {
    return !this.#source || (!this.playing && this.frame === (frame ?? this.#source.poster));
  }

  /** @param {number | null} frame The one that has the box, which G goes to. */
  mark(frame) {
    this.#marked = frame;
    this.#showBar();
  }

  /**
   * False for a key that is not a clip's, or if there is no clip.
   * @param {string} key
   */
  press(key) {
    if (!this.#source) return false;
    const second = Math.round(this.#source.rate);
    const frames = { ",": -1, ".": 1, "<": -second, ">": second }[key];
    if (frames) this.step(frames);
    else if (key === " ") this[this.playing ? "pause" : "play"]();
    else if (key !== "g") return false;
    else if (this.#marked !== null) this.seek(this.#marked);
    return true;
  }

  play() {
    const video = this.#video;
    clearTimeout(this.#hold);
    if (!video || video.error || this.playing) return;
    this.playing = true;
    // A browser that saves power may refuse to start by itself. A pause rejects this too.
    video.play().catch((error) => error.name === "NotAllowedError" && video === this.#video && this.pause());
    const follow = () => {
      const frame = this.#frameAt(video.currentTime);
      if (frame !== this.frame && !video.seeking) this.#draw(video, frame);
      this.#animation = requestAnimationFrame(follow);
    };
    this.#animation = requestAnimationFrame(follow);
    this.#showBar();
    this.onChange();
  }

  pause() {
    this.step(0);
  }

  /** @param {number} frames */
  step(frames) {
    this.seek((this.playing ? (this.frame ?? 0) : this.#wanted) + frames);
  }

  /**
   * Pauses on this frame. `frame` follows once it is on the screen.
   * @param {number} frame
   */
  seek(frame) {
    if (!this.#video) return;
    this.#wanted = this.#within(frame);
    this.#stop();
    if (!this.#video.seeking) this.#go();
  }

  #stop() {
    clearTimeout(this.#hold);
    cancelAnimationFrame(this.#animation);
    this.#video?.pause();
    this.playing = false;
    this.#showBar();
    this.onChange();
  }

  /** To the middle of the frame's time: at its very start, rounding can give the one before. */
  #go() {
    const [video, source] = [this.#video, this.#source];
    if (video?.readyState && source) video.currentTime = (this.#wanted - source.first + 0.5) / source.rate;
  }

  /** @param {HTMLVideoElement} video */
  #arrived(video) {
    if (this.playing || video.seeking) return;
    const frame = this.#frameAt(video.currentTime);
    this.#draw(video, frame);
    this.onChange();
    // Keys that came during a seek are served by one more, so a held key never piles them up.
    if (frame !== this.#wanted) return this.#go();
    // Safari can report a seek before it has the picture.
    video.requestVideoFrameCallback?.(() => {
      if (video === this.#video && !this.playing && !video.seeking && this.frame === frame) this.#draw(video, frame);
    });
  }

  /**
   * @param {HTMLVideoElement} video
   * @param {number} frame
   */
  #draw(video, frame) {
    if (video.readyState < video.HAVE_CURRENT_DATA) return;
    this.viewer.repaint(video);
    this.frame = frame;
    this.#showBar();
  }

  /** @param {number} seconds */
  #frameAt(seconds) {
    const { first = 0, rate = 1 } = this.#source ?? {};
    return this.#within(first + Math.floor(seconds * rate));
  }

  /** @param {number} frame */
  #within(frame) {
    const { first = 0, last = 0 } = this.#source ?? {};
    return Math.max(first, Math.min(last, frame));
  }

  #showBar() {
    const video = this.#video;
    if (!video) return;
    write(this.toggle, this.playing ? "Pause" : "Play");
    this.slider.value = String(this.playing ? this.frame : this.#wanted);
    const waiting = video.readyState ? `Frame ${this.frame}` : "Loading the clip…";
    write(this.place, video.error ? "The clip cannot be played. This is one frame of it." : waiting);
    this.toBox.hidden = this.#marked === null;
    write(this.toBox, `Box on frame ${this.#marked}`);
  }

  /**
   * @param {string} key
   * @param {string} label
   * @param {string} title
   */
  #button(key, label, title) {
    const made = button(label, () => this.press(key), { type: "button", title, "aria-label": title, "data-repeats": "" });
    made.addEventListener("mousedown", (event) => event.preventDefault());
    return made;
  }
}
