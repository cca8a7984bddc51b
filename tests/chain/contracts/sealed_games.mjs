// Sealed moves: what the proof accepts and refuses, openings, and leaving with a move pending.
import assert from "node:assert/strict";

import { ZeroAddress } from "ethers";

import { andUndo, chainTest, deployAll, onOtherChain, refused, rpc } from "./support/chain.mjs";
import { Ending, FOOLS_MATE, KNIGHT_DANCE, moveNumber, Result } from "./support/chess.mjs";
import { STALEMATE } from "./support/chess.mjs";
import { H, N, newKey, randomScalar, words, overwritten } from "./support/prover.mjs";
import { SEALED, STAKE, STRANGER, Table, TERMS } from "./support/table.mjs";

const FIELD = 2n ** 256n - 2n ** 32n - 977n;
const HEADER_WORDS = 5;
// On the curve, but with an x of N, which ecrecover refuses.
const UNUSABLE_KEY = [N, 0x98f66641cb0ae1776b463ebdee3d77fe2658f021db48e2c8ac7ab4c92f83621en];

const altered = (sealed, field, at, value) => ({
  ...sealed,
  [field]: overwritten(sealed[field], at, value),
});
const publicMoves = async (table) =>
  (await table.games.events("MovePlayed", table.id)).map(({ move }) => Number(move));

chainTest("the public runs one ply behind", async () => {
  const table = await Table.begin(SEALED);
  await refused("WrongKindOfGame", table.act(0, "play_move", 0, moveNumber("e2e4")));
  await table.play("e2e4");
  assert.deepEqual(await publicMoves(table), []);
  await table.play("e7e5");
  assert.deepEqual(await publicMoves(table), [moveNumber("e2e4")]);
  const { ply, is_pending, encrypted_move } = await table.state();
  assert.deepEqual([ply, is_pending, [...encrypted_move]], [2n, true, table.last.encrypted]);
});

chainTest("takes the first and the last move of a list, and a list of one", async () => {
  const table = await Table.begin(SEALED);
  await table.play("e2e3 f7f6 b1a3 h7h6 d1h5 g7g6");
  assert.equal(table.last.proof.length, 17);
  await table.play("h5g6");
  await table.openAsSender();
  await table.assertEnded(Result.WhiteWins, Ending.Checkmate);
  for (const index of [0, 19]) {
    const other = await Table.begin(SEALED);
    await other.submit(await other.seal("", { index }));
    await other.openAsReceiver();
    assert.deepEqual(await publicMoves(other), [moveNumber(index ? "h2h4" : "b1a3")]);
  }
});

chainTest("refuses a move that is not in the list", async () => {
  const table = await Table.begin(SEALED);
  for (const cheat of [
    { index: 20, place: 19 },
    { index: -1, place: 0 },
    { index: 20, n: 21 },
    { index: 3, n: 19 },
  ]) {
    await refused("BadProof", table.submit(await table.seal("", cheat)), JSON.stringify(cheat));
  }
});

chainTest("refuses a move that the opponent could not read", async () => {
  const table = await Table.begin(SEALED);
  await refused("BadProof", table.submit(await table.seal("e2e4", { handleNonce: 12345n })));
});

chainTest("refuses a move out of turn, and the same move twice", async () => {
  const table = await Table.begin(SEALED);
  const byBlack = await table.seal("e2e4", { setting: { sender: table.players[1] } });
  await refused("NotYourTurn", table.submit(byBlack, 1));
  await table.play("e2e4");
  await refused("WrongPly", table.submit(table.last));
  await refused("NotYourTurn", table.submit(altered(table.last, "proof", 0, 1n)));
});

