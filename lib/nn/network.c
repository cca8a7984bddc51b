/* Makes networks, and moves weights and results in and out of them. pass.c runs them. */
#include "nn/network.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "nn/network_state.h"

static Status plan_network(Network *net, Backend *be, const Graph *graph,
                           const NetworkOptions *options, Error *err) {
    net->source = graph;
    if (options->mode != NETWORK_TRAIN && !options->unfused) {
        TRY(graph_fold(graph, &net->folded, err));
        if (graph_param_count(net->folded) == graph_param_count(graph)) {
            graph_free(net->folded);
            net->folded = NULL;
        }
    }
    return plan_build(&net->plan, be, net->folded ? net->folded : graph, options, err);
}

static Status allocate_network(Network *net, Error *err) {
    TRY(plan_allocate(&net->plan, err));
    net->passes = calloc((size_t)net->plan.options.max_batch * PASS_COUNT, sizeof(Recording *));
    if (net->folded) net->folded_weights = malloc(graph_weight_count(net->folded) * sizeof(float));
    net->inputs = calloc((size_t)net->plan.schedule.count + 1, sizeof(InputUpload));
    if (!net->passes || !net->inputs || (net->folded && !net->folded_weights))
        return error_no_memory(err);
    return network_sync(net, err);
}

Status network_estimate(Backend *be, const Graph *graph, const NetworkOptions *options,
                        size_t *bytes, Error *err) {
    Network *net = calloc(1, sizeof *net);
    if (!net) return error_no_memory(err);
    const Status status = plan_network(net, be, graph, options, err);
    *bytes = net->plan.arena.bytes;
    network_free(net);
    return status;
}

Status network_create(Backend *be, const Graph *graph, const NetworkOptions *options, Network **out,
                      Error *err) {
    *out = NULL;
    Network *net = calloc(1, sizeof *net);
    if (!net) return error_no_memory(err);
    Status status = plan_network(net, be, graph, options, err);
    if (status == OK) status = allocate_network(net, err);
    if (status == OK)
        *out = net;
    else
        network_free(net);
    return status;
}

void network_free(Network *net) {
    if (!net) return;
    Backend *be = net->plan.be;
    if (net->passes) {
        be->device.forget(be, net->preparation);
        for (int i = 0; i < net->plan.options.max_batch * PASS_COUNT; i++)
            be->device.forget(be, net->passes[i]);
    }
    plan_free(&net->plan);
    graph_free(net->folded);
    free(net->folded_weights);
    free(net->passes);
    free(net->inputs);
    free(net);
}

static void weights_replaced(Network *net) {
    const Plan *plan = &net->plan;
    net->prepared = false;
    if (!plan->weights_cast) return;
    const int count = (int)graph_weight_count(plan->graph);
    const Tensor weights = {network_memory(net, plan->weights), TYPE_F32, 1, 1, 1, count};
    Tensor cast = tensor_at(weights, network_memory(net, plan->weights_cast));
    cast.type = plan->be->activation_type;
    copy_tensor(plan->be, cast, weights, false);
}

void network_initialize(Network *net, uint64_t seed) {
    Backend *be = net->plan.be;
    float *weights = network_memory(net, net->plan.weights);
    for (ParamId id = 1; id <= graph_param_count(net->plan.graph); id++) {
        const Param *param = graph_param(net->plan.graph, id);
        be->kernels.initialize(be, weights + param->offset, param->count, param->init, seed,
                               (uint32_t)id);
    }
    weights_replaced(net);
}

static size_t weight_bytes(const Network *net) {
    return graph_weight_count(net->plan.graph) * sizeof(float);
}

void network_set_weights(Network *net, const float *weights) {
    Backend *be = net->plan.be;
    if (net->folded) graph_fold_weights(net->source, weights, net->folded, net->folded_weights);
    be->device.upload(be, network_memory(net, net->plan.weights),
                      net->folded ? net->folded_weights : weights, weight_bytes(net));
    weights_replaced(net);
}

Status network_sync(Network *net, Error *err) {
    return net->plan.be->device.sync(net->plan.be, err);
}

Status network_download(Network *net, void *host, const void *device, size_t bytes, Error *err) {
    net->plan.be->device.download(net->plan.be, host, device, bytes);
    return network_sync(net, err);
}

Status network_get_weights(Network *net, float *weights, Error *err) {
    assert(net->plan.options.mode == NETWORK_TRAIN);
    const float *device = network_memory(net, net->plan.weights);
    return network_download(net, weights, device, weight_bytes(net), err);
}

Status network_get_gradients(Network *net, float *gradients, Error *err) {
    assert(net->plan.options.mode == NETWORK_TRAIN);
    const float *device = network_memory(net, net->plan.gradients);
    return network_download(net, gradients, device, weight_bytes(net), err);
}

/* The bf16 values fill the first half of the array, so work from the end. */
static void widen_in_place(float *values, size_t count) {
    for (size_t i = count; i-- > 0;) {
        uint16_t half;
        memcpy(&half, (const char *)values + i * sizeof half, sizeof half);
        const uint32_t bits = (uint32_t)half << 16;
        memcpy(&values[i], &bits, sizeof bits);
    }
}

Status network_read(Network *net, NodeId output, float *values, Error *err) {
    assert(graph_node(net->source, output)->output && net->last_batch > 0);
    Tensor result = plan_tensor(&net->plan, output);
    result.n = net->last_batch;
    TRY(network_download(net, values, result.data, tensor_bytes(result), err));
    if (result.type == TYPE_BF16) widen_in_place(values, tensor_count(result));
    return OK;
}

Status network_take_loss(Network *net, NodeId loss, LossTotals *totals, Error *err) {
    assert(op_of(graph_node(net->source, loss)->spec.op)->loss);
    LossTotals *device = (LossTotals *)network_memory(net, net->plan.totals) + loss;
    TRY(network_download(net, totals, device, sizeof *totals, err));
    net->plan.be->device.clear(net->plan.be, device, sizeof *totals);
    return OK;
}

void network_set_gradient_hook(Network *net, const GradientHook *hook) { net->hook = *hook; }
