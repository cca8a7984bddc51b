import { get, lineOf, positionAt } from "./api.js";
import { Board } from "./board.js";
import { html } from "./dom.js";
import { scoreText } from "./score.js";

/** @import {Game, Net, RankedMove} from "./api.js" */

const ALL_MOVES = 336;
const LISTED_MOVES = 4;

/** One net's view of a position: a small board with its policy, its top moves and its value. */
export class Opinion {
  #board = new Board(html("div", { "aria-hidden": "true" }), "div");
  #list = html("ol");
  #note = html("p", { class: "note" });

  /** @param {Net[]} nets @param {Net} first The one to start with. @param {string} label */
  constructor(nets, first, label) {
    this.nets = nets;
    this.picker = html(
      "select",
      { "aria-label": label },
      ...nets.map((net) => new Option(net.name, net.name)),
    );
    this.picker.value = first.name;
    this.root = html(
      "div",
      { class: "opinion" },
      this.picker,
      this.#board.root,
      this.#list,
      this.#note,
    );
  }

  /**
   * @param {{game: Game, ply: number, flipped: boolean}} view
   * @param {string} style
   * @param {AbortSignal} signal
   * @returns {Promise<RankedMove[]>}
   */
  async show({ game, ply, flipped }, style, signal) {
    const net = this.nets[this.picker.selectedIndex];
    const question = { ...lineOf(game, ply), net: net.name };
    this.#board.show(positionAt(game, ply), game.history[ply - 1], flipped);
    this.#list.replaceChildren();
    this.#note.textContent = "";
    const [policy, score] = await Promise.all([
      get("policy", { ...question, top: ALL_MOVES }, signal),
      net.value ? get("eval", question, signal) : undefined,
    ]);
    /** @type {RankedMove[]} */
    const moves = policy.moves;
    this.#board.showPolicy(moves, style);
    const items = moves
      .slice(0, LISTED_MOVES)
      .map((move) =>
        html("li", {}, html("b", {}, move.san), ` ${Math.round(move.probability * 100)}%`),
      );
    this.#list.replaceChildren(...items);
    const notes = [score && `Value ${scoreText(score)}`, !net.policy && "moves by search"];
    this.#note.textContent = notes.filter(Boolean).join(", ");
    return moves;
  }
}
