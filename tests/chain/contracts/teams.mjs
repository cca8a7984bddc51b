// Team games: ballots, the count, and members who leave.
import assert from "node:assert/strict";

import { toBeHex, ZeroAddress } from "ethers";

import { accounts, assertPaysOut, CHAIN_ID, chainTest, deployment } from "./support/chain.mjs";
import { refused, warpTo } from "./support/chain.mjs";
import { Ending, KNIGHT_DANCE, moveNumber, Result } from "./support/chess.mjs";
import { sealBallot, overwritten } from "./support/prover.mjs";
import { DEPOSIT, ORGANISER, randomWord, STAKE, STRANGER } from "./support/table.mjs";

const { teams, rules } = deployment;
const WHITES = accounts.slice(4, 7);
const BLACKS = accounts.slice(7, 9);
const EVERYONE = [...WHITES, ...BLACKS];
const TERMS = { stake: STAKE, deposit: DEPOSIT, join_s: 100, vote_s: 200, open_s: 50 };
const Stage = { Joining: 1n, Voting: 2n, Opening: 3n, Over: 4n };

// Each test has one game, or makes the first its subject.
const ID = 1n;
const state = () => teams.read("team_game", ID);
const create = (whites = WHITES, blacks = BLACKS, terms = TERMS, tag = randomWord()) =>
  teams.send(ORGANISER, "create_team_game", tag, terms, whites, blacks);
const join = (member, value = STAKE) => teams.pay(member, value, "join_team", ID);
const closeStage = (ply) => teams.send(STRANGER, "close_stage", ID, ply);
const played = async () => (await teams.events("MovePlayed", ID)).map(({ move }) => Number(move));

async function begin(whites = WHITES, blacks = BLACKS) {
  await create(whites, blacks);
  for (const member of [...whites, ...blacks]) await join(member);
}

async function seal(member, uci, { setting, index, ...cheats } = {}) {
  const { ply, board } = await state();
  const legal = await rules.read("legal_moves", board, ply % 2n);
  const where = { chainId: CHAIN_ID, contract: teams.address, gameId: ID };
  const bound = { ...where, ply, board, sender: member, ...setting };
  index ??= legal.indexOf(BigInt(moveNumber(uci)));
  return { member, ply, ...sealBallot(bound, legal.length, index, cheats) };
}

const send = ({ member, ply, ballot, ring }, value = DEPOSIT) =>
  teams.pay(member, value, "cast_ballot", ID, ply, ballot, ring);
const open = ({ member, ply, r, index }) => teams.send(member, "open_ballot", ID, ply, r, index);

/** The first members cast one of these moves each. */
async function cast(team, moves) {
  const ballots = [];
  for (const [place, uci] of moves.split(" ").entries()) ballots.push(await seal(team[place], uci));
  for (const ballot of ballots) await send(ballot);
  return ballots;
}

async function vote(team, moves) {
  for (const ballot of (await cast(team, moves)).reverse()) await open(ballot);
}

async function assertEnded(result, ending, ...amounts) {
  const game = await state();
  assert.deepEqual([game.stage, game.result, game.ending], [Stage.Over, result, ending]);
  await assertPaysOut(
    teams,
    amounts.map((amount, i) => [EVERYONE[i], amount]),
  );
}

chainTest("the majority moves, the first member breaks ties, and the winners share", async () => {
  await begin();
  await vote(WHITES, "e2e4 f2f3 f2f3");
  await vote(BLACKS, "e7e5 a7a5");
  await vote(WHITES, "g2g4 a2a3 h2h4");
  await vote(BLACKS, "d8h4 d8h4");
  assert.deepEqual(await played(), ["f2f3", "e7e5", "g2g4", "d8h4"].map(moveNumber));
  await refused("WrongStage", closeStage(4));
  const [back, won] = [2n * DEPOSIT, (5n * STAKE) / 2n + 2n * DEPOSIT];
  await assertEnded(Result.BlackWins, Ending.Checkmate, back, back, back, won, won);
});

chainTest("a draw returns the stakes", async () => {
  const sides = [[WHITES[0]], [WHITES[1]]];
  await begin(...sides);
  const moves = `${KNIGHT_DANCE} ${KNIGHT_DANCE}`.split(" ");
  for (const [ply, uci] of moves.entries()) await vote(sides[ply % 2], uci);
  await assertEnded(Result.Draw, Ending.Repetition, STAKE + 4n * DEPOSIT, STAKE + 4n * DEPOSIT);
});

