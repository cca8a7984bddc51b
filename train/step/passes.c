#include "train/step/passes.h"

#include "nn/optimizer.h"

/* Batch norm sees one pass at a time, so splitting further than this is for the user to ask for. */
enum { MAX_PASSES = 16, MIN_ROWS = 32, MIN_NORMALISED = 8 };
static const double HEADROOM = 1.05; /* For what the device's libraries take as they run. */

static bool fits(const Setup *s, const Cluster *cluster, int rows) {
    const Graph *graph = model_graph(s->model);
    const NetworkOptions training = {.mode = NETWORK_TRAIN, .max_batch = rows};
    const NetworkOptions validating = {.mode = NETWORK_VALIDATE,
                                       .max_batch = CLAMP(s->recipe.validate_positions, 1, rows)};
    size_t to_train, to_validate;
    Error ignored;
    if (network_estimate(s->backend, graph, &training, &to_train, &ignored) != OK ||
        network_estimate(s->backend, graph, &validating, &to_validate, &ignored) != OK)
        return false;
    const size_t bytes = to_train + to_validate + optimizer_estimate(graph, &s->recipe.optimizer);
    const int sharing = s->backend->host_memory ? cluster->place.local_ranks : 1;
    return HEADROOM * (double)bytes * sharing <=
           (double)s->backend->device.available_bytes(s->backend);
}

void passes_choose(Setup *setup, const Cluster *cluster, int max_rows) {
    Recipe *recipe = &setup->recipe;
    if (!recipe->splits_to_fit) return;
    const int share = DIV_UP(recipe->batch, cluster->place.ranks);
    const int fewest = DIV_UP(share, max_rows > 0 ? max_rows : MODEL_MAX_BATCH);
    const int most = MAX(fewest, MIN(fewest + MAX_PASSES - 1, share / MIN_ROWS));
    for (int passes = fewest; passes <= most; passes++) {
        if (share % passes != 0) continue;
        recipe->accumulate = passes;
        double misfits = !fits(setup, cluster, share / passes);
        cluster_sum(cluster, &misfits, 1);
        if (misfits == 0) return;
    }
}

Status passes_check_batch_norm(const Setup *setup, int rows, Error *err) {
    const Graph *graph = model_graph(setup->model);
    for (NodeId id = 1; rows < setup->recipe.batch && id <= graph_node_count(graph); id++) {
        const Node *node = graph_node(graph, id);
        if (node->spec.op != OP_BATCHNORM || graph_param(graph, node->params[0])->frozen) continue;
        const int64_t values = (int64_t)rows * node->shape.h * node->shape.w;
        if (values < MIN_NORMALISED)
            return error_set(
                err, ERR_LIMIT,
                "split over ranks and passes, the batch leaves the batch norm '%s' %d "
                "values to normalise, and it needs %d; raise the batch or split it less",
                node->spec.name, (int)values, MIN_NORMALISED);
    }
    return OK;
}
