/* Each node of the folded graph becomes a few ONNX ops. Values between nodes are [batch, h, w, c],
 * as ours are; runtimes cancel the transposes around neighbouring convolutions. */
#include "model/onnx/onnx.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/onnx/writer.h"

typedef struct {
    OnnxWriter writer;
    const Graph *graph;
    const char **values;   /* By NodeId. */
    const char *any_input; /* To learn the batch size from. */
} OnnxExport;

/* One node that is being written. */
typedef struct {
    OnnxWriter *w;
    const OnnxExport *export;
    const Node *node;
    const NodeSpec *spec;
    const char *in[NODE_MAX_INPUTS], *params[NODE_MAX_PARAMS];
    Shape in_shape; /* Of the first input. */
} OnnxStep;

static const char *apply(OnnxWriter *w, const char *op, const char *a, const char *b) {
    return onnx_node(w, (OnnxNode){op, {a, b}});
}

static const char *apply_number(OnnxWriter *w, const char *op, const char *x, float number) {
    return apply(w, op, x, onnx_float(w, number));
}

static const char *reshape(OnnxWriter *w, const char *x, Ints dims) {
    return apply(w, "Reshape", x, onnx_ints(w, dims));
}

static const char *to_shape(OnnxWriter *w, const char *x, Shape s) {
    return reshape(w, x, INTS(-1, s.h, s.w, s.c));
}

static const char *transpose(OnnxWriter *w, const char *x, Ints order) {
    return onnx_node(w, (OnnxNode){"Transpose", {x}, {attribute_ints("perm", order)}});
}

static const char *slice(OnnxWriter *w, const char *x, int axis, int start, int length) {
    const char *from = onnx_ints(w, INTS(start)), *to = onnx_ints(w, INTS(start + length));
    return onnx_node(w, (OnnxNode){"Slice", {x, from, to, onnx_ints(w, INTS(axis))}});
}

/* Runs an op that wants its first input, and gives its result, as [batch, c, h, w]. */
static const char *channels_first(OnnxWriter *w, OnnxNode node) {
    node.in[0] = transpose(w, node.in[0], INTS(0, 3, 1, 2));
    return transpose(w, onnx_node(w, node), INTS(0, 2, 3, 1));
}

static const char *slide_window(const OnnxStep *s, const char *op) {
    const int kernel = s->spec->kernel, stride = s->spec->stride, pad = s->spec->padding;
    const OnnxNode node = {op,
                           {s->in[0], s->params[0], s->params[1]},
                           {attribute_ints("kernel_shape", INTS(kernel, kernel)),
                            attribute_ints("strides", INTS(stride, stride)),
                            attribute_ints("pads", INTS(pad, pad, pad, pad))}};
    return channels_first(s->w, node);
}

static const char *write_conv(const OnnxStep *s) { return slide_window(s, "Conv"); }

static const char *write_pool(const OnnxStep *s) {
    if (s->spec->maximum) return slide_window(s, "MaxPool");
    return onnx_node(s->w,
                     (OnnxNode){"ReduceMean", {s->in[0]}, {attribute_ints("axes", INTS(1, 2))}});
}

static const char *write_linear(const OnnxStep *s) {
    const char *rows = reshape(s->w, s->in[0], INTS(-1, s->in_shape.c));
    const OnnxNode matmul = {
        "Gemm", {rows, s->params[0], s->params[1]}, {attribute_int("transB", 1)}};
    return to_shape(s->w, onnx_node(s->w, matmul), s->node->shape);
}

/* Works out every bucket's results, and picks the sample's. */
static const char *write_bucket_linear(const OnnxStep *s) {
    OnnxWriter *w = s->w;
    const char *rows = reshape(w, s->in[0], INTS(-1, s->in_shape.c));
    const OnnxNode matmul = {
        "Gemm", {rows, s->params[0], s->params[1]}, {attribute_int("transB", 1)}};
    const char *all =
        reshape(w, onnx_node(w, matmul), INTS(-1, s->spec->buckets, s->spec->channels));
    const char *bucket = apply(w, "Expand", reshape(w, s->in[1], INTS(-1, 1, 1)),
                               onnx_ints(w, INTS(1, 1, s->spec->channels)));
    const OnnxNode pick = {"GatherElements", {all, bucket}, {attribute_int("axis", 1)}};
    return to_shape(w, onnx_node(w, pick), s->node->shape);
}

