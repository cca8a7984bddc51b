import { positionAt } from "./api.js";
import { byId, html } from "./dom.js";

/** @import {Game} from "./api.js" */
/** @import {Fault} from "./review.js" */

/**
 * @param {Game} game
 * @param {number} ply The one on the board.
 * @param {(Fault | undefined)[]} faults By move.
 * @param {(ply: number) => void} visit
 */
export function showMoves(game, ply, faults, visit) {
  /** @type {HTMLElement[]} */
  const rows = [];
  const buttons = game.history.map((move, i) => {
    const { turn, fen } = positionAt(game, i);
    if (turn === "white" || i === 0)
      rows.push(html("li", {}, html("span", {}, `${fen.split(" ")[5]}.`)));
    if (turn === "black" && i === 0) rows[0].append(html("span", {}, "…"));
    const button = html(
      "button",
      {
        class: faults[i]?.name ?? "",
        "aria-current": String(i + 1 === ply),
        tabindex: i + 1 === ply ? 0 : -1,
      },
      move.san + (faults[i]?.mark ?? ""),
    );
    button.addEventListener("click", () => visit(i + 1));
    rows[rows.length - 1].append(button);
    return button;
  });
  const list = byId("moves");
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(...rows);
  // Not scrollIntoView, which on a phone would scroll the board away.
  list.scrollTop = (buttons[ply - 1]?.offsetTop ?? 0) - list.clientHeight / 2;
  if (hadFocus) buttons[ply - 1]?.focus({ preventScroll: true });
}
