// Withdrawals, and the deposits behind seeds.
import assert from "node:assert/strict";

import { balanceOf, chainTest, Contract, deployment, errorName } from "./support/chain.mjs";
import { refused, testArtifact } from "./support/chain.mjs";
import { Ending, FOOLS_MATE, Result } from "./support/chess.mjs";
import { BLACK, DEPOSIT, ORGANISER, randomWord, SEEDED, STAKE } from "./support/table.mjs";
import { STRANGER, Table, WHITE } from "./support/table.mjs";

const { games } = deployment;
const Habit = { Accepts: 0, WithdrawsAgain: 1, Reverts: 2 };
const PRICE = STAKE + DEPOSIT;

/** A game between a contract, as Black, and WHITE. */
async function againstContract(habit) {
  const payee = await Contract.deploy(testArtifact("Payee"));
  await payee.send(ORGANISER, "set_habit", habit);
  const forward = (value, ...call) =>
    payee.pay(ORGANISER, value, "forward", games.address, games.encode(...call));
  const table = new Table({}, { players: [WHITE, payee.address] });
  await table.start(0);
  await forward(STAKE, "join", table.id, table.entry(1));
  return { payee, forward, table };
}

chainTest("a re-entrant withdrawal is refused", async () => {
  // Another game's stakes, for the payee to be tempted by.
  await Table.begin();
  const { payee, forward, table } = await againstContract(Habit.WithdrawsAgain);
  await table.act(0, "resign");
  await forward(0, "withdraw");
  assert.equal(errorName(await payee.read("refusal")), "NothingToWithdraw");
  assert.equal(await payee.read("payments"), 1n);
  assert.equal(await balanceOf(payee.address), 2n * STAKE);
  assert.equal(await balanceOf(games.address), 2n * STAKE);
});

chainTest("a payee that reverts holds up nobody, and keeps its credit", async () => {
  const { payee, forward, table } = await againstContract(Habit.Reverts);
  await table.act(0, "offer_draw", 0);
  await forward(0, "offer_draw", table.id, 0);
  await refused("TransferFailed", forward(0, "withdraw"));
  await games.send(WHITE, "withdraw");
  await refused("NothingToWithdraw", games.send(WHITE, "withdraw"));
  await payee.send(ORGANISER, "set_habit", Habit.Accepts);
  await forward(0, "withdraw");
  assert.equal(await balanceOf(payee.address), STAKE);
});

chainTest("a stake and a deposit do not wrap round when added", async () => {
  const most = 2n ** 96n - 1n;
  await refused(
    "WrongPayment",
    Object.assign(new Table({ ...SEEDED, stake: most, deposit: 2n }), { price: 1n }).start(0),
  );
});

chainTest("salts come after both commitments, and before any move", async () => {
  const table = new Table(SEEDED);
  await table.start(0);
  await refused("WrongStage", table.postSalt(0));
  await table.join(1);
  const salts = [randomWord(), randomWord()];
  await table.act(0, "post_salt", salts[0]);
  await refused("AlreadyDone", table.postSalt(0));
  await refused("NotAPlayer", table.postSalt(STRANGER));
  await refused("WrongStage", table.play("e2e4"));
  await table.act(1, "post_salt", salts[1]);
  await refused("WrongStage", table.act(0, "open_seed", table.seeds[0]));
  await table.play(FOOLS_MATE);

  await refused("FalseOpening", table.act(0, "open_seed", table.seeds[1]));
  await table.act(0, "open_seed", table.seeds[0]);
  await refused("AlreadyDone", table.act(0, "open_seed", table.seeds[0]));
  await table.act(1, "open_seed", table.seeds[1]);
  await refused("NoSeedOwed", table.act(0, "claim_deposit"));
  assert.deepEqual((await games.read("randomness", table.id)).toArray(true), [salts, table.seeds]);
  await table.assertPays(DEPOSIT, 2n * STAKE + DEPOSIT);
});

chainTest("a copied commitment cannot be opened", async () => {
  const table = new Table(SEEDED);
  await table.start(0);
  await games.pay(BLACK, PRICE, "join", table.id, table.entry(0));
  for (const side of [0, 1]) await table.postSalt(side);
  await table.act(0, "resign");
  await refused("FalseOpening", table.act(1, "open_seed", table.seeds[0]));
});

chainTest("cancelling returns the deposit", async () => {
  const table = new Table(SEEDED);
  await table.start(1);
  await table.act(1, "cancel");
  await refused("NoSeedOwed", table.act(1, "open_seed", table.seeds[1]));
  await table.assertPays(0n, PRICE);
});

for (const [posters, result, white, black] of [
  [[], Result.Void, PRICE, PRICE],
  [[0], Result.WhiteWins, PRICE + STAKE, DEPOSIT],
  [[1], Result.BlackWins, DEPOSIT, PRICE + STAKE],
]) {
  chainTest(`the game ends when only sides [${posters}] post a salt`, async () => {
    const table = new Table(SEEDED);
    await table.start(0);
    await table.join(1);
    for (const side of posters) await table.postSalt(side);
    await table.wait(0);
    await refused("TooEarly", table.act(0, "claim_timeout"));
    await refused("TooLate", table.postSalt(posters[0] === 0 ? 1 : 0));
    await table.act(0, "claim_timeout");
    await table.assertEnded(result, Ending.NoShow);
    await table.assertPays(white, black);
  });
}

for (const [openers, white, black, burnt] of [
  [[], 0n, 2n * STAKE, 2n * DEPOSIT],
  [[0], 2n * DEPOSIT, 2n * STAKE, 0n],
  [[1], 0n, 2n * STAKE + 2n * DEPOSIT, 0n],
]) {
  chainTest(`deposits are settled when only sides [${openers}] open their seed`, async () => {
    const table = await Table.begin(SEEDED);
    await table.act(0, "resign");
    assert.equal(await games.read("credit", BLACK), 2n * STAKE, "the stakes do not wait");
    for (const side of openers) await table.act(side, "open_seed", table.seeds[side]);
    const late = openers[0] === 0 ? 1 : 0;
    await table.wait(0);
    await refused("TooEarly", table.act(STRANGER, "claim_deposit"));
    await refused("TooLate", table.act(late, "open_seed", table.seeds[late]));
    await table.act(STRANGER, "claim_deposit");
    await refused("NoSeedOwed", table.act(STRANGER, "claim_deposit"));
    await table.assertPays(white, black, burnt);
  });
}
