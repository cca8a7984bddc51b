// How the engine's side gets its moves.

import { get, isStandardStart, lineOf } from "./api.js";

/** @import {Game, Net, RankedMove} from "./api.js" */
/** @import {Seats} from "./record.js" */

/** The first moves are drawn by chance, so that no two games need be alike. */
const OPENING_PLIES = 6;
const OPENING_CHOICES = 4;

/** One of the net's own favourites. @param {RankedMove[]} ranked The likeliest first. */
function drawMove(ranked) {
  const sound = ranked.filter((move) => move.probability >= ranked[0].probability / 2);
  return sound[Math.floor(Math.random() * sound.length)].uci;
}

/**
 * @param {Game} game
 * @param {Seats} seats
 * @param {Net[]} nets
 * @param {AbortSignal} signal
 * @returns {Promise<string>}
 */
export async function chooseMove(game, { net, level, rating }, nets, signal) {
  const question = { ...lineOf(game), net };
  const seed = Math.floor(Math.random() * 2 ** 31);
  const isOpening = isStandardStart(game) && game.history.length < OPENING_PLIES;
  // Alpha-beta has no temperature.
  if (isOpening && !rating && !nets.find(({ name }) => name === net)?.policy)
    return drawMove((await get("policy", { ...question, top: OPENING_CHOICES }, signal)).moves);
  /** @type {Record<string, string | number>} */
  const style = rating ? { rating, temperature: 1 } : { level, temperature: isOpening ? 0.5 : 0 };
  return (await get("move", { ...question, ...style, seed }, signal)).move;
}
