// Draws the screen round the picture, from the server's `data` and what has been entered.

import { button, counted, element, showPressed, write } from "../../static/dom.js";
import { link } from "./link.js";

/** @import MeetingScreen from "./screen.js" */
/** @import {Grades, Note, Row} from "./content.js" */

/**
 * Grades amount to a NICE type. A diagnosis is only what somebody entered as one.
 * @type {Record<string, string>}
 */
const FAVOURED = { hyperplastic: "Type 1", indeterminate: "neither", adenoma: "Type 2" };

/** @type {WeakMap<Element, string>} */
const drawnAs = new WeakMap();

/**
 * Leaves the children alone if they would look the same. The chair's pointer repaints a member's
 * screen many times a second, and a button that is replaced under a finger takes no tap.
 * @param {Element} target
 * @param {Element[]} children
 */
function fill(target, children) {
  const look = children.map((child) => new XMLSerializer().serializeToString(child)).join("");
  if (drawnAs.get(target) === look) return false;
  drawnAs.set(target, look);
  target.replaceChildren(...children);
  return true;
}

/** @param {string} [colour] */
const coloured = (colour) => ({ style: colour ? `--colour: ${colour}` : "" });

/**
 * @param {string} text
 * @param {boolean} pressed
 * @param {() => void} onClick
 * @param {Record<string, string>} [attributes]
 */
function toggle(text, pressed, onClick, attributes) {
  return button(text, onClick, { "aria-pressed": String(pressed), tabindex: -1, ...attributes });
}

/**
 * @param {Row} row
 * @param {Grades | null | undefined} grades
 */
function labelOf({ key, options }, grades) {
  return options.find(({ value }) => value === grades?.[key])?.label ?? String(grades?.[key] ?? "–");
}

/**
 * @param {Row[]} rows
 * @param {Grades} grades
 */
function favoured(rows, grades) {
  const counting = rows.filter((row) => row.leaning);
  if (counting.some((row) => !grades[row.key])) return "–";
  const lean = counting.reduce((sum, row) => sum + row.leaning * Number(grades[row.key]), 0);
  return Object.values(FAVOURED)[Math.sign(lean) + 1];
}

/** @param {MeetingScreen} screen */
function lastHeading({ data, draft, revote, ballot, following }) {
  if (revote) return ballot ? "Your vote" : "Voting";
  if (data.editable && draft.changed) return "Not recorded yet";
  return following.viewOf(data)?.draft ? "Chair's draft" : data.standing;
}

/** @param {MeetingScreen} screen */
function paintTable(screen) {
  const { data, entry, revote, ballot } = screen;
  // A screen that others are watching shows only that a row has been answered.
  const masked = Boolean(ballot && data.meeting?.watched);
  const grades = revote ? (ballot?.grades ?? {}) : screen.shown.grades;
  const cursor = entry?.cursor ?? screen.following.viewOf(data)?.draft?.cursor;
  const heads = data.columns.map(({ name, colour }) =>
    element("th", { title: name, ...coloured(colour) }, element("span", {}, name)),
  );
  const last = element("th", coloured("#333"), lastHeading(screen));
  fill(screen.part("thead"), [element("tr", {}, element("th"), ...heads, last)]);

  /** @type {(label: string, classes: Record<string, boolean>, cells: (Node | string)[][]) => Element} */
  const line = (label, classes, cells) =>
    element(
      "tr",
      { class: Object.keys(classes).filter((name) => classes[name]).join(" ") },
      element("th", { title: label }, label),
      ...cells.map((cell) => element("td", {}, ...cell)),
    );
  /** @type {(read: string, vote?: string) => (Node | string)[]} */
  const withVote = (read, vote) => (vote ? [element("small", {}, `${read}→`), vote] : [read]);
  const lines = data.rows.map((row, index) => {
    const { key, label, disputed, own } = row;
    const choices = row.options.map((option, at) => {
      const choose = () => screen.edit(() => screen.grade(at + 1, index));
      return toggle(option.label, !masked && grades[key] === option.value, choose, { title: option.meaning });
    });
    const given = data.columns.map(({ grades, votes }) => withVote(labelOf(row, grades), votes && labelOf(row, votes)));
    const classes = { disputed, own, cursor: index === cursor, answered: masked && key in grades };
    return line(label, classes, [...given, entry ? [element("div", {}, ...choices)] : [labelOf(row, grades)]]);
  });
  const calls = data.columns.map(({ diagnosis, votes }) => [
    votes ? `→ ${favoured(data.rows, votes)}` : (FAVOURED[diagnosis ?? ""] ?? "–"),
  ]);
  const summary = [...calls, [masked ? "–" : favoured(data.rows, grades)]];
  const sum = line("Grades favour", { diagnosis: true, disputed: data.diagnosesDiffer && !data.revote }, summary);
  const said = data.columns.map(({ stated, sure }) => [
    stated ?? "–",
    ...(typeof sure === "boolean" ? [element("small", {}, `${sure ? "high" : "low"} confidence`)] : []),
  ]);
  const diagnoses = new Set(data.columns.flatMap(({ stated }) => stated ?? []));
  const own = diagnoses.size ? [line("Calls it", { diagnosis: true, disputed: diagnoses.size > 1 }, [...said, []])] : [];
  lines.splice(data.rows.filter((row) => !row.own).length, 0, sum, ...own);
  if (fill(screen.part("tbody"), lines)) keepInSight(screen.part(".scroll"));
  const row = data.rows[cursor ?? -1];
  const digits = row?.own ? row.options.map(({ meaning }, at) => `${at + 1}: ${meaning}`) : [];
  write(screen.part(".wording"), entry && row ? [row.wording, ...digits].join(" · ") : "");
}

