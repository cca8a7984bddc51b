/* see.h: static exchange evaluation, or what the captures on one square come to. */
#pragma once
#include "chess/board.h"

static inline int see_value(PieceType type) {
    static const int worth[] = {100, 320, 330, 500, 950, 0, 0};
    return worth[type];
}

/* Whether the mover ends at least `threshold` up, if each side recaptures while that pays. */
bool see_ge(const Board *b, Move m, int threshold);
