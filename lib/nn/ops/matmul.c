/* Convolutions and linear layers. */
#include "nn/ops/neighbours.h"

static size_t fan_in(const NodeSpec *spec, Shape x) {
    return (size_t)spec->kernel * (size_t)spec->kernel * (size_t)x.c;
}

static Status matmul_define(Definition *d, Error *err) {
    const NodeSpec *spec = &d->spec;
    const Shape x = d->in[0]->shape;
    TRY(check_range("channels", spec->channels, 1, MAX_EXTENT, err));
    TRY(define_window(d, spec->channels, err));
    const Init init = {INIT_UNIFORM, 1.0f / sqrtf((float)fan_in(spec, x))};
    const int conv_dims[4] = {spec->channels, spec->kernel, spec->kernel, x.c};
    const int linear_dims[4] = {spec->channels, x.c};
    define_param(d, 0, "weight", spec->op == OP_CONV ? conv_dims : linear_dims, init)->decayed =
        true;
    if (spec->bias) define_param(d, BIAS_PARAM, "bias", (int[4]){spec->channels}, init);
    return OK;
}

static Status linear_define(Definition *d, Error *err) {
    d->spec.kernel = d->spec.stride = 1;
    d->spec.padding = 0;
    return matmul_define(d, err);
}

static uint64_t matmul_flops(const Node *node, const Node *x) {
    return 2 * shape_count(node->shape) * fan_in(&node->spec, x->shape);
}

static const MatmulKernels *matmul_kernels(const Call *call) {
    const bool pointwise = call->spec->kernel == 1 && call->spec->stride == 1;
    return pointwise ? &call->be->kernels.linear : &call->be->kernels.conv;
}

static MatmulArgs matmul_args(const Call *call) {
    return (MatmulArgs){
        .x = call->in[0],
        .y = call->out,
        .kernel = call->spec->kernel,
        .stride = call->spec->stride,
        .padding = call->spec->padding,
        .weight = call->params[0],
        .weight_cast = call->params_cast[0],
        .bias = call->params[BIAS_PARAM],
        .epilogue = call->epilogue,
        .workspace = call->workspace,
        .bias_cast = call->params_cast[BIAS_PARAM],
        .x_activation = call->input_activation,
    };
}

SplitLinear split_linear_of(const Call *call) {
    return (SplitLinear){matmul_args(call), call->din[0], call->dparams[0]};
}

typedef union {
    SplitNorm norm;
    SplitActivation activation;
} Neighbour;

/* The arguments point into `neighbours`. */
static MatmulArgs linked_args(const Call *call, Neighbour neighbours[2]) {
    MatmulArgs args = matmul_args(call);
    const Call *const calls[2] = {call->before, call->after};
    for (int i = 0; i < 2; i++) {
        if (calls[i] && call->spec->op == OP_CONV) {
            neighbours[i].norm = split_norm_of(calls[i]);
            *(i ? &args.norm_after : &args.norm_before) = &neighbours[i].norm;
        } else if (calls[i]) {
            neighbours[i].activation = split_activation_of(calls[i]);
            *(i ? &args.activation_after : &args.activation_before) = &neighbours[i].activation;
        }
    }
    return args;
}

static WorkspaceSize matmul_needs(const Call *call) {
    const MatmulKernels *kernels = matmul_kernels(call);
    Neighbour neighbours[2];
    const MatmulArgs args = linked_args(call, neighbours);
    return kernels->needs ? kernels->needs(call->be, &args) : (WorkspaceSize){0, 0};
}

static void matmul_prepare(const Call *call) {
    const MatmulKernels *kernels = matmul_kernels(call);
    const MatmulArgs args = matmul_args(call);
    if (kernels->prepare) kernels->prepare(call->be, &args);
}

static void matmul_forward(const Call *call) {
    Neighbour neighbours[2];
    const MatmulArgs args = linked_args(call, neighbours);
    matmul_kernels(call)->forward(call->be, &args);
}

static void matmul_backward(const Call *call) {
    Neighbour neighbours[2];
    const MatmulArgs args = linked_args(call, neighbours);
    matmul_kernels(call)->backward(call->be, &args, call->dout, call->din[0], call->dparams[0],
                                   call->dparams[BIAS_PARAM]);
}

#define MATMUL_OP(op_name, op_define)                                                             \
    {                                                                                             \
        .name = (op_name), .takes = {TAKES_ACTIVATION}, .fuses = FUSES_EPILOGUE | FUSES_BIAS_SUM, \
        .define = (op_define), .flops = matmul_flops, .saves = saves_inputs,                      \
        .needs = matmul_needs, .prepare = matmul_prepare, .forward = matmul_forward,              \
        .backward = matmul_backward,                                                              \
    }

const Op op_linear = MATMUL_OP("linear", linear_define);
const Op op_conv = MATMUL_OP("conv", matmul_define);
