import { PIECE_NAMES, drawPiece } from "./board.js";
import { attempt, byId, html } from "./dom.js";

/** @import {Move} from "./api.js" */
/** @import {Board} from "./board.js" */

/** @type {Record<string, number>} */
const KEY_STEPS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -8, ArrowDown: 8 };

/** @param {Move[]} moves @returns {Promise<Move | undefined>} */
function pickPromotion(moves) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("promotion"));
  const isWhite = moves[0].to[1] === "8";
  const buttons = [..."qrbn"].map((letter) =>
    html(
      "button",
      { value: letter, "aria-label": PIECE_NAMES[letter] },
      drawPiece(isWhite ? letter.toUpperCase() : letter),
    ),
  );
  dialog.firstElementChild?.replaceChildren(...buttons);
  dialog.returnValue = "";
  // The tap that opened the dialog ends in a click, on whichever piece now lies under the finger.
  let wasPressed = false;
  dialog.onclick = (event) =>
    wasPressed || event.detail === 0 ? undefined : event.preventDefault();
  dialog.onpointerdown = (event) => {
    wasPressed = true;
    if (event.target === dialog) dialog.close();
  };
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(moves.find((move) => move.promotion === dialog.returnValue));
  });
}

/** Moves the pieces of a board by click, drag or keyboard. */
export class Hand {
  /** @type {Move[]} */
  #legal = [];
  #selected = "";

  /** @param {Board} board @param {(move: Move) => Promise<void>} play */
  constructor(board, play) {
    this.board = board;
    this.play = play;
    board.squares.forEach((square, place) => {
      square.tabIndex = place === 52 ? 0 : -1;
      square.addEventListener("pointerdown", (event) => this.#press(square, event));
      // A click takes no focus, so that the arrow keys go on stepping through the game.
      square.addEventListener("mousedown", (event) => event.preventDefault());
      // A click with no count comes from the keyboard or a screen reader.
      square.addEventListener("click", (event) => event.detail === 0 && this.#touch(square));
      square.addEventListener("keydown", (event) => this.#navigate(place, event));
    });
  }

  /** @param {Move[]} legal The moves that may be made now. */
  offer(legal) {
    this.#legal = legal;
    this.#select("");
  }

  /** @param {string | undefined} name */
  #movesTo(name) {
    const own = this.#legal.filter((move) => move.from === this.#selected);
    return own.filter((move) => move.to === name || (move.rook && move.rook === name));
  }

  /** @param {string} name */
  #select(name) {
    this.#selected = this.#legal.some((move) => move.from === name) ? name : "";
    for (const { classList, dataset } of this.board.squares) {
      classList.toggle("selected", dataset.square === this.#selected);
      classList.toggle("target", this.#movesTo(dataset.square).length > 0);
      classList.toggle(
        "movable",
        this.#legal.some((move) => move.from === dataset.square),
      );
    }
  }

  /** @param {Move[]} moves One move, or the promotions on one square. */
  async #make(moves) {
    const move = moves[0].promotion ? await pickPromotion(moves) : moves[0];
    this.#select("");
    if (move) await attempt(() => this.play(move));
  }

  /** @param {HTMLElement} square */
  #touch(square) {
    const name = square.dataset.square ?? "";
    const moves = this.#movesTo(name);
    if (moves.length > 0) this.#make(moves);
    else this.#select(name === this.#selected ? "" : name);
  }

  /** @param {HTMLElement} square @param {PointerEvent} down */
  #press(square, down) {
    if (down.button !== 0) return;
    const name = square.dataset.square ?? "";
    const wasSelected = name === this.#selected;
    if (this.#movesTo(name).length === 0) this.#select(name);
    const piece = name === this.#selected ? square.querySelector("svg") : null;
    const gesture = new AbortController();
    const options = { signal: gesture.signal };
    const finish = () => {
      gesture.abort();
      piece?.classList.remove("dragged");
      piece?.style.removeProperty("translate");
    };
    /** @param {PointerEvent} event */
    const follow = (event) => {
      piece?.classList.add("dragged");
      piece?.style.setProperty("translate", `${event.x - down.x}px ${event.y - down.y}px`);
    };
    /** @param {PointerEvent} event */
    const drop = (event) => {
      finish();
      const under = document.elementFromPoint(event.x, event.y);
      const target = this.board.squares.find((other) => other === under);
      const moves = this.#movesTo(target?.dataset.square);
      if (moves.length > 0) this.#make(moves);
      else if (target !== square || wasSelected) this.#select("");
    };
    addEventListener("pointermove", follow, options);
    addEventListener("pointerup", drop, options);
    addEventListener("pointercancel", finish, options);
  }

  /** @param {number} place @param {KeyboardEvent} event */
  #navigate(place, event) {
    if (event.key === "Escape") this.#select("");
    const step = KEY_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    event.stopPropagation();
    const next = this.board.squares[place + step];
    if (!next || (Math.abs(step) === 1 && (place + step) >> 3 !== place >> 3)) return;
    for (const square of this.board.squares) square.tabIndex = square === next ? 0 : -1;
    next.focus();
  }
}
