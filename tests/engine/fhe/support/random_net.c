#include "tests/engine/fhe/support/random_net.h"

#include <stdlib.h>

static void disturb(const Graph *graph, uint64_t seed, float *flat) {
    Rng rng = rng_seeded(seed, 0);
    graph_initialize(graph, seed, flat);
    for (ParamId id = 1; id <= graph_param_count(graph); id++) {
        const Param *param = graph_param(graph, id);
        const double spread = param->decayed ? 0.2 : 0.6;
        for (size_t i = 0; i < param->count; i++)
            flat[param->offset + i] += (float)(spread * (rng_uniform(&rng) - 0.5));
        /* A polynomial with no curvature is the hardest case for the compiler. */
        if (graph_node(graph, param->node)->spec.op == OP_POLYNOMIAL) flat[param->offset] = 0;
    }
}

Status random_net_create(const char *text, uint64_t seed, Net **out, Error *err) {
    Config *config = NULL;
    Model *model = NULL;
    Weights weights = {0};
    float *flat = NULL;
    Status status = config_parse(text, "test.ini", NULL, 0, &config, err);
    if (status == OK) status = model_create(config, (ModelOptions){0}, &model, err);
    if (status == OK) {
        flat = calloc(graph_weight_count(model_graph(model)), sizeof *flat);
        disturb(model_graph(model), seed, flat);
        status = weights_from_flat(model_graph(model), flat, &weights, err);
    }
    if (status == OK) status = net_create(config, &weights, out, err);
    free(flat);
    weights_free(&weights);
    model_free(model);
    config_free(config);
    return status;
}
