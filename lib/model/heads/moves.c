/* One logit for each of the 1,968 UCI moves. */
#include "model/heads/head.h"
#include "model/heads/uci_moves.h"

static int index_of(const Head *head, const View *view, Move move) {
    (void)head;
    const PieceType promotion =
        move_kind(move) == MOVE_PROMOTION ? move_promotion(move) : NO_PIECE_TYPE;
    return uci_move_index(view_square(view, move_from(move)), view_square(view, uci_move_to(move)),
                          promotion);
}

static void read_keys(Head *head, ConfigReader *r) {
    static const char *const ranges[] = {"all", "legal", NULL};
    head->legal_only = config_choice(r, "loss_over", 0, ranges) == 1;
    head_expect_shape(head, r, shape_equal(head->shape, (Shape){1, 1, UCI_MOVE_COUNT}),
                      "1968 values");
}

const HeadType head_moves = {
    "moves",
    &targets_move,
    read_keys,
    indexed_add_losses,
    .write_moves = indexed_write_moves,
    .score = indexed_score,
    .index_of = index_of,
};