static const char *write_embedding(const OnnxStep *s) {
    OnnxWriter *w = s->w;
    /* Gather would wrap the negative indices that pad a sparse input, so their rows are masked. */
    const char *present = apply(w, "GreaterOrEqual", s->in[0], onnx_ints(w, INTS(0)));
    const char *mask =
        onnx_node(w, (OnnxNode){"Cast", {present}, {attribute_int("to", ONNX_FLOAT)}});
    const char *rows = apply(w, "Gather", s->params[0], s->in[0]);
    rows = apply(w, "Mul", rows, apply(w, "Unsqueeze", mask, onnx_ints(w, INTS(4))));
    const char *sum =
        to_shape(w, apply(w, "ReduceSum", rows, onnx_ints(w, INTS(3))), s->node->shape);
    return s->params[1] ? apply(w, "Add", sum, s->params[1]) : sum;
}

static const char *write_parameter(const OnnxStep *s) {
    OnnxWriter *w = s->w;
    const char *batch =
        onnx_node(w, (OnnxNode){"Shape", {s->export->any_input}, {attribute_int("end", 1)}});
    const char *dims = onnx_node(
        w, (OnnxNode){"Concat", {batch, onnx_ints(w, INTS(1, 1, 1))}, {attribute_int("axis", 0)}});
    return apply(w, "Expand", to_shape(w, s->params[0], s->node->shape), dims);
}

static const char *write_batchnorm(const OnnxStep *s) {
    const OnnxNode node = {"BatchNormalization",
                           {s->in[0], s->params[0], s->params[1], s->params[2], s->params[3]},
                           {attribute_float("epsilon", s->spec->epsilon)}};
    return channels_first(s->w, node);
}

static const char *write_layernorm(const OnnxStep *s) {
    const OnnxNode node = {"LayerNormalization",
                           {s->in[0], s->params[0], s->params[1]},
                           {attribute_float("epsilon", s->spec->epsilon)}};
    return onnx_node(s->w, node);
}

static const char *clip_to_unit(OnnxWriter *w, const char *x) {
    const char *zero = onnx_float(w, 0), *one = onnx_float(w, 1);
    return onnx_node(w, (OnnxNode){"Clip", {x, zero, one}});
}

static const char *square(OnnxWriter *w, const char *x) { return apply(w, "Mul", x, x); }

static const char *gelu(OnnxWriter *w, const char *x) {
    const char *erf = apply(w, "Erf", apply_number(w, "Div", x, sqrtf(2)), NULL);
    return apply_number(w, "Mul", apply(w, "Mul", x, apply_number(w, "Add", erf, 1)), 0.5f);
}

static const char *write_activation(const OnnxStep *s) {
    const char *x = s->in[0];
    switch (s->spec->activation) {
    case ACT_RELU: return apply(s->w, "Relu", x, NULL);
    case ACT_CLIPPED_RELU: return clip_to_unit(s->w, x);
    case ACT_SCRELU: return square(s->w, clip_to_unit(s->w, x));
    case ACT_TANH: return apply(s->w, "Tanh", x, NULL);
    case ACT_SIGMOID: return apply(s->w, "Sigmoid", x, NULL);
    case ACT_GELU: return gelu(s->w, x);
    case ACT_SQUARE: return square(s->w, x);
    default: return NULL;
    }
}

static const char *write_polynomial(const OnnxStep *s) {
    const char *bend = apply_number(s->w, "Sub", square(s->w, s->in[0]), 1);
    return apply(s->w, "Add", s->in[0], apply(s->w, "Mul", bend, s->params[0]));
}

