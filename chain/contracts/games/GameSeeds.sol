// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {AlreadyDone, FalseOpening, NoSeedOwed} from "../common/Errors.sol";
import {Time} from "../common/Time.sol";
import {Game, GameStore, Progress, Seat, Stage} from "./GameStore.sol";

/// Randomness that can be checked afterwards: seeds are committed on sitting down, salted by the
/// opponent before play, and opened after it.
abstract contract GameSeeds is GameStore {
    event SaltPosted(uint256 indexed game_id, uint8 side, bytes32 salt);
    event SeedOpened(uint256 indexed game_id, uint8 side, bytes32 seed);
    event DepositForfeited(uint256 indexed game_id, uint8 side);

    function randomness(
        uint256 game_id
    ) external view returns (bytes32[2] memory salts, bytes32[2] memory seeds) {
        require_known(game_id);
        return (games[game_id].salts, games[game_id].seeds);
    }

    function post_salt(uint256 game_id, bytes32 salt) external {
        Game storage g = game_in(game_id, Stage.Salting);
        uint8 side = sender_side(g);
        require(g.seats[side].progress == Progress.Seated, AlreadyDone());
        Time.require_by(g.deadline);
        g.seats[side].progress = Progress.SaltPosted;
        g.salts[side] = salt;
        emit SaltPosted(game_id, side, salt);
        if (g.seats[side ^ 1].progress == Progress.SaltPosted) begin_play(game_id, g);
    }

    function open_seed(uint256 game_id, bytes32 seed) external {
        Game storage g = game_owing_seeds(game_id);
        uint8 side = sender_side(g);
        Seat storage seat = g.seats[side];
        require(seat.progress == Progress.SaltPosted, AlreadyDone());
        Time.require_by(g.deadline);
        require(keccak256(abi.encode(seed, msg.sender)) == seat.seed_commitment, FalseOpening());

        seat.progress = Progress.SeedOpened;
        g.seeds[side] = seed;
        award(msg.sender, g.terms.deposit);
        if (g.seats[side ^ 1].progress == Progress.SeedOpened) g.deadline = 0;
        emit SeedOpened(game_id, side, seed);
    }

    /// If neither player opened, nobody is paid: swapping their deposits would cost them nothing.
    function claim_deposit(uint256 game_id) external {
        Game storage g = game_owing_seeds(game_id);
        Time.require_after(g.deadline);
        g.deadline = 0;
        for (uint8 side = 0; side < 2; side++) {
            if (g.seats[side].progress == Progress.SeedOpened) continue;
            g.seats[side].progress = Progress.DepositForfeited;
            Seat storage other = g.seats[side ^ 1];
            if (other.progress == Progress.SeedOpened) award(other.player, g.terms.deposit);
            emit DepositForfeited(game_id, side);
        }
    }

    function game_owing_seeds(uint256 game_id) private view returns (Game storage g) {
        g = game_in(game_id, Stage.Over);
        require(g.deadline != 0, NoSeedOwed());
    }
}
