// Both players of one game in Games. Apart from their secrets, they know only what the chain says.
import assert from "node:assert/strict";

import { toBeHex } from "ethers";

import { accounts, assertPaysOut, CHAIN_ID, deployment, warpTo } from "./chain.mjs";
import { moveNumber } from "./chess.mjs";
import { hash, newKey, randomScalar, readMove, sealMove, toPoint, words } from "./prover.mjs";

export const [ORGANISER, WHITE, BLACK, STRANGER] = accounts;
export const STAKE = 1000n;
export const DEPOSIT = 70n;
export const Stage = { Seating: 1n, Salting: 2n, Playing: 3n, Over: 4n };
export const TERMS = {
  stake: STAKE,
  deposit: 0n,
  base_s: 6000n,
  increment_s: 5n,
  window_s: 100n,
  is_sealed: false,
  is_seeded: false,
};
export const SEALED = { is_sealed: true };
export const SEEDED = { is_seeded: true, deposit: DEPOSIT };

export const randomWord = () => toBeHex(randomScalar(), 32);

export class Table {
  constructor(terms = {}, { players = [WHITE, BLACK], games = deployment.games, keys, id } = {}) {
    Object.assign(this, { players, games, id, terms: { ...TERMS, ...terms } });
    this.keys = keys ? [...keys] : [newKey(), newKey()];
    this.seeds = [randomWord(), randomWord()];
    this.tag = randomWord();
    this.price = this.terms.stake + this.terms.deposit;
  }

  /** A game in which White is to make the first move. */
  static async begin(terms, options) {
    const table = new Table(terms, options);
    await table.start(0);
    await table.join(1);
    if (table.terms.is_seeded) for (const side of [0, 1]) await table.postSalt(side);
    return table;
  }

  entry(side) {
    return [words(this.keys[side].point), toBeHex(hash(this.seeds[side], this.players[side]), 32)];
  }

  async start(side, opponent = this.players[1 - side]) {
    const args = [this.tag, this.terms, side, opponent, this.entry(side)];
    await this.games.pay(this.players[side], this.price, "start_game", ...args);
    this.id = await this.games.read("id_of", this.players[side], this.tag);
  }

  async arrange() {
    await this.games.send(ORGANISER, "arrange_game", this.tag, this.terms, ...this.players);
    this.id = await this.games.read("id_of", ORGANISER, this.tag);
  }

  join(side, from = this.players[side]) {
    return this.games.pay(from, this.price, "join", this.id, this.entry(side));
  }

  postSalt(side) {
    return this.act(side, "post_salt", randomWord());
  }

  /** `who` is a side or an address. */
  act(who, name, ...args) {
    return this.games.send(this.players[who] ?? who, name, this.id, ...args);
  }

  state() {
    return this.games.read("game", this.id);
  }

  /** The next transaction comes this long after the deadline. */
  async wait(past_s) {
    await warpTo((await this.state()).deadline + BigInt(past_s));
  }

  /** Seals a move without sending it. `setting` overrides what the proof is bound to. */
  async seal(uci, { setting, index, n, ...cheats } = {}) {
    const state = await this.state();
    const side = Number(state.ply % 2n);
    const { secret } = this.keys[side];
    const pending = state.is_pending ? readMove([...state.encrypted_move], secret) : 0;
    const { rules } = deployment;
    const { board } = state.is_pending
      ? await rules.read("play_index", state.board, 1 - side, pending)
      : state;
    const legal = await rules.read("legal_moves", board, side);
    index ??= legal.indexOf(BigInt(moveNumber(uci)));
    assert.ok(index >= 0 || "place" in cheats, `${uci} is not legal`);

    const where = { chainId: CHAIN_ID, contract: this.games.address, gameId: this.id };
    const bound = { ...where, ply: state.ply, board, sender: this.players[side], ...setting };
    const key = toPoint(state.seats[1 - side].key);
    const { r, encrypted, body } = sealMove(bound, n ?? legal.length, index, key, cheats);
    const nextKey = newKey();
    const proof = [state.ply, secret, BigInt(pending), ...words(nextKey.point), ...body];
    return { side, ply: state.ply, r, index, encrypted, proof, nextKey };
  }

  async submit(sealed, who = sealed.side) {
    const receipt = await this.act(who, "submit_move", sealed.encrypted, sealed.proof);
    this.keys[sealed.side] = sealed.nextKey;
    this.last = sealed;
    return receipt;
  }

  openAsSender() {
    return this.act(this.last.side, "open_move", this.last.ply, this.last.r, this.last.index);
  }

  openAsReceiver() {
    const { side, ply, index } = this.last;
    return this.act(1 - side, "open_move", ply, this.keys[1 - side].secret, index);
  }

  /** Plays moves given as a list or as text, and returns the gas of each. */
  async play(moves) {
    const gas = [];
    let { ply } = await this.state();
    for (const uci of Array.isArray(moves) ? moves : moves.split(" ")) {
      const receipt = this.terms.is_sealed
        ? await this.submit(await this.seal(uci))
        : await this.act(Number(ply % 2n), "play_move", ply, moveNumber(uci));
      gas.push(receipt.gas);
      ply++;
    }
    return gas;
  }

  async assertEnded(result, ending) {
    const state = await this.state();
    assert.deepEqual([state.stage, state.result, state.ending], [Stage.Over, result, ending]);
    const events = await this.games.events("GameEnded", this.id);
    assert.deepEqual(
      events.map((event) => [event.result, event.ending]),
      [[result, ending]],
    );
  }

  assertPays(white, black, remainder) {
    const payouts = [white, black].map((amount, side) => [this.players[side], amount]);
    return assertPaysOut(this.games, payouts, remainder);
  }
}
