// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Bitboards} from "./Bitboards.sol";
import {Position} from "./Position.sol";

/// What limits the side to move, worked out once for a position.
struct Threats {
    uint256 attacked; // By the enemy, seen through our king.
    uint256 suspects; // Our pieces whose every move must be tried out: they may expose the king.
    uint256 useful; // Where a piece may land: in check, only on a line or a leap from the king.
    bool in_check;
}

/// Legal moves, as the set of squares to which each piece can go.
library MoveGenerator {
    using Bitboards for uint256;

    function threats(Position memory p) internal pure returns (Threats memory) {
        uint256 king = p.kings & p.ours;
        uint256 empty = ~(p.ours | p.theirs) | king;
        uint256 straight = (p.straights & p.theirs).straight_attacks(empty);
        uint256 diagonal = (p.diagonals & p.theirs).diagonal_attacks(empty);
        uint256 attacked =
            straight |
                diagonal |
                (p.pawns & p.theirs).pawn_attacks(p.side ^ 1) |
                (p.knights & p.theirs).knight_attacks() |
                (p.kings & p.theirs).king_attacks();

        uint256 king_straight = king.straight_attacks(empty);
        uint256 king_diagonal = king.diagonal_attacks(empty);
        if (attacked & king != 0) {
            uint256 useful = king_straight | king_diagonal | king.knight_attacks() | p.en_passant;
            return Threats(attacked, p.ours, useful, true);
        }
        // A pinned piece is seen by the king and by a slider along the same kind of line.
        uint256 suspects = (king_straight & straight) | (king_diagonal & diagonal);
        return Threats(attacked, suspects, Bitboards.ALL, false);
    }

    /// `piece` is the square of one of ours.
    function targets(
        Position memory p,
        Threats memory t,
        uint256 piece
    ) internal pure returns (uint256 legal) {
        if (piece & p.kings != 0) return king_targets(p, t, piece);
        legal = reach(p, piece) & ~p.ours & t.useful;

        // En passant empties two squares, which can expose the king without a pin.
        uint256 doubtful = piece & t.suspects != 0 ? legal : legal & p.en_passant;
        while (doubtful != 0) {
            uint256 target = doubtful.first();
            doubtful ^= target;
            if (exposes_king(p, piece, target)) legal ^= target;
        }
    }

    /// Whether each move of this piece is four moves, one for each promotion.
    function promotes(Position memory p, uint256 piece) internal pure returns (bool) {
        return (piece & p.pawns).forward(p.side) & Bitboards.BACK_RANKS != 0;
    }

    function has_move(Position memory p, Threats memory t) internal pure returns (bool) {
        // Pawns come first, as they are the cheapest to try and seldom all stuck.
        return can_move(p, t, p.ours & p.pawns) || can_move(p, t, p.ours & ~p.pawns);
    }

    function count_moves(Position memory p, Threats memory t) internal pure returns (uint256 n) {
        unchecked {
            // Most pawns need no second thought, and can be counted together.
            uint256 special =
                t.suspects | (p.en_passant | Bitboards.BACK_RANKS).pawn_attacks(p.side ^ 1);
            uint256 plain = p.ours & p.pawns & ~special;
            if (plain != 0) n = count_plain_pawn_moves(p, plain);
            uint256 pieces = p.ours ^ plain;
            while (pieces != 0) {
                uint256 piece = pieces.first();
                pieces ^= piece;
                uint256 count = targets(p, t, piece).count();
                n += piece & p.pawns != 0 && promotes(p, piece) ? 4 * count : count;
            }
        }
    }

    /// For a piece other than the king, and a move that it could make but for the king's safety.
    function exposes_king(
        Position memory p,
        uint256 piece,
        uint256 target
    ) internal pure returns (bool) {
        bool is_en_passant = target == p.en_passant && piece & p.pawns != 0;
        uint256 enemies = p.theirs & ~(is_en_passant ? target.forward(p.side ^ 1) : target);
        uint256 empty = ~((p.ours ^ piece) | target | enemies);
        uint256 king = p.kings & p.ours;
        uint256 attackers =
            (king.straight_attacks(empty) & p.straights) |
                (king.diagonal_attacks(empty) & p.diagonals) |
                (king.knight_attacks() & p.knights) |
                (king.pawn_attacks(p.side) & p.pawns);
        return attackers & enemies != 0;
    }

    function can_move(
        Position memory p,
        Threats memory t,
        uint256 pieces
    ) private pure returns (bool) {
        for (; pieces != 0; pieces ^= pieces.first()) {
            if (targets(p, t, pieces.first()) != 0) return true;
        }
        return false;
    }

    function count_plain_pawn_moves(
        Position memory p,
        uint256 pawns
    ) private pure returns (uint256) {
        // Two pawns may attack one square, but not both from its left.
        uint256 ahead = pawns.forward(p.side);
        uint256 captures = (ahead.east() & p.theirs).count() + (ahead.west() & p.theirs).count();
        return pushes(p, pawns).count() + captures;
    }

    function pushes(Position memory p, uint256 pawns) private pure returns (uint256) {
        uint256 empty = ~(p.ours | p.theirs);
        uint256 third_rank = p.side == 0 ? 0xff << 16 : 0xff << 40;
        uint256 steps = pawns.forward(p.side) & empty;
        return steps | ((steps & third_rank).forward(p.side) & empty);
    }

    function reach(Position memory p, uint256 piece) private pure returns (uint256 squares) {
        if (piece & p.pawns != 0) {
            return pushes(p, piece) | (piece.pawn_attacks(p.side) & (p.theirs | p.en_passant));
        }
        if (piece & p.knights != 0) return piece.knight_attacks();
        uint256 empty = ~(p.ours | p.theirs);
        if (piece & p.straights != 0) squares = piece.straight_attacks(empty);
        if (piece & p.diagonals != 0) squares |= piece.diagonal_attacks(empty);
    }

    function king_targets(
        Position memory p,
        Threats memory t,
        uint256 king
    ) private pure returns (uint256 legal) {
        legal = king.king_attacks() & ~p.ours & ~t.attacked;
        uint256 rooks = p.castling & p.ours;
        if (rooks == 0 || t.in_check) return legal;

        uint256 occupied = p.ours | p.theirs;
        uint256 barred = occupied | t.attacked;
        if (rooks & (king << 3) != 0 && barred & ((king << 1) | (king << 2)) == 0) {
            legal |= king << 2;
        }
        bool is_long_clear = (barred & ((king >> 1) | (king >> 2))) | (occupied & (king >> 3)) == 0;
        if (rooks & (king >> 4) != 0 && is_long_clear) legal |= king >> 2;
    }
}
