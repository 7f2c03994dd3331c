// Which key means which action. The list that "?" shows is made from the same table.

const KEYS = [
  { keys: ["1", "2", "3", "4", "5"], shown: "1 – 5", action: "choose", does: "Grade the row in hand and move on" },
  { keys: ["Enter"], action: "save", does: "Save and show the next case" },
  { keys: ["Backspace"], action: "erase", does: "Take back the last grade" },
  { keys: ["ArrowUp", "ArrowDown"], shown: "↑ ↓", action: "move", does: "Choose a row", repeats: true },
  { keys: ["ArrowLeft", "ArrowRight"], shown: "← →", action: "nudge", does: "Lower or raise its grade" },
  { keys: ["Escape"], shown: "Esc", action: "cancel", does: "Undo changes to a saved read" },
  { keys: ["Delete"], action: "removeBox", does: "Remove the box" },
  { keys: ["z"], action: "zoom", does: "Zoom to the box, and back" },
  { keys: ["-", "+", "="], shown: "+ −", action: "magnify", does: "Zoom (also the wheel, or a pinch)", repeats: true },
  { keys: ["p"], action: "panning", does: "Drag to pan (also the right button, or two fingers)" },
  { keys: ["h"], action: "outline", does: "Hide or show the outline" },
  { keys: ["f"], action: "fullScreen", does: "Full screen" },
  { keys: ["x"], action: "cannotAssess", does: "Cannot assess, then a digit for the reason" },
  { keys: ["t"], action: "type3", does: "Suspect Type 3" },
  { keys: ["s"], action: "serrated", does: "Suspect serrated" },
  { keys: ["c"], action: "comment", does: "Write a comment; Enter returns to the grades" },
  { keys: ["l"], action: "later", does: "Leave this case for later" },
  { keys: ["b", "PageUp"], shown: "B", action: "back", does: "Back one case, to revise it (also Page Up)" },
  { keys: ["n", "PageDown"], shown: "N", action: "forward", does: "Forward one case (also Page Down)" },
  { keys: ["m"], action: "cases", does: "My cases" },
  { keys: ["?"], action: "help", does: "This list" },
];

export const KEY_LIST = KEYS.map(({ keys, shown, does }) => ({
  shown: shown ?? keys[0][0].toUpperCase() + keys[0].slice(1),
  does,
}));

/** A key as the table names it, whatever the layout: French digits need Shift, Korean keys are not Latin. */
function named({ key, code }) {
  const digit = /^Digit([1-5])$/.exec(code);
  if (digit) return digit[1];
  const letter = /^Key([A-Z])$/.exec(code);
  if (letter && !/^[ -~]$/.test(key)) return letter[1].toLowerCase();
  return key.length === 1 ? key.toLowerCase() : key;
}

/** `{action, value, repeats}` for a key of ours; `value` is the key's place in its row, from 1. */
export function commandFor(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return null;
  const name = named(event);
  const row = KEYS.find(({ keys }) => keys.includes(name));
  return row ? { action: row.action, value: row.keys.indexOf(name) + 1, repeats: row.repeats } : null;
}
