// Turns keys and button presses into commands, wherever on the page the focus happens to be.

import { commandFor } from "./keys.js";

/** `run` gets `{action, value, row}`. */
export function listen({ root, parts, sheets }, run, signal) {
  const leaveComment = (event) => {
    const done = event.key === "Escape" || (event.key === "Enter" && !event.shiftKey);
    if (!done || event.isComposing) return;
    event.preventDefault();
    root.focus();
  };

  const onKey = (event) => {
    const path = event.composedPath();
    const [target] = path;
    const command = commandFor(event);
    // Streamlit has keys of its own, and cannot see that a comment is being typed in here.
    if (path.includes(root)) event.stopPropagation();
    if (target === parts.comment) return leaveComment(event);
    if (!command || target.matches?.("input, textarea, select")) return;
    if (sheets.open) return ["help", "cases"].includes(command.action) && sheets.close();
    // Somebody who has tabbed to a link or a menu means Enter and the arrows for that.
    const tabbedAway = target !== root && target.matches?.("a, button, [role^=menu]");
    if (tabbedAway && ["save", "move", "nudge", "cancel"].includes(command.action)) return;
    event.preventDefault();
    event.stopPropagation();
    root.focus({ preventScroll: true });
    if (!event.repeat || command.repeats) run(command);
  };

  addEventListener("keydown", onKey, { capture: true, signal });
  // A button that kept the focus would take the next Enter for itself.
  root.addEventListener("mousedown", (event) => {
    if (event.target.closest("button[data-action]")) event.preventDefault();
  });
  root.addEventListener("pointerdown", ({ target }) => {
    if (!target.closest("textarea, select, dialog")) root.focus({ preventScroll: true });
  });
  root.addEventListener("click", ({ target }) => {
    const { action, value, row } = target.closest("button[data-action]")?.dataset ?? {};
    if (action) run({ action, value: Number(value), row: row === undefined ? undefined : Number(row) });
  });
}
