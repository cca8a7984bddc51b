/* Ops that start a net: inputs, their expansions, and learned constants. */
#include "nn/op.h"

static const Init table_init = {INIT_NORMAL, 0.02f};

static Status input_define(Definition *d, Error *err) {
    const ElementType type = d->spec.type;
    if (type != TYPE_F32 && type != TYPE_I16 && type != TYPE_U64)
        return error_set(err, ERR_FORMAT, "an input must be of floats, indices or bit sets");
    d->shape = d->spec.shape;
    return OK;
}

const Op op_input = {.name = "input", .define = input_define};

static Status planes_define(Definition *d, Error *err) {
    const size_t planes = shape_count(d->in[0]->shape);
    for (int i = 1; i <= 2; i++)
        if (d->in[i] && shape_count(d->in[i]->shape) != planes)
            return error_set(err, ERR_FORMAT, "'%s' needs one element for each of %zu planes",
                             d->in[i]->spec.name, planes);
    d->shape = (Shape){8, 8, (int)planes};
    return OK;
}

static void planes_forward(const Call *call) {
    const PlanesArgs args = {call->out, call->in[0].data, call->in[1].data, call->in[2].data};
    call->be->kernels.planes(call->be, &args);
}

const Op op_planes = {
    .name = "planes",
    .takes = {TAKES_U64, TAKES_U64 | TAKES_NOTHING, TAKES_F32 | TAKES_NOTHING},
    .define = planes_define,
    .forward = planes_forward,
};

static void cast_forward(const Call *call) { copy_tensor(call->be, call->out, call->in[0], false); }

const Op op_cast = {
    .name = "cast",
    .takes = {TAKES_F32},
    .define = define_same_shape,
    .forward = cast_forward,
};

/* The factor takes the random start, so that what one bucket has never seen is not noise. */
static Status define_factor(Definition *d, Error *err) {
    const NodeSpec *spec = &d->spec;
    if (!spec->bias) return error_set(err, ERR_FORMAT, "a factorised embedding needs bias=yes");
    const int dims[4] = {spec->vocabulary / spec->buckets, spec->channels};
    define_param(d, FACTOR_PARAM, "factor", dims, d->params[0].init)->decayed = true;
    d->params[0].init = init_constant(0);
    return OK;
}

static Status embedding_define(Definition *d, Error *err) {
    NodeSpec *spec = &d->spec;
    if (spec->buckets == 0) spec->buckets = 1;
    TRY(check_range("vocabulary", spec->vocabulary, 1, INT16_MAX + 1, err));
    TRY(check_range("buckets", spec->buckets, 1, MAX_BUCKETS, err));
    TRY(check_range("channels", spec->channels, 1, MAX_EXTENT, err));
    if (spec->vocabulary % spec->buckets)
        return error_set(err, ERR_FORMAT, "%d rows do not make %d equal buckets", spec->vocabulary,
                         spec->buckets);
    d->shape = (Shape){d->in[0]->shape.h, d->in[0]->shape.w, spec->channels};
    const int dims[4] = {spec->vocabulary, spec->channels};
    define_param(d, 0, "weight", dims, table_init)->decayed = true;
    if (spec->bias) define_param(d, BIAS_PARAM, "bias", (int[4]){spec->channels}, init_constant(0));
    return spec->factorised ? define_factor(d, err) : OK;
}

static EmbeddingArgs embedding_args(const Call *call) {
    return (EmbeddingArgs){
        .indices = call->in[0],
        .y = call->out,
        .table = call->params[0],
        .bias = call->params[BIAS_PARAM],
        .factor = call->params[FACTOR_PARAM],
        .vocabulary = call->spec->vocabulary,
        .buckets = call->spec->buckets,
        .epilogue = call->epilogue,
        .workspace = call->workspace,
    };
}

static WorkspaceSize embedding_needs(const Call *call) {
    const Kernels *kernels = &call->be->kernels;
    const EmbeddingArgs args = embedding_args(call);
    return kernels->embedding_needs ? kernels->embedding_needs(call->be, &args)
                                    : (WorkspaceSize){0, 0};
}

static void embedding_forward(const Call *call) {
    const EmbeddingArgs args = embedding_args(call);
    call->be->kernels.embedding(call->be, &args);
}

static void embedding_backward(const Call *call) {
    const EmbeddingArgs args = embedding_args(call);
    call->be->kernels.embedding_backward(call->be, &args, call->dout, call->dparams[0],
                                         call->dparams[BIAS_PARAM], call->dparams[FACTOR_PARAM]);
}

const Op op_embedding = {
    .name = "embedding",
    .takes = {TAKES_I16},
    .fuses = FUSES_EPILOGUE,
    .define = embedding_define,
    .needs = embedding_needs,
    .forward = embedding_forward,
    .backward = embedding_backward,
};

static Status parameter_define(Definition *d, Error *err) {
    d->shape = d->spec.shape;
    TRY(check_shape(d->shape, err));
    define_param(d, 0, "weight", (int[4]){d->shape.h * d->shape.w, d->shape.c}, table_init);
    return OK;
}

static void parameter_forward(const Call *call) {
    const Tensor y = call->out;
    const size_t width = tensor_sample_count(y);
    const CopyArgs repeat = {y.data, call->params[0], y.type, TYPE_F32, (size_t)y.n,
                             width,  width,           0,      false};
    call->be->kernels.copy(call->be, &repeat);
}

static void parameter_backward(const Call *call) {
    call->be->kernels.sum_samples(call->be, tensor_at(call->out, call->dout), call->dparams[0]);
}

const Op op_parameter = {
    .name = "parameter",
    .define = parameter_define,
    .forward = parameter_forward,
    .backward = parameter_backward,
};
