#include "model/ops.h"

#include <string.h>

enum { MAX_SIZE = 1 << 20, MAX_KERNEL = 15 };

static int read_size(ConfigReader *r, const char *key) {
    config_require(r, key);
    return (int)config_int(r, key, 1, 1, MAX_SIZE);
}

/* "8 x 8 x 64" is a board or an image, "64 x 128" is tokens and "512" is a vector. */
static Shape read_shape(ConfigReader *r) {
    config_require(r, "shape");
    const char *text = config_string(r, "shape", "1");
    int sizes[3] = {1, 1, 1}, count = 0;
    for (const char *start = text, *end = NULL; !end || *end; start = end + 1) {
        end = start + strcspn(start, "x");
        int64_t size = 0;
        if (count == 3 || !config_parse_product(start, end, &size) || size < 1 || size > MAX_SIZE) {
            config_fail(r, "shape", "shape is '%s', but must be like 8x8x64, 64x128 or 512", text);
            return (Shape){1, 1, 1};
        }
        sizes[count++] = (int)size;
    }
    return (Shape){count > 1 ? sizes[0] : 1, count > 2 ? sizes[1] : 1, sizes[count - 1]};
}

static Axis read_axis(ConfigReader *r) {
    static const char *const names[] = {
        [AXIS_CHANNELS] = "channels", [AXIS_POSITIONS] = "tokens", NULL};
    return (Axis)config_choice(r, "axis", AXIS_CHANNELS, names);
}

static void read_init_std(ConfigReader *r, NodeSpec *spec) {
    const float init_std = (float)config_double(r, "deviation", -1, 0, 100);
    if (init_std >= 0) spec->init = (Init){INIT_NORMAL, init_std};
}

static void read_window(ConfigReader *r, NodeSpec *spec) {
    spec->kernel = (int)config_int(r, "kernel", 3, 1, MAX_KERNEL);
    spec->stride = (int)config_int(r, "stride", 1, 1, MAX_KERNEL);
    spec->padding = (int)config_int(r, "padding", (spec->kernel - 1) / 2, 0, spec->kernel / 2);
}

static void read_linear(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    (void)builder;
    spec->channels = read_size(r, "channels");
    spec->bias = config_bool(r, "bias", true);
    spec->limited = config_bool(r, "limited", false);
    read_init_std(r, spec);
}

static void read_bucket_linear(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    const NodeOrigin *bucket = &builder->origins[spec->in[1]];
    if (bucket->buckets == 0 || bucket->vocabulary != 0)
        config_fail(r, "", "bucket_linear takes the encoder's output_buckets as its second input");
    spec->buckets = bucket->buckets;
    read_linear(r, builder, spec);
}

static void read_conv(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    read_linear(r, builder, spec);
    read_window(r, spec);
}

static void read_embedding(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    spec->vocabulary = builder->origins[spec->in[0]].vocabulary;
    if (spec->vocabulary == 0) config_fail(r, "", "embedding takes the encoder's tokens or sparse");
    spec->buckets = builder->origins[spec->in[0]].buckets;
    spec->factorised = config_bool(r, "factorised", false);
    spec->limited = config_bool(r, "limited", false);
    spec->channels = read_size(r, "channels");
    spec->bias = config_bool(r, "bias", false);
    read_init_std(r, spec);
}

static void read_parameter(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    (void)builder;
    spec->shape = read_shape(r);
    read_init_std(r, spec);
}

static void read_norm(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    (void)builder;
    spec->init = (Init){INIT_CONSTANT, (float)config_double(r, "scale", 1, 0, 100)};
}

static void read_concat(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    (void)builder;
    spec->axis = read_axis(r);
}

static void read_slice(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    read_concat(r, builder, spec);
    spec->start = (int)config_int(r, "start", 0, 0, MAX_SIZE);
    spec->length = read_size(r, "count");
}

static void read_reshape(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    (void)builder;
    spec->shape = read_shape(r);
}

static void read_flatten(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    (void)r;
    spec->shape = (Shape){1, 1, (int)shape_count(graph_node(builder->graph, spec->in[0])->shape)};
}

static void read_maxpool(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    (void)builder;
    spec->maximum = true;
    read_window(r, spec);
}

static void read_attention(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    (void)builder;
    spec->heads = read_size(r, "heads");
    spec->bias = config_bool(r, "pair_bias", false);
}

static void read_dropout(ConfigReader *r, const Builder *builder, NodeSpec *spec) {
    (void)builder;
    config_require(r, "rate");
    spec->rate = (float)config_double(r, "rate", 0, 0, 0.99);
}

static const ConfigOp ops[] = {
    {"conv", OP_CONV, 1, 1, read_conv},
    {"linear", OP_LINEAR, 1, 1, read_linear},
    {"bucket_linear", OP_BUCKET_LINEAR, 2, 2, read_bucket_linear},
    {"embedding", OP_EMBEDDING, 1, 1, read_embedding},
    {"parameter", OP_PARAMETER, 0, 0, read_parameter},
    {"batchnorm", OP_BATCHNORM, 1, 1, read_norm},
    {"layernorm", OP_LAYERNORM, 1, 1, read_norm},
    {"attention", OP_ATTENTION, 1, 2, read_attention},
    {"polynomial", OP_POLYNOMIAL, 1, 1, NULL},
    {"dropout", OP_DROPOUT, 1, 1, read_dropout},
    {"add", OP_ADD, 2, 2, NULL},
    {"multiply", OP_MULTIPLY, 2, 2, NULL},
    {"concat", OP_CONCAT, 2, NODE_MAX_INPUTS, read_concat},
    {"slice", OP_SLICE, 1, 1, read_slice},
    {"reshape", OP_RESHAPE, 1, 1, read_reshape},
    {"flatten", OP_RESHAPE, 1, 1, read_flatten},
    {"mean", OP_POOL, 1, 1, NULL},
    {"maxpool", OP_POOL, 1, 1, read_maxpool},
};

const ConfigOp *config_op_find(const char *name) {
    static const ConfigOp any_activation = {"activation", OP_ACTIVATION, 1, 1, NULL};
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        if (strcmp(ops[i].name, name) == 0) return &ops[i];
    Activation kind = ACT_NONE;
    return activation_from_name(name, &kind) && kind != ACT_NONE ? &any_activation : NULL;
}

void config_op_list(Buffer *out) {
    const char *names[COUNT_OF(ops) + ACT_COUNT];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(ops); i++) names[count++] = ops[i].name;
    for (int kind = ACT_NONE + 1; kind < ACT_COUNT; kind++)
        names[count++] = activation_name((Activation)kind);
    config_list_words(out, names, count);
}
