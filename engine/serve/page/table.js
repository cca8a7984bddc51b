import { get, judgeOf, lineOf, positionAt } from "./api.js";
import { Board } from "./board.js";
import { Latest, byId, control, html, report } from "./dom.js";
import { Hand } from "./hand.js";
import { showMoves } from "./moves.js";
import { Opinion } from "./opinion.js";
import { Opponent } from "./opponent.js";
import { Review } from "./review.js";
import { showScore } from "./score.js";

/** @import {Game, Net, Tags} from "./api.js" */

const BAR_LEVEL = 5;
/** @type {Record<string, string>} */
const RESULTS = { "1-0": "White wins", "0-1": "Black wins", "1/2-1/2": "Draw" };

/** The game on the page, and everything that shows it. */
export class Table {
  ply = 0;
  flipped = false;
  isAnalysing = false;
  /** Those of a loaded game. @type {Tags | undefined} */
  loadedTags;
  /** The result, once the player has resigned. */
  resignation = "";
  /** Where analysis left the game. @type {{game: Game, ply: number} | undefined} */
  fork;

  #board = new Board(byId("board"), "button");
  #hand = new Hand(this.#board, (move) => this.play(move.uci));
  #verdict = byId("board").appendChild(html("p", { class: "verdict" }));
  #review = new Review((ply) => this.visit(ply));
  #changing = new Latest();
  #thinking = new Latest();
  #viewing = new Latest();

