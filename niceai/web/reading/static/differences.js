// After practice: where a reader's answers differ from the panel's, by row and by case.

import { button, counted, element } from "../../static/dom.js";

/** @import Room from "./room.js" */

/**
 * @typedef {{label: string, cases: number, same: number, lean: number | null}} Likeness
 * @typedef {{rows: Likeness[], cases: {token: string, rows: string[][]}[], alone: number}} Result
 */

const A_HABIT = 0.5;

/** @param {Likeness} row */
function leanInWords({ lean }) {
  if (lean === null) return "";
  return Math.abs(lean) < 0.05 ? "level" : `${Math.abs(lean).toFixed(1)} ${lean > 0 ? "higher" : "lower"}`;
}

/** @param {Likeness[]} rows */
function verdict(rows) {
  if (!rows.length) return "Answer a practice case first.";
  const [same, all] = [rows.reduce((sum, row) => sum + row.same, 0), rows.reduce((sum, row) => sum + row.cases, 0)];
  const [most] = rows.toSorted((a, b) => Math.abs(b.lean ?? 0) - Math.abs(a.lean ?? 0));
  const habit = Math.abs(most.lean ?? 0) >= A_HABIT ? ` You lean most on ${most.label}: ${leanInWords(most)} on average.` : "";
  return `${same} of your ${all} answers were the panel's.${habit}`;
}

/**
 * @param {Room} room
 * @param {(token: string) => void} onChoice
 */
export async function showDifferences(room, onChoice) {
  const { sitting, server, sheets } = room;
  const { dataset, token: inHand } = sitting;
  /** @type {Result | null} */
  const result = await server.json(`practice?${new URLSearchParams({ dataset: dataset ?? "" })}`).catch(() => null);
  if (sitting.dataset !== dataset || sitting.token !== inHand) return; // The reader has moved on.
  if (!result) return room.say("The comparison needs the server, which cannot be reached.");
  /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
  const line = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const lines = result.rows.map((row) => {
    const made = line("td", [row.label, `${row.same} of ${row.cases}`, leanInWords(row)]);
    made.classList.toggle("habit", Math.abs(row.lean ?? 0) >= A_HABIT);
    return made;
  });
  const cases = result.cases.map(({ token, rows }) => {
    const open = button(`Case ${sitting.queue.position(token) + 1}`, () => {
      sheets.close();
      onChoice(token);
    });
    const said = rows.map(([label, own, agreed]) => `${label}: you ${own}, panel ${agreed}`);
    return element("li", {}, open, said.join(" · "));
  });
  const heading = cases.length ? "Two steps or more apart, or another choice:" : "No answer was two steps or more from the panel's.";
  const table = element("table", {}, line("th", ["Row", "The same", "You, on average"]), ...lines);
  sheets.show("differences", "You and the panel", [
    element("p", {}, verdict(result.rows)),
    lines.length ? element("div", { class: "sides" }, table, element("div", {}, heading, element("ul", {}, ...cases))) : "",
    element("small", {}, result.alone ? `In ${counted(result.alone, "case")}, one adjudicator stood in for the panel.` : ""),
  ]);
}
