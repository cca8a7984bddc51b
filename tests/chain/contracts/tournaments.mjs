// Round robins: pairings, prizes, and players or organisers who leave.
import assert from "node:assert/strict";

import { toBeHex } from "ethers";

import { accounts, assertPaysOut, chainTest, deployment, refused } from "./support/chain.mjs";
import { now, rpc, warpTo } from "./support/chain.mjs";
import { FOOLS_MATE } from "./support/chess.mjs";
import { ORGANISER, randomWord, SEALED, Table, TERMS } from "./support/table.mjs";

const { tournaments, games } = deployment;
const [, A, B, C, D] = accounts;
const OUTSIDER = accounts[9];
const FEE = 1000n;
const GIFT = 6001n;
const FORMAT = { entry_fee: FEE, entry_s: 100, seats: 4, cycles: 1, prizes: [6000, 3000, 1000, 0] };
const UNSTAKED = { ...TERMS, stake: 0n };

async function create(format = {}, terms = UNSTAKED, tag = randomWord()) {
  await tournaments.pay(ORGANISER, GIFT, "create_tournament", tag, { ...FORMAT, ...format }, terms);
  return tournaments.read("id_of", ORGANISER, tag);
}

const enter = (id, player, fee = FEE) => tournaments.pay(player, fee, "enter", id);
const advance = (id, round) => tournaments.send(OUTSIDER, "advance", id, round);
const scoresOf = async (id) => [...(await tournaments.read("scores", id))].map(Number);

/** Runs a tournament to its end, with `decide` ending each game. Returns its id and pairings. */
async function run(players, decide, format = {}, terms = UNSTAKED) {
  const id = await create({ seats: players.length, ...format }, terms);
  for (const player of players) await enter(id, player);
  const { rounds } = await tournaments.read("tournament", id);
  for (let round = 0n; round < rounds; round++) {
    await advance(id, round);
    const paired = await tournaments.events("Paired", id);
    for (const { game_id, white, black } of paired.filter((game) => game.round === round + 1n)) {
      await decide(new Table(terms, { players: [white, black], id: game_id }));
    }
  }
  await advance(id, rounds);
  return { id, pairings: await tournaments.events("Paired", id) };
}

async function seat(table) {
  await table.join(0);
  await table.join(1);
}

async function draw(table) {
  await seat(table);
  for (const side of [0, 1]) await table.act(side, "offer_draw", 0);
}

async function timeOut(table, grace_s = 0n) {
  const { deadline } = await table.state();

  if ((await now()) <= deadline + grace_s) await warpTo(deadline + grace_s + 1n);
  await table.act(OUTSIDER, "claim_timeout");
}

const assertPrizes = (...amounts) =>
  assertPaysOut(
    tournaments,
    amounts.map((amount, i) => [accounts[i], amount]),
  );

chainTest("four players play out a tournament, and the best are paid", async () => {
  const { id } = await run([A, B, C, D], async (table) => {
    await seat(table);
    const [white, black] = table.players.map((player) => accounts.indexOf(player));
    await table.play(white < black ? "e2e4 f7f6 d2d4 g7g5 d1h5" : FOOLS_MATE);
  });
  assert.deepEqual(await scoresOf(id), [6, 4, 2, 0]);
  assert.equal((await tournaments.read("games_of", id)).length, 6);
  await refused("WrongStage", advance(id, 3));
  await assertPrizes(1n, 6000n, 3000n, 1000n, 0n);
});

chainTest("players who tie split their places' prizes", async () => {
  const { id } = await run([A, B, C, D], async (table) => {
    if (!table.players.includes(D)) return draw(table);
    await seat(table);
    await table.act(table.players[0] === D ? 1 : 0, "resign");
  });
  assert.deepEqual(await scoresOf(id), [2, 2, 2, 6]);
  await assertPrizes(2n, 1333n, 1333n, 1333n, 6000n);
});

