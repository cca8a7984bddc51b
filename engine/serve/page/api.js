// The server's routes. It alone knows the rules of chess.

import { Outage } from "./dom.js";

/**
 * @typedef {"white" | "black"} Color
 * @typedef {{uci: string, san: string, from: string, to: string, promotion?: string, rook?: string}} Move
 * @typedef {{fen: string, turn: Color, check: string | null}} Position
 * @typedef {Position & {ending: string | null, result: string, legal: Move[], start: Position, history: (Move & Position)[]}} Game
 * @typedef {{eval: number, mate: number | null, ending: string | null, move?: string, pv_san?: string[]}} Score
 * @typedef {Move & {probability: number}} RankedMove
 * @typedef {{name: string, policy: boolean, value: boolean, ratings: boolean}} Net
 * @typedef {{position: string, moves: string}} Line
 * @typedef {Record<string, string>} Tags
 */

const PGN_TYPE = "application/x-chess-pgn";
const START_FEN = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";

/** @param {Response} response @returns {Promise<any>} Undefined if it is not the server's own. */
async function readAnswer(response) {
  const isPgn = response.headers.get("Content-Type")?.startsWith(PGN_TYPE);
  return (isPgn ? response.text() : response.json()).catch(() => undefined);
}

/** @param {string} url @param {RequestInit} options */
async function send(url, options) {
  const response = await fetch(url, options).catch(() => undefined);
  const answer = response && (await readAnswer(response));
  options.signal?.throwIfAborted();
  if (!response) throw new Outage("The server does not answer.");
  if (response.ok && answer) return answer;
  if (typeof answer?.error !== "string")
    throw new Outage(`Something other than the server answered (HTTP ${response.status}).`);
  throw response.status >= 500 ? new Outage(answer.error) : new Error(answer.error);
}

/**
 * @param {string} route
 * @param {Record<string, string | number>} parameters
 * @param {AbortSignal} [signal]
 */
export function get(route, parameters = {}, signal) {
  const pairs = Object.entries(parameters).map(([name, value]) => [name, String(value)]);
  return send(`${route}?${new URLSearchParams(pairs)}`, { signal });
}

/** @param {string} text @returns {Promise<Game & {tags: Tags, more_games: boolean}>} */
export const readPgn = (text) => send("pgn", { method: "POST", body: text });

/**
 * The parameters that name a game's first plies, and perhaps one move more.
 * @param {Game} game
 * @param {number} plies
 * @param {string[]} more
 * @returns {Line}
 */
export function lineOf(game, plies = game.history.length, ...more) {
  const moves = game.history.slice(0, plies).map((move) => move.uci);
  return { position: game.start.fen, moves: [...moves, ...more].join(" ") };
}

/** @param {Game} game @param {number} ply @returns {Position} */
export const positionAt = (game, ply) => game.history[ply - 1] ?? game.start;

/** @param {Game} game */
export const isStandardStart = (game) => game.start.fen === START_FEN;

/** @param {Net[]} nets @returns {Net | undefined} The one whose evaluations the page shows. */
export function judgeOf(nets) {
  const able = nets.filter((net) => net.value);
  return able.find((net) => net.name === "nnue") ?? able[0];
}