chainTest("refuses a proof with any word altered, added or missing", async () => {
  const table = await Table.begin(SEALED);
  const good = await table.seal("e2e4");
  const cases = [];
  for (const [field, first] of [
    ["encrypted", 0],
    ["proof", HEADER_WORDS],
  ]) {
    for (let at = first; at < good[field].length; at++) {
      cases.push(altered(good, field, at, good[field][at] ^ (1n << BigInt((37 * at) % 256))));
    }
  }
  // The negative of a point is on the curve, so only the equations can catch it.
  for (const at of [1, 3]) cases.push(altered(good, "encrypted", at, FIELD - good.encrypted[at]));
  for (const at of [6, 8, 10, 12]) cases.push(altered(good, "proof", at, FIELD - good.proof[at]));
  for (const at of [13, 14, 15, 16])
    cases.push(...[0n, N].map((v) => altered(good, "proof", at, v)));
  for (const length of [0, 5, 15, 16, 35])
    cases.push({ ...good, proof: good.proof.slice(0, length) });
  cases.push({ ...good, proof: [...good.proof, 1n] });
  cases.push({ ...good, encrypted: [...words(H), ...good.encrypted.slice(2)] });

  for (const [i, bad] of cases.entries()) await refused("BadProof", table.submit(bad), `case ${i}`);
  await table.submit(good);
});

// In each replay, all else is as it was where the proof is good.
chainTest("refuses a proof from another ply", async () => {
  const table = await Table.begin(SEALED);
  const firstKey = table.keys[1];
  const old = await table.seal("e2e4");
  await table.play(KNIGHT_DANCE.split(" ").slice(0, 3));
  const back = await table.seal("f6g8");
  back.nextKey = firstKey;
  back.proof.splice(3, 2, ...words(firstKey.point));
  await table.submit(back);
  await table.openAsSender();
  await refused("WrongPly", table.submit(old));
  await refused("BadProof", table.submit(altered(old, "proof", 0, 4n)));
  await table.play("e2e4");
});

chainTest("refuses a proof from another game or contract", async () => {
  const table = await Table.begin(SEALED);
  const sealed = await table.seal("e2e4");
  const next = await Table.begin(SEALED, { keys: table.keys });
  const twin = await Table.begin(SEALED, { keys: table.keys, games: (await deployAll()).games });
  assert.equal(twin.id, table.id);
  await refused("BadProof", next.submit(sealed));
  await refused("BadProof", twin.submit(sealed));
  await table.submit(sealed);
});

chainTest("refuses a proof from another sender", async () => {
  const table = new Table(SEALED);
  await table.start(1, ZeroAddress);
  const sealed = await andUndo(async () => {
    await table.join(0);
    await table.play("e2e4");
    return table.last;
  });
  await table.join(0, STRANGER);
  await refused("BadProof", table.submit(sealed, STRANGER));
});

chainTest("refuses a proof from another chain", async () => {
  const table = await Table.begin(SEALED);
  const sealed = await table.seal("e2e4");
  await onOtherChain(async () => {
    const chainId = BigInt(await rpc("eth_chainId"));
    const twin = await Table.begin(SEALED, { keys: table.keys, games: (await deployAll()).games });
    assert.deepEqual([twin.games.address, twin.id], [table.games.address, table.id]);
    await refused("BadProof", twin.submit(sealed));
    await twin.submit(await twin.seal("e2e4", { setting: { chainId } }));
  });
  await table.submit(sealed);
});

chainTest("refuses a proof for another position", async () => {
  const table = await Table.begin(SEALED);
  const board = (await table.state()).board ^ 1n;
  await refused("BadProof", table.submit(await table.seal("e2e4", { setting: { board } })));
});

chainTest("refuses a key that nothing could be sealed to", async () => {
  assert.equal(UNUSABLE_KEY[1] ** 2n % FIELD, (N ** 3n + 7n) % FIELD);
  const table = new Table(SEALED);
  await table.start(0);
  const [x, y] = words(newKey().point);
  const keys = [[0n, 0n], [x, y ^ 1n], UNUSABLE_KEY];
  for (const key of keys) {
    const entry = [key, table.entry(1)[1]];
    await refused("BadKey", table.games.pay(table.players[1], STAKE, "join", table.id, entry));
  }
  await table.join(1);
  const sealed = await table.seal("e2e4");
  for (const key of keys) {
    await refused(
      "BadKey",
      table.submit({ ...sealed, proof: overwritten(sealed.proof, 3, ...key) }),
    );
  }
});

