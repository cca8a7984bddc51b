/* An lc0 weights file into a net. The tensors' lengths give the shape, the shape gives a config,
 * and each tensor of that config's graph must then be in the file, at its length. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/bytes.h"
#include "model/protobuf.h"
#include "model/safetensors.h"
#include "train/convert/lc0.h"

enum { MAX_BLOCKS = 256, READ_BYTES = 1 << 20 };
#define MAX_FILE_BYTES (2 * GIB) /* As for any protobuf message. */

typedef struct {
    bool damaged;
    const Graph *graph;
    Weights weights;
    Error *err;
} Lc0Reader;

static ProtobufValue field(Lc0Reader *r, ProtobufValue message, int number) {
    return protobuf_find(message, number, 0, &r->damaged);
}

static ProtobufValue block_at(Lc0Reader *r, ProtobufValue weights, int index) {
    return protobuf_find(weights, WEIGHTS_BLOCK, (size_t)index, &r->damaged);
}

/* ---- Tensors ---- */

/* NULL for lc0's own 16-bit steps from the tensor's least value to its largest. */
static const NumberType *number_type(Lc0Reader *r, ProtobufValue tensor) {
    static const char *const names[] = {[2] = "F16", "BF16", "F32"};
    const uint64_t encoding = field(r, tensor, TENSOR_ENCODING).number;
    r->damaged |= encoding >= COUNT_OF(names);
    return encoding > ENCODING_LINEAR16 && encoding < COUNT_OF(names)
               ? safetensors_float_type(names[encoding])
               : NULL;
}

static size_t length_of(Lc0Reader *r, ProtobufValue tensor) {
    const NumberType *type = number_type(r, tensor);
    return field(r, tensor, TENSOR_BYTES).size / (type ? type->bytes : sizeof(uint16_t));
}

static void decode(Lc0Reader *r, ProtobufValue tensor, float *values, size_t count) {
    const NumberType *type = number_type(r, tensor);
    const uint8_t *bytes = field(r, tensor, TENSOR_BYTES).bytes;
    const double low = protobuf_as_float(field(r, tensor, TENSOR_MIN));
    const double step = (protobuf_as_float(field(r, tensor, TENSOR_MAX)) - low) / UINT16_MAX;
    for (size_t i = 0; i < count; i++)
        values[i] = type ? type->read(bytes + i * type->bytes)
                         : (float)(low + step * load_u16(bytes + 2 * i));
}

static const Param *param_named(const Lc0Reader *r, const char *node, const char *suffix) {
    char name[WEIGHT_MAX_NAME];
    snprintf(name, sizeof name, "%s%s", node, suffix);
    const ParamId id = graph_find_param(r->graph, name);
    return id ? graph_param(r->graph, id) : NULL;
}

/* A tensor that the file leaves out is all `fallback`, unless that is NAN. */
static Status add_tensor(Lc0Reader *r, const Param *param, ProtobufValue tensor, float fallback) {
    const size_t length = length_of(r, tensor);
    if (length != param->count && (length > 0 || isnan(fallback)))
        return error_set(r->err, ERR_FORMAT,
                         "'%s' has %zu values, where the rest of the net needs %zu", param->name,
                         length, param->count);
    float *values;
    TRY(weights_add_param(&r->weights, param, &values, r->err));
    for (size_t i = length; i < param->count; i++) values[i] = fallback;
    decode(r, tensor, values, length);
    return OK;
}

/* ---- Layers ---- */

static Status add_norm(Lc0Reader *r, const char *node, ProtobufValue conv) {
    TRY(add_tensor(r, param_named(r, node, "_norm.weight"), field(r, conv, CONV_SCALE), 1));
    TRY(add_tensor(r, param_named(r, node, "_norm.bias"), field(r, conv, CONV_SHIFT), 0));
    TRY(add_tensor(r, param_named(r, node, "_norm.running_var"), field(r, conv, CONV_VARIANCE),
                   NAN));
    /* A bias before a norm only moves the mean. */
    const Param *mean = param_named(r, node, "_norm.running_mean");
    Param bias = *mean;
    snprintf(bias.name, sizeof bias.name, "%s.bias", node);
    TRY(add_tensor(r, &bias, field(r, conv, CONV_BIAS), 0));
    TRY(add_tensor(r, mean, field(r, conv, CONV_MEAN), NAN));
    const Weight *last = &r->weights.items[r->weights.count - 1];
    for (size_t c = 0; c < mean->count; c++) last[0].values[c] -= last[-1].values[c];
    return OK;
}

