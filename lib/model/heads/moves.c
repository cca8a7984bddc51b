/* One logit for each of the 1,968 UCI moves. */
#include <string.h>

#include "model/heads/head.h"
#include "model/heads/uci_moves.h"

static int index_of(const View *view, Move move) {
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

static Status add_losses(Head *head, Builder *builder, Error *err) {
    return head->legal_only
               ? head_add_legal_loss(head, builder, 1, 0, err)
               : head_add_loss(head, builder, NULL, OP_CROSS_ENTROPY, head->input, err);
}

static void write_moves(const Head *head, const View *view, const MoveList *legal,
                        const MoveTarget *target, Batch *batch, int row) {
    if (head->legal_only) {
        int16_t *candidates = batch_input(batch, head->candidates, row);
        memset(candidates, -1, MAX_MOVES * sizeof *candidates);
        for (int i = 0; i < legal->count; i++)
            candidates[i] = (int16_t)index_of(view, legal->moves[i]);
    }
    for (int i = 0; i < target->count; i++) {
        const int index = target->index[i];
        const int choice = head->legal_only ? index : index_of(view, legal->moves[index]);
        head_add_share(head, 0, choice, target->share[i], batch, row);
    }
}

static void score(const Head *head, const View *view, const MoveList *legal, const float *output,
                  float *scores) {
    (void)head;
    for (int i = 0; i < legal->count; i++) scores[i] = output[index_of(view, legal->moves[i])];
}

const HeadType head_moves = {
    "moves", HEAD_POLICY, read_keys, add_losses, .write_moves = write_moves, .score = score,
};
