#include "engine/fhe/ranges.h"

#include <math.h>
#include <stdlib.h>

#include "chess/fen.h"
#include "chess/game.h"

enum { POSITIONS = 512, GAME_PLIES = 128, POSITIONS_A_GAME = 16 };

static const char *const starts[] = {
    "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1",
    "R6R/3Q4/1Q4Q1/4Q3/2Q4Q/Q4Q2/pp1Q4/kBNN1KB1 w - - 0 1",
    "1k6/ppp5/8/8/8/8/QQQQQQQQ/RNBQKBNR b - - 0 1",
    "nnnnknnn/nnn5/8/8/8/8/5NNN/NNNNKNNN w - - 0 1",
    "8/PPPPPP2/8/k6K/8/8/2pppppp/8 w - - 0 1",
    "rrrrkrrr/rrr1p3/8/8/8/8/4PRRR/RRRRKRRR w - - 0 1",
    "8/8/8/3k4/8/8/4P3/4K3 w - - 0 1",
    "qqqqkqqq/qqpppppp/8/8/8/8/PPPPPPQQ/QQQQKQQQ b - - 0 1",
};

typedef struct {
    Sample samples[POSITIONS];
    Graph *graph;
    Backend *backend;
    Network *network;
    Batch *batch;
    float *values;
} Trial;

static void play_random_move(Sample *sample, Rng *rng) {
    Board board;
    MoveList legal;
    sample_to_board(sample, &board);
    movegen_legal(&board, &legal);
    if (legal.count == 0) return;
    sample_after_move(sample, legal.moves[rng_below(rng, legal.count)], false, sample);
}

static Status make_positions(Sample *samples, Error *err) {
    Rng rng = rng_seeded(1, 0);
    for (int i = 0; i < POSITIONS; i++) {
        if (i % POSITIONS_A_GAME == 0) {
            Board board;
            TRY(fen_parse(starts[i / POSITIONS_A_GAME % COUNT_OF(starts)], &board, err));
            sample_from_board(&samples[i], &board);
            continue;
        }
        samples[i] = samples[i - 1];
        for (uint64_t left = 1 + rng_below(&rng, 2 * GAME_PLIES / POSITIONS_A_GAME); left > 0;
             left--)
            play_random_move(&samples[i], &rng);
    }
    return OK;
}

static Status run_trial(const FheDescription *description, const Net *net, Trial *trial,
                        Error *err) {
    const FhePlan *plan = &description->plan;
    TRY(make_positions(trial->samples, err));
    TRY(graph_fold(net_graph(net), &trial->graph, err)); /* Already folded: this only copies. */
    for (int i = 1; i < plan->stage_count; i++)
        graph_mark_output(trial->graph, plan->stages[i].node);
    TRY(backend_open(&(BackendOptions){.device = "cpu"}, &trial->backend, err));
    const NetworkOptions options = {.mode = NETWORK_INFER, .max_batch = POSITIONS};
    TRY(network_create(trial->backend, trial->graph, &options, &trial->network, err));
    TRY(batch_create(trial->graph, POSITIONS, &trial->batch, err));
    trial->values = malloc(POSITIONS * description->context->slots * sizeof(float));
    if (!trial->values) return error_no_memory(err);
    network_set_weights(trial->network, net_weights(net));
    for (int i = 0; i < POSITIONS; i++)
        model_encode(net_model(net), &trial->samples[i], (EncodeOptions){0}, trial->batch, i);
    network_forward(trial->network, trial->batch, POSITIONS);
    return OK;
}

/* Half the product of its primes, over the scale. */
double fhe_stage_limit(const FheDescription *description, const Stage *stage) {
    double limit = 0.5 / description->context->scale;
    for (int run = 0; run <= fhe_plan_level(&description->plan, stage); run++)
        limit *= (double)description->context->primes[run].modulus.p;
    return limit;
}

/* No coefficient of a plaintext exceeds the mean size of its slots, so that is what is compared. */
static Status check_stage(const FheDescription *description, const Stage *stage, Trial *trial,
                          double *least_margin, Error *err) {
    const Node *node = graph_node(trial->graph, stage->node);
    const size_t count = shape_count(node->shape);
    const double limit = fhe_stage_limit(description, stage);
    TRY(network_read(trial->network, stage->node, trial->values, err));
    for (int i = 0; i < POSITIONS; i++) {
        double mean = 0;
        for (size_t j = 0; j < count; j++)
            mean += fabsf(trial->values[i * count + j]) / (double)count;
        *least_margin = fmin(*least_margin, limit / mean);
        if (mean * FHE_RANGE_MARGIN <= limit) continue;
        Board board;
        char fen[FEN_SIZE];
        sample_to_board(&trial->samples[i], &board);
        fen_write(&board, fen);
        return error_set(err, ERR_NUMERIC,
                         "node '%s' could overflow when encrypted: its values average %.3g on %s, "
                         "and must stay under %.3g; train with more weight decay, or choose "
                         "parameters whose base prime is further above the scale",
                         node->spec.name, mean, fen, limit / FHE_RANGE_MARGIN);
    }
    return OK;
}

Status fhe_check_ranges(const FheDescription *description, const Net *net, double *least_margin,
                        Error *err) {
    Trial *trial = calloc(1, sizeof *trial);
    if (!trial) return error_no_memory(err);
    double margin = INFINITY;
    Status status = run_trial(description, net, trial, err);
    for (int i = 1; i < description->plan.stage_count && status == OK; i++)
        status = check_stage(description, &description->plan.stages[i], trial, &margin, err);
    if (least_margin) *least_margin = margin;
    free(trial->values);
    batch_free(trial->batch);
    network_free(trial->network);
    backend_close(trial->backend);
    graph_free(trial->graph);
    free(trial);
    return status;
}
