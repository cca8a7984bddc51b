/* 36 logits in five softmaxes: from-file, from-rank, to-file, to-rank and promotion. */
#include "model/heads/head.h"
#include "model/heads/probability.h"
#include "model/heads/uci_moves.h"

enum { OUTPUTS = 36, GROUP_COUNT = 5 };

static const struct {
    const char *name;
    int start, size;
} groups[GROUP_COUNT] = {
    {"from_file", 0, 8}, {"from_rank", 8, 8},  {"to_file", 16, 8},
    {"to_rank", 24, 8},  {"promotion", 32, 4},
};

/* Returns how many groups the move has a choice in: the last is only for promotions. */
static int coordinates_of(const View *view, Move move, int choices[GROUP_COUNT]) {
    const Square from = view_square(view, move_from(move));
    const Square to = view_square(view, uci_move_to(move));
    choices[0] = square_file(from);
    choices[1] = square_rank(from);
    choices[2] = square_file(to);
    choices[3] = square_rank(to);
    choices[4] = (int)(move_promotion(move) - KNIGHT);
    return move_kind(move) == MOVE_PROMOTION ? GROUP_COUNT : GROUP_COUNT - 1;
}

static void read_keys(Head *head, ConfigReader *r) {
    head_expect_shape(head, r, shape_equal(head->shape, (Shape){1, 1, OUTPUTS}), "36 values");
}

static Status add_losses(Head *head, Builder *builder, Error *err) {
    for (int g = 0; g < GROUP_COUNT; g++)
        TRY(head_add_slice_loss(head, builder, groups[g].name, groups[g].start, groups[g].size,
                                err));
    return OK;
}

static void write_moves(const Head *head, const View *view, const MoveList *legal,
                        const MoveTarget *target, Batch *batch, int row) {
    for (int i = 0; i < target->count; i++) {
        int choices[GROUP_COUNT];
        const int count = coordinates_of(view, legal->moves[target->index[i]], choices);
        for (int g = 0; g < count; g++)
            head_add_share(head, g, choices[g], target->share[i], batch, row);
    }
}

static void score(const Head *head, const View *view, const MoveList *legal, const float *output,
                  float *scores) {
    (void)head;
    float totals[GROUP_COUNT];
    for (int g = 0; g < GROUP_COUNT; g++)
        totals[g] = log_sum_exp(output + groups[g].start, groups[g].size);
    for (int i = 0; i < legal->count; i++) {
        int choices[GROUP_COUNT];
        const int count = coordinates_of(view, legal->moves[i], choices);
        scores[i] = 0;
        for (int g = 0; g < count; g++)
            scores[i] += output[groups[g].start + choices[g]] - totals[g];
    }
}

const HeadType head_coordinates = {
    "coordinates", &targets_move, read_keys, add_losses, .write_moves = write_moves, .score = score,
};
