// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {IllegalMove} from "../common/Errors.sol";
import {Bitboards} from "./Bitboards.sol";
import {MoveGenerator, Threats} from "./MoveGenerator.sol";
import {Position, Positions} from "./Position.sol";

/// Moves as numbers, `from << 9 | to << 3 | promotion`, in ascending order; and making one.
library Moves {
    using Bitboards for uint256;
    using MoveGenerator for Position;

    uint256 private constant KNIGHT = 2;
    uint256 private constant ROOK = 4;
    uint256 private constant QUEEN = 5;
    /// Times a set of squares, these give that set in several planes of a board.
    uint256 private constant EVERY_PLANE = 1 | (1 << 64) | (1 << 128) | (1 << 192);
    uint256 private constant CASTLING_PLANES = 1 | (1 << 64);

    function list(Position memory p) internal pure returns (uint16[] memory moves) {
        Threats memory t = p.threats();
        moves = new uint16[](p.count_moves(t));
        uint256 n = 0;
        for (uint256 rest = p.ours; rest != 0; rest ^= rest.first()) {
            uint256 piece = rest.first();
            (uint256 least, uint256 most) = promotions(p, piece);
            for (uint256 to = p.targets(t, piece); to != 0; to ^= to.first()) {
                for (uint256 promotion = least; promotion <= most; promotion++) {
                    moves[n++] = encode(piece, to.first(), promotion);
                }
            }
        }
    }

    /// `list(p)[index]`, without making the list.
    function at_index(Position memory p, uint256 index) internal pure returns (uint16) {
        Threats memory t = p.threats();
        uint256 rest = p.ours;
        unchecked {
            while (rest != 0) {
                uint256 piece = rest.first();
                rest ^= piece;
                uint256 to = p.targets(t, piece);
                if (to == 0) continue;
                (uint256 least, uint256 most) = promotions(p, piece);
                uint256 choices = most - least + 1;
                uint256 count = to.count() * choices;
                if (index < count) {
                    for (; index >= choices; index -= choices) to &= to - 1;
                    return encode(piece, to.first(), least + index);
                }
                index -= count;
            }
        }
        revert IllegalMove();
    }

    /// Takes any 16 bits.
    function is_legal(Position memory p, uint256 move) internal pure returns (bool) {
        (uint256 piece, uint256 target, uint256 promotion) = decode(move);
        if (piece & p.ours == 0) return false;
        (uint256 least, uint256 most) = promotions(p, piece);
        if (promotion < least || promotion > most) return false;
        return p.targets(p.threats(), piece) & target != 0;
    }

    /// Neither a capture nor a pawn's move.
    function is_reversible(Position memory p, uint256 move) internal pure returns (bool) {
        (uint256 piece, uint256 target, ) = decode(move);
        return (piece & p.pawns) | (target & p.theirs) == 0;
    }

    /// The board after a legal move. `p` is `board` unpacked.
    function make(Position memory p, uint256 board, uint256 move) internal pure returns (uint256) {
        (uint256 piece, uint256 target, uint256 promotion) = decode(move);
        uint256 lost_rights = p.castling & (piece & p.kings != 0 ? p.ours : piece);
        board = clear(board, p.en_passant) & ~(lost_rights * CASTLING_PLANES);
        board = put(clear(board, piece | target), target, code_at(board, move >> 9));

        if (piece & p.kings != 0) {
            uint256 rook = planes(ROOK, p.side);
            if (target == piece << 2) return put(clear(board, piece << 3), piece << 1, rook);
            if (target == piece >> 2) return put(clear(board, piece >> 4), piece >> 1, rook);
        } else if (piece & p.pawns != 0) {
            if (promotion != 0) return put(clear(board, target), target, planes(promotion, p.side));
            if (target == p.en_passant) return clear(board, target.forward(p.side ^ 1));
            uint256 passed = piece.forward(p.side);
            if (target == passed.forward(p.side) && target.beside() & p.pawns & p.theirs != 0) {
                return offer_en_passant(board, p.side ^ 1, passed);
            }
        }
        return board;
    }

    /// Marks the square only if the capture is legal, so that equal positions are equal words.
    function offer_en_passant(
        uint256 board,
        uint256 side,
        uint256 passed
    ) private pure returns (uint256) {
        uint256 marked = board | (passed << 192);
        Position memory p = Positions.unpack(marked, side);
        uint256 takers = passed.pawn_attacks(side ^ 1) & p.pawns & p.ours;
        for (; takers != 0; takers ^= takers.first()) {
            if (!p.exposes_king(takers.first(), passed)) return marked;
        }
        return board;
    }

    /// The range of the promotion field in this piece's moves.
    function promotions(Position memory p, uint256 piece) private pure returns (uint256, uint256) {
        return p.promotes(piece) ? (KNIGHT, QUEEN) : (0, 0);
    }

    function encode(uint256 from, uint256 to, uint256 promotion) private pure returns (uint16) {
        return uint16((from.square() << 9) | (to.square() << 3) | promotion);
    }

    function decode(uint256 move) private pure returns (uint256, uint256, uint256) {
        return (1 << (move >> 9), 1 << ((move >> 3) & 63), move & 7);
    }

    /// A piece's code with one bit in each plane, as if it stood on a1.
    function planes(uint256 kind, uint256 side) private pure returns (uint256) {
        return (kind & 1) | ((kind & 2) << 63) | ((kind & 4) << 126) | (side << 192);
    }

    function code_at(uint256 board, uint256 square) private pure returns (uint256) {
        return (board >> square) & EVERY_PLANE;
    }

    function put(uint256 board, uint256 square, uint256 code) private pure returns (uint256) {
        return board | (square * code);
    }

    function clear(uint256 board, uint256 squares) private pure returns (uint256) {
        return board & ~(squares * EVERY_PLANE);
    }
}
