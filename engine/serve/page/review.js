// Evaluates each position of a game, and finds the moves that lost most.

import { get, lineOf, positionAt } from "./api.js";
import { resultOf } from "./record.js";
import { whiteShare } from "./score.js";

/** @import {Score} from "./api.js" */
/** @import {GameRecord} from "./record.js" */
/** @typedef {{name: string, plural: string, mark: string, loss: number}} Fault */

const LEVEL = 6;
const DEEP_LEVEL = 7;
/** The worst first. A loss is in the mover's share of the points. @type {Fault[]} */
export const FAULTS = [
  { name: "blunder", plural: "Blunders", mark: "??", loss: 0.2 },
  { name: "mistake", plural: "Mistakes", mark: "?", loss: 0.12 },
  { name: "inaccuracy", plural: "Inaccuracies", mark: "?!", loss: 0.07 },
];

/** By move, and from the graph's own values. @param {GameRecord} record */
export function faultsOf({ game, scores }) {
  return scores.slice(1).map((after, i) => {
    const sign = positionAt(game, i).turn === "white" ? 1 : -1;
    return FAULTS.find(({ loss }) => sign * (whiteShare(scores[i]) - whiteShare(after)) >= loss);
  });
}

/** Whether the players let a draw go unclaimed. @param {GameRecord} record */
function passesOverADraw(record) {
  const { game, scores } = record;
  const isLast = (/** @type {number} */ ply) =>
    ply === game.history.length && game.result === resultOf(record);
  return scores.some((score, ply) => score.ending && !isLast(ply));
}

/**
 * Fills in the record's scores.
 * @param {GameRecord} record
 * @param {string} net
 * @param {AbortSignal} signal
 * @param {() => void} onProgress
 */
export async function review(record, net, signal, onProgress) {
  const { game } = record;
  // Players who ignore repetitions and the fifty-move rule are judged without them.
  let ignoresDraws = false;
  /** @param {number} ply @param {number} level */
  async function evaluate(ply, level) {
    const alone = { position: positionAt(game, ply).fen.replace(/\d+ (\d+)$/, "0 $1") };
    const line = ignoresDraws ? alone : lineOf(game, ply);
    /** @type {Score} */
    const score = await get("eval", { ...line, net, level }, signal);
    record.scores[ply] = score;
  }
  for (record.scores = []; record.scores.length <= game.history.length; onProgress()) {
    await evaluate(record.scores.length, LEVEL);
    if (ignoresDraws || !passesOverADraw(record)) continue;
    ignoresDraws = true;
    record.scores = [];
  }
  // A mark stands only on a deep look at the positions on both sides of its move.
  const deep = new Set();
  for (;;) {
    const doubtful = faultsOf(record).flatMap((fault, i) => (fault ? [i, i + 1] : []));
    const ply = doubtful.find((at) => !deep.has(at));
    if (ply === undefined) return;
    await evaluate(ply, DEEP_LEVEL);
    deep.add(ply);
    onProgress();
  }
}
