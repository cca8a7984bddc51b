import { get, isStandardStart, lineOf } from "./api.js";
import { Latest, attempt, clearProblem } from "./dom.js";
import { chooseMove } from "./opponent.js";
import { beforeOwnMove, enginePlays, hasResigned, isLive, isUntouched } from "./record.js";
import { newRecord, sharedPlies, withMoves, withResult } from "./record.js";
import { review } from "./review.js";

/** @import {Game, Net} from "./api.js" */
/** @import {GameRecord, Seats} from "./record.js" */
/**
 * @typedef {object} TableState
 * @property {GameRecord} record
 * @property {GameRecord[]} earlier Games that a new one replaced, the latest first.
 * @property {Game} [sideLine] Tried in analysis. It begins as the record's game does.
 * @property {boolean} isOnSideLine
 * @property {number} ply
 * @property {boolean} flipped
 * @property {boolean} isAnalysing
 */

const MAX_EARLIER = 10;

/** @param {GameRecord} record */
const isWorthKeeping = (record) =>
  !isUntouched(record) || record.givenPlies > 0 || !isStandardStart(record.game);

/** @param {GameRecord} record @returns {TableState} */
export const firstState = (record) => ({
  record,
  earlier: [],
  isOnSideLine: false,
  ply: 0,
  flipped: false,
  isAnalysing: false,
});

/** What the person can do with a game, and the engine's replies. It draws nothing. */
export class Table {
  isThinking = false;
  #changing = new Latest();
  #thinking = new Latest();
  #reviewing = new Latest();

  /**
   * @param {Net[]} nets
   * @param {TableState} state
   * @param {{all: () => void, record: () => void}} show The second leaves the board alone.
   */
  constructor(nets, state, show) {
    this.nets = nets;
    this.state = state;
    this.show = show;
  }

  /** The moves that the board steps through. */
  get shown() {
    const { record, sideLine, isOnSideLine } = this.state;
    return isOnSideLine && sideLine ? sideLine : record.game;
  }

  get isAtEnd() {
    return !this.state.isOnSideLine && this.state.ply === this.shown.history.length;
  }

  get isEnginesTurn() {
    const { record, isAnalysing } = this.state;
    return !isAnalysing && isLive(record) && enginePlays(record.seats, record.game.turn);
  }

  get mayMove() {
    const { record, isAnalysing } = this.state;
    return isAnalysing || (isLive(record) && this.isAtEnd && !this.isEnginesTurn);
  }

  /** @returns {(() => unknown) | undefined} What Undo would do. Analysis never cuts the game. */
  get undo() {
    const { record, earlier, isOnSideLine, isAnalysing } = this.state;
    if (isOnSideLine) return () => this.#shortenSideLine();
    if (!isAnalysing && hasResigned(record)) return () => this.#adopt(withResult(record, "*"));
    if (!isAnalysing && beforeOwnMove(record) >= 0) return () => this.#takeBack();
    const isFresh = !record.seats || isUntouched(record);
    return isFresh && earlier.length > 0 ? () => this.bringBack() : undefined;
  }

  /** Puts the present game aside. @param {GameRecord} record @param {boolean} isAnalysing */
  start(record, isAnalysing) {
    const { state } = this;
    if (isWorthKeeping(state.record))
      state.earlier = [state.record, ...state.earlier].slice(0, MAX_EARLIER);
    state.isAnalysing = isAnalysing;
    this.#adopt(record);
  }

  /** The present game goes behind the earlier ones, so that all come round in turn. */
  bringBack() {
    const { state } = this;
    const [record, ...others] = state.earlier;
    state.earlier = isWorthKeeping(state.record) ? [...others, state.record] : others;
    state.isAnalysing = !record.seats;
    state.flipped = record.seats?.side === "black";
    this.#adopt(record);
  }

