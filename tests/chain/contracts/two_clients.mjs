// plykiln-engine has White, and the tests' own prover Black: each must read what the other seals.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { toBeHex } from "ethers";

import { artifact, Contract, rpc } from "./support/chain.mjs";
import { Ending, Result } from "./support/chess.mjs";
import { BLACK, Table } from "./support/table.mjs";

function engine(...args) {
  const command = ["chain", ...args, "--keys", "keys", "--json"];
  return JSON.parse(execFileSync("plykiln-engine", command, { timeout: 300_000 }));
}

test("the C client and the JavaScript prover play a sealed game", async () => {
  const { address } = engine("keys");
  await rpc("anvil_setBalance", address, toBeHex(10n ** 20n));
  const node = ["--rpc", process.env.ANVIL_URL, "--poll", "0.1"];
  const { contract } = engine("deploy", ...node);
  const white = (...args) => engine(...args, ...node, "--contract", contract);
  const [, parts] = await new Contract(artifact("Directory"), contract).read("contracts");

  const games = new Contract(artifact("Games"), parts[2]);
  const { game: id } = white("start", "--sealed", "--side", "white");
  const { terms } = await games.read("game", id);
  const table = new Table(terms.toObject(), { players: [address, BLACK], games, id });
  await table.join(1);

  for (const [move, reply] of [
    ["f2f3", "e7e5"],
    ["g2g4", "d8h4"],
  ]) {
    white("move", `${id}`, move);
    await table.play(reply);
    const seen = white("status", `${id}`);
    assert.deepEqual([seen.moves.at(-1), seen.sealed_move], [move, reply]);
  }
  white("claim", `${id}`);
  await table.assertEnded(Result.BlackWins, Ending.Checkmate);
});
