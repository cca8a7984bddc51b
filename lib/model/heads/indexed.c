/* What the policy heads share in which each move's logit is one element of the input. */
#include <string.h>

#include "model/heads/head.h"

Status indexed_add_losses(Head *head, Builder *builder, Error *err) {
    return head->legal_only
               ? head_add_legal_loss(head, builder, 1, 0, err)
               : head_add_loss(head, builder, NULL, OP_CROSS_ENTROPY, head->input, err);
}

void indexed_write_moves(const Head *head, const View *view, const MoveList *legal,
                         const MoveTarget *target, Batch *batch, int row) {
    if (head->legal_only) {
        int16_t *candidates = batch_input(batch, head->candidates, row);
        memset(candidates, -1, MAX_MOVES * sizeof *candidates);
        for (int i = 0; i < legal->count; i++)
            candidates[i] = (int16_t)head->type->index_of(head, view, legal->moves[i]);
    }
    for (int i = 0; i < target->count; i++) {
        const int index = target->index[i];
        const int choice =
            head->legal_only ? index : head->type->index_of(head, view, legal->moves[index]);
        head_add_share(head, 0, choice, target->share[i], batch, row);
    }
}

void indexed_score(const Head *head, const View *view, const MoveList *legal, const float *output,
                   float *scores) {
    for (int i = 0; i < legal->count; i++)
        scores[i] = output[head->type->index_of(head, view, legal->moves[i])];
}
