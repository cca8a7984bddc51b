/* A linear layer with a set of weights for each bucket, of which each sample uses one. */
#include "nn/op.h"

static Status bucket_linear_define(Definition *d, Error *err) {
    const NodeSpec *spec = &d->spec;
    const Shape x = d->in[0]->shape;
    TRY(check_range("channels", spec->channels, 1, MAX_EXTENT, err));
    TRY(check_range("buckets", spec->buckets, 1, MAX_BUCKETS, err));
    if (shape_positions(x) != 1)
        return error_set(err, ERR_FORMAT, "it takes a vector, not %s; flatten that first",
                         shape_text(x).text);
    if (shape_count(d->in[1]->shape) != 1)
        return error_set(err, ERR_FORMAT, "'%s' is not one bucket a sample", d->in[1]->spec.name);
    d->shape = (Shape){1, 1, spec->channels};
    const Init init = {INIT_UNIFORM, 1.0f / sqrtf((float)x.c)};
    const int rows = spec->buckets * spec->channels;
    define_param(d, 0, "weight", (int[4]){rows, x.c}, init)->decayed = true;
    if (spec->bias) define_param(d, BIAS_PARAM, "bias", (int[4]){rows}, init);
    return OK;
}

static uint64_t bucket_linear_flops(const Node *node, const Node *x) {
    return 2 * shape_count(node->shape) * shape_count(x->shape);
}

static BucketLinearArgs bucket_linear_args(const Call *call) {
    return (BucketLinearArgs){
        .x = call->in[0],
        .y = call->out,
        .bucket = call->in[1].data,
        .buckets = call->spec->buckets,
        .weight = call->params[0],
        .weight_cast = call->params_cast[0],
        .bias = call->params[BIAS_PARAM],
        .workspace = call->workspace,
    };
}

static WorkspaceSize bucket_linear_needs(const Call *call) {
    const Kernels *kernels = &call->be->kernels;
    const BucketLinearArgs args = bucket_linear_args(call);
    return kernels->bucket_linear_needs ? kernels->bucket_linear_needs(call->be, &args)
                                        : (WorkspaceSize){0, 0};
}

static void bucket_linear_forward(const Call *call) {
    const BucketLinearArgs args = bucket_linear_args(call);
    call->be->kernels.bucket_linear(call->be, &args);
}

static void bucket_linear_backward(const Call *call) {
    const BucketLinearArgs args = bucket_linear_args(call);
    call->be->kernels.bucket_linear_backward(call->be, &args, call->dout, call->din[0],
                                             call->dparams[0], call->dparams[BIAS_PARAM]);
}

const Op op_bucket_linear = {
    .name = "bucket_linear",
    .takes = {TAKES_ACTIVATION, TAKES_I16},
    .define = bucket_linear_define,
    .flops = bucket_linear_flops,
    .saves = saves_inputs,
    .needs = bucket_linear_needs,
    .forward = bucket_linear_forward,
    .backward = bucket_linear_backward,
};
