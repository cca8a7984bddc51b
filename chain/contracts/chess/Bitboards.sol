// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

/// Sets of squares in the low 64 bits of a word, with a1 as bit 0. Attacks take a whole set of
/// pieces at once and use no tables, since shifts are the cheapest thing that the EVM does.
library Bitboards {
    uint256 internal constant ALL = 0xffffffffffffffff;
    uint256 internal constant LIGHT = 0x55aa55aa55aa55aa;
    uint256 internal constant BACK_RANKS = 0xff000000000000ff;
    uint256 private constant NOT_A = 0xfefefefefefefefe;
    uint256 private constant NOT_H = 0x7f7f7f7f7f7f7f7f;
    uint256 private constant NOT_AB = 0xfcfcfcfcfcfcfcfc;
    uint256 private constant NOT_GH = 0x3f3f3f3f3f3f3f3f;

    function count(uint256 set) internal pure returns (uint256) {
        unchecked {
            set -= (set >> 1) & 0x5555555555555555;
            set = (set & 0x3333333333333333) + ((set >> 2) & 0x3333333333333333);
            set = (set + (set >> 4)) & 0x0f0f0f0f0f0f0f0f;
            return ((set * 0x0101010101010101) >> 56) & 0xff;
        }
    }

    /// The set of the first square alone, or the empty set.
    function first(uint256 set) internal pure returns (uint256) {
        unchecked {
            return set & (0 - set);
        }
    }

    /// The number of the one square in `single`.
    function square(uint256 single) internal pure returns (uint256) {
        unchecked {
            return count(single - 1);
        }
    }

    function forward(uint256 set, uint256 side) internal pure returns (uint256) {
        return side == 0 ? (set << 8) & ALL : set >> 8;
    }

    function east(uint256 set) internal pure returns (uint256) {
        return (set << 1) & NOT_A;
    }

    function west(uint256 set) internal pure returns (uint256) {
        return (set >> 1) & NOT_H;
    }

    function beside(uint256 set) internal pure returns (uint256) {
        return ((set << 1) & NOT_A) | ((set >> 1) & NOT_H);
    }

    function pawn_attacks(uint256 pawns, uint256 side) internal pure returns (uint256) {
        return beside(forward(pawns, side));
    }

    function knight_attacks(uint256 knights) internal pure returns (uint256) {
        uint256 near = beside(knights);
        uint256 far = ((knights << 2) & NOT_AB) | ((knights >> 2) & NOT_GH);
        return ((near << 16) | (near >> 16) | (far << 8) | (far >> 8)) & ALL;
    }

    function king_attacks(uint256 king) internal pure returns (uint256) {
        uint256 row = beside(king) | king;
        return ((row | (row << 8) | (row >> 8)) & ALL) ^ king;
    }

    function straight_attacks(uint256 sliders, uint256 empty) internal pure returns (uint256) {
        if (sliders == 0) return 0;
        return slide(sliders, empty, 8, ALL, ALL) | slide(sliders, empty, 1, NOT_A, NOT_H);
    }

    function diagonal_attacks(uint256 sliders, uint256 empty) internal pure returns (uint256) {
        if (sliders == 0) return 0;
        return slide(sliders, empty, 9, NOT_A, NOT_H) | slide(sliders, empty, 7, NOT_H, NOT_A);
    }

    /// A Kogge-Stone fill both ways along a line. `up` and `down` are the squares that a step each
    /// way can reach without wrapping round the board.
    function slide(
        uint256 sliders,
        uint256 empty,
        uint256 step,
        uint256 up,
        uint256 down
    ) private pure returns (uint256 attacks) {
        uint256 open = empty & up;
        uint256 reached = sliders | (open & (sliders << step));
        open &= open << step;
        reached |= open & (reached << (step << 1));
        open &= open << (step << 1);
        reached |= open & (reached << (step << 2));
        attacks = (reached << step) & up;

        open = empty & down;
        reached = sliders | (open & (sliders >> step));
        open &= open >> step;
        reached |= open & (reached >> (step << 1));
        open &= open >> (step << 1);
        reached |= open & (reached >> (step << 2));
        attacks |= (reached >> step) & down;
    }
}
