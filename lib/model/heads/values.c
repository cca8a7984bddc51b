/* The two value heads: three logits for win, draw and loss, or one number before a tanh. */
#include <math.h>
#include <string.h>

#include "model/heads/probability.h"
#include "model/heads/targets.h"

static void read_wdl_keys(Head *head, ConfigReader *r) {
    head_expect_shape(head, r, shape_equal(head->shape, (Shape){1, 1, 3}), "3 values");
}

static Status add_wdl_loss(Head *head, Builder *builder, Error *err) {
    return head_add_loss(head, builder, NULL, OP_CROSS_ENTROPY, head->input, err);
}

static void write_probabilities(const Head *head, const float wdl[3], bool white_moves,
                                float *targets) {
    (void)head;
    (void)white_moves;
    memcpy(targets, wdl, 3 * sizeof(float));
}

static void read_probabilities(const Head *head, const float *output, bool white_moves,
                               float wdl[3]) {
    write_probabilities(head, output, white_moves, wdl);
    softmax_in_place(wdl, 3);
}

const HeadType head_wdl = {
    "wdl",
    &targets_wdl,
    read_wdl_keys,
    add_wdl_loss,
    .write_wdl = write_probabilities,
    .read_wdl = read_probabilities,
};

static void read_value_keys(Head *head, ConfigReader *r) {
    static const char *const sides[] = {"mover", "white", NULL};
    head->from_white = config_choice(r, "side", 0, sides) == 1;
    head_expect_shape(head, r, shape_count(head->shape) == 1, "1 value");
}

static Status add_value_loss(Head *head, Builder *builder, Error *err) {
    const NodeSpec spec = {.op = OP_ACTIVATION, .in = {head->input}, .activation = ACT_TANH};
    NodeId squashed = 0;
    TRY(head_add_node(head, builder, "tanh", spec, &squashed, err));
    return head_add_loss(head, builder, NULL, OP_SQUARED_ERROR, squashed, err);
}

/* Between the mover's side and the head's, either way. */
static float change_side(const Head *head, float value, bool white_moves) {
    return head->from_white && !white_moves ? -value : value;
}

static void write_value(const Head *head, const float wdl[3], bool white_moves, float *targets) {
    *targets = change_side(head, wdl[0] - wdl[2], white_moves);
}

static void read_value(const Head *head, const float *output, bool white_moves, float wdl[3]) {
    wdl_from_value(change_side(head, tanhf(*output), white_moves), wdl);
}

const HeadType head_value = {
    "value",
    &targets_wdl,
    read_value_keys,
    add_value_loss,
    .write_wdl = write_value,
    .read_wdl = read_value,
};
