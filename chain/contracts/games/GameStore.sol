// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ending, GameEnded, PlayBegan, Result, win_for} from "../chess/Outcome.sol";
import {Record} from "../chess/Record.sol";
import {NoSuchId, NotAPlayer, WrongPly, WrongStage} from "../common/Errors.sol";
import {Ledger} from "../common/Ledger.sol";
import {Register} from "../common/Register.sol";
import {Time} from "../common/Time.sol";
import {Point} from "../proof/Curve.sol";
import {Terms} from "./Terms.sol";

enum Stage {
    None,
    Seating,
    Salting,
    Playing,
    Over
}

enum Progress {
    Absent,
    Seated,
    SaltPosted,
    SeedOpened,
    DepositForfeited
}

struct Seat {
    address player; // 0 while anyone may take it.
    uint40 clock_s; // At the start of the turn.
    Progress progress;
    Point key; // To which the other side seals its next move.
    bytes32 seed_commitment;
}

struct Game {
    Terms terms;
    Record record;
    Stage stage;
    Result result;
    Ending ending;
    bool is_pending; // A sealed move has been sent that the record does not have yet.
    uint8 draw_offers; // A bit for each side.
    uint40 deadline; // Of the current stage or turn; 0 if there is none.
    address creator;
    uint64 created_block;
    uint256[4] encrypted_move;
    Seat[2] seats;
    bytes32[2] salts;
    bytes32[2] seeds;
}

struct GameView {
    Terms terms;
    Stage stage;
    Result result;
    Ending ending;
    uint256 ply;
    bool is_pending;
    uint256 board;
    uint256 halfmove_clock;
    uint256 deadline;
    uint256 draw_offers;
    uint256 created_block;
    address creator;
    uint256[4] encrypted_move;
    Seat[2] seats;
}

/// The games, what anyone may read of them, and the steps that every part of Games shares.
abstract contract GameStore is Ledger, Register {
    mapping(uint256 game_id => Game) internal games;

    function game_count() external view returns (uint256) {
        return last_id;
    }

    function game(uint256 game_id) external view returns (GameView memory) {
        require_known(game_id);
        Game storage g = games[game_id];
        return
            GameView({
                terms: g.terms,
                stage: g.stage,
                result: g.result,
                ending: g.ending,
                ply: next_ply(g),
                is_pending: g.is_pending,
                board: g.record.board,
                halfmove_clock: g.record.halfmove_clock,
                deadline: g.deadline,
                draw_offers: g.draw_offers,
                created_block: g.created_block,
                creator: g.creator,
                encrypted_move: g.encrypted_move,
                seats: g.seats
            });
    }

    function outcome(uint256 game_id) external view returns (Result) {
        require_known(game_id);
        return games[game_id].result;
    }

    function game_in(uint256 game_id, Stage stage) internal view returns (Game storage g) {
        g = games[game_id];
        if (g.stage == Stage.None) revert NoSuchId();
        require(g.stage == stage, WrongStage());
    }

    function sender_side(Game storage g) internal view returns (uint8) {
        if (g.seats[0].player == msg.sender) return 0;
        require(g.seats[1].player == msg.sender, NotAPlayer());
        return 1;
    }

    function next_ply(Game storage g) internal view returns (uint256) {
        return g.record.plies + (g.is_pending ? 1 : 0);
    }

    function require_ply(uint256 given, uint256 expected) internal pure {
        require(given == expected, WrongPly(expected));
    }

    function begin_play(uint256 game_id, Game storage g) internal {
        g.stage = Stage.Playing;
        g.deadline = Time.from_now(g.seats[0].clock_s);
        emit PlayBegan(game_id);
    }

    /// The one way out of a game. Deposits stay behind only if there was play for a seed to explain.
    function finish(uint256 game_id, Game storage g, Result result, Ending ending) internal {
        bool are_seeds_owed = g.terms.is_seeded && g.stage == Stage.Playing;
        g.stage = Stage.Over;
        g.result = result;
        g.ending = ending;
        g.deadline = are_seeds_owed ? Time.from_now(g.terms.window_s) : 0;

        for (uint256 side = 0; side < 2; side++) {
            Seat storage seat = g.seats[side];
            if (seat.progress == Progress.Absent) continue;
            uint256 taker = result == win_for(side ^ 1) ? side ^ 1 : side;
            award(g.seats[taker].player, g.terms.stake);
            if (!are_seeds_owed) award(seat.player, g.terms.deposit);
        }
        emit GameEnded(game_id, result, ending);
    }
}
