#include "nn/op.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

static const Op *const ops[OP_COUNT] = {
    [OP_INPUT] = &op_input,
    [OP_PLANES] = &op_planes,
    [OP_CAST] = &op_cast,
    [OP_EMBEDDING] = &op_embedding,
    [OP_PARAMETER] = &op_parameter,
    [OP_LINEAR] = &op_linear,
    [OP_BUCKET_LINEAR] = &op_bucket_linear,
    [OP_CONV] = &op_conv,
    [OP_BATCHNORM] = &op_batchnorm,
    [OP_LAYERNORM] = &op_layernorm,
    [OP_ACTIVATION] = &op_activation,
    [OP_POLYNOMIAL] = &op_polynomial,
    [OP_ADD] = &op_add,
    [OP_MULTIPLY] = &op_multiply,
    [OP_CONCAT] = &op_concat,
    [OP_SLICE] = &op_slice,
    [OP_RESHAPE] = &op_reshape,
    [OP_POOL] = &op_pool,
    [OP_ATTENTION] = &op_attention,
    [OP_DROPOUT] = &op_dropout,
    [OP_SCORES] = &op_scores,
    [OP_CROSS_ENTROPY] = &op_cross_entropy,
    [OP_SQUARED_ERROR] = &op_squared_error,
};

static const char *const activation_names[ACT_COUNT] = {
    [ACT_NONE] = "none",
    [ACT_RELU] = "relu",
    [ACT_CLIPPED_RELU] = "clipped_relu",
    [ACT_SCRELU] = "clipped_square",
    [ACT_TANH] = "tanh",
    [ACT_SIGMOID] = "sigmoid",
    [ACT_GELU] = "gelu",
    [ACT_SQUARE] = "square",
};

const Op *op_of(OpKind kind) {
    assert((unsigned)kind < OP_COUNT);
    return ops[kind];
}

const char *op_name(OpKind op) { return op_of(op)->name; }

const char *activation_name(Activation kind) {
    assert((unsigned)kind < ACT_COUNT);
    return activation_names[kind];
}

bool activation_from_name(const char *name, Activation *out) {
    if (strcmp(name, "crelu") == 0) name = activation_names[ACT_CLIPPED_RELU];
    if (strcmp(name, "screlu") == 0) name = activation_names[ACT_SCRELU];
    for (int kind = 0; kind < ACT_COUNT; kind++) {
        if (strcmp(name, activation_names[kind]) != 0) continue;
        *out = (Activation)kind;
        return true;
    }
    return false;
}

ShapeText shape_text(Shape shape) {
    ShapeText result;
    snprintf(result.text, sizeof result.text, "%dx%dx%d", shape.h, shape.w, shape.c);
    return result;
}

Status check_range(const char *what, int value, int low, int high, Error *err) {
    if (value >= low && value <= high) return OK;
    return error_set(err, ERR_FORMAT, "%s is %d, and must be from %d to %d", what, value, low,
                     high);
}

static bool valid_extent(int extent) { return extent >= 1 && extent <= MAX_EXTENT; }

Status check_shape(Shape shape, Error *err) {
    if (valid_extent(shape.h) && valid_extent(shape.w) && valid_extent(shape.c) &&
        shape_count(shape) <= MAX_SAMPLE_ELEMENTS)
        return OK;
    return error_set(err, ERR_FORMAT,
                     "the shape %s is not possible: each size must be from 1 to %d, and their "
                     "product at most %d",
                     shape_text(shape).text, MAX_EXTENT, MAX_SAMPLE_ELEMENTS);
}

Status define_window(Definition *d, int channels, Error *err) {
    NodeSpec *spec = &d->spec;
    const Shape x = d->in[0]->shape;
    if (spec->stride == 0) spec->stride = 1;
    TRY(check_range("kernel", spec->kernel, 1, MAX_WINDOW, err));
    TRY(check_range("stride", spec->stride, 1, MAX_WINDOW, err));
    TRY(check_range("padding", spec->padding, 0, spec->kernel - 1, err));
    const int slack = 2 * spec->padding - spec->kernel;
    if (x.h + slack < 0 || x.w + slack < 0)
        return error_set(err, ERR_FORMAT, "a kernel of %d with padding %d does not fit %s",
                         spec->kernel, spec->padding, shape_text(x).text);
    d->shape =
        (Shape){(x.h + slack) / spec->stride + 1, (x.w + slack) / spec->stride + 1, channels};
    return OK;
}

Param *define_param(Definition *d, int slot, const char *suffix, const int dims[4], Init init) {
    Param *param = &d->params[slot];
    const bool overridden = slot == 0 && d->spec.init.kind != INIT_DEFAULT;
    *param = (Param){.count = 1, .init = overridden ? d->spec.init : init};
    snprintf(param->name, sizeof param->name, "%s.%s", d->spec.name, suffix);
    for (; param->rank < 4 && dims[param->rank] != 0; param->rank++) {
        param->dims[param->rank] = dims[param->rank];
        param->count *= (size_t)dims[param->rank];
    }
    return param;
}

Status define_same_shape(Definition *d, Error *err) {
    (void)err;
    d->shape = d->in[0]->shape;
    return OK;
}

Saves saves_inputs(const NodeSpec *spec) {
    (void)spec;
    return SAVES_INPUTS;
}

void copy_tensor(Backend *be, Tensor dst, Tensor src, bool accumulate) {
    const size_t width = tensor_sample_count(dst);
    be->kernels.copy(be, &(CopyArgs){dst.data, src.data, dst.type, src.type, (size_t)dst.n, width,
                                     width, width, accumulate});
}