static const char *write_add(const OnnxStep *s) { return apply(s->w, "Add", s->in[0], s->in[1]); }
static const char *write_multiply(const OnnxStep *s) {
    return apply(s->w, "Mul", s->in[0], s->in[1]);
}
static const char *write_reshape(const OnnxStep *s) {
    return to_shape(s->w, s->in[0], s->node->shape);
}
static const char *write_dropout(const OnnxStep *s) { return s->in[0]; }

/* An input laid out so that the op's axis is one ONNX axis: 3 for channels, 1 for positions. */
static const char *along_axis(const OnnxStep *s, int input) {
    const Shape shape = graph_node(s->export->graph, s->spec->in[input])->shape;
    if (s->spec->axis == AXIS_CHANNELS)
        return to_shape(s->w, s->in[input], (Shape){s->node->shape.h, s->node->shape.w, shape.c});
    return to_shape(s->w, s->in[input], (Shape){shape.h * shape.w, 1, shape.c});
}

static int axis_of(const OnnxStep *s) { return s->spec->axis == AXIS_CHANNELS ? 3 : 1; }

static const char *write_concat(const OnnxStep *s) {
    OnnxNode node = {"Concat", .attributes = {attribute_int("axis", axis_of(s))}};
    for (int i = 0; i < NODE_MAX_INPUTS && s->in[i]; i++) node.in[i] = along_axis(s, i);
    return onnx_node(s->w, node);
}

static const char *write_slice(const OnnxStep *s) {
    return slice(s->w, along_axis(s, 0), axis_of(s), s->spec->start, s->spec->length);
}

static const char *write_attention(const OnnxStep *s) {
    OnnxWriter *w = s->w;
    const Shape shape = s->node->shape;
    const int tokens = shape.h * shape.w, heads = s->spec->heads, depth = shape.c / heads;
    const char *parts[3];
    for (int i = 0; i < 3; i++) {
        const char *part = slice(w, s->in[0], 3, i * shape.c, shape.c);
        part = reshape(w, part, INTS(-1, tokens, heads, depth));
        parts[i] = transpose(w, part, i == 1 ? INTS(0, 2, 3, 1) : INTS(0, 2, 1, 3));
    }
    const char *scores =
        apply_number(w, "Mul", apply(w, "MatMul", parts[0], parts[1]), 1 / sqrtf((float)depth));
    if (s->params[0]) scores = apply(w, "Add", scores, s->params[0]);
    if (s->in[1])
        scores = apply(w, "Add", scores, reshape(w, s->in[1], INTS(-1, heads, tokens, tokens)));
    const char *mixed = apply(w, "MatMul", apply(w, "Softmax", scores, NULL), parts[2]);
    return to_shape(w, transpose(w, mixed, INTS(0, 2, 1, 3)), shape);
}

static const char *(*const writers[OP_COUNT])(const OnnxStep *) = {
    [OP_EMBEDDING] = write_embedding,
    [OP_PARAMETER] = write_parameter,
    [OP_LINEAR] = write_linear,
    [OP_BUCKET_LINEAR] = write_bucket_linear,
    [OP_CONV] = write_conv,
    [OP_BATCHNORM] = write_batchnorm,
    [OP_LAYERNORM] = write_layernorm,
    [OP_ACTIVATION] = write_activation,
    [OP_POLYNOMIAL] = write_polynomial,
    [OP_ADD] = write_add,
    [OP_MULTIPLY] = write_multiply,
    [OP_CONCAT] = write_concat,
    [OP_SLICE] = write_slice,
    [OP_RESHAPE] = write_reshape,
    [OP_POOL] = write_pool,
    [OP_ATTENTION] = write_attention,
    [OP_DROPOUT] = write_dropout,
};

/* The shape as a config writes it. */
static Ints outward_dims(Shape s) {
    return s.w > 1 ? INTS(s.h, s.w, s.c) : s.h > 1 ? INTS(s.h, s.c) : INTS(s.c);
}