static Status add_layer(Lc0Reader *r, const char *node, const Lc0Layer *layer,
                        ProtobufValue message) {
    const ProtobufValue own = field(r, message, layer->field);
    const Param *weight = param_named(r, node, ".weight"), *bias = param_named(r, node, ".bias");
    if (layer->bias_field) {
        TRY(add_tensor(r, weight, own, NAN));
        return add_tensor(r, bias, field(r, message, layer->bias_field), NAN);
    }
    TRY(add_tensor(r, weight, field(r, own, CONV_WEIGHTS), NAN));
    if (!bias) return add_norm(r, node, own);
    if (length_of(r, field(r, own, CONV_MEAN)) > 0)
        return error_set(r->err, ERR_UNSUPPORTED,
                         "'%s' has a batch norm, where lc0's nets have none", node);
    return add_tensor(r, bias, field(r, own, CONV_BIAS), 0);
}

static Status add_layers(Lc0Reader *r, const char *prefix, const Lc0Layer *layers,
                         ProtobufValue message) {
    for (const Lc0Layer *layer = layers; layer->node; layer++) {
        char node[NODE_NAME_SIZE];
        snprintf(node, sizeof node, "%s%s", prefix, layer->node);
        TRY(add_layer(r, node, layer, message));
    }
    return OK;
}

static Status add_all_layers(Lc0Reader *r, const Lc0Shape *shape, ProtobufValue weights) {
    const Lc0Layers outer = lc0_outer_layers(shape);
    TRY(add_layers(r, "", outer.items, weights));
    for (int i = 0; i < shape->blocks; i++) {
        const ProtobufValue block = block_at(r, weights, i), se = field(r, block, BLOCK_SE);
        char prefix[32];
        snprintf(prefix, sizeof prefix, "tower.%d.", i);
        TRY(add_layers(r, prefix, lc0_block_layers, block));
        if (se.found != (shape->squeeze > 0))
            return error_set(r->err, ERR_UNSUPPORTED,
                             "only some of its blocks have squeeze-and-excitation");
        if (se.found) TRY(add_layers(r, prefix, lc0_se_layers, se));
    }
    return lc0_convert_weights(&r->weights, false, r->err);
}

/* ---- The kind of net ---- */

static Status refuse(Lc0Reader *r, const char *kind) {
    return error_set(
        r->err, ERR_UNSUPPORTED,
        "this lc0 net %s; only ResNets with ReLU, input format 1 and a convolutional or "
        "classical policy can be imported. lc0 can run it as a 'uci:' player",
        kind);
}

static Status check_kind(Lc0Reader *r, ProtobufValue net, ProtobufValue kind) {
    const uint64_t body = field(r, kind, KIND_BODY).number,
                   input = field(r, kind, KIND_INPUT).number;
    if (body == BODY_ONNX || field(r, net, NET_ONNX).found) return refuse(r, "wraps an ONNX model");
    if (body > BODY_ONNX || field(r, field(r, net, NET_WEIGHTS), WEIGHTS_ENCODER).found)
        return refuse(r, "is a transformer");
    if (field(r, kind, KIND_POLICY).number > POLICY_CONVOLUTIONAL)
        return refuse(r, "has an attention policy");
    if (field(r, kind, KIND_VALUE).number > VALUE_WDL)
        return refuse(r, "has a parametrised value head");
    if (field(r, kind, KIND_ACTIVATION).number != 0) return refuse(r, "uses Mish");
    char words[48];
    snprintf(words, sizeof words, "has input format %llu", (unsigned long long)input);
    return input > 1 ? refuse(r, words) : OK;
}

/* A layer's outputs, from the length of a matrix's bias or of a Conv's filters. */
static int outputs_of(Lc0Reader *r, ProtobufValue message, const Lc0Layer *layer,
                      size_t filter_length) {
    if (layer->bias_field) return (int)length_of(r, field(r, message, layer->bias_field));
    const ProtobufValue filters = field(r, field(r, message, layer->field), CONV_WEIGHTS);
    return (int)(length_of(r, filters) / MAX(filter_length, 1));
}

