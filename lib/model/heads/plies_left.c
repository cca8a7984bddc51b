/* How much longer the game went on: lc0's moves-left head. It is for training only. */
#include "model/heads/head.h"

enum { MAX_PLIES = 300 }; /* So that one endless game does not outweigh a batch. */

static void read_targets(Head *head, ConfigReader *r) {
    (void)r;
    head->role = HEAD_TRAINING;
    head->uses_context = true;
}

static bool has_target(const Head *head, const Sample *sample) {
    (void)head;
    return sample->context.plies_left > 0;
}

static void write_target(const Head *head, const View *view, Batch *batch, int row) {
    if (!has_target(head, view->sample)) return;
    const int plies = MIN(view->sample->context.plies_left, MAX_PLIES);
    head_add_share(head, 0, 0, (float)plies / MODEL_PLIES_LEFT_UNIT, batch, row);
}

static void read_keys(Head *head, ConfigReader *r) {
    head_expect_shape(head, r, shape_count(head->shape) == 1, "1 value");
}

static Status add_loss(Head *head, Builder *builder, Error *err) {
    return head_add_loss(head, builder, NULL, OP_SQUARED_ERROR, head->input, err);
}

static const HeadTargets targets = {read_targets, has_target, write_target};

const HeadType head_plies_left = {"plies_left", &targets, read_keys, .add_losses = add_loss};
