// The card that takes FEN and PGN in and out.

import { get, judgeOf, lineOf, positionAt, readPgn } from "./api.js";
import { attempt, byId, control, html, onClick, showProblem } from "./dom.js";
import { loadedRecord, newRecord, sharedPlies } from "./record.js";

/** @import {Game} from "./api.js" */
/** @import {Pickers} from "./pickers.js" */
/** @import {Table} from "./table.js" */

/** Even a damaged one, so that the message is about FENs. */
const LOOKS_LIKE_FEN = /^\w+(\/\w*){2,}/;

/** The person gets the move, so that the position stays. @param {Game} game @param {Pickers} pickers */
export function recordFrom(game, pickers) {
  if (pickers.seats.side !== "both") pickers.seats = { ...pickers.seats, side: game.turn };
  return newRecord(game, pickers.seats);
}

/** @param {Table} table @param {Pickers} pickers @param {string} text */
async function load(table, pickers, text) {
  if (LOOKS_LIKE_FEN.test(text))
    return table.start(
      recordFrom(await get("game", { position: text }), pickers),
      table.state.isAnalysing,
    );
  const { tags, more_games: hasMore, ...game } = await readPgn(text);
  table.start(loadedRecord(game, tags), true);
  if (hasMore) showProblem("Only the first game was loaded.");
  const judge = judgeOf(table.nets);
  if (judge) attempt(() => table.review(judge.name));
}

/** Nobody played a side line, so it bears no names. @param {Table} table @returns {Promise<string>} */
function writePgn({ shown, state: { record } }) {
  const isSideLine = sharedPlies(record.game, shown) < shown.history.length;
  return get("pgn", { ...lineOf(shown), ...(isSideLine ? { Event: "Analysis" } : record.tags) });
}

/** @param {string} text */
function offerText(text) {
  control("text").value = text;
  control("text").select();
}

/** @param {Table} table @param {Pickers} pickers */
export function connectTransfer(table, pickers) {
  // On a phone this card is far below the board, so a fault is told here, and a game is scrolled to.
  onClick("load", async () => {
    const problem = byId("load-problem");
    problem.textContent = "";
    try {
      await load(table, pickers, control("text").value.trim());
      scrollTo(0, 0);
    } catch (error) {
      problem.textContent = /** @type {Error} */ (error).message;
      problem.scrollIntoView({ block: "nearest" });
    }
  });
  onClick("show-fen", () => offerText(positionAt(table.shown, table.state.ply).fen));
  onClick("show-pgn", async () => offerText(await writePgn(table)));
  onClick("save-pgn", async () => {
    const url = URL.createObjectURL(new Blob([await writePgn(table)]));
    html("a", { href: url, download: "plykiln.pgn" }).click();
    URL.revokeObjectURL(url);
  });
}