  /** @param {Net[]} nets @param {Game} game */
  constructor(nets, game) {
    this.game = game;
    this.judge = judgeOf(nets)?.name;
    this.opponent = new Opponent(nets, () => this.#resume());
    const first = nets.find((net) => net.policy) ?? nets[0];
    const second = nets.find((net) => net !== first) ?? first;
    this.opinions = [
      new Opinion(nets, first, "First net"),
      new Opinion(nets, second, "Second net"),
    ];
    for (const opinion of this.opinions) {
      byId("opinions").append(opinion.root);
      opinion.picker.addEventListener("change", () => this.show());
    }
    byId("bar").style.visibility = this.judge ? "" : "hidden";
  }

  /** @param {Game} game @param {Tags} [tags] */
  start(game, tags) {
    this.#changing.restart();
    this.#review.clear();
    this.loadedTags = tags;
    this.fork = undefined;
    this.#adopt(game);
  }

  /** @param {boolean} isAnalysing */
  setAnalysing(isAnalysing) {
    this.isAnalysing = isAnalysing;
    document.body.dataset.mode = isAnalysing ? "analysis" : "play";
    byId("show-play").ariaPressed = String(!isAnalysing);
    byId("show-analysis").ariaPressed = String(isAnalysing);
    this.#resume();
  }

  /** @param {number} ply */
  visit(ply) {
    this.ply = Math.max(0, Math.min(ply, this.game.history.length));
    this.show();
  }

  flip() {
    this.flipped = !this.flipped;
    this.show();
  }

  /** Makes a move on the position shown. @param {string} move In UCI or SAN. */
  async play(move) {
    const { game, ply } = this;
    if (!this.#mayMove()) throw new Error("You cannot move now.");
    /** @type {Game} */
    const next = await get("game", lineOf(game, ply, move), this.#changing.restart());
    if (next.fen === game.history[ply]?.fen) return this.visit(ply + 1);
    if (this.isAnalysing && game.history.length > 0) this.fork ??= { game, ply };
    if (!this.isAnalysing) this.fork = this.loadedTags = undefined;
    this.#adopt(next);
  }

  /** Takes back a resignation, or moves until it is the player's turn. */
  async undo() {
    if (this.resignation && !this.fork) return this.#adopt(this.game);
    let plies = this.game.history.length - 1;
    if (plies > 0 && !this.isAnalysing && this.opponent.plays(positionAt(this.game, plies).turn))
      plies--;
    if (this.isAnalysing) this.fork ??= { game: this.game, ply: this.ply };
    this.#thinking.restart();
    this.#adopt(await get("game", lineOf(this.game, plies), this.#changing.restart()));
  }

  resign() {
    const { turn } = this.game;
    const isWhite = this.opponent.plays(turn) ? turn === "black" : turn === "white";
    this.resignation = isWhite ? "0-1" : "1-0";
    this.#resume();
  }

  returnToGame() {
    if (!this.fork) return;
    ({ game: this.game, ply: this.ply } = this.fork);
    this.fork = undefined;
    this.#resume();
  }

  async review() {
    if (this.judge) await this.#review.run(this.game, this.judge, () => this.#showRecord());
  }

  /** @returns {Tags} */
  tags() {
    const today = new Date().toLocaleDateString("sv").replaceAll("-", ".");
    const tags = this.loadedTags ?? {
      Date: today,
      ...this.opponent.tags(),
      Result: this.resignation || "*",
    };
    return this.fork ? { ...tags, Result: "*" } : tags;
  }

  /** @param {Game} game */
  #adopt(game) {
    this.game = game;
    this.ply = game.history.length;
    if (!this.fork) this.resignation = "";
    this.#resume();
  }

  #resume() {
    byId("problem").textContent = "";
    this.show();
    report(this.#letEngineMove(this.#thinking.restart()));
  }

  #isOver = () => Boolean(this.game.ending || this.resignation);
  #isAtEnd = () => this.ply === this.game.history.length;
  #isEnginesTurn = () =>
    !this.isAnalysing && !this.#isOver() && this.opponent.plays(this.game.turn);
  #mayMove = () =>
    this.isAnalysing || (this.#isAtEnd() && !this.#isOver() && !this.#isEnginesTurn());

  /** @param {AbortSignal} signal */
  async #letEngineMove(signal) {
    if (!this.#isEnginesTurn()) return;
    const { game } = this;
    const move = await this.opponent.choose(game, signal);
    const next = await get("game", lineOf(game, game.history.length, move), signal);
    this.fork = this.loadedTags = undefined;
    this.#adopt(next);
  }

  show() {
    const { game, ply, flipped } = this;
    const signal = this.#viewing.restart();
    this.#board.show(positionAt(game, ply), game.history[ply - 1], flipped);
    byId("bar").classList.toggle("flipped", flipped);
    this.#showRecord();
    this.#showWords();
    this.#enableButtons();
    report(this.#offerMoves(signal));
    if (this.isAnalysing) report(this.#showOpinions(signal));
    if (this.judge && !this.#isEnginesTurn()) {
      const question = { ...lineOf(game, ply), net: this.judge, level: BAR_LEVEL };
      report(get("eval", question, signal).then(showScore));
    }
  }

  #showRecord() {
    showMoves(this.game, this.ply, this.#review.faults(this.game), (ply) => this.visit(ply));
    this.#review.show(this.game, this.ply);
  }

  /** @returns {string[]} Who won and how, if the position shown ends the game. */
  #ending() {
    if (!this.#isAtEnd()) return [];
    if (this.game.ending) return [RESULTS[this.game.result], `by ${this.game.ending}`];
    const result = RESULTS[this.isAnalysing ? this.tags().Result : this.resignation];
    return result ? [result, ...(this.resignation ? ["by resignation"] : [])] : [];
  }

  #showWords() {
    const { turn, check } = positionAt(this.game, this.ply);
    const ending = this.#ending();
    const mover = turn === "white" ? "White" : "Black";
    const waiting = this.#isEnginesTurn()
      ? "Thinking…"
      : `${mover} to move${check ? ", in check" : ""}`;
    byId("status").textContent = ending.join(" ") || waiting;
    this.#verdict.textContent = this.isAnalysing || !this.#isOver() ? "" : ending.join("\n");
    const tags = this.tags();
    const known = (/** @type {string | undefined} */ text) => text && !/^[?.]*$/.test(text);
    const name = (/** @type {string} */ side) =>
      (known(tags[side]) ? tags[side] : side) +
      (known(tags[`${side}Elo`]) ? ` (${tags[`${side}Elo`]})` : "");
    byId("top-player").textContent = name(this.flipped ? "White" : "Black");
    byId("bottom-player").textContent = name(this.flipped ? "Black" : "White");
    const place = this.loadedTags ? [tags.Event, tags.Site, tags.Date?.replaceAll(".??", "")] : [];
    byId("event").textContent = place.filter(known).join(", ");
  }

  #enableButtons() {
    const isEmpty = this.game.history.length === 0;
    control("undo").disabled = isEmpty && !this.resignation;
    control("resign").disabled = this.#isOver();
    control("review").disabled = isEmpty || !this.judge;
    byId("main-line").hidden = !this.fork;
  }

  /** @param {AbortSignal} signal */
  async #offerMoves(signal) {
    this.#hand.offer([]);
    if (!this.#mayMove()) return;
    const shown = this.#isAtEnd()
      ? this.game
      : await get("game", lineOf(this.game, this.ply), signal);
    this.#hand.offer(shown.legal);
  }

  /** @param {AbortSignal} signal */
  async #showOpinions(signal) {
    const style = control("overlay").value;
    const [moves] = await Promise.all(
      this.opinions.map((opinion) => opinion.show(this, style, signal)),
    );
    if (!signal.aborted) this.#board.showPolicy(moves, style);
  }
}
