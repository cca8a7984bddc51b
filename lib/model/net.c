#include "model/net.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/net_internal.h"
#include "model/nnue.h"

enum { NORM_WEIGHT, NORM_BIAS, NORM_MEAN, NORM_VARIANCE };
enum { EMBEDDING_FACTOR = 2 };

static Status allocate_flat(const Graph *graph, float **flat, Error *err) {
    *flat = calloc(MAX(graph_weight_count(graph), 1), sizeof(float));
    return *flat ? OK : error_no_memory(err);
}

static Status read_flat(const Graph *graph, const Weights *weights, float **flat, Error *err) {
    /* Checked first, so that a config can ask for no more memory than its file backs. */
    TRY(weights_check(graph, weights, err));
    TRY(allocate_flat(graph, flat, err));
    return weights_to_flat(graph, weights, *flat, err);
}

static bool was_folded(const Net *net, NodeId id) {
    return graph_node(model_graph(net->model), id)->spec.op == OP_BATCHNORM &&
           graph_node(net->folded, id)->spec.op != OP_BATCHNORM;
}

static Status keep_norms(Net *net, const Weights *weights, const char *prefix, Error *err) {
    const Graph *graph = model_graph(net->model);
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        if (!was_folded(net, param->node)) continue;
        char name[WEIGHT_MAX_NAME];
        snprintf(name, sizeof name, "%s%s", prefix, param->name);
        const Weight *weight = weights_find(weights, name);
        if (!weight || weight->count != param->count)
            return error_set(err, ERR_FORMAT, "tensor '%s' is missing or has the wrong shape",
                             name);
        TRY(weights_add_copy(&net->norms, param->name, weight, err));
    }
    return OK;
}

static Status fill_by_folding(Net *net, const Weights *weights, Error *err) {
    const Graph *graph = model_graph(net->model);
    float *flat = NULL;
    Status status = read_flat(graph, weights, &flat, err);
    if (status == OK) status = allocate_flat(net->folded, &net->weights, err);
    if (status == OK) graph_fold_weights(graph, flat, net->folded, net->weights);
    free(flat);
    return status == OK ? keep_norms(net, weights, "", err) : status;
}

static Status fill_from_folded(Net *net, const Weights *weights, Error *err) {
    TRY(read_flat(net->folded, weights, &net->weights, err));
    return keep_norms(net, weights, NET_NORM_PREFIX, err);
}

static Status create(const Config *config, const Weights *weights,
                     Status (*fill)(Net *, const Weights *, Error *), Net **out, Error *err) {
    *out = NULL;
    Net *net = calloc(1, sizeof *net);
    if (!net) return error_no_memory(err);
    Status status = model_create(config, (ModelOptions){0}, &net->model, err);
    if (status == OK) status = graph_fold(model_graph(net->model), &net->folded, err);
    if (status == OK) status = fill(net, weights, err);
    if (status == OK) status = nnue_attach(net, err);
    if (status == OK)
        *out = net;
    else
        net_free(net);
    return status;
}

Status net_create(const Config *config, const Weights *weights, Net **out, Error *err) {
    return create(config, weights, fill_by_folding, out, err);
}

Status net_from_folded(const Config *config, const Weights *weights, Net **out, Error *err) {
    return create(config, weights, fill_from_folded, out, err);
}

static const float *folded_values(const Net *net, NodeId id, int slot) {
    return net->weights +
           graph_param(net->folded, graph_node(net->folded, id)->params[slot])->offset;
}

static float *values_in(const Graph *graph, float *flat, NodeId id, int slot) {
    const ParamId param = graph_node(graph, id)->params[slot];
    return param ? flat + graph_param(graph, param)->offset : NULL;
}

/* Divides a norm's scale back out of the matmul before it. A scale of zero has wiped out that
 * channel's weights, so it keeps the fresh ones in flat, which give the same output. */
