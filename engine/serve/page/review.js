import { get, lineOf, positionAt } from "./api.js";
import { Latest, byId, svg } from "./dom.js";
import { whiteShare } from "./score.js";

/** @import {Game, Score} from "./api.js" */
/** @typedef {{name: string, plural: string, mark: string, loss: number}} Fault */

const WIDTH = 400;
const HEIGHT = 64;
const LEVEL = 5;
/** The worst first. A loss is in the mover's share of the points. @type {Fault[]} */
const FAULTS = [
  { name: "blunder", plural: "Blunders", mark: "??", loss: 0.2 },
  { name: "mistake", plural: "Mistakes", mark: "?", loss: 0.12 },
  { name: "inaccuracy", plural: "Inaccuracies", mark: "?!", loss: 0.07 },
];

/** Evaluates each position of a game, and graphs what it finds. */
export class Review {
  /** By ply. @type {Score[]} */
  #scores = [];
  /** @type {Game | undefined} */
  #game;
  #work = new Latest();

  /** @param {(ply: number) => void} visit */
  constructor(visit) {
    const graph = byId("graph");
    graph.addEventListener("click", (event) => {
      const box = graph.getBoundingClientRect();
      if (this.#game)
        visit(Math.round(((event.x - box.x) / box.width) * this.#game.history.length));
    });
  }

  clear() {
    this.#work.restart();
    this.#game = undefined;
    this.#scores = [];
  }

  /** @param {Game} game @param {string} net @param {() => void} onProgress */
  async run(game, net, onProgress) {
    this.clear();
    const signal = this.#work.restart();
    this.#game = game;
    for (let ply = 0; ply <= game.history.length; ply++) {
      this.#scores.push(await get("eval", { ...lineOf(game, ply), net, level: LEVEL }, signal));
      onProgress();
    }
  }

  /** @param {Game} game @returns {(Fault | undefined)[]} By move. */
  faults(game) {
    if (game !== this.#game) return [];
    return this.#scores.slice(1).map((after, i) => {
      const before = this.#scores[i];
      if (before.move === game.history[i].uci) return undefined;
      const sign = positionAt(game, i).turn === "white" ? 1 : -1;
      return FAULTS.find(({ loss }) => sign * (whiteShare(before) - whiteShare(after)) >= loss);
    });
  }

  /** @param {Game} game @param {number} ply */
  show(game, ply) {
    const isReviewed = game === this.#game && this.#scores.length > 0;
    byId("graph").toggleAttribute("hidden", !isReviewed);
    byId("review-text").textContent = isReviewed ? this.#summary(game) : "";
    if (!isReviewed) return;
    const x = (/** @type {number} */ at) =>
      4 + (at / Math.max(game.history.length, 1)) * (WIDTH - 8);
    const y = (/** @type {number} */ at) => 4 + (1 - whiteShare(this.#scores[at])) * (HEIGHT - 8);
    const points = this.#scores.map((_, at) => `L${x(at)} ${y(at)}`).join("");
    const dots = this.faults(game).flatMap((fault, i) =>
      fault ? [svg("circle", { class: fault.name, cx: x(i + 1), cy: y(i + 1), r: 3.5 })] : [],
    );
    byId("graph").replaceChildren(
      svg("path", { class: "area", d: `M${x(0)} ${HEIGHT}${points}V${HEIGHT}z` }),
      svg("line", { x1: 0, x2: WIDTH, y1: HEIGHT / 2, y2: HEIGHT / 2 }),
      svg("line", { class: "cursor", x1: x(ply), x2: x(ply), y1: 0, y2: HEIGHT }),
      ...dots,
    );
  }

  /** @param {Game} game */
  #summary(game) {
    const total = game.history.length + 1;
    if (this.#scores.length < total) return `Position ${this.#scores.length} of ${total}…`;
    const faults = this.faults(game);
    /** @param {Fault} kind @param {string} side */
    const count = (kind, side) =>
      faults.filter((fault, i) => fault === kind && positionAt(game, i).turn === side).length;
    const counts = FAULTS.map(
      (kind) => `${kind.plural} ${count(kind, "white")}–${count(kind, "black")}`,
    );
    return `${counts.join(", ")} (White–Black)`;
  }
}
