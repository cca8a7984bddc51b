#include "nn/op.h"

static Status pool_define(Definition *d, Error *err) {
    const int channels = d->in[0]->shape.c;
    if (d->spec.kernel != 0) return define_window(d, channels, err);
    d->spec.stride = 1;
    d->spec.padding = 0;
    d->shape = (Shape){1, 1, channels};
    return OK;
}

static Saves pool_saves(const NodeSpec *spec) {
    return spec->maximum ? SAVES_INPUTS : SAVES_NOTHING;
}

static PoolArgs pool_args(const Call *call) {
    const NodeSpec *spec = call->spec;
    return (PoolArgs){
        .x = call->in[0],
        .y = call->out,
        .maximum = spec->maximum,
        .window_h = spec->kernel ? spec->kernel : call->in[0].h,
        .window_w = spec->kernel ? spec->kernel : call->in[0].w,
        .stride = spec->stride,
        .padding = spec->padding,
    };
}

static void pool_forward(const Call *call) {
    const PoolArgs args = pool_args(call);
    call->be->kernels.pool(call->be, &args);
}

static void pool_backward(const Call *call) {
    const PoolArgs args = pool_args(call);
    call->be->kernels.pool_backward(call->be, &args, call->dout, call->din[0]);
}

const Op op_pool = {
    .name = "pool",
    .takes = {TAKES_ACTIVATION},
    .define = pool_define,
    .saves = pool_saves,
    .forward = pool_forward,
    .backward = pool_backward,
};
