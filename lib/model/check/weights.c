#include "model/check/weights.h"

/* In standard deviations of a normalised layer. */
static const float KINK_MARGIN = 4;

/* A scale that starts at zero would zero every gradient before it, right or wrong. */
static void vary_constants(const Graph *graph, Rng *rng, float *weights) {
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *p = graph_param(graph, id);
        if (p->init.kind != INIT_CONSTANT && p->init.scale != 0) continue;
        const float spread = p->rank == 1 ? 0.125f : sqrtf((float)p->dims[0] / (float)p->count);
        for (size_t i = 0; i < p->count; i++)
            weights[p->offset + i] += spread * (float)(2 * rng_uniform(rng) - 1);
    }
}

static bool is_relu(const Node *node) {
    return node->spec.op == OP_ACTIVATION && node->spec.activation == ACT_RELU;
}

/* Rounding carries one value in a hundred across a ReLU's kink, which changes a deep net's
 * gradients by a third. So what a ReLU reads is moved away from zero: one channel in eight below,
 * and the others above. A residual branch only has to leave the trunk where it is. */
static void avoid_kink(const Graph *graph, NodeId id, bool is_branch, float *weights) {
    const Node *node = graph_node(graph, id);
    const NodeId *in = node->spec.in;
    if (node->spec.op == OP_MULTIPLY) avoid_kink(graph, in[0], is_branch, weights);
    for (int i = 0; node->spec.op == OP_ADD && i < 2; i++)
        avoid_kink(graph, in[i], is_branch || is_relu(graph_node(graph, in[1 - i])), weights);
    if (!node->params[1]) return;
    const Param *scale = graph_param(graph, node->params[0]),
                *bias = graph_param(graph, node->params[1]);
    const bool is_norm = scale->rank == 1;
    for (size_t i = 0; i < scale->count; i++) {
        float *weight = &weights[scale->offset + i];
        if (is_norm && scale->init.scale == 0) *weight += 1;
        *weight *= (is_branch ? 0.125f : 1) * (is_norm ? 1 : 0.5f);
    }
    for (size_t c = 0; c < bias->count; c++)
        weights[bias->offset + c] += c % 8 == 5 ? -KINK_MARGIN : is_branch ? 0.05f : KINK_MARGIN;
}

void check_weights_draw(const Graph *graph, Rng *rng, float *weights) {
    graph_initialize(graph, rng_next(rng), weights);
    vary_constants(graph, rng, weights);
    for (NodeId id = 1; id <= graph_node_count(graph); id++)
        if (is_relu(graph_node(graph, id)))
            avoid_kink(graph, graph_node(graph, id)->spec.in[0], false, weights);
}
