// Writes or checks chain/compiled. Run it through scripts/compile-contracts.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { Fragment, id } from "ethers";

import { compile, ROOT } from "./solidity.mjs";

const CONTRACTS = ["Directory", "Rules", "Verifier", "Games", "Tournaments", "Teams"];
const OUTPUT = "chain/compiled";
const CODE_LIMIT_BYTES = 24576;

/**
 * @param {any[]} abi
 * @returns {string[]} A line "KIND SELECTOR SIGNATURE" for each function, event and error.
 */
function signatures(abi) {
  return abi
    .filter(({ type }) => ["function", "event", "error"].includes(type))
    .map((entry) => {
      const signature = Fragment.from(entry).format("sighash");
      const selector = entry.type === "event" ? id(signature) : id(signature).slice(0, 10);
      return `${entry.type} ${selector} ${signature}\n`;
    });
}

/** @returns {Map<string, string>} The text of each file, by name. */
function build() {
  const files = new Map();
  const lines = [];
  for (const name of CONTRACTS) {
    const { abi, code, runtimeBytes } = compile(`chain/contracts/${name}.sol`);
    console.log(`${name.padEnd(12)} ${String(runtimeBytes).padStart(5)} bytes`);
    if (runtimeBytes > CODE_LIMIT_BYTES) {
      throw new Error(`${name} is over the limit of ${CODE_LIMIT_BYTES} bytes`);
    }
    files.set(`${name}.hex`, `${code}\n`);
    files.set(`${name}.abi.json`, `[\n${abi.map((e) => JSON.stringify(e)).join(",\n")}\n]\n`);
    lines.push(...signatures(abi));
  }
  return files.set("signatures.txt", [...new Set(lines)].sort().join(""));
}

/** @param {boolean} onlyChecks */
function run(onlyChecks) {
  for (const [name, text] of build()) {
    const path = join(ROOT, OUTPUT, name);
    if (existsSync(path) && readFileSync(path, "utf8") === text) continue;
    if (onlyChecks) {
      throw new Error(`${OUTPUT}/${name} does not match its source: run scripts/compile-contracts`);
    }
    mkdirSync(join(ROOT, OUTPUT), { recursive: true });
    writeFileSync(path, text);
  }
}

const args = process.argv.slice(2).join(" ");
if (args !== "" && args !== "--check") {
  console.error("usage: scripts/compile-contracts [--check]");
  process.exit(2);
}
try {
  run(args === "--check");
} catch (error) {
  console.error(`compile-contracts: error: ${error instanceof Error ? error.message : error}`);
  process.exit(1);
}
