/* A net into an lc0 weights file. That holds no graph, so the net must compute what lc0 will. */
#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/bytes.h"
#include "base/file.h"
#include "model/net_internal.h"
#include "model/protobuf.h"
#include "train/convert/lc0.h"

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };

/* ---- The shape ---- */

static int channels_of(const Graph *graph, const char *name) {
    const NodeId id = graph_find_node(graph, name);
    return id ? graph_node(graph, id)->shape.c : 0;
}

static Lc0Shape guess_shape(const Graph *graph) {
    Lc0Shape shape = {
        .width = channels_of(graph, "stem"),
        .squeeze = channels_of(graph, "tower.0.squeeze"),
        .has_norms = channels_of(graph, "stem_norm") > 0,
        .has_conv_policy = channels_of(graph, "policy_moves") == 0,
        .has_wdl = channels_of(graph, "value_out") == 3,
        .policy_planes = channels_of(graph, "policy_conv"),
        .value_planes = channels_of(graph, "value_conv"),
        .value_width = channels_of(graph, "value_hidden"),
        .left_planes = channels_of(graph, "left_conv"),
        .left_width = channels_of(graph, "left_hidden"),
    };
    for (char name[32];; shape.blocks++) {
        snprintf(name, sizeof name, "tower.%d.conv1", shape.blocks);
        if (!channels_of(graph, name)) return shape;
    }
}

static Status check_shape(const Model *model, const Lc0Shape *shape, Error *err) {
    if (!lc0_shape_is_whole(shape))
        return error_set(err, ERR_UNSUPPORTED, "it lacks the nodes of lc0's ResNets");
    /* lc0 takes this for granted, and would read past the weights. */
    if (shape->has_conv_policy && shape->policy_planes != shape->width)
        return error_set(err, ERR_UNSUPPORTED,
                         "its node 'policy_conv' is not as wide as the tower");
    Config *config = NULL;
    Model *pattern = NULL;
    TRY(lc0_config(shape, &config, err));
    Status status = model_create(config, (ModelOptions){0}, &pattern, err);
    if (status == OK) status = model_check_contains(model, pattern, err);
    model_free(pattern);
    config_free(config);
    return status;
}

/* ---- The messages ---- */

/* Writes nothing if the node has no such tensor. */
static void put_tensor(Buffer *out, int field, const Weights *weights, const char *node,
                       const char *suffix) {
    char name[WEIGHT_MAX_NAME];
    snprintf(name, sizeof name, "%s%s", node, suffix);
    const Weight *weight = weights_find(weights, name);
    if (!weight) return;
    float low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < weight->count; i++)
        low = fminf(low, weight->values[i]), high = fmaxf(high, weight->values[i]);
    const double steps_per_unit = high > low ? UINT16_MAX / ((double)high - low) : 0;
    Buffer tensor = {0}, steps = {0};
    uint8_t *bytes = buffer_extend(&steps, 2 * weight->count);
    for (size_t i = 0; bytes && i < weight->count; i++)
        store_u16(bytes + 2 * i,
                  (uint16_t)lround(((double)weight->values[i] - low) * steps_per_unit));
    protobuf_float(&tensor, TENSOR_MIN, low);
    protobuf_float(&tensor, TENSOR_MAX, high);
    protobuf_message(&tensor, TENSOR_BYTES, &steps);
    protobuf_message(out, field, &tensor);
}

static void put_conv(Buffer *out, int field, const Weights *weights, const char *node) {
    static const char *const suffixes[] = {
        [CONV_WEIGHTS] = ".weight",         [CONV_BIAS] = ".bias",
        [CONV_MEAN] = "_norm.running_mean", [CONV_VARIANCE] = "_norm.running_var",
        [CONV_SCALE] = "_norm.weight",      [CONV_SHIFT] = "_norm.bias"};
    Buffer conv = {0};
    for (int part = CONV_WEIGHTS; part <= CONV_SHIFT; part++)
        put_tensor(&conv, part, weights, node, suffixes[part]);
    protobuf_message(out, field, &conv);
}