/* The file takes the encoder's tensors, and not the bitboards from which we make some of them. */
static const char *write_input(OnnxExport *export, const Node *node) {
    const Shape shape = node->shape;
    const bool indices = node->spec.op == OP_INPUT;
    const Ints dims =
        indices && shape.c == 1 ? INTS((int64_t)shape_positions(shape)) : outward_dims(shape);
    onnx_declare_input(&export->writer, node->spec.name, indices ? ONNX_INT64 : ONNX_FLOAT, dims);
    export->any_input = node->spec.name;
    return to_shape(&export->writer, node->spec.name, shape);
}

static bool is_encoder_tensor(const NodeSpec *spec) {
    return spec->op == OP_PLANES || spec->op == OP_CAST ||
           (spec->op == OP_INPUT && spec->type == TYPE_I16);
}

static const char *write_step(OnnxExport *export, const Node *node) {
    OnnxStep step = {&export->writer, export, node, &node->spec};
    for (int i = 0; i < NODE_MAX_INPUTS; i++) step.in[i] = export->values[node->spec.in[i]];
    for (int i = 0; i < NODE_MAX_PARAMS; i++)
        if (node->params[i]) step.params[i] = graph_param(export->graph, node->params[i])->name;
    if (node->spec.in[0]) step.in_shape = graph_node(export->graph, node->spec.in[0])->shape;
    return writers[node->spec.op] ? writers[node->spec.op](&step) : NULL;
}

static Status write_nodes(OnnxExport *export, Error *err) {
    for (NodeId id = 1; id <= graph_node_count(export->graph); id++) {
        const Node *node = graph_node(export->graph, id);
        const NodeSpec *spec = &node->spec;
        if (spec->op == OP_INPUT && !is_encoder_tensor(spec)) continue;
        export->writer.scope = spec->name;
        export->values[id] =
            is_encoder_tensor(spec) ? write_input(export, node) : write_step(export, node);
        if (!export->values[id])
            return error_set(err, ERR_UNSUPPORTED, "node '%s' has no form in ONNX", spec->name);
    }
    return OK;
}

static Status write_outputs(OnnxExport *export, const Model *model, Error *err) {
    OnnxWriter *w = &export->writer;
    for (int h = 0; h < model_all_head_count(model); h++) {
        const char *name = w->scope = model_head_name(model, h);
        const NodeId id = model_head_input(model, h),
                     namesake = graph_find_node(export->graph, name);
        if (namesake && is_encoder_tensor(&graph_node(export->graph, namesake)->spec))
            return error_set(err, ERR_UNSUPPORTED,
                             "in ONNX, head '%s' cannot share an input's name", name);
        const Ints dims = outward_dims(graph_node(export->graph, id)->shape);
        Ints batched = {dims.count + 1, {-1}};
        memcpy(batched.values + 1, dims.values, (size_t)dims.count * sizeof(int64_t));
        onnx_node(w,
                  (OnnxNode){"Reshape", {export->values[id], onnx_ints(w, batched)}, .out = name});
        onnx_declare_output(w, name, dims);
    }
    return OK;
}

Status onnx_write(const Net *net, const char *path, Error *err) {
    OnnxExport export = {.graph = net_graph(net)};
    export.values = calloc((size_t)graph_node_count(export.graph) + 1, sizeof(char *));
    if (!export.values) return error_no_memory(err);
    Weights weights = {0};
    Status status = weights_from_flat(export.graph, net_weights(net), &weights, err);
    for (size_t i = 0; i < weights.count; i++) onnx_weight(&export.writer, &weights.items[i]);
    weights_free(&weights);
    if (status == OK) status = write_nodes(&export, err);
    if (status == OK) status = write_outputs(&export, net_model(net), err);
    onnx_property(&export.writer, "config", config_text(net_config(net)));
    if (status == OK) status = onnx_save(&export.writer, config_name(net_config(net)), path, err);
    onnx_writer_free(&export.writer);
    free(export.values);
    return status;
}
