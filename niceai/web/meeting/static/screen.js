// The keyboard and the unsaved decision. They live in the browser because a round trip for each
// key loses keys. Served after paint.js, as one module.

const SETTLE_MS = 400; // So that a double Enter cannot decide a case that nobody has seen.
const PATIENCE_MS = 10000;
const OUTCOMES = { enter: "agreed", d: "deferred", x: "excluded" };
const STEPS = { arrowleft: -1, pageup: -1, arrowright: 1, pagedown: 1 };

class MeetingScreen {
  zoomed = false;
  bare = false;
  message = "";
  pending = null;
  ready = false;
  painted = false;

  constructor(root) {
    this.root = root;
    this.reason = root.querySelector("input");
    this.reason.oninput = () => (this.draft.touched = true);
    this.reason.onblur = () => {
      if (!this.draft.excluding || this.pending) return;
      this.draft.excluding = false;
      this.message = "";
      root.querySelector(".message").replaceChildren();
    };
    root.querySelector("image").onload = () => {
      this.painted = true;
      this.settle();
    };
    for (const button of root.querySelectorAll("[data-key]")) {
      button.onclick = () => {
        this.focus();
        this.press(button.dataset.key);
      };
    }
  }

  update(data, trigger) {
    const previous = this.data;
    const reply = this.sent && data.reply?.id === this.sent ? data.reply : null;
    Object.assign(this, { data, trigger });
    if (reply) {
      clearTimeout(this.pending);
      Object.assign(this, { sent: null, pending: null, message: reply.error ?? "" });
    }
    const moved = data.alias !== previous?.alias;
    if (moved || data.editable !== previous.editable) this.message = reply?.error ?? "";
    const outdated = !moved && data.revision !== this.draft.after && !this.draft.touched;
    if (moved || reply?.saved || data.editable !== previous.editable || outdated) this.restart();
    // Only being told of a conflict moves a draft on to the other person's revision.
    if (reply?.conflict) this.draft.after = data.revision;
    if (data.drawn !== previous?.drawn && !moved) this.choose(data.boxes.length - 1);
    // Hiding the names puts the readers in another order.
    const same = ({ box }) => String(box) === String(this.draft.box);
    if (!same(data.boxes[this.draft.choice] ?? {})) this.draft.choice = data.boxes.findIndex(same);
    if (data.image !== previous?.image) {
      this.painted = false;
      const image = this.root.querySelector("image");
      const [width, height] = data.size;
      for (const entry of Object.entries({ width, height, href: data.image })) {
        image.setAttribute(...entry);
      }
    }
    if (moved || !this.painted) this.settle();
    paint(this);
  }

  /** Nothing is decided until the image has been on the screen for a moment. */
  settle() {
    const mark = (ready) => (this.root.dataset.ready = this.ready = ready);
    clearTimeout(this.settling);
    mark(false);
    if (this.painted) this.settling = setTimeout(mark, SETTLE_MS, true);
  }

  restart() {
    const { grades, box, revision } = this.data;
    this.draft = { grades: { ...grades }, box, choice: -1, cursor: 0, after: revision };
    this.reason.value = "";
    this.focus();
  }

  focus() {
    this.tabbed = false;
    this.root.focus({ preventScroll: true });
  }

  grade(value, index = this.draft.cursor) {
    const row = this.data.rows[index];
    if (!row || this.pending) return;
    this.draft.grades[row.key] = value;
    Object.assign(this.draft, { cursor: index + 1, touched: true });
    paint(this);
  }

  choose(choice) {
    if (!this.data.boxes[choice] || this.pending) return;
    Object.assign(this.draft, { choice, box: this.data.boxes[choice].box, touched: true });
    paint(this);
  }

  send(action) {
    this.sent = `${Date.now()} ${Math.random()}`;
    this.pending = setTimeout(() => {
      this.pending = null;
      this.message = "The server has not answered, so nothing is confirmed. Try again.";
      paint(this);
    }, PATIENCE_MS);
    this.trigger("action", { id: this.sent, alias: this.data.alias, ...action });
  }

  decide(outcome) {
    if (!this.ready) return;
    const { grades, box, after } = this.draft;
    const reason = this.reason.value.trim();
    if (outcome === "excluded" && !reason) {
      this.message = "Type the reason, then press Enter to exclude the case.";
      this.draft.excluding = true;
      this.reason.focus();
      return;
    }
    this.draft.touched = true;
    this.send({ kind: "decide", outcome, grades, box, reason, after });
  }

  /** True if the key is one of ours. */
  press(key) {
    const { data, draft } = this;
    if (key === "z") this.zoomed = !this.zoomed;
    else if (key === "h") this.bare = !this.bare;
    else if (this.pending) return true;
    else if (key in STEPS) this.send({ kind: "step", by: STEPS[key] });
    else if (!data.editable && data.notStarted && /^([1-5]|enter)$/.test(key)) this.message = data.notStarted;
    else if (!data.editable) return false;
    else if (/^[1-5]$/.test(key)) this.grade(Number(key));
    else if (key === "arrowup" || key === "backspace") draft.cursor = Math.max(draft.cursor - 1, 0);
    else if (key === "arrowdown") draft.cursor = Math.min(draft.cursor + 1, data.rows.length - 1);
    else if (key === "b") this.choose((draft.choice + 1) % data.boxes.length);
    else if (key === "p") this.send({ kind: "draw" });
    else if (key === "t") this.reason.focus();
    else if (key in OUTCOMES) this.decide(OUTCOMES[key]);
    else return false;
    paint(this);
    return true;
  }

  onKey = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [target] = event.composedPath();
    if (target === this.reason) return this.onReasonKey(event);
    const typing = target.matches?.("input:not([type=checkbox]), textarea, [role=option]");
    if (typing || document.querySelector("[role=dialog]")) return;
    // Under a Korean layout `key` is no Latin letter, and a French one needs Shift for digits.
    const placed = /^(?:Key|Digit)(\w)$/.exec(event.code)?.[1];
    const key = (/^[a-z1-5]$/i.test(event.key) ? event.key : (placed ?? event.key)).toLowerCase();
    // Enter belongs to a button that was reached with Tab, not to one that was last clicked.
    this.tabbed ||= key === "tab";
    if (key === "enter" && this.tabbed && target.matches?.("button, a")) return;
    if ((event.repeat && key in OUTCOMES) || this.press(key)) {
      event.preventDefault();
      event.stopPropagation();
      if (key !== "t" && key !== "x") this.focus();
    }
  };

  onReasonKey(event) {
    // Streamlit cannot see that a field in a shadow root has the focus, and would take R or C.
    event.stopPropagation();
    if (event.isComposing || event.repeat) return;
    if (event.key === "Enter") this.press(this.draft.excluding ? "x" : "enter");
    if (event.key === "Escape") this.focus();
  }
}

const screens = new WeakMap();

export default function ({ parentElement, data, setTriggerValue }) {
  if (!screens.has(parentElement)) {
    screens.set(parentElement, new MeetingScreen(parentElement.querySelector(".screen")));
  }
  const screen = screens.get(parentElement);
  window.addEventListener("keydown", screen.onKey, true);
  screen.update(data, setTriggerValue);
  return () => window.removeEventListener("keydown", screen.onKey, true);
}
