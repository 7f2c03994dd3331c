// A clip with the AI's box and its running score. It imports nothing and brings its own styles,
// so that a file which has left the study can hold it too.

/**
 * `niceai/report/explanation/clip.py` makes these.
 * @typedef {{frame: number, score: number | null, running: number | null, text: string, skipped: string}} Moment
 * @typedef {object} ClipData
 * @property {{url: string, first: number, last: number, rate: number}} source
 * @property {number[]} size
 * @property {[number, number[] | null][]} path
 * @property {Moment[]} moments
 * @property {number} best
 * @property {number} cut_off
 * @property {{low: string, high: string, ground: string}} colours
 */

const STYLE = `
  .clip-view { display: grid; grid-template: minmax(0, 1fr) auto auto / minmax(0, 1fr); height: var(--clip-height, 30em); border-radius: 0.4em; overflow: hidden; color: #eee; font-family: var(--st-font, sans-serif); }
  .clip-view .picture { position: relative; }
  .clip-view .picture > * { position: absolute; width: 100%; height: 100%; fill: none; }
  .clip-view svg * { vector-effect: non-scaling-stroke; }
  .clip-view .row { display: flex; gap: 0.7em; align-items: center; padding: 0.3em 0.6em; }
  .clip-view .words { flex: 1; min-width: 0; height: 2.6em; line-height: 1.3; overflow: hidden; }
  .clip-view .words > * { display: block; white-space: nowrap; }
  .clip-view small { color: #bbb; }
  .clip-view button { padding: 0.3em 0.7em; border: 0; border-radius: 0.4em; background: #3a3d44; color: inherit; font: inherit; cursor: pointer; }
  .clip-view .chart { width: 100%; height: 4.2em; fill: none; cursor: pointer; }
  .clip-view text { font-size: 0.7em; }`;
const SHAPES = ["svg", "rect", "line", "circle", "text"];

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function make(tag, attributes = {}, ...children) {
  const made = document.createElementNS(`http://www.w3.org/${SHAPES.includes(tag) ? "2000/svg" : "1999/xhtml"}`, tag);
  made.append(...children);
  return assign(made, attributes);
}

/**
 * @param {Element} target
 * @param {Record<string, string | number>} attributes
 */
function assign(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) target.setAttribute(name, String(value));
  return target;
}

/**
 * The box on any frame, from those on the frames either side.
 * @param {ClipData["path"]} path
 * @param {number} frame
 */
function boxAt(path, frame) {
  const [before, from] = path.findLast(([at]) => at <= frame) ?? [];
  const [after, to] = path.find(([at]) => at >= frame) ?? [];
  if (!from || !to || before === undefined || after === undefined) return null;
  return from.map((value, edge) => value + ((to[edge] - value) * (frame - before)) / (after - before || 1));
}

export default class ClipView {
  /** Called by "Explain the best frame", after it has paused there. */
  onBest = () => {};
  #animation = 0;
  #shown = -1;