/**
 * Scrolls the table to the row in hand, and not the page.
 * @param {HTMLElement} scroll
 */
function keepInSight(scroll) {
  const [row, room] = [scroll.querySelector("tr.cursor")?.getBoundingClientRect(), scroll.getBoundingClientRect()];
  if (row) scroll.scrollTop += Math.max(0, row.bottom - room.bottom) - Math.max(0, room.top - row.top + row.height);
}

/**
 * What Enter will record, in the words that will confirm it.
 * @param {MeetingScreen} screen
 */
function plan({ data, shown, choice }) {
  const { grades, box, frame, reason = "", excluding } = shown;
  const digits = data.rows.filter(({ own }) => !own).map(({ key }) => grades[key] ?? "–");
  const quorate = data.meeting?.quorate;
  const agreed = [quorate ? "agreed" : "one adjudicator's decision", ...(digits.some(Number) ? digits : [])];
  const answers = data.rows.filter(({ own }) => own).map(({ key, label }) => `${label}: ${grades[key] ?? "–"}`);
  const boxed = box ? (data.boxes[choice]?.phrase ?? "the drawn box") : "no box";
  const phrases = [
    ...(excluding ? [quorate ? "excluded" : "excluded by one adjudicator"] : [agreed.join(" "), ...answers]),
    !excluding && (frame === null ? boxed : `${boxed} on frame ${frame}`),
    data.notBlind && "not blind",
    reason.trim() && `“${reason.trim()}”`,
  ];
  return phrases.filter(Boolean).join(", ");
}

/** @param {MeetingScreen} screen */
function planLine(screen) {
  const { data, revote, ballot } = screen;
  if (revote) {
    const mine = revote.has_mine && !ballot?.changed ? "Your vote is in. " : "";
    return `Private re-vote. ${mine}Waiting for ${revote.waiting.join(", ")}.`;
  }
  if (data.editable) return `Enter records: ${plan(screen)}`;
  const view = screen.following.viewOf(data);
  if (view?.draft) return `The chair's draft: ${plan(screen)}`;
  return view && data.notBlind ? "The chair's draft is not sent to you, since this panel is not blind." : "";
}

/**
 * Where a member's screen stands towards the chair's; for the chair, who has dropped out.
 * @param {MeetingScreen} screen
 */
function standing({ data, following }) {
  const { chair, chairConnected, away = [] } = data.meeting ?? {};
  if (data.editable && away.length) return `Not connected: ${away.join(", ")}.`;
  if (!data.follows || !link.room) return "";
  if (!chairConnected) return `${chair}, who has the chair, is not connected.`;
  if (following.astray) return following.elsewhere ? `${chair} is on another case.` : "You are looking round.";
  return link.view ? `Following ${chair}.` : `${chair} is showing no case just now.`;
}

