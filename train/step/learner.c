#include "train/step/learner.h"

#include <math.h>
#include <stdlib.h>

#include "train/step/pair_prior.h"

/* Gradients are all-reduced in pieces this long, so that the first are on their way while the rest
 * of the backward pass runs, and none is so short that latency dominates. */
enum { ALL_REDUCE_FLOATS = 1 << 20 };

static Status start_weights(Learner *l, Error *err) {
    network_initialize(l->network, l->recipe->seed);
    if (l->recipe->pair_prior == 0) return OK;
    TRY(network_get_weights(l->network, l->host, err));
    if (pair_prior_fill(model_graph(l->model), l->recipe->pair_prior, l->host) == 0)
        return error_set(err, ERR_FORMAT,
                         "train.pair_prior needs attention with a pair_bias over the 64 squares");
    network_set_weights(l->network, l->host);
    return OK;
}

Status learner_open(Learner *l, const Model *model, const Recipe *recipe, const Cluster *cluster,
                    Backend *backend, Error *err) {
    *l = (Learner){.model = model, .recipe = recipe, .cluster = cluster, .backend = backend};
    TRY(recipe_pass_rows(recipe, cluster->place.ranks, &l->rows, err));
    const Graph *graph = model_graph(model);
    const NetworkOptions options = {.mode = NETWORK_TRAIN, .max_batch = l->rows};
    TRY(model_check_memory(model, backend, &options, optimizer_estimate(graph, &recipe->optimizer),
                           &l->memory_bytes, err));
    TRY(network_create(backend, graph, &options, &l->network, err));
    l->host = calloc(graph_weight_count(graph), sizeof(float));
    if (!l->host) return error_no_memory(err);
    TRY(start_weights(l, err));
    return optimizer_create(l->network, &recipe->optimizer, &l->optimizer, err);
}

void learner_close(Learner *l) {
    free(l->host);
    optimizer_free(l->optimizer);
    network_free(l->network);
    *l = (Learner){0};
}

static void start_all_reduce(void *learner, float *gradients, size_t count) {
    const Learner *l = learner;
    if (l->backend->collectives)
        l->backend->collectives->sum_start(l->backend, gradients, count);
    else
        cluster_sum_floats(l->cluster, gradients, count);
}

static void finish_all_reduce(void *learner) {
    const Learner *l = learner;
    if (l->backend->collectives) l->backend->collectives->sum_finish(l->backend);
}

static Status check_all_reduce_possible(const Learner *l, Error *err) {
    const Backend *backend = l->backend;
    if (!backend->host_memory && !backend->collectives)
        return error_set(err, ERR_UNSUPPORTED,
                         "several GPUs need NCCL: install it and run make again");
    return OK;
}

static Status join_gpus(const Learner *l, Error *err) {
    const Collectives *gpus = l->backend->collectives;
    const RankPlace *place = &l->cluster->place;
    uint8_t id[GROUP_ID_BYTES] = {0};
    const Status made = cluster_leads(l->cluster) ? gpus->make_id(l->backend, id, err) : OK;
    TRY(cluster_agree(l->cluster, made, err));
    cluster_share(l->cluster, id, sizeof id);
    return cluster_agree(l->cluster, gpus->join(l->backend, id, place->rank, place->ranks, err),
                         err);
}

Status learner_connect(Learner *l, Error *err) {
    const int ranks = l->cluster->place.ranks;
    if (ranks == 1) return OK;
    TRY(cluster_agree(l->cluster, check_all_reduce_possible(l, err), err));
    double gpus = l->backend->collectives != NULL;
    cluster_sum(l->cluster, &gpus, 1);
    if (gpus > 0 && gpus < ranks)
        return error_set(err, ERR_DEVICE, "only %.0f of %d ranks found a GPU; pass --device", gpus,
                         ranks);
    if (l->backend->collectives) TRY(join_gpus(l, err));
    const GradientHook hook = {start_all_reduce, finish_all_reduce, l, ALL_REDUCE_FLOATS};
    network_set_gradient_hook(l->network, &hook);
    return OK;
}

void learner_step(Learner *l, Batch *const *passes, int64_t step) {
    const RankPlace *place = &l->cluster->place;
    const int count = l->recipe->accumulate;
    for (int pass = 0; pass < count; pass++) {
        const Noise noise = {.seed = l->recipe->seed,
                             .step = (uint32_t)step,
                             .first_sample = (uint32_t)((place->rank * count + pass) * l->rows)};
        const bool all_reduce = place->ranks > 1 && pass == count - 1;
        network_backprop(l->network, passes[pass], l->rows, noise, all_reduce);
    }
    l->unobserved_rows += (int64_t)count * l->rows;
    const double rate = schedule_rate(&l->recipe->schedule, step);
    optimizer_step(l->optimizer, (uint64_t)step, (float)rate, count * place->ranks);
}

static Status observe_locally(Learner *l, Losses *losses, double *gradient_norm, Error *err) {
    UpdateStatus update;
    TRY(losses_take(l->model, l->network, l->unobserved_rows, losses, err));
    l->unobserved_rows = 0;
    TRY(optimizer_status(l->optimizer, &update, err));
    *gradient_norm = update.gradient_norm;
    if (update.refused == 0 && isfinite(losses_total(l->model, losses))) return OK;
    return error_set(err, ERR_NUMERIC, "the loss or its gradient became NaN or infinite");
}

Status learner_observe(Learner *l, Losses *losses, double *gradient_norm, Error *err) {
    TRY(cluster_agree(l->cluster, observe_locally(l, losses, gradient_norm, err), err));
    losses_sum_over_ranks(l->cluster, losses);
    return OK;
}