static Lc0Shape read_shape(Lc0Reader *r, ProtobufValue weights, ProtobufValue kind) {
    const bool has_head_kinds = field(r, kind, KIND_BODY).number >= BODY_PLAIN;
    Lc0Shape shape = {
        .has_norms = length_of(r, field(r, field(r, weights, WEIGHTS_STEM), CONV_MEAN)) > 0,
        .has_conv_policy =
            has_head_kinds && field(r, kind, KIND_POLICY).number == POLICY_CONVOLUTIONAL,
        .has_wdl = has_head_kinds && field(r, kind, KIND_VALUE).number == VALUE_WDL,
    };
    const Lc0Layers outer = lc0_outer_layers(&shape);
    shape.width = outputs_of(r, weights, &outer.items[LC0_STEM], (size_t)LC0_PLANES * LC0_TAPS);
    const size_t width = (size_t)shape.width;
    while (shape.blocks <= MAX_BLOCKS && block_at(r, weights, shape.blocks).found) shape.blocks++;
    shape.squeeze = outputs_of(r, field(r, block_at(r, weights, 0), BLOCK_SE), lc0_se_layers, 0);
    shape.policy_planes = outputs_of(r, weights, &outer.items[LC0_POLICY_CONV],
                                     shape.has_conv_policy ? width * LC0_TAPS : width);
    shape.value_planes = outputs_of(r, weights, &outer.items[LC0_VALUE_CONV], width);
    shape.value_width = outputs_of(r, weights, &outer.items[LC0_VALUE_HIDDEN], 0);
    if (field(r, kind, KIND_MOVES_LEFT).number == 0) return shape;
    shape.left_planes = outputs_of(r, weights, &outer.items[LC0_LEFT_CONV], width);
    shape.left_width = outputs_of(r, weights, &outer.items[LC0_LEFT_HIDDEN], 0);
    return shape;
}

static Status build_net(Lc0Reader *r, const Lc0Shape *shape, ProtobufValue weights, Net **out) {
    Config *config = NULL;
    Model *model = NULL;
    TRY(lc0_config(shape, &config, r->err));
    Status status = model_create(config, (ModelOptions){0}, &model, r->err);
    if (status == OK) {
        r->graph = model_graph(model);
        status = add_all_layers(r, shape, weights);
    }
    if (status == OK && !r->damaged) status = net_create(config, &r->weights, out, r->err);
    weights_free(&r->weights);
    model_free(model);
    config_free(config);
    return status;
}

static Status parse(Lc0Reader *r, ProtobufValue net, Net **out) {
    const ProtobufValue kind = field(r, field(r, net, NET_FORMAT), FORMAT_KIND);
    const ProtobufValue weights = field(r, net, NET_WEIGHTS);
    TRY(check_kind(r, net, kind));
    const Lc0Shape shape = read_shape(r, weights, kind);
    if (!lc0_shape_is_whole(&shape))
        return error_set(r->err, ERR_FORMAT,
                         "it lacks the first convolution, the blocks or a head of a ResNet");
    if (shape.blocks > MAX_BLOCKS)
        return error_set(r->err, ERR_LIMIT, "it has more than %d blocks", MAX_BLOCKS);
    return build_net(r, &shape, weights, out);
}

/* zlib passes a file that is not compressed through as it is. */
static Status read_file(const char *path, Buffer *out, Error *err) {
    gzFile file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (!file) return error_errno(err, "cannot open");
    for (int got = 1; got > 0 && out->size <= MAX_FILE_BYTES;) {
        void *room = buffer_extend(out, READ_BYTES);
        got = room ? gzread(file, room, READ_BYTES) : 0;
        if (room) buffer_truncate(out, out->size - READ_BYTES + (size_t)MAX(got, 0));
    }
    int code;
    gzerror(file, &code);
    const Status status = code == Z_OK ? buffer_status(out, err)
                          : code == Z_ERRNO
                              ? error_errno(err, "cannot read")
                              : error_set(err, ERR_FORMAT, "it is %s; download it again",
                                          code == Z_BUF_ERROR ? "cut short" : "damaged");
    gzclose(file);
    return status == OK && out->size > MAX_FILE_BYTES
               ? error_set(err, ERR_LIMIT, "it holds more than 2 GiB")
               : status;
}

Status lc0_read(const char *path, const Config *unused, Net **out, Error *err) {
    (void)unused;
    Lc0Reader r = {.err = err};
    Buffer file = {0};
    Status status = read_file(path, &file, err);
    const ProtobufValue net = {.bytes = (const uint8_t *)file.data, .size = file.size};
    if (status == OK && field(&r, net, NET_MAGIC).number != LC0_MAGIC)
        status = error_set(err, ERR_FORMAT,
                           "not one of lc0's protobuf nets, which are named like maia-1500.pb.gz");
    else if (status == OK && (status = parse(&r, net, out), r.damaged))
        status =
            error_set(err, ERR_FORMAT, "its protobuf is damaged or cut short; download it again");
    buffer_free(&file);
    return status;
}