chainTest("refuses bad teams, terms and joins", async () => {
  const crowd = Array.from({ length: 17 }, (_, i) => toBeHex(i + 1, 20));
  for (const whites of [[], crowd, [ZeroAddress], [STRANGER, STRANGER], [BLACKS[1]]]) {
    await refused("BadPlayers", create(whites));
  }
  for (const period of ["join_s", "vote_s", "open_s"]) {
    await refused("BadTerms", create(WHITES, BLACKS, { ...TERMS, [period]: 0 }));
  }
  await refused("NoSuchId", join(WHITES[0]));
  const tag = randomWord();
  await create(WHITES, crowd.slice(1), TERMS, tag);
  await refused("TagAlreadyUsed", create(WHITES, BLACKS, TERMS, tag));
  await refused("NotAPlayer", join(STRANGER));
  await refused("WrongPayment", join(WHITES[0], STAKE + 1n));
  await join(WHITES[0]);
  await refused("AlreadyDone", join(WHITES[0]));
  await refused("WrongStage", cast(WHITES, "e2e4"));
});

chainTest("refuses illegal, copied, altered, replayed and out-of-turn ballots", async () => {
  await begin();
  const [first, second] = WHITES;
  const good = await seal(first, "e2e4");
  await refused("BadProof", send(await seal(first, "", { index: 20, place: 19 })));
  await refused("BadProof", send({ ...good, member: second }));
  for (const at of [0, 1, 20]) {
    await refused(
      "BadProof",
      send({ ...good, ring: overwritten(good.ring, at, good.ring[at] ^ 1n) }),
    );
  }
  await refused("BadProof", send({ ...good, ring: [] }));
  for (const setting of [{ ply: 4 }, { gameId: 2 }, { chainId: 1 }, { contract: rules.address }]) {
    await refused("BadProof", send(await seal(first, "e2e4", { setting })));
  }
  await refused("NotYourTurn", send(await seal(BLACKS[0], "e2e4")));
  await refused("NotAPlayer", send(await seal(STRANGER, "e2e4")));
  await refused("WrongPayment", send(good, 0n));
  await refused("WrongPly", send({ ...good, ply: 2 }));
  await send(good);
  await refused("AlreadyDone", send(good));
  await refused("WrongStage", open(good), "others could still follow it");
  assert.deepEqual([...(await teams.read("ballot_of", ID, first))], good.ballot);
});

chainTest("refuses false and repeated openings", async () => {
  await begin();
  const [first, second, third] = await cast(WHITES, "e2e4 d2d4 d2d4");
  assert.equal((await state()).stage, Stage.Opening);
  for (const lie of [{ index: second.index }, { index: 20 }, { r: second.r }, { r: 0 }]) {
    await refused("FalseOpening", open({ ...first, ...lie }));
  }
  await refused("FalseOpening", open({ ...second, member: first.member }));
  await open(first);
  await refused("AlreadyDone", open(first));
  await open(second);
  await open(third);
  await refused("WrongPly", open(third));
  await refused("WrongPly", closeStage(0));
});

chainTest("a member never joins, and the others are refunded", async () => {
  await create();
  for (const member of EVERYONE.slice(1)) await join(member);
  await warpTo((await state()).deadline);
  await refused("TooEarly", closeStage(0));
  await refused("TooLate", join(WHITES[0]));
  await closeStage(0);
  await assertEnded(Result.Void, Ending.NoShow, 0n, STAKE, STAKE, STAKE, STAKE);
});

chainTest("a member does not vote, and the team goes on", async () => {
  await begin();
  await vote(WHITES, "e2e4 e2e4 e2e4");
  await vote(BLACKS, "e7e5 e7e5");
  const stale = await seal(WHITES[2], "d2d4");
  const ballots = await cast(WHITES, "g1f3 b1c3");
  await warpTo((await state()).vote_deadline);
  await refused("WrongStage", open(ballots[0]));
  await refused("WrongStage", send(stale));
  await refused("NoBallot", open(stale));
  for (const ballot of ballots) await open(ballot);
  assert.equal((await played())[2], moveNumber("g1f3"));
});

chainTest("unopened ballots do not count, and their deposits go to the other team", async () => {
  await begin();
  const ballots = await cast(WHITES, "d2d4 d2d4 e2e4");
  await open(ballots[2]);
  await warpTo((await state()).deadline);
  await refused("TooEarly", closeStage(0));
  await refused("TooLate", open(ballots[0]));
  await closeStage(0);
  assert.deepEqual(await played(), [moveNumber("e2e4")]);
  assert.equal((await teams.events("BallotForfeited", ID)).length, 2);

  // Black's team then casts nothing. Its 2,000 do not divide by three.
  await warpTo((await state()).deadline + 1n);
  await closeStage(1);
  const won = [STAKE + 668n, STAKE + 666n, STAKE + 666n + DEPOSIT];
  await assertEnded(Result.WhiteWins, Ending.Timeout, ...won, DEPOSIT, DEPOSIT);
});

chainTest("a team that opens nothing loses its stakes and deposits", async () => {
  await begin();
  await cast(WHITES, "d2d4 d2d4");
  await warpTo((await state()).deadline + 1n);
  await closeStage(0);
  const won = (5n * STAKE) / 2n + DEPOSIT;
  await assertEnded(Result.BlackWins, Ending.Timeout, 0n, 0n, 0n, won, won);
});
