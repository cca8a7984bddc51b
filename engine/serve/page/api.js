// The server's routes. It alone knows the rules of chess.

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

/** @param {string} url @param {RequestInit} options */
async function send(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  const isJson = response.headers.get("Content-Type") === "application/json";
  const answer = await (isJson ? response.json() : response.text());
  options.signal?.throwIfAborted();
  return answer;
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

/** @param {Net[]} nets @returns {Net | undefined} The one whose evaluations the page shows. */
export function judgeOf(nets) {
  const able = nets.filter((net) => net.value);
  return able.find((net) => net.name === "nnue") ?? able[0];
}
