/* Ops that end a net: scores for a list of candidates, and the losses. */
#include "nn/op.h"

static Status define_scale(Definition *d, Error *err) {
    if (d->spec.scale == 0) d->spec.scale = 1;
    if (d->spec.scale > 0 && isfinite(d->spec.scale)) return OK;
    return error_set(err, ERR_FORMAT, "the scale must be above 0");
}

static Status scores_define(Definition *d, Error *err) {
    const Shape x = d->in[0]->shape, candidates = d->in[1]->shape;
    const int pair_indices = d->spec.pair_width ? 2 : 0;
    TRY(check_range("the width of a pair's vectors", d->spec.pair_width, 0, x.c / 2, err));
    if (candidates.w != 1 || candidates.c < pair_indices)
        return error_set(err, ERR_FORMAT, "%s is not a list of candidates",
                         shape_text(candidates).text);
    const size_t indexed = candidates.c > pair_indices ? shape_count(x) : shape_positions(x);
    if (indexed > INT16_MAX + 1)
        return error_set(err, ERR_FORMAT, "%s is too large to score: candidates reach %d elements",
                         shape_text(x).text, INT16_MAX + 1);
    d->shape = (Shape){1, 1, candidates.h};
    return define_scale(d, err);
}

static ScoresArgs scores_args(const Call *call) {
    return (ScoresArgs){call->in[0], call->in[1], call->out, call->spec->pair_width,
                        call->spec->scale};
}

static WorkspaceSize scores_needs(const Call *call) {
    const Kernels *kernels = &call->be->kernels;
    const ScoresArgs args = scores_args(call);
    return kernels->scores_needs && call->workspace.training
               ? kernels->scores_needs(call->be, &args)
               : (WorkspaceSize){0, 0};
}

static void scores_forward(const Call *call) {
    const ScoresArgs args = scores_args(call);
    call->be->kernels.scores(call->be, &args);
}

static void scores_backward(const Call *call) {
    const ScoresArgs args = scores_args(call);
    call->be->kernels.scores_backward(call->be, &args, call->dout, call->din[0]);
}

const Op op_scores = {
    .name = "scores",
    .takes = {TAKES_ACTIVATION, TAKES_I16},
    .define = scores_define,
    .saves = saves_inputs,
    .needs = scores_needs,
    .forward = scores_forward,
    .backward = scores_backward,
};

static Status loss_define(Definition *d, Error *err) {
    const Node *target = d->in[1], *weight = d->in[2];
    const size_t targets = target->spec.type == TYPE_I16 ? 1 : shape_count(d->in[0]->shape);
    if (shape_count(target->shape) != targets)
        return error_set(err, ERR_FORMAT, "'%s' is %s, but its target '%s' has %zu elements",
                         d->in[0]->spec.name, shape_text(d->in[0]->shape).text, target->spec.name,
                         shape_count(target->shape));
    if (weight && shape_count(weight->shape) != 1)
        return error_set(err, ERR_FORMAT, "'%s' must be one weight a sample", weight->spec.name);
    if (!(d->spec.smoothing >= 0 && d->spec.smoothing < 1))
        return error_set(err, ERR_FORMAT, "smoothing must be at least 0 and below 1");
    return define_scale(d, err);
}

static void loss_with_gradient(const Call *call, Grad dx) {
    const Tensor target = call->in[1];
    const LossArgs args = {
        .x = call->in[0],
        .labels = target.type == TYPE_I16 ? target.data : NULL,
        .targets = target.type == TYPE_F32 ? target.data : NULL,
        .weights = call->in[2].data,
        .scale = call->spec->scale,
        .smoothing = call->spec->smoothing,
        .totals = call->totals,
        .objective = call->learning ? call->objective : NULL,
        .activation = call->input_activation,
    };
    if (call->spec->op == OP_CROSS_ENTROPY)
        call->be->kernels.cross_entropy(call->be, &args, dx);
    else
        call->be->kernels.squared_error(call->be, &args, dx);
}

/* One kernel gives both the loss and its gradient, so a training pass runs it only on the way back.
 */
static void loss_forward(const Call *call) {
    if (!call->learning) loss_with_gradient(call, (Grad){0});
}

static void loss_backward(const Call *call) { loss_with_gradient(call, call->din[0]); }

const Op op_cross_entropy = {
    .name = "cross_entropy",
    .takes = {TAKES_ACTIVATION | TAKES_SCORES, TAKES_I16 | TAKES_F32, TAKES_F32 | TAKES_NOTHING},
    .loss = true,
    .define = loss_define,
    .saves = saves_inputs,
    .forward = loss_forward,
    .backward = loss_backward,
};

const Op op_squared_error = {
    .name = "squared_error",
    .takes = {TAKES_ACTIVATION, TAKES_F32, TAKES_F32 | TAKES_NOTHING},
    .loss = true,
    .define = loss_define,
    .saves = saves_inputs,
    .forward = loss_forward,
    .backward = loss_backward,
};
