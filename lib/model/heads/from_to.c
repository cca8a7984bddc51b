/* Each square has a from-vector, a to-vector and four promotion channels. A move scores the dot
 * product of its two squares' vectors, so what is learned about one move carries over to others. */
#include <math.h>
#include <string.h>

#include "model/heads/head.h"

enum { PROMOTIONS = 4, INDICES = 3, MAX_CHANNELS = (INT16_MAX + 1) / SQUARE_COUNT };

static int vector_width(const Head *head) { return (head->shape.c - PROMOTIONS) / 2; }

/* Into the whole output; -1 for another kind of move. */
static int promotion_index(const Head *head, const View *view, Move move) {
    if (move_kind(move) != MOVE_PROMOTION) return -1;
    return (view_square(view, move_to(move)) + 1) * head->shape.c - PROMOTIONS +
           (int)(move_promotion(move) - KNIGHT);
}

static void read_keys(Head *head, ConfigReader *r) {
    const int channels = head->shape.c;
    const bool fits = shape_positions(head->shape) == SQUARE_COUNT && channels % 2 == 0 &&
                      channels > PROMOTIONS && channels <= MAX_CHANNELS;
    head_expect_shape(head, r, fits, "64 squares with an even number of channels from 6 to 512");
}

static Status add_losses(Head *head, Builder *builder, Error *err) {
    return head_add_legal_loss(head, builder, INDICES, vector_width(head), err);
}

static void write_moves(const Head *head, const View *view, const MoveList *legal,
                        const MoveTarget *target, Batch *batch, int row) {
    int16_t(*candidates)[INDICES] = batch_input(batch, head->candidates, row);
    memset(candidates, -1, MAX_MOVES * sizeof *candidates);
    for (int i = 0; i < legal->count; i++) {
        const Move move = legal->moves[i];
        candidates[i][0] = (int16_t)view_square(view, move_from(move));
        candidates[i][1] = (int16_t)view_square(view, move_to(move));
        candidates[i][2] = (int16_t)promotion_index(head, view, move);
    }
    for (int i = 0; i < target->count; i++)
        head_add_share(head, 0, target->index[i], target->share[i], batch, row);
}

static void score(const Head *head, const View *view, const MoveList *legal, const float *output,
                  float *scores) {
    const int width = vector_width(head);
    const ptrdiff_t channels = head->shape.c;
    const float scale = 1 / sqrtf((float)width);
    for (int i = 0; i < legal->count; i++) {
        const Move move = legal->moves[i];
        const float *from = output + view_square(view, move_from(move)) * channels;
        const float *to = output + view_square(view, move_to(move)) * channels + width;
        float dot = 0;
        for (int d = 0; d < width; d++) dot += from[d] * to[d];
        const int promotion = promotion_index(head, view, move);
        scores[i] = scale * dot + (promotion < 0 ? 0 : output[promotion]);
    }
}

const HeadType head_from_to = {
    "from_to", &targets_move, read_keys, add_losses, .write_moves = write_moves, .score = score,
};
