// What each key does in the meeting. A button stands for a key.

import { link } from "./link.js";

/** @import MeetingScreen from "./screen.js" */

/** @type {Record<string, number>} */
const STEPS = { ArrowLeft: -1, PageUp: -1, ArrowRight: 1, PageDown: 1 };

/**
 * True if the key is one of ours. While the server has yet to answer, only the picture takes any.
 * @param {MeetingScreen} screen
 * @param {string} key
 */
export function act(screen, key) {
  if (look(screen, key) || screen.waiting) return true;
  return move(screen, key) || enter(screen, key) || (screen.revote ? vote(screen, key) : record(screen, key));
}

/**
 * @param {MeetingScreen} screen
 * @param {string} key
 */
function look(screen, key) {
  const { stage } = screen;
  if (key === "f" && screen.data.follows) {
    screen.following.comeBack();
    return true;
  }
  const keys = stage.clip.frame === null ? "zhv" : "zhv ,.<>g";
  if (key.length !== 1 || !keys.includes(key)) return false;
  screen.takeInHand();
  if (key === "z") stage.toggleZoom();
  else if (key === "h") stage.bare = !stage.bare;
  else if (key === "v") stage.flip((stage.view + 1) % screen.data.views.length);
  else stage.clip.press(key);
  return true;
}

/**
 * @param {MeetingScreen} screen
 * @param {string} key
 */
function move(screen, key) {
  if (!(key in STEPS)) return false;
  if (screen.revote && screen.data.editable) {
    screen.message = "The re-vote on this case is not over. Wait for the votes, or cancel it.";
    return true;
  }
  if (screen.draft.overtaken) {
    screen.draft.forget();
    screen.restart();
  }
  screen.send({ kind: "step", by: STEPS[key] });
  return true;
}

/**
 * The keys that a draft and a vote share.
 * @param {MeetingScreen} screen
 * @param {string} key
 */
function enter(screen, key) {
  const { entry } = screen;
  if (!entry) return false;
  if (/^[1-9]$/.test(key)) screen.edit(() => screen.grade(Number(key)));
  else if (key === "ArrowUp" || key === "Backspace") entry.cursor = Math.max(entry.cursor - 1, 0);
  else if (key === "ArrowDown") entry.cursor = Math.min(entry.cursor + 1, screen.data.rows.length - 1);
  else return false;
  return true;
}

/**
 * @param {MeetingScreen} screen
 * @param {string} key
 */
function vote(screen, key) {
  const { ballot, data, revote } = screen;
  if (ballot && key === "Enter") {
    const missing = ballot.missing(data.rows);
    if (missing < 0) screen.ask(ballot.cast());
    else [ballot.cursor, screen.message] = [missing, `Your vote lacks ${data.rows[missing].label}.`];
  } else if (data.editable && (key === "s" || key === "c")) {
    screen.ask({ kind: key === "s" ? "show" : "cancel", revote: revote?.id });
  } else return key === "r";
  return true;
}

/**
 * @param {MeetingScreen} screen
 * @param {string} key
 */
function record(screen, key) {
  const { data, draft } = screen;
  const { excluding } = draft.entered;
  const elsewhere = link.room?.revote;
  if (!data.editable) {
    if (!data.notStarted || !/^([1-5]|Enter)$/.test(key)) return false;
    screen.message = data.notStarted;
  } else if (key === "b") screen.edit(() => screen.choose((screen.choice + 1) % data.boxes.length));
  else if (key === "p") screen.edit(() => setDrawing(screen, !screen.drawing));
  else if (key === "t") screen.writing = true;
  else if (key === "x" || key === "Escape") setExcluding(screen, key === "x" && !excluding);
  else if (key === "u") undo(screen);
  else if (key === "o" && draft.others.length) screen.send({ kind: "open", to: draft.others[0] });
  else if (key === "r" && elsewhere) screen.send({ kind: "open", to: elsewhere.alias });
  else if (key === "r") screen.ask({ kind: "call", alias: data.alias });
  else if (key === "d") screen.decide("deferred");
  else if (key === "Enter") screen.decide(excluding ? "excluded" : "agreed");
  else return false;
  return true;
}

/**
 * @param {MeetingScreen} screen
 * @param {boolean} drawing
 */
function setDrawing(screen, drawing) {
  screen.drawing = drawing;
  if (!drawing) return;
  screen.stage.bare = false;
  screen.stage.flip(0);
  screen.stage.clip.pause();
}

/**
 * @param {MeetingScreen} screen
 * @param {boolean} excluding
 */
function setExcluding(screen, excluding) {
  screen.draft.change({ excluding });
  screen.writing = excluding;
  screen.drawing = false;
  screen.message = "";
}

/** @param {MeetingScreen} screen */
function undo(screen) {
  screen.draft.forget();
  screen.message = "";
  screen.restart();
}