/** @param {Note[]} entries */
function notes(entries) {
  return entries.map(({ name, text, colour }) =>
    element("li", coloured(colour), element("strong", {}, `${name}: `), text),
  );
}

/** @param {MeetingScreen} screen */
function paintButtons(screen) {
  const { data, draft, stage, revote, following } = screen;
  const { excluding } = draft.entered;
  /** @param {string} key */
  const buttonFor = (key) => screen.part(`:not(.ballot) > [data-key="${key}"]`);
  /** @type {(selector: string, text: string) => void} */
  const say = (selector, text) => write(screen.part(selector), text);
  showPressed(buttonFor("z"), stage.viewer.zoomed);
  showPressed(buttonFor("h"), stage.bare);
  showPressed(buttonFor("p"), screen.drawing);
  buttonFor("v").hidden = data.views.length < 2;
  say(".view", [`View ${stage.view + 1} of ${data.views.length}`, data.views[stage.view].light].filter(Boolean).join(" · "));
  buttonFor("f").hidden = !data.follows || !following.astray;
  buttonFor("u").hidden = !draft.changed;
  const { length } = draft.others;
  buttonFor("o").hidden = length === 0;
  say('[data-key="o"] span', `${counted(length, "other case")} with unsaved changes`);
  say(".actions .primary span", excluding ? "Exclude" : data.meeting?.quorate ? "Agree" : "Decide alone");
  say('[data-key="x"] span', excluding ? "Keep the case" : "Exclude");
  say('[data-key="x"] kbd', excluding ? "Esc" : "X");
  say('[data-key="r"] span', link.room?.revote ? "Back to the re-vote" : "Re-vote");
  screen.part(".ballot").hidden = !revote;
  screen.part(".ballot .send").hidden = !revote?.asks_me;
  say(".ballot .send span", revote?.has_mine ? "Change my vote" : "Send my vote");
  screen.part('[data-key="s"]').hidden = !data.editable || (revote?.voted.length ?? 0) < 2;
  screen.part('[data-key="c"]').hidden = !data.editable;
  const choices = data.boxes.map(({ name, colour, frame }, index) => {
    const choose = () => screen.edit(() => screen.choose(index));
    const title = frame === null ? name : `${name}, frame ${frame}`;
    return toggle(name, index === screen.choice, choose, { title, ...coloured(colour) });
  });
  fill(screen.part(".choices"), choices);
}

/** @param {MeetingScreen} screen */
export function paint(screen) {
  const { root, data, draft, revote } = screen;
  const states = {
    editable: data.editable && !revote,
    entering: screen.entry !== null,
    voting: revote !== null,
    masked: Boolean(screen.ballot && data.meeting?.watched),
    excluding: !revote && Boolean(screen.shown.excluding),
    drawing: screen.drawing,
    crowded: data.columns.length > 4,
    long: data.rows.some((row) => row.own),
    waiting: screen.waiting,
    "other-view": screen.stage.view > 0,
  };
  for (const [name, applies] of Object.entries(states)) root.classList.toggle(name, applies);
  root.style.setProperty("--ground", data.ground);
  root.dataset.painted = screen.stage.painted;
  paintTable(screen);
  paintButtons(screen);
  fill(screen.part(".verdicts"), notes(data.verdicts));
  fill(screen.part(".remarks"), notes(data.remarks));
  fill(screen.part(".history"), data.history.map((text) => element("li", {}, text)));
  const parked = !data.editable && !data.meeting?.chairConnected && data.notStarted && draft.changed;
  const texts = {
    name: data.name,
    place: data.place,
    reasons: data.reasons,
    plan: planLine(screen),
    standing: standing(screen),
    attendance: data.meeting?.attendance ?? "",
    message: screen.message || (parked ? "Your unsaved changes come back when you take the chair." : ""),
    recorded: data.recorded,
    "not-blind": data.notBlind,
    "no-quorum": data.noQuorum,
  };
  for (const [name, text] of Object.entries(texts)) write(screen.part(`.${name}`), text);
}