chainTest("refuses false openings", async () => {
  const table = await Table.begin(SEALED);
  await refused("NoMovePending", table.act(0, "open_move", 0, 1, 0));
  await table.play("e2e4");
  const { r, index } = table.last;
  const x = table.keys[1].secret;
  for (const [side, secret, other] of [
    [0, r, x],
    [1, x, r],
  ]) {
    for (const wrong of [index - 1, index + 1, 20, 2n ** 256n - 1n]) {
      await refused("FalseOpening", table.act(side, "open_move", 0, secret, wrong));
    }
    for (const wrong of [other, 0n, N, N - secret, randomScalar()]) {
      await refused("FalseOpening", table.act(side, "open_move", 0, wrong, index));
    }
  }
  await refused("NotAPlayer", table.act(STRANGER, "open_move", 0, r, index));
  await refused("WrongPly", table.act(0, "open_move", 1, r, index));

  const reply = await table.seal("e7e5");
  await refused("FalseOpening", table.submit(altered(reply, "proof", 1, x + 1n)));
  await refused("FalseOpening", table.submit(altered(reply, "proof", 2, BigInt(index + 1))));
  await table.submit(reply);
});

chainTest("a reply is still good if the sender opens first", async () => {
  const table = await Table.begin(SEALED);
  await table.play("e2e4");
  const reply = await table.seal("e7e5");
  const { deadline } = await table.state();
  await table.openAsSender();
  await refused("NoMovePending", table.openAsSender());
  assert.equal((await table.state()).deadline, deadline);
  await table.submit(reply);
  assert.deepEqual(await publicMoves(table), [moveNumber("e2e4")]);
});

for (const opening of ["openAsSender", "openAsReceiver"]) {
  chainTest(`a sealed mate ends the game by ${opening}`, async () => {
    const table = await Table.begin(SEALED);
    await table.play(FOOLS_MATE);
    await table[opening]();
    await table.assertEnded(Result.BlackWins, Ending.Checkmate);
    await table.assertPays(0n, 2n * STAKE);
  });
}

chainTest("a reply whose opening ends the game is not played", async () => {
  const table = await Table.begin(SEALED);
  await table.play(`${KNIGHT_DANCE} ${KNIGHT_DANCE} e2e4`);
  await table.assertEnded(Result.Draw, Ending.Repetition);
  assert.equal((await table.state()).ply, 8n);
});

chainTest("the receiver walks away: the sender opens and claims", async () => {
  const table = await Table.begin(SEALED);
  await table.play("e2e4");
  const reply = await table.seal("e7e5");
  await table.wait(0);
  await refused("TooEarly", table.act(0, "claim_timeout"));
  await refused("TooLate", table.submit(reply));
  await refused("MoveStillSealed", table.act(0, "claim_timeout"));
  await table.openAsSender();
  await table.act(0, "claim_timeout");
  await table.assertEnded(Result.WhiteWins, Ending.Timeout);
  await table.assertPays(2n * STAKE, 0n);
});

chainTest("the sender walks away: the receiver moves and claims", async () => {
  const table = await Table.begin(SEALED);
  await table.play("e2e4 e7e5");
  await table.wait(1);
  await table.openAsSender();
  await table.act(1, "claim_timeout");
  await table.assertPays(0n, 2n * STAKE);
});

chainTest("a sealed stalemate cannot be turned into a win on time", async () => {
  const table = await Table.begin(SEALED);
  await table.play(STALEMATE);
  await table.wait(1);
  await refused("MoveStillSealed", table.act(0, "claim_timeout"));
  await table.openAsReceiver();
  await table.assertEnded(Result.Draw, Ending.Stalemate);
  await table.assertPays(STAKE, STAKE);
});

chainTest("a move that nobody opens voids the game", async () => {
  const table = await Table.begin(SEALED);
  await table.play("e2e4");
  await table.wait(TERMS.window_s);
  await refused("MoveStillSealed", table.act(STRANGER, "claim_timeout"));
  await table.act(STRANGER, "claim_timeout");
  await table.assertEnded(Result.Void, Ending.Abandoned);
  await table.assertPays(STAKE, STAKE);
});
