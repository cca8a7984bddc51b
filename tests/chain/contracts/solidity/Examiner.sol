// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Ending} from "../../../../chain/contracts/chess/Outcome.sol";
import {Record, Records} from "../../../../chain/contracts/chess/Record.sol";
import {Rules, Step} from "../../../../chain/contracts/Rules.sol";

/// Puts many questions to the deployed Rules in one call.
contract Examiner {
    using Records for Record;

    Rules private immutable rules;
    Record private record;

    constructor(Rules rules_) {
        rules = rules_;
    }

    /// A digest of each position of a game, the last included. Call it without a transaction.
    function replay(uint16[] calldata moves) external returns (bytes32[] memory digests) {
        digests = new bytes32[](moves.length + 1);
        record.begin();
        Ending ending = Ending.None;
        for (uint256 ply = 0; ply <= moves.length; ply++) {
            uint16[] memory legal = rules.legal_moves(record.board, ply & 1);
            require(legal.length == record.move_count, "the count is not the list's length");
            digests[ply] = digest(legal, ending);
            if (ply < moves.length) (, ending) = record.add(0, both_ways(legal, moves[ply]));
        }
    }

    function perft(uint256 board, uint256 side, uint256 depth) external view returns (uint256 n) {
        uint16[] memory legal = rules.legal_moves(board, side);
        if (depth == 1) return legal.length;
        for (uint256 i = 0; i < legal.length; i++) {
            if (depth == 2) n += rules.play_index(board, side, i).move_count;
            else n += this.perft(rules.play(board, side, legal[i]).board, side ^ 1, depth - 1);
        }
    }

    /// Which of the 512 moves from a square `play` takes, as bits of two words.
    function accepted(
        uint256 board,
        uint256 side,
        uint256 from
    ) external view returns (uint256[2] memory bits) {
        for (uint256 low = 0; low < 512; low++) {
            try rules.play(board, side, uint16((from << 9) | low)) {
                bits[low >> 8] |= 1 << (low & 255);
            } catch {}
        }
    }

    /// Open and sealed games reach a move by different code.
    function both_ways(uint16[] memory legal, uint16 move) private view returns (Step memory step) {
        uint256 index = 0;
        while (legal[index] != move) index++;
        step = rules.play_index(record.board, record.side_to_move(), index);
        Step memory open = rules.play(record.board, record.side_to_move(), move);
        open.move_count = step.move_count;
        require(keccak256(abi.encode(open)) == keccak256(abi.encode(step)), "the ways differ");
    }

    function digest(uint16[] memory legal, Ending ending) private view returns (bytes32) {
        uint256 board = record.board;
        uint8 can_mate = (rules.can_mate(board, 0) ? 1 : 0) | (rules.can_mate(board, 1) ? 2 : 0);
        return sha256(abi.encodePacked(board, record.halfmove_clock, ending, can_mate, legal));
    }
}
