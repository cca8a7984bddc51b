// What a ply costs, from the receipts of whole games out of the sample file.
import assert from "node:assert/strict";
import { join } from "node:path";

import { ROOT } from "../../../scripts/dev/contracts/solidity.mjs";
import { chainTest, deployment, IS_FULL, report, rpc } from "./support/chain.mjs";
import { moveNumber, playedMoves, reference } from "./support/chess.mjs";
import { SEALED, Table } from "./support/table.mjs";

const games = reference("pgn", join(ROOT, "data/sample.pgn.zst"), IS_FULL ? 3 : 1);
const mean = (values) => Math.round(values.reduce((a, b) => a + b) / values.length);

async function gasOfGame(terms, moves) {
  const table = await Table.begin(terms);
  const gas = await table.play(moves);
  if (terms.is_sealed) gas[gas.length - 1] += (await table.openAsSender()).gas;
  const sheet = await table.games.events("MovePlayed", table.id);
  assert.deepEqual(
    sheet.map(({ move }) => Number(move)),
    moves.map(moveNumber),
  );
  return gas;
}

for (const [kind, terms, limit] of [
  ["open", {}, 100_000],
  ["sealed", SEALED, 400_000],
]) {
  chainTest(`${kind} plies average ${limit} gas or less`, async () => {
    const gas = [];
    for (const positions of games) gas.push(await gasOfGame(terms, playedMoves(positions)));
    const [all, means] = [gas.flat(), gas.map(mean)];
    const choices = mean(games.flat().map(({ legal }) => legal.length));
    report(
      `${kind}: ${games.length} games, ${all.length} plies, ${choices} legal moves a ply; ` +
        `gas: mean ${mean(all)}, games ${Math.min(...means)} to ${Math.max(...means)}, ` +
        `dearest ply ${Math.max(...all)}`,
    );
    assert.ok(Math.max(...means) <= limit, `means of ${means}`);
  });
}

chainTest("each contract fits in 24 KB", async () => {
  for (const [name, { address }] of Object.entries(deployment)) {
    const bytes = (await rpc("eth_getCode", address, "latest")).length / 2 - 1;
    assert.ok(bytes > 0 && bytes <= 24576, `${name} has ${bytes} bytes`);
    report(`${name}: ${bytes} bytes`);
  }
});
