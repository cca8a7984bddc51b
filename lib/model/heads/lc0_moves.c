/* lc0's policies: 80 planes that hold each move at its from-square, or one logit for each of its
 * 1,858 moves. */
#include "chess/lc0_moves.h"

#include "model/heads/head.h"

static bool is_convolutional(const Head *head) { return head->shape.c == LC0_POLICY_PLANES; }

/* lc0's moves go up the board. A reply does not, and neither do Black's with `view = white`. */
static int index_of(const Head *head, const View *view, Move move) {
    const int flip = (view->flip & VIEW_MIRROR_FILES) |
                     (board_side(&view->board) == BLACK ? VIEW_FLIP_RANKS : 0);
    if (!is_convolutional(head)) return lc0_move_index(move, flip);
    return view_square(view, move_from(move)) * LC0_POLICY_PLANES + lc0_move_plane(move, flip);
}

static void read_keys(Head *head, ConfigReader *r) {
    const bool fits = is_convolutional(head)
                          ? shape_positions(head->shape) == SQUARE_COUNT
                          : shape_equal(head->shape, (Shape){1, 1, LC0_MOVE_COUNT});
    head_expect_shape(head, r, fits, "64 squares with 80 channels, or 1858 values");
    head->legal_only = true;
}

const HeadType head_lc0_moves = {
    "lc0_moves",
    &targets_move,
    read_keys,
    indexed_add_losses,
    .write_moves = indexed_write_moves,
    .score = indexed_score,
    .index_of = index_of,
};
