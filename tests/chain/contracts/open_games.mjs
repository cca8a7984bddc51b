// Seating, open moves, clocks and every way for a game to end.
import assert from "node:assert/strict";

import { ZeroAddress } from "ethers";

import { chainTest, deployment, now, refused, warpTo } from "./support/chain.mjs";
import { Ending, FOOLS_MATE, KNIGHT_DANCE, Result, STALEMATE } from "./support/chess.mjs";
import { moveNumber, parseFen, playedMoves, reference } from "./support/chess.mjs";
import { BLACK, ORGANISER, STAKE, Stage, STRANGER, Table, TERMS, WHITE } from "./support/table.mjs";

const { games } = deployment;
const E4 = moveNumber("e2e4");
const randomGames = reference("random", 0, 30);
const shortest = (list) => list.reduce((a, b) => (b.length < a.length ? b : a));

chainTest("mate pays the winner, and ends the game for good", async () => {
  const table = await Table.begin();
  await table.play(FOOLS_MATE);
  await table.assertEnded(Result.BlackWins, Ending.Checkmate);
  await refused("WrongStage", table.act(0, "play_move", 4, E4));
  await refused("WrongStage", table.act(1, "resign"));
  await refused("WrongStage", table.act(0, "offer_draw", 4));
  await refused("WrongStage", table.act(0, "claim_timeout"));
  await table.assertPays(0n, 2n * STAKE);
});

const endingIn = (ending) =>
  playedMoves(shortest(randomGames.filter((game) => game.at(-1).ending === Number(ending))));

for (const [name, moves] of Object.entries({
  Stalemate: STALEMATE,
  Repetition: `${KNIGHT_DANCE} ${KNIGHT_DANCE}`,
  FiftyMoves: endingIn(Ending.FiftyMoves),
  InsufficientMaterial: endingIn(Ending.InsufficientMaterial),
})) {
  chainTest(`${name} returns the stakes`, async () => {
    const table = await Table.begin();
    await table.play(moves);
    await table.assertEnded(Result.Draw, Ending[name]);
    await table.assertPays(STAKE, STAKE);
  });
}

for (const [why, opening, cycle, plies] of [
  ["a right to castle", "e2e4 e7e5", "e1e2 e8e7 e2e1 e7e8", 10],
  ["a capture en passant", "e2e4 a7a6 e4e5 d7d5", KNIGHT_DANCE, 9],
  ["no double step that cannot be taken", "e2e4 e7e5", KNIGHT_DANCE, 8],
]) {
  chainTest(`repetition tells positions apart by ${why}`, async () => {
    const table = await Table.begin();
    await table.play(opening);
    await table.play(`${cycle} ${cycle} ${cycle}`.split(" ").slice(0, plies));
    await table.assertEnded(Result.Draw, Ending.Repetition);
  });
}

chainTest("refuses illegal, repeated and out-of-turn moves", async () => {
  const table = await Table.begin();
  for (const uci of ["e2e5", "e7e5", "e1g1", "e2e4q", "a1a1"]) {
    await refused("IllegalMove", table.act(0, "play_move", 0, moveNumber(uci)), uci);
  }
  await refused("NotYourTurn", table.act(1, "play_move", 0, E4));
  await refused("NotYourTurn", table.act(STRANGER, "play_move", 0, E4));
  await refused("WrongPly", table.act(1, "play_move", 1, moveNumber("e7e5")));
  await refused("WrongKindOfGame", table.act(0, "submit_move", [1, 2, 3, 4], [0, 0, 0, 0, 0]));

  // The first move is legal again here, so only its ply marks it as a repeat.
  await table.play(KNIGHT_DANCE);
  await refused("WrongPly", table.act(0, "play_move", 0, moveNumber("g1f3")));
  await table.play("e2e4 f7f6 d1h5");
  await refused("IllegalMove", table.act(1, "play_move", 7, moveNumber("a7a6")), "in check");
  const { board } = parseFen("rnbqkbnr/ppppp1pp/5p2/7Q/4P3/8/PPPP1PPP/RNB1KBNR b KQkq - 1 4");
  assert.equal((await table.state()).board, board);
});

chainTest("clocks run by the block's time, with an increment", async () => {
  const table = await Table.begin();
  const start = await now();
  await warpTo(start + 100n);
  await table.play("e2e4");
  await warpTo(start + 130n);
  await table.play("e7e5");
  const { seats, deadline } = await table.state();
  assert.deepEqual([seats[0].clock_s, seats[1].clock_s], [5905n, 5975n]);
  assert.equal(deadline, start + 130n + 5905n);
  await table.wait(0);
  await table.play("g1f3");
  assert.equal((await table.state()).seats[0].clock_s, TERMS.increment_s);
});

for (const [side, moves, result] of [
  [0, [], Result.BlackWins],
  [1, ["e2e4"], Result.WhiteWins],
]) {
  chainTest(`side ${side} walks away and loses on time, but not a second early`, async () => {
    const table = await Table.begin();
    await table.play(moves);
    await refused("TooEarly", table.act(1 - side, "claim_timeout"));
    await table.wait(0);
    await refused("TooEarly", table.act(1 - side, "claim_timeout"));
    await refused("TooLate", table.play(side ? "e7e5" : "e2e4"));
    await table.act(1 - side, "claim_timeout");
    await table.assertEnded(result, Ending.Timeout);
    await table.assertPays(side ? 2n * STAKE : 0n, side ? 0n : 2n * STAKE);
  });
}

