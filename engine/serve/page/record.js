// A game as it was played or loaded. Looking at it, or trying moves in it, never changes it.

import { positionAt } from "./api.js";

/** @import {Color, Game, Score, Tags} from "./api.js" */
/**
 * Who plays a game, which is settled when it starts. `side` is the person's.
 * @typedef {{net: string, side: Color | "both", level: string, rating: string}} Seats
 *
 * @typedef {object} GameRecord
 * @property {Game} game
 * @property {Tags} tags `Result` is one that the board does not show, such as a resignation.
 * @property {Seats} [seats] A loaded game has none, and nobody moves in it.
 * @property {number} givenPlies Those that were there before the seats were taken.
 * @property {Score[]} scores The review's so far, by ply.
 */

/** No record can overrule these, but players may pass over any other ending. */
const FINAL_ENDINGS = ["checkmate", "stalemate"];

/** @param {Seats | undefined} seats @param {Color} color */
export const enginePlays = (seats, color) =>
  Boolean(seats && ![color, "both"].includes(seats.side));

/** @param {Game} game @param {Seats} seats @returns {GameRecord} */
export function newRecord(game, seats) {
  const engine = seats.rating
    ? `${seats.net} at ${seats.rating}`
    : `${seats.net}, level ${seats.level}`;
  const name = (/** @type {Color} */ color) => (enginePlays(seats, color) ? engine : "You");
  const today = new Date().toLocaleDateString("sv").replaceAll("-", ".");
  const tags = { Date: today, White: name("white"), Black: name("black"), Result: "*" };
  return { game, tags, seats, givenPlies: game.history.length, scores: [] };
}

/** @param {Game} game @param {Tags} tags @returns {GameRecord} */
export const loadedRecord = (game, tags) => ({
  game,
  tags,
  givenPlies: game.history.length,
  scores: [],
});

/** The same players' game with other moves. @param {GameRecord} record @param {Game} game */
export const withMoves = (record, game) => ({ ...withResult(record, "*"), game, scores: [] });

/** @param {GameRecord} record @param {string} result @returns {GameRecord} */
export const withResult = (record, result) => ({
  ...record,
  tags: { ...record.tags, Result: result },
});

/** @param {GameRecord} record @returns {string} As PGN spells it. */
export function resultOf({ game, tags }) {
  return tags.Result === "*" || FINAL_ENDINGS.includes(game.ending ?? "")
    ? game.result
    : tags.Result;
}

/** @param {GameRecord} record */
export const isLive = (record) => Boolean(record.seats) && resultOf(record) === "*";

/** @param {GameRecord} record */
export const hasResigned = (record) => Boolean(record.seats) && record.tags.Result !== "*";

/** @param {GameRecord} record @returns {number} The plies before the person's last move, or -1. */
export function beforeOwnMove({ game, seats, givenPlies }) {
  let plies = game.history.length - 1;
  while (plies >= givenPlies && enginePlays(seats, positionAt(game, plies).turn)) plies--;
  return plies >= givenPlies ? plies : -1;
}

/** Whether the person has done nothing in it yet. @param {GameRecord} record */
export const isUntouched = (record) => isLive(record) && beforeOwnMove(record) < 0;

/** @param {Game} game @param {Game} other @returns {number} How many plies they begin with alike. */
export function sharedPlies(game, other) {
  const parting = other.history.findIndex((move, i) => move.uci !== game.history[i]?.uci);
  return parting < 0 ? other.history.length : parting;
}
