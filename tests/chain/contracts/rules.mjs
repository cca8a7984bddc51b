// The contracts' rules against lib/chess and published perft counts.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";

import { Contract, deployment, IS_FULL, report, testArtifact } from "./support/chain.mjs";
import { canonical, moveNumber, parseFen, playedMoves, reference } from "./support/chess.mjs";

const { rules } = deployment;
const examiner = await Contract.deploy(testArtifact("Examiner"), rules.address);

const KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -";
const PROMOTIONS = "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ -";
// The Chess Programming Wiki's six, with their counts from depth 1.
const PERFT = {
  "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq -": [20, 400, 8902, 197281],
  [KIWIPETE]: [48, 2039, 97862],
  "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -": [14, 191, 2812, 43238, 674624],
  "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq -": [6, 264, 9467, 422333],
  [PROMOTIONS]: [44, 1486, 62379],
  "r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - -": [46, 2079, 89890],
};
const CORNERS = {
  "the most moves known": "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - -",
  "en passant would open a rank": "8/2p5/8/KP5r/8/8/8/7k b - -",
  "en passant would open a diagonal": "8/5bk1/8/8/3p4/8/2P5/K7 w - -",
  "en passant takes a checker": "8/8/8/3k4/3p4/8/2P1P3/4K3 w - -",
  "one of two takers is pinned": "4r2k/3p4/8/2P1P3/8/8/8/4K3 b - -",
  "castling past attacks": "r3k2r/8/3Q4/8/8/5q2/8/R3K2R b KQkq -",
  "a rook is taken at home": "r3k2r/1b4bq/8/8/8/8/7B/R3K2R w KQkq -",
  "a double check": "8/8/2k5/5q2/5n2/8/5K2/8 b - -",
};

async function comparePerft(fen, depth) {
  const [expected] = reference("perft", fen, depth);
  const { board, side } = parseFen(expected.fen);
  const legal = await rules.read("legal_moves", board, side);
  assert.deepEqual([...legal].map(Number), canonical(expected.legal), fen);
  assert.equal(Number(await examiner.read("perft", board, side, depth)), expected.nodes, fen);
  return expected.nodes;
}

test("perft matches lib/chess and the published counts", async () => {
  let total = 0;
  for (const [fen, counts] of Object.entries(PERFT)) {
    const depth = IS_FULL ? counts.length : 3;
    assert.equal(await comparePerft(fen, depth), counts[depth - 1]);
    total += counts[depth - 1];
  }
  report(`perft: 6 positions, ${total} nodes`);
});

test("perft matches lib/chess in the corners of the rules", async () => {
  for (const fen of Object.values(CORNERS)) await comparePerft(fen, 3);
});

test("play takes the legal moves and no other number", async () => {
  const enPassant = "rnbqkbnr/ppp1pppp/8/8/3pP3/8/PPPP1PPP/RNBQKBNR b KQkq e3";
  const squares = [
    [PROMOTIONS, [4, 7, 13, 26, 28, 51, 64, 127]],
    [enPassant, [20, 27, 28, 48, 60]],
  ];
  for (const [fen, some] of squares) {
    const { board, side } = parseFen(fen);
    const legal = canonical(reference("perft", fen, 1)[0].legal);
    for (const from of IS_FULL ? Array(128).keys() : some) {
      const [low, high] = await examiner.read("accepted", board, side, from);
      const mine = legal.filter((move) => move >> 9 === from);
      const expected = mine.reduce((bits, move) => bits | (1n << BigInt(move & 511)), 0n);
      assert.equal(low | (high << 256n), expected, `${fen} from ${from}`);
    }
    await assert.rejects(rules.read("play_index", board, side, legal.length), /reverted/);
  }
});

/** As Examiner.digest. */
function digest({ fen, ending, can_mate, legal }) {
  const { board, halfmoves } = parseFen(fen);
  const bytes = Buffer.alloc(35 + 32 * legal.length);
  bytes.write(board.toString(16).padStart(64, "0"), "hex");
  bytes.set([halfmoves, ending, can_mate], 32);
  canonical(legal).forEach((move, i) => bytes.writeUInt16BE(move, 65 + 32 * i));
  return `0x${createHash("sha256").update(bytes).digest("hex")}`;
}

test("random games agree with lib/chess at every ply", async () => {
  const games = reference("random", 0, 200);
  const endings = Array(6).fill(0);
  const kinds = Array(4).fill(0);
  for (const [number, positions] of games.entries()) {
    const digests = await examiner.read("replay", playedMoves(positions).map(moveNumber));
    for (const [ply, position] of positions.entries()) {
      assert.equal(digests[ply], digest(position), `game ${number}, ply ${ply}: ${position.fen}`);
      if (position.played) kinds[position.kind]++;
    }
    endings[positions.at(-1).ending]++;
  }
  assert.ok(!endings.slice(1).includes(0), `an ending never came up: ${endings}`);
  assert.ok(!kinds.includes(0), `a kind of move never came up: ${kinds}`);
  report(`random games: ${games.length}, with ${kinds.reduce((a, b) => a + b)} plies`);
  report(`  promotions, en passant, castling: ${kinds.slice(1).join(", ")}`);
  report(`  mate, stalemate, repetition, fifty moves, material: ${endings.slice(1).join(", ")}`);
});