chainTest("a side that cannot mate only draws on time", async () => {
  const isWaiterHelpless = ({ can_mate, ending }, ply) => !ending && !(can_mate & (2 >> (ply % 2)));
  const cut = randomGames.map((game) => game.slice(0, game.findIndex(isWaiterHelpless) + 1));
  const table = await Table.begin();
  await table.play(playedMoves(shortest(cut.filter((game) => game.length > 0))));
  await table.wait(1);
  await table.act(STRANGER, "claim_timeout");
  await table.assertEnded(Result.Draw, Ending.Timeout);
  await table.assertPays(STAKE, STAKE);
});

chainTest("either player may resign, and nobody for them", async () => {
  const table = await Table.begin();
  await refused("NotAPlayer", table.act(STRANGER, "resign"));
  await table.act(1, "resign");
  await table.assertEnded(Result.WhiteWins, Ending.Resignation);
  await table.assertPays(2n * STAKE, 0n);
});

chainTest("a draw takes both players' offers at one ply", async () => {
  const table = await Table.begin();
  await table.act(1, "offer_draw", 0);
  await refused("AlreadyDone", table.act(1, "offer_draw", 0));
  await refused("NotAPlayer", table.act(STRANGER, "offer_draw", 0));
  await table.play("e2e4");
  await refused("WrongPly", table.act(0, "offer_draw", 0));
  await table.act(0, "offer_draw", 1);
  assert.equal((await table.state()).stage, Stage.Playing);
  await table.act(1, "offer_draw", 1);
  await table.assertEnded(Result.Draw, Ending.AgreedDraw);
  await table.assertPays(STAKE, STAKE);
});

chainTest("a standing offer does not save a player whose flag has fallen", async () => {
  const table = await Table.begin();
  await table.act(1, "offer_draw", 0);
  await table.wait(1);
  await refused("TooLate", table.act(0, "offer_draw", 0));
});

chainTest("refuses bad terms, players and payments", async () => {
  const tooLong = 365 * 86400 + 1;
  for (const terms of [
    { base_s: 0 },
    { window_s: 0 },
    { base_s: tooLong },
    { increment_s: tooLong },
    { window_s: tooLong },
    { deposit: 1n },
  ]) {
    await refused("BadTerms", new Table(terms).start(0));
  }
  const table = new Table();
  const start = (value, side, opponent) =>
    games.pay(WHITE, value, "start_game", table.tag, TERMS, side, opponent, table.entry(0));
  await refused("BadPlayers", start(STAKE, 0, WHITE));
  await refused("BadPlayers", start(STAKE, 2, BLACK));
  await refused("WrongPayment", start(STAKE - 1n, 0, BLACK));
  await refused("WrongPayment", start(STAKE + 1n, 0, BLACK));
  await refused("BadPlayers", new Table({}, { players: [WHITE, ZeroAddress] }).arrange());
  await refused("NoSuchId", games.send(WHITE, "join", 1, table.entry(0)));
  await refused("NoSuchId", games.send(WHITE, "claim_timeout", 0));
});

chainTest("starting or joining twice happens once", async () => {
  const table = new Table();
  await table.start(0);
  await refused("TagAlreadyUsed", table.start(0));
  await refused("AlreadyDone", table.join(0));
  await refused("NotAPlayer", table.join(1, STRANGER));
  await refused("WrongStage", table.play("e2e4"));
  await table.join(1);
  await refused("WrongStage", table.join(1));
  await refused("WrongStage", table.act(0, "cancel"));
  assert.equal(await games.read("game_count"), 1n);
});

chainTest("an open seat goes to anyone but the starter", async () => {
  const table = new Table({}, { players: [STRANGER, BLACK] });
  await table.start(1, ZeroAddress);
  await refused("AlreadyDone", table.join(0, BLACK));
  await table.join(0);
  await table.play("e2e4 e7e5");
  assert.equal((await table.state()).seats[0].player, STRANGER);
});

chainTest("nobody joins, and the starter takes the stake back", async () => {
  const table = new Table();
  await table.start(0);
  await refused("NoDeadline", table.act(0, "claim_timeout"));
  await refused("WrongStage", table.act(1, "resign"));
  await refused("NotTheCreator", table.act(1, "cancel"));
  await table.act(0, "cancel");
  await refused("WrongStage", table.join(1));
  await table.assertEnded(Result.Void, Ending.Cancelled);
  await table.assertPays(STAKE, 0n);
});

for (const [present, result] of [
  [[], Result.Void],
  [[0], Result.WhiteWins],
  [[1], Result.BlackWins],
]) {
  chainTest(`an arranged game ends when only sides [${present}] come`, async () => {
    const table = new Table();
    await table.arrange();
    for (const side of present) await table.join(side);
    await refused("NotTheCreator", table.act(ORGANISER, "cancel"));
    await table.wait(0);
    await refused("TooEarly", table.act(STRANGER, "claim_timeout"));
    await refused("TooLate", table.join(present[0] === 0 ? 1 : 0));
    await table.act(STRANGER, "claim_timeout");
    await table.assertEnded(result, Ending.NoShow);
    await table.assertPays(...[0, 1].map((side) => (present.includes(side) ? STAKE : 0n)));
  });
}
