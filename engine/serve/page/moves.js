// The list of a game's moves, with any side line under the move that it replaces.

import { positionAt } from "./api.js";
import { byId, html } from "./dom.js";
import { sharedPlies } from "./record.js";
import { faultsOf } from "./review.js";

/** @import {Game} from "./api.js" */
/** @import {TableState} from "./table.js" */
/** @typedef {(ply: number, isOnSideLine: boolean) => void} Visit */

/** @param {Game} game @param {number} ply */
const moveNumber = (game, ply) => `${positionAt(game, ply).fen.split(" ")[5]}.`;

/** @param {string} text @param {boolean} isCurrent @param {() => void} action */
function moveButton(text, isCurrent, action, className = "") {
  const button = html(
    "button",
    { class: className, "aria-current": String(isCurrent), tabindex: isCurrent ? 0 : -1 },
    text,
  );
  button.addEventListener("click", action);
  return button;
}

/** @param {Game} line @param {number} fork @param {number} current @param {Visit} visit */
function sideLineRow(line, fork, current, visit) {
  const buttons = line.history.slice(fork).map((move, n) => {
    const ply = fork + n;
    const isWhites = positionAt(line, ply).turn === "white";
    const number = isWhites ? moveNumber(line, ply) : n === 0 ? `${moveNumber(line, ply)}..` : "";
    const button = moveButton(move.san, ply + 1 === current, () => visit(ply + 1, true));
    button.dataset.number = number;
    return button;
  });
  return html("li", { class: "side-line", "aria-label": "Side line" }, ...buttons);
}

/** @param {TableState} state @param {Visit} visit */
export function showMoves({ record, sideLine, isOnSideLine, ply }, visit) {
  const { game } = record;
  const faults = faultsOf(record);
  const fork = sideLine ? sharedPlies(game, sideLine) : Infinity;
  const isPastFork = isOnSideLine && ply > fork;
  /** @type {HTMLElement[]} */
  const rows = [];
  let forkRow = 0;
  game.history.forEach((move, i) => {
    const { turn } = positionAt(game, i);
    if (turn === "white" || i === 0)
      rows.push(html("li", {}, html("span", {}, moveNumber(game, i))));
    if (turn === "black" && i === 0) rows[0].append(html("span", {}, "…"));
    const text = move.san + (faults[i]?.mark ?? "");
    rows[rows.length - 1].append(
      moveButton(text, !isPastFork && i + 1 === ply, () => visit(i + 1, false), faults[i]?.name),
    );
    if (i <= fork) forkRow = rows.length;
  });
  if (sideLine) rows.splice(forkRow, 0, sideLineRow(sideLine, fork, isPastFork ? ply : 0, visit));
  const list = byId("moves");
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(...rows);
  /** @type {HTMLElement | null} */
  const current = list.querySelector('[aria-current="true"]');
  // Not scrollIntoView, which on a phone would scroll the board away.
  list.scrollTop = (current?.offsetTop ?? 0) - list.clientHeight / 2;
  if (hadFocus) (current ?? byId("next")).focus({ preventScroll: true });
}
