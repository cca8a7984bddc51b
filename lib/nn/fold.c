/* For inference and export: folds batch norms into the matmuls before them, and an embedding's
 * factor into its buckets. */
#include <string.h>

#include "nn/op.h"

/* How many nodes read this one, counting the caller for an output. */
static int dependants(const Graph *graph, NodeId id) {
    int count = graph_node(graph, id)->output;
    for (NodeId later = id + 1; later <= graph_node_count(graph); later++) {
        const NodeSpec *spec = &graph_node(graph, later)->spec;
        for (int i = 0; i < NODE_MAX_INPUTS; i++) count += spec->in[i] == id;
    }
    return count;
}

static bool folds_away(const Graph *graph, NodeId id) {
    const NodeSpec *norm = &graph_node(graph, id)->spec;
    if (norm->op != OP_BATCHNORM) return false;
    const NodeSpec *before = &graph_node(graph, norm->in[0])->spec;
    return (before->op == OP_CONV || before->op == OP_LINEAR) &&
           dependants(graph, norm->in[0]) == 1;
}

static bool absorbs_norm(const Graph *graph, NodeId id) {
    for (NodeId later = id + 1; later <= graph_node_count(graph); later++)
        if (graph_node(graph, later)->spec.in[0] == id) return folds_away(graph, later);
    return false;
}

static Status add_folded_node(const Graph *graph, NodeId id, Graph *folded, Error *err) {
    const Node *node = graph_node(graph, id);
    NodeSpec spec = node->spec;
    spec.factorised = false;
    if (absorbs_norm(graph, id)) spec.bias = true;
    if (folds_away(graph, id))
        spec = (NodeSpec){OP_RESHAPE, spec.name, {spec.in[0]}, .shape = node->shape};
    TRY(graph_add(folded, &spec, &id, err));
    if (node->output) graph_mark_output(folded, id);
    if (node->params[0] && graph_param(graph, node->params[0])->frozen) graph_freeze(folded, id);
    return OK;
}

Status graph_fold(const Graph *graph, Graph **folded, Error *err) {
    Status status = graph_create(folded, err);
    for (NodeId id = 1; status == OK && id <= graph_node_count(graph); id++)
        status = add_folded_node(graph, id, *folded, err);
    if (status == OK) return OK;
    graph_free(*folded);
    *folded = NULL;
    return status;
}

static const Param *param_of(const Graph *graph, NodeId id, int slot) {
    return graph_param(graph, graph_node(graph, id)->params[slot]);
}

static void fold_norm(const Graph *graph, const float *weights, NodeId norm, const Graph *folded,
                      float *folded_weights) {
    const Node *node = graph_node(graph, norm);
    const float *gamma = weights + param_of(graph, norm, 0)->offset;
    const float *beta = weights + param_of(graph, norm, 1)->offset;
    const float *mean = weights + param_of(graph, norm, 2)->offset;
    const float *variance = weights + param_of(graph, norm, 3)->offset;
    const Param *matrix = param_of(folded, node->spec.in[0], 0);
    const size_t row_length = matrix->count / (size_t)node->shape.c;
    float *row = folded_weights + matrix->offset;
    float *bias = folded_weights + param_of(folded, node->spec.in[0], 1)->offset;
    for (int c = 0; c < node->shape.c; c++, row += row_length) {
        const double scale = gamma[c] / sqrt((double)variance[c] + node->spec.epsilon);
        for (size_t i = 0; i < row_length; i++) row[i] = (float)(row[i] * scale);
        bias[c] = (float)(((double)bias[c] - mean[c]) * scale + beta[c]);
    }
}

static void fold_factor(const Param *factor, const float *weights, const Param *table,
                        float *folded_weights) {
    for (size_t bucket = 0; bucket < table->count; bucket += factor->count)
        for (size_t i = 0; i < factor->count; i++)
            folded_weights[table->offset + bucket + i] += weights[factor->offset + i];
}

void graph_fold_weights(const Graph *graph, const float *weights, const Graph *folded,
                        float *folded_weights) {
    memset(folded_weights, 0, graph_weight_count(folded) * sizeof(float));
    for (NodeId id = 1; id <= graph_node_count(graph); id++) {
        const Node *node = graph_node(graph, id), *result = graph_node(folded, id);
        if (node->spec.op != result->spec.op) {
            fold_norm(graph, weights, id, folded, folded_weights);
            continue;
        }
        for (int slot = 0; slot < NODE_MAX_PARAMS && node->params[slot] && result->params[slot];
             slot++) {
            const Param *from = param_of(graph, id, slot);
            memcpy(folded_weights + param_of(folded, id, slot)->offset, weights + from->offset,
                   from->count * sizeof(float));
        }
        if (node->spec.factorised)
            fold_factor(param_of(graph, id, FACTOR_PARAM), weights, param_of(folded, id, 0),
                        folded_weights);
    }
}
