// The words around the board: who plays, whose move it is, and how the game ended.

import { positionAt } from "./api.js";
import { byId } from "./dom.js";
import { hasResigned, resultOf } from "./record.js";

/** @import {Table} from "./table.js" */

/** @type {Record<string, string>} */
const RESULTS = { "1-0": "White wins", "0-1": "Black wins", "1/2-1/2": "Draw" };

/** @param {string | undefined} text */
const isKnown = (text) => Boolean(text && !/^[?.]*$/.test(text));

/** @param {Table} table @returns {string[]} Who won and how, if the position shown is the last. */
function ending({ shown, state: { record, ply, isOnSideLine } }) {
  const result = isOnSideLine ? shown.result : resultOf(record);
  if (ply < shown.history.length || !RESULTS[result]) return [];
  if (result === shown.result) return [RESULTS[result], `by ${shown.ending}`];
  return hasResigned(record) ? [RESULTS[result], "by resignation"] : [RESULTS[result]];
}

/** @param {Table} table */
function waiting(table) {
  if (table.isEnginesTurn) return table.isThinking ? "Thinking…" : "The engine has not moved";
  const { turn, check } = positionAt(table.shown, table.state.ply);
  return `${turn === "white" ? "White" : "Black"} to move${check ? ", in check" : ""}`;
}

/** @param {Table} table @param {HTMLElement} verdict Lies over the board. */
export function showCaptions(table, verdict) {
  const { record, flipped, isAnalysing } = table.state;
  const { tags, seats } = record;
  const words = ending(table);
  byId("status").textContent = words.join(" ") || waiting(table);
  verdict.textContent = isAnalysing || !seats ? "" : words.join("\n");
  const name = (/** @type {string} */ side) =>
    (isKnown(tags[side]) ? tags[side] : side) +
    (isKnown(tags[`${side}Elo`]) ? ` (${tags[`${side}Elo`]})` : "");
  byId("top-player").textContent = name(flipped ? "White" : "Black");
  byId("bottom-player").textContent = name(flipped ? "Black" : "White");
  const place = seats ? [] : [tags.Event, tags.Site, tags.Date?.replaceAll(".??", "")];
  byId("event").textContent = place.filter(isKnown).join(", ");
}
