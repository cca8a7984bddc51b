#include "nn/ops/neighbours.h"

static Status attention_define(Definition *d, Error *err) {
    const Shape qkv = d->in[0]->shape;
    const int heads = d->spec.heads, tokens = qkv.h * qkv.w;
    TRY(check_range("heads", heads, 1, MAX_EXTENT, err));
    if (qkv.c % (3 * heads) != 0)
        return error_set(err, ERR_FORMAT,
                         "%d channels do not split into queries, keys and values for %d heads",
                         qkv.c, heads);
    TRY(check_range("the number of tokens", tokens, 1, ATTENTION_MAX_TOKENS, err));
    TRY(check_range("a head's width", qkv.c / (3 * heads), 1, ATTENTION_MAX_HEAD_WIDTH, err));
    if (d->in[1] && shape_count(d->in[1]->shape) != shape_count((Shape){heads, tokens, tokens}))
        return error_set(err, ERR_FORMAT, "the bias '%s' is %s, and needs %dx%dx%d elements",
                         d->in[1]->spec.name, shape_text(d->in[1]->shape).text, heads, tokens,
                         tokens);
    d->shape = (Shape){qkv.h, qkv.w, qkv.c / 3};
    if (d->spec.bias)
        define_param(d, 0, "pair_bias", (int[4]){heads, tokens, tokens}, init_constant(0));
    return OK;
}

static uint64_t attention_flops(const Node *node, const Node *qkv) {
    return 4 * shape_count(node->shape) * shape_positions(qkv->shape);
}

static Saves attention_saves(const NodeSpec *spec) {
    (void)spec;
    return SAVES_BOTH;
}

/* The arguments may point to `layer`. */
static AttentionArgs attention_args(const Call *call, SplitLinear *layer) {
    if (call->before) *layer = split_linear_of(call->before);
    return (AttentionArgs){
        .qkv = call->in[0],
        .y = call->out,
        .heads = call->spec->heads,
        .pair_bias = call->params[0],
        .sample_bias = call->in[1].data,
        .workspace = call->workspace,
        .bias_layer = call->before ? layer : NULL,
        .dqkv_sums = call->dinput_bias,
    };
}

static WorkspaceSize attention_needs(const Call *call) {
    const Kernels *kernels = &call->be->kernels;
    SplitLinear layer;
    const AttentionArgs args = attention_args(call, &layer);
    return kernels->attention_needs ? kernels->attention_needs(call->be, &args)
                                    : (WorkspaceSize){0, 0};
}

static void attention_forward(const Call *call) {
    SplitLinear layer;
    const AttentionArgs args = attention_args(call, &layer);
    call->be->kernels.attention(call->be, &args);
}

static void attention_backward(const Call *call) {
    Backend *be = call->be;
    SplitLinear layer;
    const AttentionArgs args = attention_args(call, &layer);
    const Grad dqkv = call->din[0], dbias = call->din[1], unwanted = {0};
    const bool one_source = dqkv.data && dqkv.data == dbias.data;
    be->kernels.attention_backward(be, &args, call->dout, dqkv, call->dparams[0],
                                   one_source ? unwanted : dbias);
    if (one_source) be->kernels.attention_backward(be, &args, call->dout, unwanted, NULL, dbias);
}

const Op op_attention = {
    .name = "attention",
    .takes = {TAKES_ACTIVATION, TAKES_ACTIVATION | TAKES_NOTHING},
    .define = attention_define,
    .flops = attention_flops,
    .saves = attention_saves,
    .needs = attention_needs,
    .forward = attention_forward,
    .backward = attention_backward,
};
