import { get, judgeOf, lineOf, positionAt } from "./api.js";
import { Board } from "./board.js";
import { showCaptions } from "./captions.js";
import { Latest, attempt, byId, control, html } from "./dom.js";
import { connectGraph, showGraph } from "./graph.js";
import { Hand } from "./hand.js";
import { showMoves } from "./moves.js";
import { Opinion } from "./opinion.js";
import { isLive, sharedPlies } from "./record.js";
import { showScore } from "./score.js";

/** @import {Pickers} from "./pickers.js" */
/** @import {Table} from "./table.js" */

const BAR_LEVEL = 5;

/** Draws a table. It changes nothing there. */
export class Display {
  #board = new Board(byId("board"), "button");
  #verdict = byId("board").appendChild(html("p", { class: "verdict" }));
  #viewing = new Latest();

  /** @param {Table} table @param {Pickers} pickers */
  constructor(table, pickers) {
    const { nets } = table;
    this.table = table;
    this.pickers = pickers;
    this.judge = judgeOf(nets)?.name;
    this.hand = new Hand(this.#board, (move) => table.play(move.uci));
    const first = nets.find((net) => net.policy) ?? nets[0];
    const second = nets.find((net) => net !== first) ?? first;
    this.opinions = [
      new Opinion(nets, first, "First net"),
      new Opinion(nets, second, "Second net"),
    ];
    for (const picker of [byId("overlay"), ...this.opinions.map((opinion) => opinion.picker)])
      picker.addEventListener("change", () => this.show());
    byId("opinions").append(...this.opinions.map((opinion) => opinion.root));
    byId("bar").style.visibility = this.judge ? "" : "hidden";
    connectGraph((share) =>
      table.visit(Math.round(share * table.state.record.game.history.length), false),
    );
  }

  show() {
    const { shown, state } = this.table;
    document.body.dataset.mode = state.isAnalysing ? "analysis" : "play";
    byId("show-play").ariaPressed = String(!state.isAnalysing);
    byId("show-analysis").ariaPressed = String(state.isAnalysing);
    this.#board.show(positionAt(shown, state.ply), shown.history[state.ply - 1], state.flipped);
    byId("bar").classList.toggle("flipped", state.flipped);
    this.showRecord();
    attempt(() => this.#askAboutPosition(this.#viewing.restart()));
  }

  /** All that needs no answer from the server, but for the board. */
  showRecord() {
    const { table } = this;
    const { record, ply } = table.state;
    const focused = document.activeElement;
    showMoves(table.state, (at, isOnSideLine) => table.visit(at, isOnSideLine));
    showGraph(record, Math.min(ply, sharedPlies(record.game, table.shown)));
    showCaptions(table, this.#verdict);
    this.#enableButtons();
    if (
      focused instanceof HTMLButtonElement &&
      focused.isConnected &&
      (focused.disabled || !focused.offsetParent)
    )
      byId("next").focus({ preventScroll: true });
  }

  #enableButtons() {
    const { table } = this;
    const { record, earlier, isOnSideLine } = table.state;
    control("undo").disabled = !table.undo;
    control("resign").disabled = !isLive(record);
    control("review").disabled = record.game.history.length === 0 || !this.judge;
    byId("main-line").hidden = !isOnSideLine;
    byId("earlier-game").hidden = earlier.length === 0;
    byId("play-from-here").hidden = record.seats ? table.isAtEnd : false;
    byId("next-game-note").hidden =
      JSON.stringify(record.seats) === JSON.stringify(this.pickers.seats);
  }

  /** @param {AbortSignal} signal */
  #askAboutPosition(signal) {
    return Promise.all([
      this.#offerMoves(signal),
      this.#showOpinions(signal),
      this.#showBar(signal),
    ]);
  }

  /** @param {AbortSignal} signal */
  async #offerMoves(signal) {
    const { shown, state, mayMove } = this.table;
    this.hand.offer([]);
    if (!mayMove) return;
    const isLast = state.ply === shown.history.length;
    this.hand.offer((isLast ? shown : await get("game", lineOf(shown, state.ply), signal)).legal);
  }

  /** @param {AbortSignal} signal */
  async #showOpinions(signal) {
    const { shown, state } = this.table;
    if (!state.isAnalysing) return;
    const style = control("overlay").value;
    const view = { game: shown, ply: state.ply, flipped: state.flipped };
    const [moves] = await Promise.all(
      this.opinions.map((opinion) => opinion.show(view, style, signal)),
    );
    if (!signal.aborted) this.#board.showPolicy(moves, style);
  }

  /** A reviewed position has its graph's value. @param {AbortSignal} signal */
  async #showBar(signal) {
    const { shown, state, isEnginesTurn } = this.table;
    if (!this.judge || isEnginesTurn) return;
    const isInGame = state.ply <= sharedPlies(state.record.game, shown);
    const question = { ...lineOf(shown, state.ply), net: this.judge, level: BAR_LEVEL };
    try {
      showScore(
        (isInGame && state.record.scores[state.ply]) || (await get("eval", question, signal)),
      );
    } catch (error) {
      if (!signal.aborted) showScore(undefined);
      throw error;
    }
  }
}
