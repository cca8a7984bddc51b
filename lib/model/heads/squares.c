/* A from-square map and a to-square map, each trained as a softmax over all 64 squares. */
#include "model/heads/head.h"
#include "model/heads/probability.h"
#include "model/heads/uci_moves.h"

enum { FROM, TO, MAPS };

/* The maps cannot tell promotions apart. About one in fifty is not to a queen. */
static const float UNDERPROMOTION_LOGIT = -5;

static void read_keys(Head *head, ConfigReader *r) {
    static const char *const ways[] = {"product", "two_stage", NULL};
    head->two_stage = config_choice(r, "choose", 0, ways) == 1;
    head_expect_shape(head, r,
                      shape_positions(head->shape) == SQUARE_COUNT && head->shape.c == MAPS,
                      "64 squares with 2 channels");
}

static Status add_losses(Head *head, Builder *builder, Error *err) {
    TRY(head_add_slice_loss(head, builder, "from", FROM, 1, err));
    return head_add_slice_loss(head, builder, "to", TO, 1, err);
}

static void write_moves(const Head *head, const View *view, const MoveList *legal,
                        const MoveTarget *target, Batch *batch, int row) {
    for (int i = 0; i < target->count; i++) {
        const Move move = legal->moves[target->index[i]];
        const float share = target->share[i];
        head_add_share(head, FROM, view_square(view, move_from(move)), share, batch, row);
        head_add_share(head, TO, view_square(view, uci_move_to(move)), share, batch, row);
    }
}

/* Makes the scores of one piece's moves the logs of probabilities that sum to 1. */
static void normalize_piece(const MoveList *legal, Square from, float *scores) {
    float own[MAX_MOVES];
    int count = 0;
    for (int i = 0; i < legal->count; i++)
        if (move_from(legal->moves[i]) == from) own[count++] = scores[i];
    const float total = log_sum_exp(own, count);
    for (int i = 0; i < legal->count; i++)
        if (move_from(legal->moves[i]) == from) scores[i] -= total;
}

static void score(const Head *head, const View *view, const MoveList *legal, const float *output,
                  float *scores) {
    Bitboard movers = 0;
    for (int i = 0; i < legal->count; i++) {
        const Move move = legal->moves[i];
        movers |= bb_square(move_from(move));
        scores[i] = output[view_square(view, uci_move_to(move)) * MAPS + TO];
        if (move_kind(move) == MOVE_PROMOTION && move_promotion(move) != QUEEN)
            scores[i] += UNDERPROMOTION_LOGIT;
    }
    while (head->two_stage && movers) normalize_piece(legal, bb_pop(&movers), scores);
    for (int i = 0; i < legal->count; i++)
        scores[i] += output[view_square(view, move_from(legal->moves[i])) * MAPS + FROM];
}

/* Samples a piece by the cube of its probability, then takes that piece's best move. */
static int choose(const Head *head, const Prediction *prediction, Rng *rng) {
    if (!head->two_stage) return -1;
    float pieces[SQUARE_COUNT] = {0};
    for (int i = 0; i < prediction->move_count; i++)
        pieces[move_from(prediction->moves[i])] += prediction->probabilities[i];
    for (Square s = 0; s < SQUARE_COUNT; s++) pieces[s] *= pieces[s] * pieces[s];
    const Square from = sample_index(pieces, SQUARE_COUNT, rng);
    int best = -1;
    for (int i = 0; i < prediction->move_count; i++)
        if (move_from(prediction->moves[i]) == from &&
            (best < 0 || prediction->probabilities[i] > prediction->probabilities[best]))
            best = i;
    return best;
}

const HeadType head_squares = {
    "squares",      &targets_move,    read_keys, add_losses, .write_moves = write_moves,
    .score = score, .choose = choose,
};
