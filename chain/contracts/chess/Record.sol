// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Rules, Step} from "../Rules.sol";
import {Ending, MovePlayed, Result, win_for} from "./Outcome.sol";
import {START_BOARD, START_MOVE_COUNT} from "./Position.sol";

/// The public course of one game: its position, and as much history as the draws need.
struct Record {
    uint256 board;
    uint16 plies; // The fifty-move rule keeps a game under 12,000.
    uint8 halfmove_clock;
    uint8 move_count; // As in Step.
    // How often each side has left a board by a reversible move. No other board can come back, so
    // captures and pawn moves cost no storage.
    mapping(uint256 board => uint8[2]) departures;
}

library Records {
    function begin(Record storage record) internal {
        record.board = START_BOARD;
        record.move_count = START_MOVE_COUNT;
    }

    function side_to_move(Record storage record) internal view returns (uint256) {
        return record.plies & 1;
    }

    /// Publishes a step from the current position. Both values are None while the game goes on.
    function add(
        Record storage record,
        uint256 game_id,
        Step memory step
    ) internal returns (Result, Ending) {
        uint16 ply = record.plies;
        uint256 mover = ply & 1;
        uint8 halfmove_clock = step.is_reversible ? record.halfmove_clock + 1 : 0;
        if (step.is_reversible) record.departures[record.board][mover]++;
        record.board = step.board;
        record.plies = ply + 1;
        record.halfmove_clock = halfmove_clock;
        record.move_count = step.move_count;
        emit MovePlayed(game_id, ply, step.move);

        if (step.ending == Ending.Checkmate) return (win_for(mover), step.ending);
        if (step.ending != Ending.None) return (Result.Draw, step.ending);
        if (halfmove_clock >= 100) return (Result.Draw, Ending.FiftyMoves);
        // Coming back twice takes eight plies at least.
        if (halfmove_clock >= 8 && record.departures[step.board][mover ^ 1] >= 2) {
            return (Result.Draw, Ending.Repetition);
        }
        return (Result.None, Ending.None);
    }

    /// The result if the side to move runs out of time.
    function timeout_result(Record storage record, Rules rules) internal view returns (Result) {
        uint256 waiting = side_to_move(record) ^ 1;
        return rules.can_mate(record.board, waiting) ? win_for(waiting) : Result.Draw;
    }

    /// Ties a proof to one chain, contract, game, ply, position and sender.
    function proof_context(
        Record storage record,
        bytes32 purpose,
        uint256 game_id
    ) internal view returns (bytes32) {
        return
            keccak256(
                abi.encode(
                    purpose,
                    block.chainid,
                    address(this),
                    game_id,
                    record.plies,
                    record.board,
                    msg.sender
                )
            );
    }
}
