// A thin client for the anvil at ANVIL_URL, and a fresh deployment for each test.
import assert from "node:assert/strict";
import { appendFileSync, readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import { concat, getAddress, Interface, toBeHex, toQuantity } from "ethers";

import { compile, ROOT } from "../../../../scripts/dev/contracts/solidity.mjs";

export const IS_FULL = Boolean(process.env.PLYKILN_CONTRACTS_FULL);
export const PARTS = ["Rules", "Verifier", "Games", "Tournaments", "Teams"];
const GAS = toQuantity(15_000_000);
const agent = new Agent({ keepAlive: true });
let url = process.env.ANVIL_URL;

export async function rpc(method, ...params) {
  const headers = { "content-type": "application/json" };
  const options = { method: "POST", agent, headers, signal: AbortSignal.timeout(800_000) };
  const response = await new Promise((resolve, reject) =>
    request(url, options, resolve)
      .on("error", reject)
      .end(JSON.stringify({ jsonrpc: "2.0", id: 1, method, params })),
  );
  const { result, error } = await json(response);
  if (error) throw Object.assign(new Error(`${method}: ${error.message}`), { data: error.data });
  return result;
}

export const accounts = (await rpc("eth_accounts")).map((account) => getAddress(account));
export const balanceOf = async (address) => BigInt(await rpc("eth_getBalance", address, "latest"));
export const now = async () =>
  BigInt((await rpc("eth_getBlockByNumber", "latest", false)).timestamp);
/** The next transaction happens at exactly this time. */
export const warpTo = (time) => rpc("evm_setNextBlockTimestamp", toQuantity(time));

/** Adds a line to the figures that `make check-contracts` prints. */
export function report(line) {
  const path = process.env.PLYKILN_CONTRACTS_REPORT;
  if (path) appendFileSync(path, `${line}\n`);
}

const transact = (fields) => rpc("eth_sendTransactionSync", { gas: GAS, ...fields });

export function artifact(name) {
  const read = (suffix) => readFileSync(join(ROOT, "chain/compiled", name + suffix), "utf8");
  return { abi: JSON.parse(read(".abi.json")), code: read(".hex").trim() };
}

export const testArtifact = (name) => compile(`tests/chain/contracts/solidity/${name}.sol`);

export const creationCode = ({ abi, code }, ...args) =>
  concat([`0x${code}`, new Interface(abi).encodeDeploy(args)]);

// An error may pass up from any contract.
const ERRORS = new Interface(
  [...PARTS, "Directory"].flatMap((name) => artifact(name).abi.filter((e) => e.type === "error")),
);
export const errorName = (data) => (data?.length >= 10 && ERRORS.parseError(data)?.name) || data;

export class Contract {
  constructor({ abi }, address) {
    this.interface = new Interface(abi);
    this.address = getAddress(address);
  }

  static async deploy(compiled, ...args) {
    const receipt = await transact({ from: accounts[0], data: creationCode(compiled, ...args) });
    assert.equal(receipt.status, "0x1");
    return new Contract(compiled, receipt.contractAddress);
  }

  encode(name, ...args) {
    return this.interface.encodeFunctionData(name, args);
  }

  async read(name, ...args) {
    const call = { to: this.address, data: this.encode(name, ...args) };
    const values = this.interface.decodeFunctionResult(name, await rpc("eth_call", call, "latest"));
    return values.length === 1 ? values[0] : values;
  }

  /** Mines a transaction. One that reverts throws an Error whose `refusal` names the cause. */
  async pay(from, value, name, ...args) {
    const data = this.encode(name, ...args);
    const receipt = await transact({ from, to: this.address, data, value: toQuantity(value) });
    if (receipt.status !== "0x1") {
      const trace = await rpc("debug_traceTransaction", receipt.transactionHash, {
        tracer: "callTracer",
      });
      const refusal = errorName(trace.output);
      throw Object.assign(new Error(`${name} was refused: ${refusal}`), { refusal });
    }
    const gas = Number(receipt.gasUsed);
    return { gas, fee: BigInt(gas) * BigInt(receipt.effectiveGasPrice) };
  }

  send(from, name, ...args) {
    return this.pay(from, 0, name, ...args);
  }

  /** The arguments of every such event whose first topic is `id`. */
  async events(name, id) {
    const topics = [this.interface.getEvent(name).topicHash, toBeHex(id, 32)];
    const logs = await rpc("eth_getLogs", { address: this.address, topics, fromBlock: "0x0" });
    return logs.map((log) => this.interface.parseLog(log).args);
  }
}

export const refused = (refusal, sending, why) => assert.rejects(sending, { refusal }, why);

/**
 * Everyone withdraws, and must get what `payouts` lists for them, as [account, amount]. The contract
 * must then hold only `remainder`, so that nothing is locked or owed to someone else.
 */
export async function assertPaysOut(contract, payouts, remainder = 0n) {
  for (const [account, amount] of payouts) {
    assert.equal(await contract.read("credit", account), amount, `credit of ${account}`);
    if (amount === 0n) continue;
    const before = await balanceOf(account);
    const { fee } = await contract.send(account, "withdraw");
    assert.equal((await balanceOf(account)) - before + fee, amount);
  }
  assert.equal(await balanceOf(contract.address), remainder);
}

export async function deployAll() {
  const directory = await Contract.deploy(artifact("Directory"));
  const install = async (name, ...args) => {
    const part = PARTS.indexOf(name);
    const code = creationCode(artifact(name), ...args.map((contract) => contract.address));
    await directory.send(accounts[0], "install", part, code);
    return new Contract(artifact(name), (await directory.read("contracts"))[1][part]);
  };
  const rules = await install("Rules");
  const verifier = await install("Verifier");
  const games = await install("Games", rules, verifier);
  const tournaments = await install("Tournaments", games);
  const teams = await install("Teams", rules, verifier);
  return { directory, rules, verifier, games, tournaments, teams };
}

/** Runs `action`, then puts the chain back as it was. */
export async function andUndo(action) {
  const snapshot = await rpc("evm_snapshot");
  try {
    return await action();
  } finally {
    await rpc("evm_revert", snapshot);
  }
}

/** Runs `action` against the anvil at OTHER_ANVIL_URL. */
export async function onOtherChain(action) {
  url = process.env.OTHER_ANVIL_URL;
  try {
    await action();
  } finally {
    url = process.env.ANVIL_URL;
  }
}

export const chainTest = (name, body) => test(name, () => andUndo(body));

// A second a block, however slowly the tests run.
await rpc("anvil_setBlockTimestampInterval", 1);
export const CHAIN_ID = BigInt(await rpc("eth_chainId"));
export const deployment = await deployAll();
