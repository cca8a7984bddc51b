// Deployment, and the layout of the views that clients read word by word.
import assert from "node:assert/strict";

import { getCreate2Address, keccak256, ZeroHash } from "ethers";

import { accounts, artifact, chainTest, Contract, creationCode } from "./support/chain.mjs";
import { deployment, refused } from "./support/chain.mjs";

const { directory, games, tournaments, teams } = deployment;

chainTest("the addresses follow from the directory's and the code", async () => {
  const at = (name, ...args) =>
    getCreate2Address(
      directory.address,
      ZeroHash,
      keccak256(creationCode(artifact(name), ...args)),
    );
  const tools = [at("Rules"), at("Verifier")];
  const referee = at("Games", ...tools);
  const parts = [...tools, referee, at("Tournaments", referee), at("Teams", ...tools)];
  assert.deepEqual((await directory.read("contracts")).toArray(true), [1n, parts]);
});

chainTest("only the deployer installs, and only once", async () => {
  const fresh = await Contract.deploy(artifact("Directory"));
  const code = creationCode(artifact("Rules"));
  await refused("NotTheCreator", fresh.send(accounts[1], "install", 0, code));
  await refused("InstallFailed", fresh.send(accounts[0], "install", 0, "0x60006000fd"));
  await fresh.send(accounts[0], "install", 0, code);
  await refused("AlreadyDone", fresh.send(accounts[0], "install", 0, code));
});

/** The name of each word. */
function layout({ name, components, arrayLength, arrayChildren }) {
  if (components) return components.flatMap(layout);
  if (!arrayChildren) return [name];
  return Array(arrayLength)
    .fill(layout({ ...arrayChildren, name }))
    .flat();
}

chainTest("the views have the words of protocol version 1", async () => {
  const terms = "stake deposit base_s increment_s window_s is_sealed is_seeded";
  const seat = "player clock_s progress x y seed_commitment";
  const wordsOf = (contract, view) =>
    layout(contract.interface.getFunction(view).outputs[0]).join(" ");
  assert.equal(
    wordsOf(games, "game"),
    `${terms} stage result ending ply is_pending board halfmove_clock deadline draw_offers ` +
      `created_block creator ${"encrypted_move ".repeat(4)}${seat} ${seat}`,
  );
  assert.equal(
    wordsOf(tournaments, "tournament"),
    `entry_fee entry_s seats cycles ${"prizes ".repeat(4)}${terms} stage round rounds ` +
      "entry_deadline pool organiser created_block",
  );
  assert.equal(
    wordsOf(teams, "team_game"),
    "stake deposit join_s vote_s open_s stage result ending ply board halfmove_clock " +
      "vote_deadline deadline joined joined cast opened created_block creator",
  );
});
