#include "model/check/reference.h"

#include <stdlib.h>
#include <string.h>

#include "model/check/weights.h"
#include "model/random_games.h"
#include "nn/rounding.h"

enum { FEWEST_POSITIONS = 8, MOST_POSITIONS = 32, MOST_PLIES_APART = 30 };

static int position_count(int rows) {
    for (int count = FEWEST_POSITIONS; count <= MOST_POSITIONS; count++)
        if (rows % count == 0) return count;
    return MIN(rows, FEWEST_POSITIONS);
}

static void fill_batches(Reference *r, Rng *rng) {
    const Model *model = r->options->model;
    const int count = batch_capacity(r->distinct);
    RandomGames games = {.rng = rng_seeded(rng_next(rng), 0)};
    Sample samples[MOST_POSITIONS];
    for (int i = 0; i < count; i++) {
        for (uint64_t skipped = rng_below(rng, MOST_PLIES_APART); skipped > 0; skipped--)
            random_games_next(&games);
        samples[i] = *random_games_next(&games);
        model_encode(model, &samples[i], (EncodeOptions){0}, r->distinct, i);
    }
    for (int row = 0; row < r->rows; row++) r->sources[row] = row % count;
    rng_shuffle(rng, r->sources, (size_t)r->rows, sizeof *r->sources);
    for (int row = 0; row < r->rows; row++)
        model_encode(model, &samples[r->sources[row]], (EncodeOptions){0}, r->batch, row);
}

static Status compute_on_cpu(const Reference *r, const float *weights, bool rounds,
                             PassResults *out, Error *err) {
    const Graph *graph = r->options->graph;
    const NetworkOptions options = {.mode = r->options->network.mode,
                                    .max_batch = batch_capacity(r->distinct),
                                    .unfused = rounds};
    Backend *cpu;
    Network *net;
    TRY(backend_open(&(BackendOptions){.device = "cpu"}, &cpu, err));
    Status status = network_create(cpu, graph, &options, &net, err);
    if (status == OK) {
        if (rounds) network_round_to_bf16(net);
        network_set_weights(net, weights);
        status = pass_results_compute(net, graph, options.mode, r->distinct, options.max_batch, out,
                                      err);
    }
    network_free(net);
    backend_close(cpu);
    return status;
}

Status reference_open(Reference *r, const SelfCheckOptions *options, uint64_t seed, Error *err) {
    const int capacity = options->network.max_batch;
    /* Without batch statistics or a mean gradient, it does not matter how often each comes. */
    const bool trains = options->network.mode == NETWORK_TRAIN;
    const int count = trains ? position_count(capacity) : MIN(capacity, FEWEST_POSITIONS);
    *r = (Reference){.options = options,
                     .weights = options->weights,
                     .rows = trains ? capacity / count * count : capacity};
    Rng rng = rng_seeded(seed, 0);
    if (!r->weights) {
        r->weights = r->own_weights = malloc(graph_weight_count(options->graph) * sizeof(float));
        if (!r->weights) return error_no_memory(err);
        check_weights_draw(options->graph, &rng, r->own_weights);
    }
    r->sources = malloc((size_t)r->rows * sizeof *r->sources);
    if (!r->sources) return error_no_memory(err);
    TRY(batch_create(options->graph, count, &r->distinct, err));
    TRY(batch_create(options->graph, capacity, &r->batch, err));
    fill_batches(r, &rng);
    return compute_on_cpu(r, r->weights, false, &r->want, err);
}

void reference_close(Reference *r) {
    pass_results_free(&r->want);
    pass_results_free(&r->rounded);
    batch_free(r->distinct);
    batch_free(r->batch);
    free(r->sources);
    free(r->own_weights);
    *r = (Reference){0};
}

Status reference_round(Reference *r, Error *err) {
    const size_t count = graph_weight_count(r->options->graph);
    float *weights = malloc(count * sizeof *weights);
    if (!weights) return error_no_memory(err);
    round_to_bf16(memcpy(weights, r->weights, count * sizeof *weights), count);
    const Status status = compute_on_cpu(r, weights, true, &r->rounded, err);
    free(weights);
    return status;
}
