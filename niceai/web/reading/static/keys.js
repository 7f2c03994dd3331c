// Which key means which action. The list that "?" shows is made from the same table.

import { isShortcut, keyName } from "../../static/keyboard.js";
import { CLIP_KEYS } from "../../static/clip-player.js";

/** @import {ActionName} from "./actions.js" */

/**
 * @typedef {object} Command
 * @property {ActionName} action
 * @property {number} value The key's place in its line of the table, from 1; or the button's value.
 * @property {number} [row] The row of a grade that was clicked.
 * @property {boolean} [repeats] Holding the key down does it again.
 */

/** @type {{keys: string[], shown?: string, action: ActionName, does: string, repeats?: boolean}[]} */
const KEYS = [
  { keys: [..."1234567"], shown: "1 – 5", action: "choose", does: "Grade the row in hand and move on" },
  { keys: ["Enter"], action: "save", does: "Save and show the next case" },
  { keys: ["Backspace"], action: "erase", does: "Take back the last grade (on a Mac, the delete key)" },
  { keys: ["ArrowUp", "ArrowDown"], shown: "↑ ↓", action: "move", does: "Choose a row", repeats: true },
  { keys: ["ArrowLeft", "ArrowRight"], shown: "← →", action: "nudge", does: "Lower or raise its grade" },
  { keys: ["Escape"], shown: "Esc", action: "cancel", does: "Undo changes to a saved read" },
  { keys: ["r", "Delete"], action: "removeBox", does: "Remove the box" },
  { keys: ["z"], action: "zoom", does: "Zoom to the box, and back" },
  { keys: ["-", "+", "="], shown: "+ −", action: "magnify", does: "Zoom (also the wheel, or a pinch)", repeats: true },
  { keys: ["p"], action: "panning", does: "Drag to pan (also the right button, or two fingers)" },
  { keys: ["h"], action: "outline", does: "Hide or show the outline" },
  { keys: ["v"], action: "flip", does: "The polyp's other views, if it has any" },
  { keys: ["f"], action: "fullScreen", does: "Full screen" },
  { keys: ["a"], action: "atlas", does: "The study's guidance, and examples of each grade" },
  { keys: ["d"], action: "differences", does: "In practice: where you differ from the panel" },
  { keys: ["x"], action: "cannotAssess", does: "Cannot assess, then a digit for the reason" },
  { keys: ["t"], action: "type3", does: "Suspect Type 3" },
  { keys: ["s"], action: "serrated", does: "Suspect serrated" },
  { keys: ["c"], action: "comment", does: "Write a comment; Enter returns to the grades" },
  { keys: ["l"], action: "later", does: "Leave this case for later" },
  { keys: ["b", "PageUp"], action: "back", does: "Back one case, to revise it (also Page Up)" },
  { keys: ["n", "PageDown"], action: "forward", does: "Forward one case (also Page Down)" },
  { keys: ["m"], action: "cases", does: "My cases" },
  { keys: ["?"], action: "help", does: "This list" },
];

export const KEY_LIST = KEYS.map(({ keys, shown, does }) => ({
  shown: shown ?? keys[0][0].toUpperCase() + keys[0].slice(1),
  does,
})).concat(CLIP_KEYS);

/**
 * @param {KeyboardEvent} event
 * @returns {Command | null}
 */
export function commandFor(event) {
  if (isShortcut(event)) return null;
  const name = keyName(event);
  const line = KEYS.find(({ keys }) => keys.includes(name));
  return line ? { action: line.action, value: line.keys.indexOf(name) + 1, repeats: line.repeats } : null;
}