for (const [seats, cycles] of [
  [2, 4],
  [3, 2],
  [5, 1],
  [6, 2],
  [16, 1],
]) {
  chainTest(`${seats} seats and ${cycles} cycles pair everyone fairly`, async () => {
    const players = Array.from({ length: seats }, (_, i) => toBeHex(0x1000 + i * 16, 20));
    for (const player of players) {
      await rpc("anvil_impersonateAccount", player);
      await rpc("anvil_setBalance", player, toBeHex(10n ** 20n));
    }
    const { pairings } = await run(players, timeOut, { cycles, prizes: [10000, 0, 0, 0] });
    const count = (fits) => pairings.filter((g) => fits(...[g.white, g.black].map(BigInt))).length;
    for (const a of players.map(BigInt)) {
      const lead = count((white) => white === a) - count((_, black) => black === a);
      assert.ok(Math.abs(lead) <= cycles % 2, `${lead} more whites than blacks`);
      for (const b of players.map(BigInt).filter((other) => other > a)) {
        const [home, away] = [
          count((w, k) => w === a && k === b),
          count((w, k) => w === b && k === a),
        ];
        assert.deepEqual([home + away, Math.abs(home - away)], [cycles, cycles % 2]);
      }
    }
    const turns = pairings.flatMap(({ round, white, black }) => [round + white, round + black]);
    assert.equal(new Set(turns).size, turns.length, "someone plays twice in a round");
  });
}

chainTest("a round waits for its games, and is advanced once", async () => {
  const id = await create();
  for (const player of [A, B, C]) await enter(id, player);
  await refused("WrongStage", advance(id, 0));
  await refused("AlreadyDone", enter(id, A));
  await refused("WrongPayment", enter(id, D, FEE - 1n));
  await enter(id, D);
  await refused("WrongStage", enter(id, OUTSIDER));
  await advance(id, 0);
  await refused("WrongRound", advance(id, 0));
  await refused("GameUnfinished", advance(id, 1));
  await refused("WrongStage", tournaments.send(ORGANISER, "call_off", id));
  await refused("NotTheCreator", games.send(ORGANISER, "cancel", 1));
  await refused("NoSuchId", advance(id + 1n, 0));
});

chainTest("refuses formats and terms that could not be played or paid", async () => {
  for (const format of [
    { seats: 1, prizes: [10000, 0, 0, 0] },
    { seats: 17 },
    { seats: 2 },
    { cycles: 0 },
    { cycles: 5 },
    { entry_s: 0 },
    { prizes: [6000, 3000, 1000, 1] },
    { prizes: [6000, 3000, 999, 0] },
    { prizes: [3000, 7000, 0, 0] },
  ]) {
    await refused("BadFormat", create(format), JSON.stringify(format));
  }
  await refused("BadTerms", create({}, { ...UNSTAKED, base_s: 0 }));
  const tag = randomWord();
  await create({}, UNSTAKED, tag);
  await refused("TagAlreadyUsed", create({}, UNSTAKED, tag));
});

chainTest("seats stay empty, and everyone is refunded", async () => {
  const id = await create();
  for (const player of [A, B]) await enter(id, player);
  await warpTo((await tournaments.read("tournament", id)).entry_deadline);
  await refused("TooEarly", tournaments.send(A, "call_off", id));
  await refused("TooLate", enter(id, C));
  await tournaments.send(A, "call_off", id);
  await refused("WrongStage", tournaments.send(A, "call_off", id));
  await assertPrizes(GIFT, FEE, FEE, 0n);
});

chainTest("a player who never comes loses every game", async () => {
  const { id } = await run([A, B, C], async (table) => {
    if (!table.players.includes(A)) return draw(table);
    await table.join(table.players[0] === A ? 1 : 0);
    await timeOut(table);
  });
  assert.deepEqual(await scoresOf(id), [0, 3, 3]);
  await assertPrizes(1n, 900n, 4050n, 4050n);
});

chainTest(
  "games left at the salt, at a move or with a move sealed do not lock the pool",
  async () => {
    const terms = { ...UNSTAKED, ...SEALED, is_seeded: true };
    let stepsTaken = 0;
    const leave = async (table) => {
      await seat(table);
      await table.postSalt(0);
      if (stepsTaken >= 1) await table.postSalt(1);
      if (stepsTaken >= 2) await table.play("e2e4");
      await timeOut(table, stepsTaken++ >= 2 ? terms.window_s : 0n);
    };
    // A is White, Black and White: a win by no-show, a win on time and a void game.
    const { id } = await run([A, B], leave, { cycles: 3, prizes: [10000, 0, 0, 0] }, terms);
    assert.deepEqual(await scoresOf(id), [4, 0]);
    await assertPrizes(0n, GIFT + 2n * FEE, 0n);
  },
);
