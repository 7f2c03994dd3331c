// Mending a frame without leaving its sheet: a drag draws a box, and a right click gives or removes one.

import { BoxDrag } from "../../static/box-drag.js";
import { element, find, within } from "../../static/dom.js";

/** @import {FrameDraft} from "./frame-draft.js" */
/** @import {Sheet} from "./sheet.js" */

/** @typedef {{clientX: number, clientY: number}} Pointer */

const STEADY_PX = 4;
const STEADY_FINGER_PX = 14;
const SMALLEST_PX = 10; // Anything less is a click with an unsteady hand, and marks the frame.

/**
 * The point of the frame under a pointer, and the screen pixels for one of the frame's.
 * @param {HTMLElement} tile
 * @param {FrameDraft} draft
 * @param {Pointer} pointer
 */
function locate(tile, { frame }, { clientX, clientY }) {
  const [columns, rows] = frame.size;
  // The frame is fitted into its tile, at the left.
  const { left, top, width, height } = find(tile, ".whole", HTMLElement).getBoundingClientRect();
  const scale = Math.min(width / columns, height / rows);
  return { scale, point: [(clientX - left) / scale, (clientY - top - (height - rows * scale) / 2) / scale] };
}

/**
 * @param {Sheet} sheet
 * @param {() => void} onChange
 */
export function listenOnTiles(sheet, onChange) {
  const { grid } = sheet;
  const outline = element("div", { class: "dragged" });
  /** @type {{tile: HTMLElement, place: number, from: Pointer, touched?: boolean} | null} */
  let held = null;

  /** @param {MouseEvent} event */
  const tileAt = (event) => {
    const tile = within(event, "button:has(.whole)");
    return tile && { tile, place: Number(tile.dataset.value), from: event };
  };

  grid.addEventListener("contextmenu", (event) => {
    event.preventDefault();
    const at = tileAt(event);
    if (at) sheet.giveOrRemove(at.place, locate(at.tile, sheet.drafts[at.place], event).point);
    onChange();
  });
  grid.addEventListener("pointerdown", (event) => {
    if (outline.isConnected) sheet.repaint(); // A second finger calls the drag off.
    held = event.button === 0 && event.isPrimary ? tileAt(event) : null;
  });
  // Left to the browser, a tap is lost after a quick drag, and an unsteady one counts twice.
  /** @param {TouchEvent} event */
  const takeTouch = (event) => {
    event.preventDefault();
    if (held) held.touched = true;
  };
  grid.addEventListener("touchstart", takeTouch, { passive: false });
  grid.addEventListener("pointermove", (event) => {
    if (!held?.tile.isConnected || !event.buttons) return;
    const { tile, from, touched } = held;
    const [across, down] = [event.clientX - from.clientX, event.clientY - from.clientY];
    if (!outline.isConnected) {
      if (Math.hypot(across, down) <= (touched ? STEADY_FINGER_PX : STEADY_PX)) return;
      // The frame grows about the corner that is set already, so that the other can be placed well.
      const { left, top } = tile.getBoundingClientRect();
      tile.style.transformOrigin = `${from.clientX - left}px ${from.clientY - top}px`;
      tile.classList.add("enlarged");
      grid.append(outline);
      grid.setPointerCapture(event.pointerId); // Which also keeps the click from the tile.
    }
    const [left, top] = [Math.min(from.clientX, event.clientX), Math.min(from.clientY, event.clientY)];
    outline.style.cssText = `left: ${left}px; top: ${top}px; width: ${Math.abs(across)}px; height: ${Math.abs(down)}px`;
  });
  grid.addEventListener("pointerup", (event) => {
    if (held && outline.isConnected) {
      const { tile, place, from } = held;
      const draft = sheet.drafts[place];
      const { point: start, scale } = locate(tile, draft, from);
      const drag = new BoxDrag({ box: null, edges: null, start, size: draft.frame.size, scale, smallest: SMALLEST_PX / scale });
      sheet.draw(place, drag.to(locate(tile, draft, event).point));
      onChange();
    } else if (held?.touched) {
      const { clientX, clientY } = event;
      held.tile.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1, clientX, clientY }));
    }
    held = null;
  });
  grid.addEventListener("pointercancel", () => outline.isConnected && sheet.repaint());
}