static void unfold_matmul(const Net *net, NodeId norm, float *flat) {
    const Graph *graph = model_graph(net->model);
    const NodeSpec *spec = &graph_node(graph, norm)->spec;
    const NodeId matmul = spec->in[0];
    const Param *shape = graph_param(graph, graph_node(graph, matmul)->params[0]);
    const size_t channels = (size_t)shape->dims[0], row = shape->count / channels;
    const float *gamma = values_in(graph, flat, norm, NORM_WEIGHT);
    const float *beta = values_in(graph, flat, norm, NORM_BIAS);
    const float *mean = values_in(graph, flat, norm, NORM_MEAN);
    const float *variance = values_in(graph, flat, norm, NORM_VARIANCE);
    const float *folded = folded_values(net, matmul, 0), *shifts = folded_values(net, matmul, 1);
    float *weight = values_in(graph, flat, matmul, 0), *bias = values_in(graph, flat, matmul, 1);
    for (size_t c = 0; c < channels; c++) {
        const float scale = gamma[c] / sqrtf(variance[c] + spec->epsilon);
        if (!isnormal(scale)) continue;
        for (size_t i = c * row; i < (c + 1) * row; i++) weight[i] = folded[i] / scale;
        if (bias) bias[c] = (shifts[c] - beta[c]) / scale + mean[c];
    }
}

/* Takes a factor back out of a folded table. The midpoint of zero and a weight's values over the
 * buckets keeps both parts as small as can be, and so within the weight_limit that they had. */
static void unfold_factor(const Graph *graph, NodeId id, float *flat) {
    const Node *node = graph_node(graph, id);
    const size_t count = graph_param(graph, node->params[EMBEDDING_FACTOR])->count;
    const size_t end = count * (size_t)node->spec.buckets;
    float *table = values_in(graph, flat, id, 0);
    float *factor = values_in(graph, flat, id, EMBEDDING_FACTOR);
    for (size_t i = 0; i < count; i++) {
        float low = 0, high = 0;
        for (size_t at = i; at < end; at += count) {
            low = fminf(low, table[at]);
            high = fmaxf(high, table[at]);
        }
        factor[i] = (low + high) / 2;
        for (size_t at = i; at < end; at += count) table[at] -= factor[i];
    }
}

static bool feeds_folded_norm(const Net *net, NodeId matmul) {
    for (NodeId id = matmul + 1; id <= graph_node_count(net->folded); id++)
        if (was_folded(net, id) && graph_node(net->folded, id)->spec.in[0] == matmul) return true;
    return false;
}

Status net_unfold(const Net *net, Weights *out, Error *err) {
    const Graph *graph = model_graph(net->model);
    float *flat = NULL;
    TRY(allocate_flat(graph, &flat, err));
    graph_initialize(graph, 0, flat);
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        if (feeds_folded_norm(net, param->node)) continue;
        const Weight *norm = weights_find(&net->norms, param->name);
        const ParamId kept = graph_find_param(net->folded, param->name);
        if (!norm && !kept) continue;
        const float *values =
            norm ? norm->values : net->weights + graph_param(net->folded, kept)->offset;
        memcpy(flat + param->offset, values, param->count * sizeof(float));
    }
    for (NodeId id = 1; id <= graph_node_count(graph); id++) {
        if (was_folded(net, id)) unfold_matmul(net, id, flat);
        if (graph_node(graph, id)->spec.factorised) unfold_factor(graph, id, flat);
    }
    const Status status = weights_from_flat(graph, flat, out, err);
    free(flat);
    return status;
}

void net_free(Net *net) {
    if (!net) return;
    model_free(net->model);
    graph_free(net->folded);
    free(net->weights);
    weights_free(&net->norms);
    quantised_free(net->nnue);
    free(net);
}

const Config *net_config(const Net *net) { return model_config(net->model); }
const Model *net_model(const Net *net) { return net->model; }
const Graph *net_graph(const Net *net) { return net->folded; }
const float *net_weights(const Net *net) { return net->weights; }
