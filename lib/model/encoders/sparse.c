/* For each side, a list of the pieces as that side sees them, for an embedding to sum. */
#include "model/sparse.h"

#include <string.h>

#include "model/encoders/encoder.h"

enum { INDICES = COLOR_COUNT * SPARSE_MAX_ACTIVE };

static void write_pieces(const View *view, void *out) {
    const Board *board = &view->board;
    memset(out, -1, INDICES * sizeof(int16_t));
    for (int side = 0; side < COLOR_COUNT; side++) {
        const Color color = view_color(view, side);
        const int flip = sparse_flip(board, color);
        int16_t *indices = (int16_t *)out + side * SPARSE_MAX_ACTIVE;
        Bitboard left = board_occupied(board);
        for (int i = 0; left && i < SPARSE_MAX_ACTIVE; i++, left &= left - 1) {
            const Square s = bb_first(left);
            indices[i] = (int16_t)sparse_index(color, flip, board->squares[s], s);
        }
    }
}

static const InputGroup pieces = {"pieces", INDICES, write_pieces, false};

const InputKind input_sparse = {
    "sparse", TYPE_I16, COLOR_COUNT, 1, OP_INPUT, SPARSE_FEATURES, &pieces, 1,
};
