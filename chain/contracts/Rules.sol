// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {MoveGenerator, Threats} from "./chess/MoveGenerator.sol";
import {Moves} from "./chess/Moves.sol";
import {Ending} from "./chess/Outcome.sol";
import {Position, Positions} from "./chess/Position.sol";
import {IllegalMove} from "./common/Errors.sol";

/// A move and what came of it.
struct Step {
    uint16 move;
    uint256 board;
    bool is_reversible;
    Ending ending; // As far as the board shows, without its history.
    uint8 move_count; // Of legal replies. Only play_index counts them; play leaves 0.
}

/// The rules of chess. Boards must be positions that a game can reach, and sides 0 or 1.
contract Rules {
    using MoveGenerator for Position;
    using Moves for Position;
    using Positions for Position;

    function legal_moves(uint256 board, uint256 side) external pure returns (uint16[] memory) {
        return Positions.unpack(board, side).list();
    }

    function play(uint256 board, uint256 side, uint16 move) external pure returns (Step memory) {
        Position memory p = Positions.unpack(board, side);
        require(p.is_legal(move), IllegalMove());
        return take_step(p, board, move, false);
    }

    /// Plays the move that has this place in the canonical order.
    function play_index(
        uint256 board,
        uint256 side,
        uint256 index
    ) external pure returns (Step memory) {
        Position memory p = Positions.unpack(board, side);
        return take_step(p, board, p.at_index(index), true);
    }

    /// False if that side could not mate even with help, and so cannot win on time.
    function can_mate(uint256 board, uint256 side) external pure returns (bool) {
        Position memory p = Positions.unpack(board, side);
        return p.can_mate(p.ours);
    }

    function take_step(
        Position memory p,
        uint256 board,
        uint16 move,
        bool counts_replies
    ) private pure returns (Step memory step) {
        step.move = move;
        step.board = p.make(board, move);
        step.is_reversible = p.is_reversible(move);

        Position memory next = Positions.unpack(step.board, p.side ^ 1);
        Threats memory t = next.threats();
        if (counts_replies) step.move_count = uint8(next.count_moves(t));
        if (counts_replies ? step.move_count == 0 : !next.has_move(t)) {
            step.ending = t.in_check ? Ending.Checkmate : Ending.Stalemate;
        } else if (!next.can_mate(next.ours) && !next.can_mate(next.theirs)) {
            step.ending = Ending.InsufficientMaterial;
        }
    }
}