  /**
   * @param {ParentNode} parent
   * @param {URL | string} app What the clip's address is relative to. It may be a data: URI instead.
   * @param {ClipData} data
   */
  constructor(parent, app, data) {
    this.data = data;
    const video = (this.video = /** @type {HTMLVideoElement} */ (make("video", { playsinline: "" })));
    this.box = make("rect", { "stroke-width": 2 });
    const outline = make("svg", { viewBox: `0 0 ${data.size.join(" ")}` }, this.box);
    this.running = make("strong");
    this.own = make("small");
    this.cursor = make("line", { y2: "100%", stroke: "#fff" });
    this.toggle = make("button", { type: "button", style: "width: 4.5em" }, "Play");
    const [best, chart] = [make("button", { type: "button" }, "Explain the best frame"), this.#chart()];
    this.root = make(
      "div",
      { class: "clip-view", style: `background: ${data.colours.ground}` },
      make("style", {}, STYLE),
      make("div", { class: "picture" }, video, outline),
      make("div", { class: "row" }, this.toggle, make("div", { class: "words" }, this.running, this.own), best),
      chart,
    );
    best.toggleAttribute("hidden", data.moments.every(({ score }) => score === null));
    parent.append(this.root);

    const play = () => video.play().catch(() => {});
    const toggle = () => (video.paused ? play() : video.pause());
    this.toggle.addEventListener("click", toggle);
    outline.addEventListener("click", toggle);
    best.addEventListener("click", () => {
      this.seek(data.best);
      this.onBest();
    });
    chart.addEventListener("click", (event) => {
      const [{ left, width }, { first, last }] = [chart.getBoundingClientRect(), data.source];
      this.seek(first + Math.round(((/** @type {MouseEvent} */ (event).clientX - left) / width) * (last - first)));
    });
    video.onplay = video.onpause = () => (this.toggle.textContent = video.paused ? "Play" : "Pause");
    // Not `loop`, with which WebKit on Linux can hang for good at the clip's end.
    video.onended = play;
    video.onerror = () => (this.own.textContent = "The clip cannot be played here.");
    video.muted = true;
    this.#load(data.source.url, app);
    play(); // With `autoplay`, WebKit waits for more data than a short clip has.
    this.#follow();
  }

  /**
   * @param {ClipData} _ Another clip gets another component.
   * @param {(name: string, value: unknown) => void} trigger
   */
  update(_, trigger) {
    this.onBest = () => trigger("best", true);
  }

  close() {
    cancelAnimationFrame(this.#animation);
    this.video.pause();
    URL.revokeObjectURL(this.video.src);
    this.root.remove();
  }

  /** @param {number} frame */
  seek(frame) {
    const { first, rate } = this.data.source;
    this.video.pause();
    this.video.currentTime = (frame - first + 0.5) / rate;
  }

  /**
   * @param {string} url
   * @param {URL | string} app
   */
  #load(url, app) {
    if (!url.startsWith("data:")) return void (this.video.src = new URL(url, app).href);
    // Safari does not seek in a data: URI.
    const bytes = Uint8Array.from(atob(url.slice(url.indexOf(",") + 1)), (letter) => letter.charCodeAt(0));
    this.video.src = URL.createObjectURL(new Blob([bytes], { type: "video/mp4" }));
  }

  /** @param {number} frame */
  #across(frame) {
    const { first, last } = this.data.source;
    return `${(100 * (frame - first)) / Math.max(1, last - first)}%`;
  }

  /** Each frame's score as a dot, the running mean as a line, and a skipped frame as a cross. */
  #chart() {
    const { moments, cut_off, colours, best } = this.data;
    const counted = moments.flatMap(({ frame, score, running }) => (score === null ? [] : [{ frame, score, running }]));
    const reach = Math.max(0.1, ...counted.map(({ score }) => Math.abs(score - cut_off)));
    /** @param {number | null} score */
    const down = (score) => `${50 - (40 * ((score ?? cut_off) - cut_off)) / reach}%`;
    const dots = moments.map(({ frame, score }) => {
      const x = this.#across(frame);
      if (score === null) return make("text", { x, y: "50%", fill: "#999", "text-anchor": "middle", dy: "0.35em" }, "✕");
      const ring = { stroke: frame === best ? "#fff" : "none", r: frame === best ? 5 : 3.5 };
      return make("circle", { cx: x, cy: down(score), fill: score > cut_off ? colours.high : colours.low, ...ring });
    });
    const mean = counted.slice(1).map(({ frame, running }, n) => {
      const from = { x1: this.#across(counted[n].frame), y1: down(counted[n].running) };
      return make("line", { ...from, x2: this.#across(frame), y2: down(running), stroke: "#eee", "stroke-width": 1.5 });
    });
    return make(
      "svg",
      { class: "chart", role: "img", "aria-label": "Each frame's score, and their running mean" },
      make("line", { x2: "100%", y1: "50%", y2: "50%", stroke: "#777", "stroke-dasharray": "4 4" }),
      make("text", { x: 6, y: "1.1em", fill: "#bbb" }, "adenoma"),
      make("text", { x: 6, y: "100%", dy: "-0.4em", fill: "#bbb" }, "hyperplastic"),
      ...mean,
      ...dots,
      this.cursor,
    );
  }

  #follow() {
    this.#animation = requestAnimationFrame(() => this.#follow());
    const { source, path, moments } = this.data;
    const frame = Math.min(source.last, source.first + Math.floor(this.video.currentTime * source.rate));
    if (frame === this.#shown || this.video.seeking) return;
    this.#shown = frame;
    const moment = moments.findLast((each) => each.frame <= frame);
    const [x, y, width, height] = boxAt(path, frame) ?? [0, 0, 0, 0];
    assign(this.box, { x, y, width, height, stroke: moment?.skipped ? "#aaa" : "#5dff8f" });
    assign(this.cursor, { x1: this.#across(frame), x2: this.#across(frame) });
    this.running.textContent = moment?.text ?? "No frame has been scored yet";
    const own = moment?.skipped ? `is skipped. ${moment.skipped}` : `alone scores ${moment?.score?.toFixed(2)}`;
    this.own.textContent = moment ? `Frame ${moment.frame} ${own}` : "";
  }
}
