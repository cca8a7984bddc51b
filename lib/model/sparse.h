/* sparse.h: the indices of the encoder's `sparse` input, which incremental evaluation shares. */
#pragma once
#include "model/view.h"

enum {
    SPARSE_FEATURES = COLOR_COUNT * PIECE_TYPE_COUNT * SQUARE_COUNT,
    SPARSE_MAX_ACTIVE = 32, /* board_validate allows 16 pieces a side. */
};

/* What one side XORs squares with, so that it plays up the board with its king on files e to h. */
static inline int sparse_flip(const Board *board, Color side) {
    return (side == BLACK ? VIEW_FLIP_RANKS : 0) |
           (board_king(board, side) % 8 < 4 ? VIEW_MIRROR_FILES : 0);
}

static inline int sparse_index(Color side, int flip, Piece piece, Square square) {
    const int kind = (int)piece_type(piece) + (piece_color(piece) == side ? 0 : PIECE_TYPE_COUNT);
    return kind * SQUARE_COUNT + (square ^ flip);
}
