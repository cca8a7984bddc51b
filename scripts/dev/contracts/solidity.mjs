// Runs the pinned Solidity compiler with the project's settings.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join, normalize } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));
const CACHE = join(ROOT, "build/contracts");
const require = createRequire(import.meta.url);

const SETTINGS = {
  viaIR: true,
  optimizer: { enabled: true, runs: 10000 },
  // No newer opcode is worth losing the chains that lack it.
  evmVersion: "paris",
  // Without a hash of the source, a change of comment leaves the code, and so its address, alone.
  metadata: { appendCBOR: false },
};

/** @typedef {{abi: any[], code: string, runtimeBytes: number}} Compiled */

/**
 * Adds a file, and all that it imports, to `sources`.
 * @param {string} path From the project's root.
 * @param {Record<string, {content: string}>} sources
 */
function gather(path, sources) {
  if (path in sources) return sources;
  const content = readFileSync(join(ROOT, path), "utf8");
  sources[path] = { content };
  for (const [, imported] of content.matchAll(/^import [^"]*"([^"]+)";/gm)) {
    gather(normalize(join(dirname(path), imported)), sources);
  }
  return sources;
}

/**
 * @param {string} input The compiler's standard JSON.
 * @param {string} path
 * @param {string} name
 * @returns {Compiled}
 */
function runCompiler(input, path, name) {
  const output = JSON.parse(require("solc").compile(input));
  /** @type {{formattedMessage: string}[]} */
  const complaints = output.errors ?? [];
  if (complaints.length > 0) throw new Error(complaints.map((c) => c.formattedMessage).join(""));
  const { abi, evm } = output.contracts[path][name];
  return { abi, code: evm.bytecode.object, runtimeBytes: evm.deployedBytecode.object.length / 2 };
}

/**
 * Compiles the contract that has its file's name. Warnings are errors. The compiler is slow, so
 * results are kept under build/ by a hash of everything that goes in.
 * @param {string} path From the project's root.
 * @returns {Compiled}
 */
export function compile(path) {
  const name = basename(path, ".sol");
  const wanted = ["abi", "evm.bytecode.object", "evm.deployedBytecode.object"];
  const input = JSON.stringify({
    language: "Solidity",
    sources: gather(path, {}),
    settings: { ...SETTINGS, outputSelection: { [path]: { [name]: wanted } } },
  });
  const version = require("solc/package.json").version;
  const key = createHash("sha256").update(version).update(input).digest("hex");
  const cached = join(CACHE, `${name}-${key.slice(0, 32)}.json`);
  try {
    return JSON.parse(readFileSync(cached, "utf8"));
  } catch {
    const compiled = runCompiler(input, path, name);
    mkdirSync(CACHE, { recursive: true });
    writeFileSync(`${cached}.${process.pid}`, JSON.stringify(compiled));
    renameSync(`${cached}.${process.pid}`, cached);
    return compiled;
  }
}
