// The words and outlines of the boxing screen, from its state.

import { counted, element, setAttributes, shape, showPressed, write } from "../../static/dom.js";

/** @import Boxing from "./boxing.js" */
/** @import {FrameDraft} from "./frame-draft.js" */

/** @param {Boxing} screen */
export function paint(screen) {
  const { parts, pile, draft, sheet, turn } = screen;
  screen.root.dataset.mode = !turn ? "idle" : screen.onSheet ? "sheet" : "frame";
  paintHeader(screen);
  const [title, text] = curtain(screen);
  parts.curtain.hidden = !title;
  write(parts.curtainTitle, title);
  write(parts.curtainText, text);
  parts.signIn.hidden = screen.server.state !== "signed-out";
  if (turn && screen.onSheet) {
    const mend = sheet.marked.size ? `, then mend ${sheet.marked.size}` : "";
    write(parts.acceptSheet, `Accept ${turn.length - sheet.marked.size}${mend}`);
  }
  parts.finder.hidden = !pile.unsearched || Boolean(draft?.frame.polyps) || screen.onSheet;
  parts.toFinder.hidden = !screen.options.coordinates;
  write(parts.finderText, finderText(screen));
  showPressed(parts.add, screen.adding);
  paintDraft(screen, draft);
}

/** @param {Boxing} screen */
function paintHeader({ parts, pile, outbox, server, history, listing, app, total }) {
  write(parts.progress, listing ? `${counted(pile.left, "frame")} to go` : "");
  parts.meter.style.width = `${total ? (100 * (total - pile.left)) / total : 0}%`;
  parts.undo.toggleAttribute("disabled", !history.length);
  const { unsaved, refused } = outbox;
  const connected = server.state === "online" && outbox.server.state === "online";
  const kept = outbox.durable ? "kept in this browser" : "do not close this tab";
  let saving = connected ? (unsaved ? "Saving…" : "All saved") : `No connection. ${unsaved} unsaved, ${kept}`;
  if (refused.length) saving = `${refused.length} unsaved, ${kept}. ${refused[0].refusal?.refusal}`;
  write(parts.saving, saving);
  parts.drop.hidden = !refused.length;
  setAttributes(parts.saving, { "data-unsaved": unsaved, "data-state": connected && !refused.length ? "good" : "waiting" });
  const others = listing?.other_datasets ?? [];
  if (parts.others.childElementCount === others.length) return;
  /** @param {string} dataset */
  const link = (dataset) => element("a", { href: new URL(`grade?${new URLSearchParams({ dataset })}`, app).href }, `Dataset ${dataset}`);
  parts.others.replaceChildren(...others.map(link));
}

/** @param {Boxing} screen */
function curtain({ server, failure, listing, turn, shown, options }) {
  if (server.state === "signed-out") return ["You are signed out", "Unsaved boxes are sent when you next sign in here."];
  if (failure) return failure;
  if (listing && !turn) return [`No frame of dataset ${options.dataset} is waiting for you`, "U takes back your last step."];
  if (!shown) return [server.state === "offline" ? "Waiting for the server…" : "Loading…", ""];
  return ["", ""];
}

/** @param {Boxing} screen */
function finderText({ options, done }) {
  if (done < options.enough) return `Boxed so far: ${done}. From about ${options.enough}, the polyp finder can learn to propose the rest.`;
  const who = options.coordinates ? "Start it, and its" : "Once a coordinator starts it, its";
  return `${counted(done, "frame")} are boxed: enough for the polyp finder. ${who} proposals appear here.`;
}

/**
 * @param {Boxing} screen
 * @param {FrameDraft | null} draft
 */
function paintDraft({ parts, adding }, draft) {
  const polyps = draft?.polyps ?? [];
  const searched = draft?.frame.polyps;
  let [title, text] = ["Drag a box round the polyp", "Then press Enter."];
  if (adding) [title, text] = ["Another polyp", searched ? "Click on it, or drag a box round it." : "Drag a box round it."];
  else if (polyps.length && searched) [title, text] = ["Is this right?", "If not, click on the polyp for another box, or drag your own."];
  else if (searched) [title, text] = [searched.length ? "No box" : "The finder sees no polyp", "If there is one, click on it, or drag a box round it."];
  write(parts.guideTitle, title);
  write(parts.guideText, text);
  write(parts.acceptFrame, polyps.every(({ drawn }) => drawn) ? "Save" : "Accept");
  parts.acceptFrame.parentElement?.classList.toggle("ready", polyps.length > 0);
  parts.polyps.replaceChildren(
    ...polyps.map(({ drawn }, place) => {
      const key = element("kbd", {}, String(place + 1));
      const remove = element("button", { "data-action": "remove", "data-value": place }, key, " Remove");
      return element("li", {}, `Polyp ${place + 1}: ${drawn ? "drawn by you" : "the finder's box"}`, remove);
    }),
  );
  const lettering = (draft?.frame.size[1] ?? 0) / 36;
  parts.boxes.replaceChildren(
    ...polyps.flatMap(({ box: [x, y, width, height], drawn }, place) => [
      shape("rect", { class: "polyp shade", x, y, width, height }),
      shape("rect", { class: drawn ? "polyp" : "polyp proposed", x, y, width, height }),
      shape("text", { x, y: Math.max(lettering, y - lettering / 4), "font-size": lettering }, polyps.length > 1 ? String(place + 1) : ""),
    ]),
  );
}
