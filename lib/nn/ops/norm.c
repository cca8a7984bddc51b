/* Batch norm and layer norm. Their state is an array of means and one of inverse deviations. */
#include "nn/ops/neighbours.h"

static Status norm_define(Definition *d, Error *err) {
    NodeSpec *spec = &d->spec;
    if (spec->epsilon == 0) spec->epsilon = 1e-5f;
    if (!(spec->epsilon > 0 && spec->epsilon <= 1))
        return error_set(err, ERR_FORMAT, "epsilon must be above 0 and at most 1");
    d->shape = d->in[0]->shape;
    define_param(d, 0, "weight", (int[4]){d->shape.c}, init_constant(1));
    define_param(d, 1, "bias", (int[4]){d->shape.c}, init_constant(0));
    return OK;
}

/* Rounded up, so that the second array is aligned like a parameter. */
static size_t statistic_floats(const Call *call) {
    const size_t rows = (size_t)call->workspace.max_batch * tensor_positions(call->out);
    return whole_weight_blocks(call->spec->op == OP_BATCHNORM ? (size_t)call->out.c : rows);
}

static WorkspaceSize norm_needs(const Call *call) {
    return (WorkspaceSize){.state_bytes = 2 * statistic_floats(call) * sizeof(float)};
}

static Status batchnorm_define(Definition *d, Error *err) {
    NodeSpec *spec = &d->spec;
    if (spec->momentum == 0) spec->momentum = 0.1f;
    if (!(spec->momentum > 0 && spec->momentum <= 1))
        return error_set(err, ERR_FORMAT, "momentum must be above 0 and at most 1");
    TRY(norm_define(d, err));
    define_param(d, 2, "running_mean", (int[4]){d->shape.c}, init_constant(0))->statistic = true;
    define_param(d, 3, "running_var", (int[4]){d->shape.c}, init_constant(1))->statistic = true;
    return OK;
}

static BatchNormArgs batchnorm_args(const Call *call) {
    float *saved = call->workspace.state;
    return (BatchNormArgs){
        .x = call->in[0],
        .y = call->out,
        .gamma = call->params[0],
        .beta = call->params[1],
        .running_mean = call->params[2],
        .running_variance = call->params[3],
        .mean = saved,
        .rstd = saved + statistic_floats(call),
        .batch_statistics = call->learning && !call->frozen,
        .momentum = call->spec->momentum,
        .epsilon = call->spec->epsilon,
        .epilogue = call->epilogue,
    };
}

static void batchnorm_forward(const Call *call) {
    const BatchNormArgs args = batchnorm_args(call);
    call->be->kernels.batchnorm(call->be, &args);
}

static void batchnorm_backward(const Call *call) {
    const BatchNormArgs args = batchnorm_args(call);
    call->be->kernels.batchnorm_backward(call->be, &args, call->dout, call->din[0],
                                         call->dparams[0], call->dparams[1]);
}

const Op op_batchnorm = {
    .name = "batchnorm",
    .takes = {TAKES_ACTIVATION},
    .fuses = FUSES_EPILOGUE,
    .define = batchnorm_define,
    .saves = saves_inputs,
    .needs = norm_needs,
    .forward = batchnorm_forward,
    .backward = batchnorm_backward,
};

SplitNorm split_norm_of(const Call *call) {
    return (SplitNorm){
        .norm = batchnorm_args(call),
        .dy = call->dout,
        .dgamma = call->dparams[0],
        .dbeta = call->dparams[1],
        .sums = (float *)call->workspace.state + 2 * statistic_floats(call),
        .gate = call->in[1].data,
        .dgate = call->din[1],
        .pooled = call->pooled,
        .dpooled = call->dpooled,
    };
}

static WorkspaceSize split_norm_needs(const Call *call) {
    const size_t sums = 2 + (call->in[1].data ? 4 * (size_t)call->workspace.max_batch : 0);
    WorkspaceSize size = norm_needs(call);
    size.state_bytes += sums * (size_t)call->out.c * sizeof(float);
    return size;
}

static void split_norm_forward(const Call *call) {
    const SplitNorm norm = split_norm_of(call);
    call->be->kernels.split_norm(call->be, &norm);
}

static void split_norm_backward(const Call *call) {
    const SplitNorm norm = split_norm_of(call);
    call->be->kernels.split_norm_backward(call->be, &norm);
}

const Op op_split_norm = {
    .name = "batchnorm",
    .saves = saves_inputs,
    .needs = split_norm_needs,
    .forward = split_norm_forward,
    .backward = split_norm_backward,
};

static LayerNormArgs layernorm_args(const Call *call) {
    float *saved = call->workspace.state;
    return (LayerNormArgs){
        .x = call->in[0],
        .y = call->out,
        .gamma = call->params[0],
        .beta = call->params[1],
        .mean = saved,
        .rstd = saved + statistic_floats(call),
        .epsilon = call->spec->epsilon,
        .dx_sums = call->dinput_bias,
    };
}

static void layernorm_forward(const Call *call) {
    const LayerNormArgs args = layernorm_args(call);
    call->be->kernels.layernorm(call->be, &args);
}

static void layernorm_backward(const Call *call) {
    const LayerNormArgs args = layernorm_args(call);
    call->be->kernels.layernorm_backward(call->be, &args, call->dout, call->din[0],
                                         call->dparams[0], call->dparams[1]);
}

const Op op_layernorm = {
    .name = "layernorm",
    .takes = {TAKES_ACTIVATION},
    .define = norm_define,
    .saves = saves_inputs,
    .needs = norm_needs,
    .forward = layernorm_forward,
    .backward = layernorm_backward,
};
