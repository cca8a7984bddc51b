/* Ops that move elements without changing them. */
#include "nn/op.h"

static int extent(Tensor t, Axis axis) { return axis == AXIS_CHANNELS ? t.c : t.h * t.w; }

/* The copy from the place of `part` inside `whole`, `start` along the axis, into `part`. */
static CopyArgs from_whole(Tensor part, Tensor whole, Axis axis, int start, bool accumulate) {
    const bool channels = axis == AXIS_CHANNELS;
    const size_t skipped = (size_t)start * (channels ? 1 : (size_t)whole.c);
    const size_t width = channels ? (size_t)part.c : tensor_sample_count(part);
    return (CopyArgs){
        .dst = part.data,
        .src = (char *)whole.data + skipped * type_bytes(whole.type),
        .dst_type = part.type,
        .src_type = whole.type,
        .rows = channels ? tensor_rows(part) : (size_t)part.n,
        .width = width,
        .dst_stride = width,
        .src_stride = channels ? (size_t)whole.c : tensor_sample_count(whole),
        .accumulate = accumulate,
    };
}

/* The same copy in the other direction. */
static CopyArgs into_whole(Tensor part, Tensor whole, Axis axis, int start, bool accumulate) {
    CopyArgs args = from_whole(part, whole, axis, start, accumulate);
    args.dst = (char *)whole.data + ((const char *)args.src - (char *)whole.data);
    args.dst_stride = args.src_stride;
    args.src = part.data;
    args.src_stride = args.width;
    return args;
}

static Status concat_define(Definition *d, Error *err) {
    const bool channels = d->spec.axis == AXIS_CHANNELS;
    const Shape first = d->in[0]->shape;
    d->shape = channels ? (Shape){first.h, first.w, 0} : (Shape){0, 1, first.c};
    for (int i = 0; i < NODE_MAX_INPUTS; i++) {
        if (!d->in[i]) continue;
        const Shape part = d->in[i]->shape;
        if (channels ? part.h != first.h || part.w != first.w : part.c != first.c)
            return error_set(err, ERR_FORMAT, "cannot join %s and %s along their %s",
                             shape_text(first).text, shape_text(part).text,
                             channels ? "channels" : "positions");
        if (channels)
            d->shape.c += part.c;
        else
            d->shape.h += part.h * part.w;
    }
    return OK;
}

static void concat_forward(const Call *call) {
    const Axis axis = call->spec->axis;
    for (int i = 0, start = 0; i < NODE_MAX_INPUTS; start += extent(call->in[i++], axis)) {
        if (!call->in[i].data) continue;
        const CopyArgs args = into_whole(call->in[i], call->out, axis, start, false);
        call->be->kernels.copy(call->be, &args);
    }
}

static void concat_backward(const Call *call) {
    const Axis axis = call->spec->axis;
    const Tensor dy = tensor_at(call->out, call->dout);
    for (int i = 0, start = 0; i < NODE_MAX_INPUTS; start += extent(call->in[i++], axis)) {
        const Grad dx = call->din[i];
        if (!dx.data) continue;
        const CopyArgs args =
            from_whole(tensor_at(call->in[i], dx.data), dy, axis, start, dx.accumulate);
        call->be->kernels.copy(call->be, &args);
    }
}

const Op op_concat = {
    .name = "concat",
    .takes = {TAKES_ACTIVATION, TAKES_ACTIVATION, TAKES_ACTIVATION | TAKES_NOTHING,
              TAKES_ACTIVATION | TAKES_NOTHING},
    .define = concat_define,
    .forward = concat_forward,
    .backward = concat_backward,
};

static Status slice_define(Definition *d, Error *err) {
    const NodeSpec *spec = &d->spec;
    const Shape x = d->in[0]->shape;
    const bool channels = spec->axis == AXIS_CHANNELS;
    const int available = channels ? x.c : x.h * x.w;
    TRY(check_range("start", spec->start, 0, available - 1, err));
    TRY(check_range("length", spec->length, 1, available - spec->start, err));
    d->shape = channels ? (Shape){x.h, x.w, spec->length} : (Shape){spec->length, 1, x.c};
    return OK;
}

static void slice_forward(const Call *call) {
    const NodeSpec *spec = call->spec;
    const CopyArgs args = from_whole(call->out, call->in[0], spec->axis, spec->start, false);
    call->be->kernels.copy(call->be, &args);
}

static void slice_backward(const Call *call) {
    Backend *be = call->be;
    const Tensor dx = tensor_at(call->in[0], call->din[0].data);
    const bool accumulate = call->din[0].accumulate;
    if (!accumulate) be->device.clear(be, dx.data, tensor_bytes(dx));
    const CopyArgs args = into_whole(tensor_at(call->out, call->dout), dx, call->spec->axis,
                                     call->spec->start, accumulate);
    be->kernels.copy(be, &args);
}

const Op op_slice = {
    .name = "slice",
    .takes = {TAKES_ACTIVATION},
    .define = slice_define,
    .forward = slice_forward,
    .backward = slice_backward,
};

static Status reshape_define(Definition *d, Error *err) {
    const Shape x = d->in[0]->shape;
    d->shape = d->spec.shape;
    TRY(check_shape(d->shape, err));
    if (shape_count(d->shape) == shape_count(x)) return OK;
    return error_set(err, ERR_FORMAT, "cannot reshape %s (%zu elements) to %s (%zu)",
                     shape_text(x).text, shape_count(x), shape_text(d->shape).text,
                     shape_count(d->shape));
}

/* It has no kernels: its result is its input's memory. */
const Op op_reshape = {.name = "reshape", .takes = {TAKES_ACTIVATION}, .define = reshape_define};
