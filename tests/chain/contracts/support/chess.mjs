// The protocol's encodings, and lib/chess's own answers.
import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { ROOT } from "../../../../scripts/dev/contracts/solidity.mjs";

const numbered = (names) => Object.fromEntries(names.split(" ").map((n, i) => [n, BigInt(i)]));
export const Result = numbered("None WhiteWins BlackWins Draw Void");
export const Ending = numbered(
  "None Checkmate Stalemate Repetition FiftyMoves InsufficientMaterial Resignation Timeout " +
    "AgreedDraw NoShow Cancelled Abandoned",
);

export const FOOLS_MATE = "f2f3 e7e5 g2g4 d8h4";
// Sam Loyd's, in ten moves.
export const STALEMATE =
  "e2e3 a7a5 d1h5 a8a6 h5a5 h7h5 h2h4 a6h6 a5c7 f7f6 c7d7 e8f7 d7b7 d8d3 b7b8 d3h7 b8c8 f7g6 c8e6";
export const KNIGHT_DANCE = "g1f3 g8f6 f3g1 f6g8";

const square = (name) => name.charCodeAt(0) - 97 + 8 * (name[1] - 1);

export function moveNumber(uci) {
  const promotion = uci[4] ? "nbrq".indexOf(uci[4]) + 2 : 0;
  return (square(uci) << 9) | (square(uci.slice(2)) << 3) | promotion;
}

export const canonical = (ucis) => ucis.map(moveNumber).sort((a, b) => a - b);

export function parseFen(fen) {
  const [placement, turn, castling, enPassant, halfmoves] = fen.split(" ");
  const squares = placement.split("/").reverse().join("");
  const codes = [...squares.replace(/\d/g, (n) => ".".repeat(n))].map((letter) =>
    ".PNBRQK..pnbrqk".indexOf(letter),
  );
  for (const [right, corner] of Object.entries({ K: 7, Q: 0, k: 63, q: 56 })) {
    if (castling.includes(right)) codes[corner] |= 7;
  }
  if (enPassant !== "-") codes[square(enPassant)] = 8;
  const planes = [0, 1, 2, 3].flatMap((plane) => codes.map((code) => (code >> plane) & 1));
  const board = BigInt(`0b${planes.reverse().join("")}`);
  return { board, side: turn === "w" ? 0 : 1, halfmoves: Number(halfmoves) };
}

/** The lines that reference.c prints. */
export function reference(...args) {
  const program =
    process.env.PLYKILN_CHESS_REFERENCE ??
    join(ROOT, "build/release/tests/chain/contracts/reference");
  const text = execFileSync(program, args.map(String), { encoding: "utf8", maxBuffer: 1 << 28 });
  return text.trim().split("\n").map(JSON.parse);
}

export const playedMoves = (positions) => positions.slice(0, -1).map(({ played }) => played);
