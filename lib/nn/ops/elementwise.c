/* Ops that treat each element by itself. */
#include "nn/ops/neighbours.h"

static Status activation_define(Definition *d, Error *err) {
    TRY(check_range("the activation", (int)d->spec.activation, 0, ACT_COUNT - 1, err));
    return define_same_shape(d, err);
}

static Saves activation_saves(const NodeSpec *spec) {
    return activation_needs_input(spec->activation) ? SAVES_INPUTS : SAVES_OUTPUT;
}

/* This serves dropout too, whose activation is ACT_NONE. */
static ActivationArgs activation_args(const Call *call) {
    const Activation kind = call->spec->op == OP_ACTIVATION ? call->spec->activation : ACT_NONE;
    return (ActivationArgs){call->in[0],
                            call->out,
                            kind,
                            call->learning ? call->dropout : (Dropout){0},
                            call->epilogue.residual,
                            call->workspace};
}

SplitActivation split_activation_of(const Call *call) {
    return (SplitActivation){activation_args(call), call->din[0].data, call->dinput_bias};
}

static WorkspaceSize activation_needs(const Call *call) {
    const Kernels *kernels = &call->be->kernels;
    ActivationArgs args = activation_args(call);
    args.dropout = call->dropout;
    return kernels->activation_needs ? kernels->activation_needs(call->be, &args)
                                     : (WorkspaceSize){0, 0};
}

static void activation_forward(const Call *call) {
    const ActivationArgs args = activation_args(call);
    call->be->kernels.activation(call->be, &args);
}

static void activation_backward(const Call *call) {
    const ActivationArgs args = activation_args(call);
    if (call->din[0].data)
        call->be->kernels.activation_backward(call->be, &args, call->dout, call->din[0],
                                              call->dinput_bias);
}

const Op op_activation = {
    .name = "activation",
    .takes = {TAKES_ACTIVATION},
    .fuses = FUSES_DROPOUT,
    .define = activation_define,
    .saves = activation_saves,
    .needs = activation_needs,
    .forward = activation_forward,
    .backward = activation_backward,
};

static Status polynomial_define(Definition *d, Error *err) {
    define_param(d, 0, "weight", (int[4]){d->in[0]->shape.c}, init_constant(0.15f));
    return define_same_shape(d, err);
}

static void polynomial_forward(const Call *call) {
    const PolynomialArgs args = {call->in[0], call->out, call->params[0]};
    call->be->kernels.polynomial(call->be, &args);
}

static void polynomial_backward(const Call *call) {
    const PolynomialArgs args = {call->in[0], call->out, call->params[0]};
    call->be->kernels.polynomial_backward(call->be, &args, call->dout, call->din[0],
                                          call->dparams[0]);
}

const Op op_polynomial = {
    .name = "polynomial",
    .takes = {TAKES_ACTIVATION},
    .define = polynomial_define,
    .saves = saves_inputs,
    .forward = polynomial_forward,
    .backward = polynomial_backward,
};

static bool fits_over(Shape small, Shape large) {
    return shape_equal(small, large) || (shape_positions(small) == 1 && small.c == large.c);
}

static Status combine_define(Definition *d, Error *err) {
    const Shape a = d->in[0]->shape, b = d->in[1]->shape;
    d->shape = a;
    if (fits_over(b, a)) return OK;
    if (!fits_over(a, b))
        return error_set(err, ERR_FORMAT, "cannot %s %s and %s", op_name(d->spec.op),
                         shape_text(a).text, shape_text(b).text);
    const NodeId smaller = d->spec.in[0];
    d->spec.in[0] = d->spec.in[1];
    d->spec.in[1] = smaller;
    d->shape = b;
    return OK;
}

static CombineArgs combine_args(const Call *call) {
    return (CombineArgs){call->in[0], call->in[1], call->out, call->spec->op == OP_MULTIPLY,
                         call->epilogue};
}

static void combine_forward(const Call *call) {
    const CombineArgs args = combine_args(call);
    call->be->kernels.combine(call->be, &args);
}

static void combine_backward(const Call *call) {
    Backend *be = call->be;
    const CombineArgs args = combine_args(call);
    const Grad da = call->din[0], db = call->din[1], unwanted = {0};
    if (da.data && da.data == db.data) { /* Such a node is never given an epilogue. */
        be->kernels.combine_backward(be, &args, call->dout, da, unwanted);
        be->kernels.combine_backward(be, &args, call->dout, unwanted, db);
    } else {
        be->kernels.combine_backward(be, &args, call->dout, da, db);
    }
}

const Op op_add = {
    .name = "add",
    .takes = {TAKES_ACTIVATION, TAKES_ACTIVATION},
    .fuses = FUSES_EPILOGUE,
    .define = combine_define,
    .forward = combine_forward,
    .backward = combine_backward,
};

const Op op_multiply = {
    .name = "multiply",
    .takes = {TAKES_ACTIVATION, TAKES_ACTIVATION},
    .fuses = FUSES_EPILOGUE,
    .define = combine_define,
    .saves = saves_inputs,
    .forward = combine_forward,
    .backward = combine_backward,
};

static Status dropout_define(Definition *d, Error *err) {
    if (!(d->spec.rate >= 0 && d->spec.rate < 1))
        return error_set(err, ERR_FORMAT, "the rate must be at least 0 and below 1");
    return define_same_shape(d, err);
}

const Op op_dropout = {
    .name = "dropout",
    .takes = {TAKES_ACTIVATION},
    .fuses = FUSES_RESIDUAL,
    .define = dropout_define,
    .needs = activation_needs,
    .forward = activation_forward,
    .backward = activation_backward,
};
