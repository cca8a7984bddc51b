#include "model/check/pass_results.h"

#include <stdlib.h>

/* Two samples of rounding noise differ in size by chance. */
static const double NOISE_ALLOWED = 3;

static size_t output_width(const Graph *graph, NodeId id) {
    const Node *node = graph_node(graph, id);
    return node->output ? shape_count(node->shape) : 0;
}

Status pass_results_compute(Network *net, const Graph *graph, NetworkMode mode, const Batch *batch,
                            int rows, PassResults *out, Error *err) {
    const bool trains = mode == NETWORK_TRAIN;
    size_t width = 0;
    for (NodeId id = 1; id <= graph_node_count(graph); id++) width += output_width(graph, id);
    *out = (PassResults){rows, calloc((size_t)rows * width + 1, sizeof(float)),
                         trains ? calloc(graph_weight_count(graph), sizeof(float)) : NULL};
    if (!out->outputs || (trains && !out->gradients)) return error_no_memory(err);
    if (trains)
        network_backprop(net, batch, rows, (Noise){0}, false);
    else
        network_forward(net, batch, rows);
    float *output = out->outputs;
    for (NodeId id = 1; id <= graph_node_count(graph); id++) {
        if (output_width(graph, id)) TRY(network_read(net, id, output, err));
        output += (size_t)rows * output_width(graph, id);
    }
    return trains ? network_get_gradients(net, out->gradients, err) : OK;
}

void pass_results_free(PassResults *results) {
    free(results->outputs);
    free(results->gradients);
    *results = (PassResults){0};
}

/* NULL stands for zeros. Scores are padded with -infinity, which counts for nothing. */
static double distance(const float *a, const float *b, size_t count) {
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double x = a[i], y = b ? b[i] : 0;
        if (x != -INFINITY || (b && y != -INFINITY)) squares += (x - y) * (x - y);
    }
    return isnan(squares) ? INFINITY : sqrt(squares);
}

/* Row by row, as one wrong row among thousands would vanish in a sum. */
static Status compare_output(const Node *node, size_t start, const PassResults *got,
                             const Expectation *e, Error *err) {
    const size_t width = shape_count(node->shape), rows = (size_t)e->want->rows;
    const float *want = e->want->outputs + start * rows;
    const double size = distance(want, NULL, rows * width) / sqrt((double)rows);
    const double noise =
        e->rounded ? distance(want, e->rounded->outputs + start * rows, rows * width) : 0;
    const double allowed = e->output_tolerance * size + NOISE_ALLOWED * noise;
    const float *own = got->outputs + start * (size_t)got->rows;
    for (int row = 0; row < got->rows; row++, own += width) {
        const double error =
            distance(own, want + (size_t)(e->sources ? e->sources[row] : row) * width, width);
        if (error > allowed)
            return error_set(
                err, ERR_NUMERIC,
                "node '%s': its output for row %d of %d is out by %.3g%%, where %.2g%% is allowed",
                node->spec.name, row + 1, got->rows, 100 * error / size, 100 * allowed / size);
    }
    return OK;
}

static double largest_rms(const Graph *graph, const float *gradients) {
    double largest = 0;
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *p = graph_param(graph, id);
        largest =
            fmax(largest, distance(gradients + p->offset, NULL, p->count) / sqrt((double)p->count));
    }
    return largest;
}

static Status compare_gradient(const Graph *graph, const Param *p, double largest,
                               const PassResults *got, const Expectation *e, Error *err) {
    const float *want = e->want->gradients + p->offset;
    const double norm = distance(want, NULL, p->count), full = largest * sqrt((double)p->count);
    /* One that cancels to nothing, like that of a bias before a batch norm, is all rounding. */
    const double size = norm < 1e-4 * full ? full : norm;
    const double noise =
        e->rounded ? distance(want, e->rounded->gradients + p->offset, p->count) : 0;
    const double allowed = e->gradient_tolerance * size + NOISE_ALLOWED * noise + 1e-5 * full;
    const double error = distance(got->gradients + p->offset, want, p->count);
    if (error <= allowed) return OK;
    return error_set(
        err, ERR_NUMERIC, "node '%s': the gradient of %s is out by %.3g%%, where %.2g%% is allowed",
        graph_node(graph, p->node)->spec.name, p->name, 100 * error / size, 100 * allowed / size);
}

Status pass_results_compare(const Graph *graph, const PassResults *got, const Expectation *expected,
                            Error *err) {
    size_t start = 0;
    for (NodeId id = 1; id <= graph_node_count(graph); start += output_width(graph, id++))
        if (output_width(graph, id))
            TRY(compare_output(graph_node(graph, id), start, got, expected, err));
    if (!got->gradients) return OK;
    const double largest = largest_rms(graph, expected->want->gradients);
    for (ParamId id = graph_param_count(graph); id >= 1; id--) {
        const Param *param = graph_param(graph, id);
        if (!param_is_trained(param) ||
            compare_gradient(graph, param, largest, got, expected, err) == OK)
            continue;
        ParamId later = id;
        while (later < graph_param_count(graph) && graph_param(graph, later)->node == param->node)
            later++;
        if (graph_param(graph, later)->node == param->node) return ERR_NUMERIC;
        return error_set(err, ERR_NUMERIC,
                         "%s, though the weights' gradients agree from node '%s' on", err->message,
                         graph_node(graph, graph_param(graph, later)->node)->spec.name);
    }
    return OK;
}