  /** Until the person's first move, new seats take over the present game. @param {Seats} seats */
  async reseat(seats) {
    const { record } = this.state;
    if (!isUntouched(record)) return this.show.all();
    this.#thinking.restart();
    const game = await get(
      "game",
      lineOf(record.game, record.givenPlies),
      this.#changing.restart(),
    );
    if (seats.side !== record.seats?.side) this.state.flipped = seats.side === "black";
    this.#adopt(newRecord(game, seats));
  }

  /** @param {boolean} isAnalysing */
  setAnalysing(isAnalysing) {
    const { state } = this;
    state.isAnalysing = isAnalysing;
    if (!isAnalysing) {
      state.isOnSideLine = false;
      state.ply = state.record.game.history.length;
    }
    this.resume();
  }

  /** @param {number} ply @param {boolean} isOnSideLine */
  visit(ply, isOnSideLine = this.state.isOnSideLine) {
    this.state.isOnSideLine = isOnSideLine;
    this.state.ply = Math.max(0, Math.min(ply, this.shown.history.length));
    if (!this.isEnginesTurn) clearProblem();
    this.show.all();
  }

  returnToGame() {
    this.visit(sharedPlies(this.state.record.game, this.shown), false);
  }

  flip() {
    this.state.flipped = !this.state.flipped;
    this.show.all();
  }

  /** Makes a move on the position shown. @param {string} move In UCI or SAN. */
  async play(move) {
    if (!this.mayMove) throw new Error("You cannot move now.");
    const { shown } = this;
    const { ply, isAnalysing } = this.state;
    /** @type {Game} */
    const next = await get("game", lineOf(shown, ply, move), this.#changing.restart());
    if (!isAnalysing) this.#adopt(withMoves(this.state.record, next));
    else if (sharedPlies(shown, next) > ply) this.visit(ply + 1);
    else this.#follow(next);
  }

  resign() {
    const { record } = this.state;
    const { turn } = record.game;
    const isWhite = enginePlays(record.seats, turn) ? turn === "black" : turn === "white";
    this.#adopt(withResult(record, isWhite ? "0-1" : "1-0"));
  }

  /** @param {string} net */
  review(net) {
    return review(this.state.record, net, this.#reviewing.restart(), this.show.record);
  }

  /** Shows the table, and has the engine move if it is its turn. */
  resume() {
    clearProblem();
    attempt(() => this.#letEngineMove(this.#thinking.restart()));
  }

  /** @param {GameRecord} record */
  #adopt(record) {
    this.#changing.restart();
    this.#reviewing.restart();
    const ply = record.game.history.length;
    Object.assign(this.state, { record, ply, sideLine: undefined, isOnSideLine: false });
    this.resume();
  }

  /** Goes to the end of a line, which may be the game's own. @param {Game} line */
  #follow(line) {
    const leavesGame = sharedPlies(this.state.record.game, line) < line.history.length;
    if (leavesGame) this.state.sideLine = line;
    this.visit(line.history.length, leavesGame);
  }

  async #shortenSideLine() {
    const { shown } = this;
    const line = await get(
      "game",
      lineOf(shown, shown.history.length - 1),
      this.#changing.restart(),
    );
    this.state.sideLine = undefined;
    this.#follow(line);
  }

  async #takeBack() {
    const { record } = this.state;
    const game = await get(
      "game",
      lineOf(record.game, beforeOwnMove(record)),
      this.#changing.restart(),
    );
    this.#adopt(withMoves(record, game));
  }

  /** @param {AbortSignal} signal */
  async #letEngineMove(signal) {
    const { record } = this.state;
    const { game, seats } = record;
    this.isThinking = this.isEnginesTurn;
    this.show.all();
    if (!seats || !this.isThinking) return;
    try {
      const move = await chooseMove(game, seats, this.nets, signal);
      this.state.record = withMoves(
        record,
        await get("game", lineOf(game, game.history.length, move), signal),
      );
    } finally {
      if (!signal.aborted) {
        this.isThinking = false;
        this.show.record();
      }
    }
    // Not #adopt, which would call off an Undo that is under way.
    this.state.ply = this.state.record.game.history.length;
    this.state.sideLine = undefined;
    this.state.isOnSideLine = false;
    this.show.all();
  }
}
