#include "nnue/features.h"

#include <string.h>

void nnue_active_features(const FeatureSet *set, const Board *board, Color side,
                          int16_t out[NNUE_MAX_ACTIVE]) {
    memset(out, -1, NNUE_MAX_ACTIVE * sizeof(int16_t));
    const Perspective view = nnue_perspective(set, side, board_king(board, side));
    Bitboard left = board_occupied(board);
    for (int i = 0; left && i < NNUE_MAX_ACTIVE; i++) {
        const Square s = bb_pop(&left);
        out[i] = (int16_t)nnue_feature(side, view, board->squares[s], s);
    }
}