static void put_layers(Buffer *out, const Weights *weights, const char *prefix,
                       const Lc0Layer *layers) {
    for (const Lc0Layer *layer = layers; layer->node; layer++) {
        char node[NODE_NAME_SIZE];
        snprintf(node, sizeof node, "%s%s", prefix, layer->node);
        if (layer->bias_field) {
            put_tensor(out, layer->field, weights, node, ".weight");
            put_tensor(out, layer->bias_field, weights, node, ".bias");
        } else {
            put_conv(out, layer->field, weights, node);
        }
    }
}

static void put_weights(Buffer *out, const Lc0Shape *shape, const Weights *weights) {
    const Lc0Layers outer = lc0_outer_layers(shape);
    Buffer all = {0};
    put_layers(&all, weights, "", outer.items);
    for (int i = 0; i < shape->blocks; i++) {
        Buffer block = {0}, se = {0};
        char prefix[32];
        snprintf(prefix, sizeof prefix, "tower.%d.", i);
        put_layers(&block, weights, prefix, lc0_block_layers);
        if (shape->squeeze) {
            put_layers(&se, weights, prefix, lc0_se_layers);
            protobuf_message(&block, BLOCK_SE, &se);
        }
        protobuf_message(&all, WEIGHTS_BLOCK, &block);
    }
    protobuf_message(out, NET_WEIGHTS, &all);
}

static void put_header(Buffer *out, const Lc0Shape *shape) {
    Buffer version = {0}, format = {0}, kind = {0};
    protobuf_fixed32(out, NET_MAGIC, LC0_MAGIC);
    /* The first lc0 that had these heads. */
    const int numbers[] = {0, shape->left_planes ? 25 : 21, 0};
    for (int i = 0; i < 3; i++) protobuf_int(&version, 1 + i, numbers[i]);
    protobuf_message(out, NET_VERSION, &version);
    protobuf_int(&kind, KIND_INPUT, 1);
    protobuf_int(&kind, KIND_OUTPUT, shape->has_wdl ? VALUE_WDL : VALUE_SCALAR);
    protobuf_int(&kind, KIND_BODY, shape->squeeze ? BODY_SE : BODY_PLAIN);
    protobuf_int(&kind, KIND_POLICY,
                 shape->has_conv_policy ? POLICY_CONVOLUTIONAL : POLICY_CLASSICAL);
    protobuf_int(&kind, KIND_VALUE, shape->has_wdl ? VALUE_WDL : VALUE_SCALAR);
    protobuf_int(&kind, KIND_MOVES_LEFT, shape->left_planes > 0);
    protobuf_int(&format, FORMAT_ENCODING, ENCODING_LINEAR16);
    protobuf_message(&format, FORMAT_KIND, &kind);
    protobuf_message(out, NET_FORMAT, &format);
}

static Status write_compressed(const Buffer *net, const char *path, Error *err) {
    TRY(buffer_status(net, err));
    if (net->size >= 2 * GIB) return error_set(err, ERR_LIMIT, "a protobuf holds less than 2 GiB");
    z_stream z = {.next_in = (Bytef *)net->data, .avail_in = (uInt)net->size};
    if (deflateInit2(&z, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, MAX_MEM_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return error_no_memory(err);
    Buffer file = {0};
    z.avail_out = (uInt)deflateBound(&z, net->size);
    z.next_out = buffer_extend(&file, z.avail_out);
    const Status status = z.next_out && deflate(&z, Z_FINISH) == Z_STREAM_END
                              ? file_write_atomic(path, file.data, z.total_out, err)
                              : error_no_memory(err);
    deflateEnd(&z);
    buffer_free(&file);
    return status;
}

Status lc0_net_write(const Net *net, const char *path, Error *err) {
    const Lc0Shape shape = guess_shape(model_graph(net_model(net)));
    TRY(error_prefix(err, check_shape(net_model(net), &shape, err),
                     "lc0 runs only nets built like the config lc0-6x64, and '%s' is not",
                     config_name(net_config(net))));
    /* With their norms folded in, channels of very different sizes would share one 16-bit range. */
    Weights weights = {0};
    Buffer message = {0};
    Status status = net_unfold(net, &weights, err);
    if (status == OK) status = lc0_convert_weights(&weights, true, err);
    if (status == OK) {
        put_header(&message, &shape);
        put_weights(&message, &shape, &weights);
        status = write_compressed(&message, path, err);
    }
    buffer_free(&message);
    weights_free(&weights);
    return status;
}
