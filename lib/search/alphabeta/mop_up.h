/* mop_up.h: the value of a queen or a rook against a bare king. Games are resigned before then and
 * engines' evals are flat there, so a net's value is mostly noise, and does not lead to mate. */
#pragma once
#include "chess/board.h"

static inline bool mop_up_applies(const Board *b) {
    const Bitboard heavy = board_straight_sliders(b);
    return heavy && (bb_count(b->by_color[WHITE]) == 1 || bb_count(b->by_color[BLACK]) == 1);
}

int mop_up_value(const Board *b); /* In centipawns, for the mover. */
