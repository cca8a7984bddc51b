import { html, svg } from "./dom.js";

/** @import {Move, Position, RankedMove} from "./api.js" */

const FILES = "abcdefgh";
const ARROWS = 5;
/** @type {Record<string, string>} */
export const PIECE_NAMES = {
  p: "pawn",
  n: "knight",
  b: "bishop",
  r: "rook",
  q: "queen",
  k: "king",
};

/** @param {string} letter As in a FEN. */
const colorOf = (letter) => (letter < "a" ? "white" : "black");

/** @param {string} letter As in a FEN. */
export function drawPiece(letter) {
  const shape = svg("use", { href: `pieces.svg#${letter.toLowerCase()}` });
  return svg("svg", { class: `piece ${colorOf(letter)}`, viewBox: "0 0 100 100" }, shape);
}

/** Draws a position, and a policy over it. */
export class Board {
  flipped = false;
  overlay = svg("svg", { class: "overlay", viewBox: "0 0 800 800", "aria-hidden": "true" });

  /** @param {HTMLElement} root @param {"button" | "div"} squareTag */
  constructor(root, squareTag) {
    this.root = root;
    /** In reading order. @type {HTMLElement[]} */
    this.squares = Array.from({ length: 64 }, (_, i) =>
      html(squareTag, { class: (i + (i >> 3)) % 2 ? "square dark" : "square" }),
    );
    root.classList.add("board");
    root.append(html("div", { class: "squares" }, ...this.squares), this.overlay);
  }

  /** @param {Position} position @param {Move | undefined} last @param {boolean} flipped */
  show(position, last, flipped) {
    this.flipped = flipped;
    const letters = position.fen
      .split(" ")[0]
      .replaceAll("/", "")
      .replace(/\d/g, (n) => " ".repeat(Number(n)));
    this.squares.forEach((square, place) => {
      const index = flipped ? 63 - place : place;
      const name = FILES[index % 8] + (8 - (index >> 3));
      const letter = letters[index].trim();
      if (square.dataset.piece !== letter) square.replaceChildren(letter && drawPiece(letter));
      const labels = { rank: place % 8 ? "" : name[1], file: place < 56 ? "" : name[0] };
      Object.assign(square.dataset, { square: name, piece: letter, ...labels });
      square.ariaLabel = letter
        ? `${name}, ${colorOf(letter)} ${PIECE_NAMES[letter.toLowerCase()]}`
        : name;
      square.classList.toggle("last", name === last?.from || name === last?.to);
      square.classList.toggle("check", name === position.check);
    });
    this.overlay.replaceChildren();
  }

  /** @param {RankedMove[]} moves The likeliest first. @param {string} style arrows, from or to. */
  showPolicy(moves, style) {
    const isHeat = style === "from" || style === "to";
    const likely = moves
      .slice(0, ARROWS)
      .filter((move) => move.probability >= 0.02)
      .reverse();
    const shapes = isHeat
      ? this.#heat(moves, style)
      : [...likely.map((move) => this.#arrow(move)), ...this.#arrowLabels(likely)];
    this.overlay.replaceChildren(...shapes);
  }

  /** @param {string} name */
  #centre(name) {
    const place = this.squares.findIndex((square) => square.dataset.square === name);
    return { x: (place % 8) * 100 + 50, y: (place >> 3) * 100 + 50 };
  }

  /** @param {RankedMove} move */
  #arrow(move) {
    const from = this.#centre(move.from);
    const to = this.#centre(move.to);
    const length = Math.hypot(to.x - from.x, to.y - from.y) + 12;
    const degrees = (Math.atan2(to.y - from.y, to.x - from.x) * 180) / Math.PI;
    const half = 3 + 11 * Math.sqrt(move.probability);
    const wing = half + 14;
    return svg("path", {
      class: "arrow",
      d: `M22 ${-half}H${length - wing * 1.7}V${-wing}L${length} 0L${length - wing * 1.7} ${wing}V${half}H22z`,
      transform: `translate(${from.x} ${from.y}) rotate(${degrees})`,
      opacity: 0.4 + 0.5 * Math.sqrt(move.probability),
    });
  }

  /** One for each square: that of the last move to it. @param {RankedMove[]} moves */
  #arrowLabels(moves) {
    const shares = new Map(moves.map((move) => [move.to, move.probability]));
    return [...shares].map(([name, share]) => this.#label(name, share));
  }

  /** @param {string} name @param {number} share */
  #label(name, share) {
    const { x, y } = this.#centre(name);
    return svg("text", { x: x + 20, y: y - 33 }, `${Math.round(share * 100)}%`);
  }

  /** @param {RankedMove[]} moves @param {"from" | "to"} end */
  #heat(moves, end) {
    /** @type {Map<string, number>} */
    const shares = new Map();
    for (const move of moves)
      shares.set(move[end], (shares.get(move[end]) ?? 0) + move.probability);
    return [...shares].flatMap(([name, share]) => {
      const { x, y } = this.#centre(name);
      const box = { x: x - 50, y: y - 50, width: 100, height: 100 };
      const patch = svg("rect", { class: "heat", ...box, opacity: 0.75 * Math.sqrt(share) });
      return share < 0.02 ? [patch] : [patch, this.#label(name, share)];
    });
  }
}
