#include "nn/optimizer.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "nn/network_state.h"

enum { ARRAY_KINDS = OPTIMIZER_EMA + 1, OTHER_REGIONS = 3 };

struct Optimizer {
    Network *net;
    OptimizerConfig config;
    MemoryArena arena;
    RegionId arrays[ARRAY_KINDS], flags, scalars, status;
    Recording *recording;
};

static bool keeps_array(const OptimizerConfig *config, OptimizerArray array) {
    if (array == OPTIMIZER_SECOND_MOMENT) return config->kind == OPTIMIZER_ADAMW;
    return array == OPTIMIZER_FIRST_MOMENT || config->ema_decay > 0;
}

static size_t array_bytes(const Graph *graph) { return graph_weight_count(graph) * sizeof(float); }
static size_t block_count(const Graph *graph) { return graph_weight_count(graph) / WEIGHT_BLOCK; }

size_t optimizer_estimate(const Graph *graph, const OptimizerConfig *config) {
    size_t bytes = block_count(graph);
    for (int array = 0; array < ARRAY_KINDS; array++)
        if (keeps_array(config, (OptimizerArray)array)) bytes += array_bytes(graph);
    return bytes;
}

static Status check_config(const OptimizerConfig *config, Error *err) {
    const bool adam = config->kind == OPTIMIZER_ADAMW;
    const struct {
        const char *name;
        float value, limit;
    } settings[] = {
        {adam ? "beta1" : "momentum", config->beta1, 1},
        {"beta2", config->beta2, 1},
        {"epsilon", config->epsilon, INFINITY},
        {"weight_decay", config->weight_decay, INFINITY},
        {"l2", config->l2, INFINITY},
        {"clip_norm", config->clip_norm, INFINITY},
        {"weight_limit", config->weight_limit, INFINITY},
        {"the average's decay", config->ema_decay, 1},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (!(settings[i].value >= 0 && settings[i].value < settings[i].limit))
            return error_set(err, ERR_FORMAT, "%s is %g, and must be at least 0 and below %g",
                             settings[i].name, (double)settings[i].value,
                             (double)settings[i].limit);
    if (adam && config->epsilon == 0)
        return error_set(err, ERR_FORMAT, "AdamW's epsilon must be above 0");
    return OK;
}

static void *memory_of(const Optimizer *optimizer, RegionId region) {
    return arena_data(&optimizer->arena, region);
}

static int param_flags(const Graph *graph, const Param *param) {
    if (!param_is_trained(param)) return 0;
    return WEIGHT_TRAINED | (param->decayed ? WEIGHT_DECAYED : 0) |
           (graph_node(graph, param->node)->spec.limited ? WEIGHT_LIMITED : 0);
}

static Status upload_flags(Optimizer *optimizer, Error *err) {
    const Plan *plan = &optimizer->net->plan;
    uint8_t *flags = calloc(block_count(plan->graph), 1);
    if (!flags) return error_no_memory(err);
    for (ParamId id = 1; id <= graph_param_count(plan->graph); id++) {
        const Param *param = graph_param(plan->graph, id);
        memset(flags + param->offset / WEIGHT_BLOCK, param_flags(plan->graph, param),
               whole_weight_blocks(param->count) / WEIGHT_BLOCK);
    }
    plan->be->device.upload(plan->be, memory_of(optimizer, optimizer->flags), flags,
                            block_count(plan->graph));
    free(flags);
    return network_sync(optimizer->net, err);
}

static Status allocate_state(Optimizer *optimizer, Error *err) {
    const Plan *plan = &optimizer->net->plan;
    MemoryArena *arena = &optimizer->arena;
    TRY(arena_init(arena, ARRAY_KINDS + OTHER_REGIONS, err));
    for (int array = 0; array < ARRAY_KINDS; array++)
        if (keeps_array(&optimizer->config, (OptimizerArray)array))
            optimizer->arrays[array] = arena_add_lasting(arena, array_bytes(plan->graph));
    optimizer->flags = arena_add_lasting(arena, block_count(plan->graph));
    optimizer->scalars = arena_add_lasting(arena, sizeof(UpdateScalars));
    optimizer->status = arena_add_lasting(arena, sizeof(UpdateStatus));
    TRY(arena_place(arena, err));
    TRY(arena_allocate(arena, plan->be, plan->options.separate_buffers, err));
    return upload_flags(optimizer, err);
}

Status optimizer_create(Network *net, const OptimizerConfig *config, Optimizer **out, Error *err) {
    assert(net->plan.options.mode == NETWORK_TRAIN);
    *out = NULL;
    TRY(check_config(config, err));
    Optimizer *optimizer = malloc(sizeof *optimizer);
    if (!optimizer) return error_no_memory(err);
    *optimizer = (Optimizer){.net = net, .config = *config};
    const Status status = allocate_state(optimizer, err);
    if (status == OK)
        *out = optimizer;
    else
        optimizer_free(optimizer);
    return status;
}

void optimizer_free(Optimizer *optimizer) {
    if (!optimizer) return;
    Backend *be = optimizer->net->plan.be;
    be->device.forget(be, optimizer->recording);
    arena_free(&optimizer->arena, be);
    free(optimizer);
}

static void run_update(void *context) {
    const Optimizer *optimizer = context;
    const Network *net = optimizer->net;
    const UpdateArgs args = {
        .config = optimizer->config,
        .count = graph_weight_count(net->plan.graph),
        .weights = network_memory(net, net->plan.weights),
        .gradients = network_memory(net, net->plan.gradients),
        .first = memory_of(optimizer, optimizer->arrays[OPTIMIZER_FIRST_MOMENT]),
        .second = memory_of(optimizer, optimizer->arrays[OPTIMIZER_SECOND_MOMENT]),
        .ema = memory_of(optimizer, optimizer->arrays[OPTIMIZER_EMA]),
        .weights_cast = network_memory(net, net->plan.weights_cast),
        .flags = memory_of(optimizer, optimizer->flags),
        .scalars = memory_of(optimizer, optimizer->scalars),
        .status = memory_of(optimizer, optimizer->status),
    };
    net->plan.be->kernels.update(net->plan.be, &args);
}

static float bias_correction(float beta, uint64_t step) {
    return (float)(1 / (1 - pow(beta, (double)step)));
}

void optimizer_step(Optimizer *optimizer, uint64_t step, float rate, int batches) {
    assert(step >= 1 && batches >= 1 && isfinite(rate));
    const OptimizerConfig *config = &optimizer->config;
    const UpdateScalars scalars = {
        .rate = rate,
        .gradient_scale = 1.0f / (float)batches,
        .correction1 = bias_correction(config->beta1, step),
        .correction2 = bias_correction(config->beta2, step),
        .ema_rate = fmaxf(1 - config->ema_decay, 1.0f / (float)step),
    };
    Backend *be = optimizer->net->plan.be;
    be->device.upload(be, memory_of(optimizer, optimizer->scalars), &scalars, sizeof scalars);
    be->device.run(be, &optimizer->recording, run_update, optimizer);
    optimizer->net->prepared = false;
}

Status optimizer_status(Optimizer *optimizer, UpdateStatus *status, Error *err) {
    return network_download(optimizer->net, status, memory_of(optimizer, optimizer->status),
                            sizeof *status, err);
}

bool optimizer_has(const Optimizer *optimizer, OptimizerArray array) {
    return optimizer->arrays[array] != 0;
}

Status optimizer_get(Optimizer *optimizer, OptimizerArray array, float *values, Error *err) {
    assert(optimizer_has(optimizer, array));
    return network_download(optimizer->net, values, memory_of(optimizer, optimizer->arrays[array]),
                            array_bytes(optimizer->net->plan.graph), err);
}

void optimizer_set(Optimizer *optimizer, OptimizerArray array, const float *values) {
    assert(optimizer_has(optimizer, array));
    const Plan *plan = &optimizer->net->plan;
    plan->be->device.upload(plan->be, memory_of(optimizer, optimizer->arrays[array]), values,
                            array_bytes(plan->graph));
}
