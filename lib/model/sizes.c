/* How large a model is: its table of nodes, and whether it fits a device. */
#include <string.h>

#include "model/model_internal.h"

static size_t node_parameters(const Graph *graph, NodeId id) {
    const Node *node = graph_node(graph, id);
    size_t count = 0;
    for (int i = 0; i < NODE_MAX_PARAMS; i++) {
        const Param *param = node->params[i] ? graph_param(graph, node->params[i]) : NULL;
        if (param && !param->statistic && param->node == id) count += param->count;
    }
    return count;
}

static bool is_named_in_config(const Node *node) { return !strchr(node->spec.name, ':'); }

Status model_summary(const Model *model, char **text, Error *err) {
    const Graph *graph = model_graph(model);
    int width = (int)strlen("node");
    for (NodeId id = 1; id <= graph_node_count(graph); id++) {
        const Node *node = graph_node(graph, id);
        if (is_named_in_config(node)) width = MAX(width, (int)strlen(node->spec.name));
    }
    Buffer out = {0};
    buffer_printf(&out, "%-*s  %-14s %-12s %11s %13s\n", width, "node", "op", "shape", "parameters",
                  "FLOPs");
    for (NodeId id = 1; id <= graph_node_count(graph); id++) {
        const Node *node = graph_node(graph, id);
        if (!is_named_in_config(node)) continue;
        const char *op = node->spec.op == OP_ACTIVATION ? activation_name(node->spec.activation)
                                                        : op_name(node->spec.op);
        buffer_printf(&out, "%-*s  %-14s %-12s %11zu %13llu\n", width, node->spec.name, op,
                      builder_shape_text(node->shape).text, node_parameters(graph, id),
                      (unsigned long long)graph_node_flops(graph, id));
    }
    const Status status = buffer_status(&out, err);
    if (status != OK) buffer_free(&out);
    *text = out.data;
    return status;
}

static NodeId largest_node(const Graph *graph, const NetworkOptions *options) {
    /* Training keeps a gradient and two moments for each weight. */
    const size_t weight_copies = options->mode == NETWORK_TRAIN ? 4 : 1;
    NodeId largest = 1;
    size_t most = 0;
    for (NodeId id = 1; id <= graph_node_count(graph); id++) {
        const size_t floats =
            weight_copies * node_parameters(graph, id) +
            (size_t)options->max_batch * shape_count(graph_node(graph, id)->shape);
        if (floats > most) {
            most = floats;
            largest = id;
        }
    }
    return largest;
}

Status model_check_memory(const Model *model, Backend *backend, const NetworkOptions *options,
                          size_t extra_bytes, size_t *bytes, Error *err) {
    const Graph *graph = model_graph(model);
    const NodeId largest = largest_node(graph, options);
    const char *place = model->built.origins[largest].place;
    size_t needed = 0;
    TRY(error_prefix(err, network_estimate(backend, graph, options, &needed, err), "%s", place));
    needed += extra_bytes;
    if (bytes) *bytes = needed;
    const size_t available = backend->device.available_bytes(backend);
    if (needed <= available) return OK;
    return error_set(
        err, ERR_MEMORY,
        "%s: the net needs %.1f GiB at a batch of %d, but the %s has %.1f GiB; its "
        "largest node is '%s'. %s",
        place, (double)needed / GIB, options->max_batch, backend->host_memory ? "machine" : "GPU",
        (double)available / GIB, graph_node(graph, largest)->spec.name,
        options->mode == NETWORK_TRAIN ? "Narrow the net, lower the batch or raise train.accumulate"
                                       : "Lower the batch");
}
