// Turns keys, buttons and the pointer on the image into what the boxing screen does.

import { Gestures } from "../../static/gestures.js";
import { ignoreSecondClicks } from "../../static/clicks.js";
import { within } from "../../static/dom.js";
import { isShortcut, keyName } from "../../static/keyboard.js";
import { paint } from "./paint.js";
import { TILE_KEYS } from "./sheet.js";
import { listenOnTiles } from "./tile-gestures.js";

/** @import {Box} from "../../static/box-drag.js" */
/** @import Boxing from "./boxing.js" */

/** @typedef {"accept" | "undo" | "drop" | "mark" | "none" | "add" | "remove" | "later" | "reset" | "zoom"} BoxingAction */

/** @type {Record<string, BoxingAction>} */
const EVERYWHERE = { Enter: "accept", u: "undo", Backspace: "undo" };
/** @type {Record<string, BoxingAction>} */
const ON_A_FRAME = { n: "none", a: "add", l: "later", Escape: "reset", z: "zoom" };
const STEADY_PX = 6;

/**
 * @param {Boxing} screen
 * @param {AbortSignal} signal
 */
export function listen(screen, signal) {
  const { root } = screen;

  /** @type {(name: string) => [BoxingAction, number] | null} */
  const commandFor = (name) => {
    if (EVERYWHERE[name]) return [EVERYWHERE[name], 0];
    if (screen.onSheet) return TILE_KEYS.includes(name) ? ["mark", TILE_KEYS.indexOf(name)] : null;
    if (/^[1-9]$/.test(name)) return ["remove", Number(name) - 1];
    return ON_A_FRAME[name] ? [ON_A_FRAME[name], 0] : null;
  };

  /** @param {KeyboardEvent} event */
  const onKey = (event) => {
    if (event.composedPath().includes(root)) event.stopPropagation(); // Streamlit has keys of its own.
    const command = isShortcut(event) ? null : commandFor(keyName(event));
    if (!command || within(event, "input, textarea, select")) return;
    // Somebody who has tabbed to a link or a button means Enter for that.
    if (command[0] === "accept" && within(event, "a, button, [role^=menu]")) return;
    event.preventDefault();
    event.stopPropagation();
    root.focus({ preventScroll: true });
    if (!event.repeat) screen.run(...command);
  };
  addEventListener("keydown", onKey, { capture: true, signal });

  ignoreSecondClicks(root);
  // A button that kept the focus would take the next Enter for itself.
  root.addEventListener("mousedown", (event) => within(event, "button") && event.preventDefault());
  root.addEventListener("pointerdown", () => root.focus({ preventScroll: true }));
  listenOnTiles(screen.sheet, () => paint(screen));
  root.addEventListener("click", (event) => {
    const { action, value } = within(event, "button[data-action]")?.dataset ?? {};
    if (action) screen.run(/** @type {BoxingAction} */ (action), Number(value));
  });
}

/**
 * Every drag draws a new box, even from inside an old one: a proposal is taken or left, never nudged.
 * @param {Boxing} screen
 */
export function listenOnImage(screen) {
  const { viewer } = screen;
  /** @type {Box | null} */
  let dragged = null;
  /** @type {PointerEvent | null} */
  let pressed = null;
  const gestures = new Gestures(viewer, {
    editable: () => screen.draft !== null,
    get: () => null,
    set: (box) => viewer.outline({ box: (dragged = box) }),
    smallest: () => screen.listing?.smallest_box ?? 1,
  });
  viewer.stage.addEventListener("pointerdown", (event) => {
    pressed = event.isPrimary && event.button !== 1 ? event : null;
  });
  viewer.stage.addEventListener("pointerup", (event) => {
    const still = pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) <= STEADY_PX;
    if (dragged) screen.draw(dragged, event.shiftKey);
    else if (still) screen.click(viewer.toSource(event), event.shiftKey || event.button === 2);
    viewer.outline({ box: (dragged = pressed = null) });
  });
  return () => {
    gestures.undo();
    pressed = null;
  };
}
