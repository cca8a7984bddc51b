// SPDX-License-Identifier: MIT
pragma solidity 0.8.39;

import {Bitboards} from "./Bitboards.sol";

uint256 constant START_BOARD = 0xffff0000000000009900000000000099f7000000000000f7adff00000000ffad;
uint8 constant START_MOVE_COUNT = 20;

/// A board word taken apart, from the point of view of the side to move. The word holds four
/// 64-bit planes, which give each square a code: see docs/chain-protocol.md.
struct Position {
    uint256 side;
    uint256 ours;
    uint256 theirs;
    uint256 pawns;
    uint256 knights;
    uint256 diagonals; // Bishops and queens.
    uint256 straights; // Rooks and queens.
    uint256 kings;
    uint256 castling; // The rooks that may still castle.
    uint256 en_passant;
}

library Positions {
    function unpack(uint256 board, uint256 side) internal pure returns (Position memory) {
        uint256 ones = board & Bitboards.ALL;
        uint256 twos = (board >> 64) & Bitboards.ALL;
        uint256 fours = (board >> 128) & Bitboards.ALL;
        uint256 eights = board >> 192;
        uint256 occupied = ones | twos | fours;
        uint256 ours = occupied & (side == 0 ? ~eights : eights);
        return
            Position({
                side: side,
                ours: ours,
                theirs: occupied ^ ours,
                pawns: ones & ~twos & ~fours,
                knights: twos & ~ones & ~fours,
                diagonals: ones & (twos ^ fours),
                straights: fours & (ones | ~twos),
                kings: fours & twos & ~ones,
                castling: ones & twos & fours,
                en_passant: eights & ~occupied
            });
    }

    /// False if the pieces in `army` cannot mate even with the other side's help.
    function can_mate(Position memory p, uint256 army) internal pure returns (bool) {
        uint256 pieces = army & ~p.kings;
        if (pieces == 0) return false;
        if (pieces & (p.pawns | p.straights) != 0) return true;
        if (pieces & p.knights != 0) {
            // A lone knight needs an enemy piece to wall in its king, and a queen would take it.
            uint256 walls = (p.ours | p.theirs) & ~army & ~p.kings & ~(p.diagonals & p.straights);
            return pieces != Bitboards.first(pieces) || walls != 0;
        }
        uint256 bishops = p.diagonals & ~p.straights;
        bool on_both_colors = bishops & Bitboards.LIGHT != 0 && bishops & ~Bitboards.LIGHT != 0;
        return on_both_colors || p.pawns | p.knights != 0;
    }
}
