// Sealed moves and ballots, from docs/chain-protocol.md alone. Its timing gives the move away, so it
// is for tests only.
import { randomBytes } from "node:crypto";

import { secp256k1 } from "@noble/curves/secp256k1";
import { id, keccak256 } from "ethers";

const { Point } = secp256k1;
export const N = Point.CURVE().n;
export const G = Point.BASE;
export const H = Point.fromHex(`02${id("plykiln H\x01").slice(2)}`).precompute(8);

const mod = (value) => ((value % N) + N) % N;
const times = (point, scalar) => point.multiplyUnsafe(mod(scalar));
export const randomScalar = () => mod(BigInt(`0x${randomBytes(40).toString("hex")}`));

export function words(point) {
  const { x, y } = point.toAffine();
  return [x, y];
}

export function hash(...items) {
  const all = items.flatMap((item) => (item instanceof Point ? words(item) : [BigInt(item)]));
  const text = all.map((word) => word.toString(16).padStart(64, "0")).join("");
  return BigInt(keccak256(Buffer.from(text, "hex")));
}

export function newKey() {
  const secret = randomScalar();
  return { secret, point: times(G, secret) };
}

export const toPoint = ([x, y]) => Point.fromAffine({ x, y });

const context = (purpose, { chainId, contract, gameId, ply, board, sender }) =>
  hash(id(purpose), chainId, contract, gameId, ply, board, sender);

const commit = (r, index) => times(G, r).add(times(H, BigInt(index + 1)));

/** A cheat names a `place` in the ring that is not the `index` that C holds. */
function ring(transcript, n, r, index, place) {
  const link = (j, point) => mod(hash(transcript, j, BigInt.asUintN(160, hash(point))));
  const k = randomScalar();
  const e = [];
  const s = [];
  e[(place + 1) % n] = link(place, times(G, k));
  for (let j = (place + 1) % n; j !== place; j = (j + 1) % n) {
    s[j] = randomScalar();
    // sG + eY[j], with Y[j] = rG + (index - j)H, from the two bases that have tables.
    const point = times(G, s[j] + e[j] * r).add(times(H, e[j] * BigInt(index - j)));
    e[(j + 1) % n] = link(j, point);
  }
  s[place] = mod(k - e[place] * r);
  return [e[0], ...s];
}

/** Returns r, the encrypted move, and the proof's words from A on. */
export function sealMove(setting, n, index, key, { place = index, handleNonce } = {}) {
  const [r, a, b] = [randomScalar(), randomScalar(), randomScalar()];
  const [C, D] = [commit(r, index), times(key, handleNonce ?? r)];
  const [A, B] = [times(G, a).add(times(H, b)), times(key, a)];
  const transcript = hash(context("plykiln move 1", setting), n, key, C, D, A, B);
  const members = ring(transcript, n, r, index, place);
  const c = mod(hash(transcript, members[0]));
  const points = [A, B, times(C, c), times(D, c)].flatMap(words);
  const responses = [mod(a + c * r), mod(b + c * BigInt(index + 1))];
  return { r, encrypted: [C, D].flatMap(words), body: [...points, ...responses, ...members] };
}

export function sealBallot(setting, n, index, { place = index } = {}) {
  const r = randomScalar();
  const C = commit(r, index);
  const transcript = hash(context("plykiln ballot 1", setting), n, C);
  return { r, index, ballot: words(C), ring: ring(transcript, n, r, index, place) };
}

export function readMove(encrypted, secret) {
  const [C, D] = [toPoint(encrypted.slice(0, 2)), toPoint(encrypted.slice(2, 4))];
  const mask = times(D, Point.Fn.inv(secret));
  let rest = C;
  for (let index = 0; index < 218; index++) {
    rest = rest.subtract(H);
    if (rest.equals(mask)) return index;
  }
  throw new Error("the key does not open this move");
}

/** A copy with other values from `at` on. Debian 12's Node 18 has no Array.prototype.with. */
export const overwritten = (list, at, ...values) => list.map((old, i) => values[i - at] ?? old);
